"""The walk, over sources that answer from a table."""

import re
import threading

import pytest

from bot.correlation import render
from bot.correlation.asking import Cache
from bot.correlation.correlator import Correlator
from bot.correlation.facts import Audience, Detail, Fact, Reference
from bot.correlation.keys import KeySource
from bot.errors import ProviderError
from checks.errors import InputError
from checks.text.redact import redactor

SHOP = "acme/shop"
ALL = Audience(lambda _: True, trackers=True)
PUBLIC = Audience(lambda _: True, trackers=True, public=True)


class Table:
    """An entry is a Fact, an exception, or a function that gives a Fact."""

    def __init__(self, name, kind, pattern, entries):
        self.name, self.kind, self.pattern, self.entries = name, kind, pattern, entries
        self.tracker, self.forms, self.asked = kind != "change", [f"{name}'s form"], []

    def parse(self, typed, here):
        return self.find(typed, here) if re.fullmatch(self.pattern, typed) else []

    def find(self, text, here):
        return [
            Reference(self.kind, id, id, None if self.tracker else id.partition("#")[0], url=f"https://t.test/{id}")
            for id in re.findall(self.pattern, text)
        ]

    def answers(self, reference):
        return reference.kind == self.kind

    def resolve(self, reference):
        self.asked.append(reference)
        entry = self.entries.get(reference.id)
        if isinstance(entry, Exception):
            raise entry
        return [entry() if callable(entry) else entry] if entry else []

    def show(self, reference, part=None):
        return Detail(self.entries[reference.id], "first\nsecond")

    def search(self, words, repositories):
        return [fact for fact in self.entries.values() if words in fact.title]


def change(label, text=""):
    return Fact(f"forge:{label}", "forge", "change", label, "Round", repository=label[:-2], texts={"the title": text})


def ticket(key, text="", title="Round in secret", **more):
    return Fact(f"jira:{key}", "jira", "task", key, title, meta=["Open", "secret"], texts={"the text": text}, **more)


def world(text, tickets=(), changes=(), errors=(), **options):
    forge = Table("forge", "change", r"\w+/\w+#\d", {f"{SHOP}#1": change(f"{SHOP}#1", text), **dict(changes)})
    jira = Table("jira", "task", r"SHOP-\d+", dict(tickets))
    sentry = Table("sentry", "error", r"WEB-\d+|SHOP-9\b", dict(errors))
    return Correlator([forge, jira, sentry], ["acme"], redactor({"A_TOKEN": "hunter22"}), **options)


def walk(correlator, audience=ALL, **limits):
    return correlator.walk(f"{SHOP}#1", SHOP, audience, **limits)


def stops(chain):
    return [(stop.label, stop.cause) for stop in chain.breaks]


def test_it_goes_breadth_first_and_meets_each_thing_once():
    tickets = {f"SHOP-{n}": ticket(f"SHOP-{n}", f"SHOP-3 SHOP-1 {SHOP}#1") for n in (1, 2, 3)}
    chain = walk(world("SHOP-1 SHOP-2", tickets))
    assert [(hop.label, hop.depth, hop.parent, hop.why) for hop in chain.hops[1:]] == [
        ("SHOP-1", 1, f"forge:{SHOP}#1", "named in the title"),
        ("SHOP-2", 1, f"forge:{SHOP}#1", "named in the title"),
        ("SHOP-3", 2, "jira:SHOP-1", "named in the text"),
    ]
    assert (chain.breaks, chain.provider, chain.hops[1].meta) == ([], "forge", "Open · secret")


def test_a_level_is_asked_at_once():
    keys, everyone = [f"SHOP-{n}" for n in range(10, 49)], threading.Barrier(39, timeout=10)
    chain = walk(world(" ".join(keys), {key: lambda key=key: (everyone.wait(), ticket(key))[1] for key in keys}))
    assert [hop.label for hop in chain.hops[1:]] == keys


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        (None, "empty"),
        (ProviderError("missing", "404"), "empty"),
        (ProviderError("unauthorized", "401"), "auth"),
        (ProviderError("limited", "429"), "limit"),
        (ProviderError("unavailable", "500"), "refused"),
        (KeyError("fields"), "refused"),
    ],
)
def test_a_stop_has_its_cause_and_the_rest_stands(entry, cause):
    chain = walk(world("SHOP-1 SHOP-2", {"SHOP-1": entry, "SHOP-2": ticket("SHOP-2")}))
    assert (stops(chain), chain.hops[-1].label) == ([("SHOP-1", cause)], "SHOP-2")


def test_a_hung_source_does_not_hold_the_answer():
    release = threading.Event()
    chain = walk(world("SHOP-1 SHOP-2", {"SHOP-1": release.wait, "SHOP-2": ticket("SHOP-2")}), seconds=1)
    release.set()
    assert (stops(chain), chain.hops[-1].label) == ([("SHOP-1", "limit")], "SHOP-2")


def test_a_known_key_with_no_tracker_is_missing():
    correlator = Correlator(world("shop-1 in UTF-8").sources[:1], [], str, local=[KeySource(["SHOP"])])
    assert stops(chain := walk(correlator)) == [("SHOP-1", "missing")]
    assert render.review_line(chain) == "`acme/shop#1` → `SHOP-1`"


