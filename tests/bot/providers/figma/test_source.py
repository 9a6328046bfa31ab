from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from bot.errors import ProviderError
from bot.providers.figma.settings import Settings
from bot.providers.figma.source import connect
from tests.fakes.figma import FakeFigma, layer

KEY = "aB3dE5fG7hJ9kL1mN3pQ5r"
SITE = "https://www.figma.com"


@pytest.fixture
def fake():
    with FakeFigma() as fake:
        fake.add_frame(KEY, "1:2", "Checkout", layer("Total", "TEXT", characters="Pay\n10", id="1:3"))
        yield fake


def source(fake, **more):
    return connect(Settings(**{"url": fake.url, "token": fake.TOKEN, "files": [KEY]} | more))


def named(figma, node="1:2", key=KEY):
    (reference,) = figma.parse(f"figma:{key}/{node}", None)
    return reference


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        (f"See {SITE}/design/{KEY}/Secret-plan?node-id=1-2&t=x.", [f"{KEY}/1:2"]),
        (f"[it](https://figma.com/file/{KEY}/Plan-(old)?type=design&amp;node-id=1%3A2)", [f"{KEY}/1:2"]),
        (f"[it|{SITE}/proto/{KEY}/P?starting-point-node-id=7-7&node-id=1-2]", [f"{KEY}/1:2"]),
        (f"{SITE}/design/{KEY}/branch/Branch9key/P?node-id=I1-2%3B3-4", ["Branch9key/I1:2;3:4"]),
        (f"({SITE}/design/{KEY}).", [KEY]),
        (f"https://www.figma.com.example.com/design/{KEY}/P?node-id=1-2", []),
        (f"https://notfigma.com/design/{KEY} {SITE}/community/file/123456789", []),
    ],
)
def test_links_are_found_in_text(text, ids):
    assert [each.id for each in connect(Settings()).find(text, None)] == ids


def test_a_name_and_a_structure_cost_one_call_for_good(fake):
    figma = source(fake)
    (fact,) = figma.resolve(named(figma))
    assert (fact.title, fact.url, fact.private) == ("Checkout", f"{SITE}/design/{KEY}?node-id=1-2", True)
    assert figma.show(named(figma)).text == 'frame Checkout\n  text Total: "Pay 10"'
    assert len(fake.requests) == 1


def test_frames_of_a_file_share_calls(fake):
    figma, fake.latency = source(fake), 0.1
    for number in range(8):
        fake.add_frame(KEY, f"2:{number}", f"Step {number}")
    with ThreadPoolExecutor(8) as pool:
        found = pool.map(figma.resolve, [named(figma, f"2:{number}") for number in range(8)])
    assert [fact.title for (fact,) in found] == [f"Step {number}" for number in range(8)]
    assert len(fake.requests) < 4


def test_an_unknown_node_or_file_is_nothing(fake):
    figma = source(fake, files=[KEY, "Gone123"])
    assert figma.resolve(named(figma, "9:9")) == figma.resolve(named(figma, key="Gone123")) == []


@pytest.mark.parametrize(("wait", "title", "requests"), [(400_000, "", 1), (0, "Checkout", 2)])
def test_a_rate_limit_leaves_the_bare_link_and_is_remembered_until_it_ends(fake, wait, title, requests):
    figma, fake.top_tier_left, fake.retry_after = source(fake), 0, wait
    (fact,) = figma.resolve(named(figma))
    assert (fact.title, fact.url) == ("", f"{SITE}/design/{KEY}?node-id=1-2")
    assert "rate limit" in fact.meta[0]
    fake.top_tier_left = 1
    assert (figma.resolve(named(figma))[0].title, len(fake.requests)) == (title, requests)


def test_parts_are_given_where_the_plan_offers_them(fake):
    red = fake.add_variable(KEY, "color/danger", {"r": 1, "g": 0, "b": 0.2, "a": 1})
    fake.add_variable(KEY, "unused", 4)
    fake.add_frame(KEY, "1:4", "Error", layer("Button", id="1:5", boundVariables={"fills": [red]}))
    fake.add_code_link(KEY, "1:5", "Button.tsx", "https://example.com/Button.tsx")
    fake.add_code_link(KEY, "1:2", "Other.tsx", "https://example.com/Other.tsx")
    figma = source(fake)
    frame = named(figma, "1:4")
    assert figma.show(frame, "picture").text == f"{fake.url}/renders/1:4.png"
    assert figma.show(frame, "code").text == "Button.tsx: https://example.com/Button.tsx"
    assert "Enterprise" in figma.show(frame, "variables").text
    fake.enterprise = True
    assert figma.show(frame, "variables").text == "color/danger = #ff0033"


def test_without_a_list_only_what_is_linked_is_read(fake):
    figma = source(fake, files=[])
    assert figma.resolve(replace(named(figma), why="linked in the description"))
    with pytest.raises(ProviderError, match="not listed"):
        figma.resolve(named(figma))


def test_a_listed_file_does_not_vouch_for_a_branch_key(fake):
    figma = source(fake, files=["Listed1"])
    (linked,) = figma.find(f"{SITE}/design/Listed1/branch/{KEY}/P?node-id=1-2", None)
    with pytest.raises(ProviderError, match="not listed"):
        figma.resolve(replace(linked, why="linked in the description"))
    assert not fake.requests


def test_doctor_names_a_bad_token_and_a_missing_file(fake):
    fake.top_tier_left = 0
    assert [each.ok for each in source(fake, files=[KEY, "Gone123"]).diagnose()] == [True, True, False]
    (refused,) = source(fake, token="old").diagnose()
    assert not refused.ok
    assert "WHYRED_FIGMA_TOKEN" in refused.text
