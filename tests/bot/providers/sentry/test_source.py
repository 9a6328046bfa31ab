"""What Sentry's source answers, and what it refuses."""

import json
from pathlib import Path

import pytest

from bot.errors import ProviderError
from bot.providers.host import ForgedError, MalformedError
from bot.providers.monitor import ErrorRaised
from bot.providers.sentry import records, wording
from bot.providers.sentry.settings import Settings
from bot.providers.sentry.source import connect
from tests.fakes.sentry_api import CONTRACTS, FakeSentryApi

SHA = "a" * 40
FRAMES = [("/app/web.py", 3, "view"), ("/app/cart.py", 2, "total"), ("/lib/site-packages/money.py", 9, "add")]


@pytest.fixture
def sentry():
    with FakeSentryApi() as fake:
        yield fake


def source(fake, **changes):
    given = {name.removeprefix("WHYRED_SENTRY_").lower(): value for name, value in fake.bot_environment().items()}
    return connect(Settings(**given | changes))


def incident(fake, typed, **changes):
    (reference,) = source(fake).parse(typed, None)
    return source(fake, **changes).incident(reference)


def hook(fake, headers, body, **changes):
    return source(fake, **changes).webhook({name.lower(): value for name, value in headers.items()}, body)


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        ("Fixes WEB-1A. And WEB-API-Y", ["WEB-1A", "WEB-API-Y"]),
        ("UTF-8 SHOP-42 web-app WEB-UI OLD-WEB-1 COBWEB-1", []),
        ("<https://acme.sentry.io/issues/6507376925/?project=7>", ["6507376925"]),
        ("https://sentry.io/organizations/acme/issues/12/events/latest/", ["12"]),
        ("https://other.sentry.io/issues/12/ https://acme.sentry.io.example/issues/12/", []),
    ],
)
def test_only_listed_projects_and_the_organizations_links_are_found(text, ids):
    found = connect(Settings(url="https://de.sentry.io/api/0", organization="Acme", projects="web, web-api"))
    assert [reference.id for reference in found.find(text, None)] == ids


def test_an_error_has_counts_a_release_and_sentrys_suspect_by_any_of_its_names(sentry):
    issue = sentry.add_issue("WEB-1A", frames=FRAMES, release="shop@1.4", suspect=SHA, count=1200)
    found = incident(sentry, "web-1a")
    assert found == incident(sentry, issue["permalink"])
    assert (found.fact.id, found.fact.url) == ("sentry:WEB-1A", issue["permalink"])
    assert found.fact.meta == ["unresolved", "1,200 events", "2 users", "release shop@1.4"]
    assert [(each.id, each.repository) for each in found.fact.references] == [(SHA, "acme/shop")]
    assert [frame.function for frame in found.frames] == ["total", "view"]


def test_show_has_the_trace_and_tags_and_no_visitor(sentry):
    sentry.add_issue("WEB-1", frames=FRAMES, tags={"user": "ip:192.0.2.1", "browser": "Firefox"})
    text = source(sentry).show(*source(sentry).parse("WEB-1", None)).text
    assert "at total (/app/cart.py:2)" in text
    assert "browser: Firefox" in text
    assert "192.0.2.1" not in text


def test_the_release_is_the_first_or_that_of_the_regression_and_is_read_to_its_end(sentry):
    shas = [f"{number:040x}" for number in range(150)]
    sentry.add_release("1", shas)
    issue = sentry.add_issue("WEB-1", release="1")
    sentry.add_event(issue, release="2")
    sentry.fail("GET", "committers", 500)
    assert incident(sentry, "WEB-1").release.commits == shas
    sentry.regress(issue, "3")
    release = incident(sentry, "WEB-1").release
    assert (release.head, release.previous) == ("3", "2")


def test_what_is_unknown_is_empty_and_what_is_unlisted_is_refused(sentry):
    assert incident(sentry, "WEB-9") is None
    link = sentry.add_issue("PAYROLL-1")["permalink"]
    for changes, cause in [({}, "forbidden"), ({"projects": ""}, "forbidden"), ({"token": "x"}, "unauthorized")]:
        with pytest.raises(ProviderError, match="WHYRED_SENTRY_") as error:
            incident(sentry, link, **changes)
        assert error.value.cause == cause


def test_search_takes_plain_words_and_finds_resolved_errors_of_listed_projects(sentry):
    sentry.add_issue("WEB-1")["status"] = "resolved"
    sentry.add_issue("PAYROLL-1")
    assert [fact.label for fact in source(sentry).search("no price", [])] == ["WEB-1"]
    assert source(sentry).search('price" OR is:resolved', []) == []


def test_doctor_hears_of_a_bad_token(sentry):
    assert [each.ok for token in (sentry.TOKEN, "x") for each in source(sentry, token=token).diagnose()] == [
        True,
        False,
    ]


def test_only_new_and_regressed_errors_of_listed_projects_are_work(sentry):
    issue = sentry.add_issue("WEB-1")
    first = hook(sentry, *sentry.webhook(issue))
    assert (first.event, first.id) == (ErrorRaised(id="WEB-1"), hook(sentry, *sentry.webhook(issue)).id)
    for ignored in [(issue, "resolved"), (issue, "unresolved"), (sentry.add_issue("PAYROLL-1"),)]:
        assert hook(sentry, *sentry.webhook(*ignored)).event is None
    sentry.regress(issue, "2")
    assert hook(sentry, *sentry.webhook(issue, "unresolved")).event == first.event


def test_a_webhook_needs_a_secret_its_signature_and_an_issue(sentry):
    headers, body = sentry.webhook(issue := sentry.add_issue("WEB-1"))
    with pytest.raises(ForgedError):
        hook(sentry, headers, body + b" ")
    with pytest.raises(MalformedError):
        hook(sentry, *sentry.signed(b"[]"))
    sentry.SECRET = ""
    with pytest.raises(ForgedError):
        hook(sentry, *sentry.webhook(issue))


@pytest.mark.skipif(not CONTRACTS, reason="needs Sentry's recorded replies")
def test_recorded_replies_are_read():
    folder = Path(CONTRACTS, "sentry/replies")
    issues = [records.Issue.model_validate(json.loads(each.read_bytes())) for each in folder.glob("*issue*.json")]
    events = [records.Event.model_validate(json.loads(each.read_bytes())) for each in folder.glob("*event.json")]
    texts = [wording.detail(issue, event) for issue in issues for event in events]
    assert sum("at Object.fetch (index.js:19631)" in text for text in texts) == len(issues) > 0