@pytest.mark.parametrize(("limits", "hops"), [({"depth": 0}, 1), ({}, 40)])
def test_limits_bound_the_requests_the_stops_and_the_text(limits, hops):
    tickets = {f"SHOP-{n}": ticket(f"SHOP-{n}", title="long " * 500) for n in range(10, 2000)}
    chain = walk(correlator := world(" ".join(tickets), tickets), **limits)
    assert (len(chain.hops), [stop.cause for stop in chain.breaks]) == (hops, ["limit"] * 10)
    assert len(correlator.sources[1].asked) <= hops
    assert len(render.agent_text(chain)) <= 8000


def test_the_cache_lasts_its_time_and_keeps_a_link_apart_from_what_is_typed():
    now = [0]
    correlator = world("SHOP-1", {"SHOP-1": ticket("SHOP-1")}, cache=Cache(60, clock=lambda: now[0]))
    asked = correlator.sources[1].asked
    for now[0], count in [(0, 1), (59, 1), (61, 2)]:
        walk(correlator)
        assert len(asked) == count
    correlator.walk(Reference("task", "SHOP-1", "SHOP-1"), SHOP, ALL)
    assert len(asked) == 3


@pytest.mark.parametrize("audience", [PUBLIC, Audience(lambda _: True, trackers=False)])
def test_others_get_only_a_key_and_a_link_even_from_a_warm_cache(audience):
    correlator = world("SHOP-1", {"SHOP-1": ticket("SHOP-1")})
    assert "secret" in walk(correlator).model_dump_json()
    chain = walk(correlator, audience)
    assert (chain.hops[1].label, chain.hops[1].url) == ("SHOP-1", "https://t.test/SHOP-1")
    answers = [chain, correlator.show("SHOP-1", SHOP, audience), correlator.search("Round", [], audience)]
    assert not any("secret" in answer.model_dump_json() for answer in answers)


def test_a_page_that_is_linked_by_its_title_is_not_named_in_public():
    page = Reference("page", "ENG/secret plan", "a page")
    for sources in ([], [Table("wiki", "page", "never", {})]):
        assert "secret" not in Correlator(sources, [], str).walk(page, SHOP, PUBLIC).model_dump_json()


def test_public_hears_of_no_error_and_cannot_tell_private_from_absent():
    others = {"acme/hid#1": change("acme/hid#1"), "acme/hid#2": ProviderError("forbidden", "secret")}
    chain = walk(world("WEB-1 acme/hid#1 acme/hid#2 acme/hid#3", changes=others), PUBLIC)
    assert [(stop.cause, stop.reason) for stop in chain.breaks] == [("empty", "Nothing was found.")] * 3
    assert (len(chain.hops), "WEB" in chain.model_dump_json()) == (1, False)


def test_an_uncovered_repository_is_not_asked_about():
    correlator = world("acme/hid#1", changes={"acme/hid#1": change("acme/hid#1")})
    audience = Audience(SHOP.__eq__, trackers=True, repositories=[SHOP])
    assert [stop.cause for stop in walk(correlator, audience).breaks] == ["empty"]
    assert correlator.show("acme/hid#1", SHOP, audience).hop is None
    assert {each.repository for each in correlator.sources[0].asked} == {SHOP}
    assert [hop.label for hop in correlator.search("Round", ["change"], audience).hops] == [f"{SHOP}#1"]


def test_a_tickets_changes_are_sought_in_each_place_that_is_covered():
    onward = [Reference("change", "SHOP-1", "SHOP-1", by="task", onward=True)]
    for audience, place in [(ALL, "acme"), (Audience(SHOP.__eq__, True, repositories=[SHOP]), SHOP)]:
        correlator = world("", {"SHOP-1": ticket("SHOP-1", references=onward)})
        correlator.walk("SHOP-1", None, audience)
        assert [each.repository for each in correlator.sources[0].asked] == [place]


def test_two_readings_are_ambiguous_only_if_both_exist():
    error = {"SHOP-9": Fact("sentry:SHOP-9", "sentry", "error", "SHOP-9", "Boom")}
    chain = world("", errors=error).walk(" SHOP-9\n", None, ALL)
    assert ([hop.kind for hop in chain.hops], chain.breaks) == (["error"], [])
    with pytest.raises(InputError, match=r"(?s)ambiguous.*jira task SHOP-9.*sentry error SHOP-9"):
        world("", {"SHOP-9": ticket("SHOP-9")}, errors=error).walk("SHOP-9", None, ALL)


@pytest.mark.parametrize("typed", ["", "what", "x" * 5000], ids=len)
def test_an_unknown_reference_lists_the_forms(typed):
    with pytest.raises(InputError, match="jira's form"):
        world("").walk(typed, SHOP, ALL)


def test_with_no_checkout_and_no_provider_the_error_says_what_to_connect():
    with pytest.raises(InputError, match="connect a forge"):
        Correlator([], [], str).walk("SHOP-1", None, ALL)


def test_text_is_redacted_and_stays_inert():
    tickets = {"SHOP-1": ticket("SHOP-1", title="hunter22\n<img> [a](b)"), "SHOP-2": InputError("hunter22")}
    chain = walk(correlator := world("SHOP-1 SHOP-2", tickets))
    assert "hunter22" not in chain.model_dump_json()
    assert not re.search(r"\n|(?<!\\)<img>|\[a\]\(b\)", render.review_line(chain))
    assert "\n  - task SHOP-1 (named in the title)" in render.agent_text(chain)
    assert render.shown_text(correlator.show("SHOP-1", SHOP, ALL)).endswith("| first\n| second\n")
