import threading

import pytest
from pydantic import ValidationError

from bot.correlation.facts import Reference
from bot.errors import ProviderError
from bot.providers.jira.settings import Settings
from bot.providers.jira.source import connect
from bot.providers.jira.text import plain
from tests.fakes.atlassian import EDITIONS
from tests.fakes.jira import FakeJira

SITE = "https://jira.example.com/jira"
PAGE = "https://wiki.example.com/x/D4AB"
TICKET = Reference("task", "SHOP-42", "SHOP-42")


@pytest.fixture(params=EDITIONS)
def jira(request):
    with FakeJira(request.param) as fake:
        fake.add_issue("SHOP-42", "Round totals", f"As in {PAGE}.", assignee="Assignee")
        fake.add_issue("HR-1", "Round salaries")
        yield fake


def source(jira, **changes):
    given = {"url": jira.url, "token": jira.token, "email": jira.email if jira.cloud else None, "projects": "shop"}
    return connect(Settings(**given | changes))


def offline():
    return connect(Settings(url=f"{SITE}/rest/api/2/", token="t", projects="SHOP"))


def refused(call, *arguments):
    with pytest.raises(ProviderError) as caught:
        call(*arguments)
    return caught.value


def test_ticket_has_its_state_text_and_links(jira):
    jira.add_comment("SHOP-42", "Seen again")
    jira.add_comment("SHOP-42", "For a few", role="Administrators")
    jira.add_remote_link("SHOP-42", "https://example.com/frame")
    detail = source(jira, site_url=SITE).show(TICKET)
    fact = detail.fact
    assert (fact.id, fact.title, fact.url) == ("jira:SHOP-42", "Round totals", f"{SITE}/browse/SHOP-42")
    assert fact.meta == ["In Progress", "Bug", "High", "assigned to Assignee"]
    assert fact.texts == {
        "a remote link": "https://example.com/frame",
        "the description": f"As in {PAGE}.",
        "a comment": "Seen again",
    }
    assert detail.text.endswith("Reporter, 2031-03-04:\nSeen again\n\nComments that are only in Jira: 1.")
    assert not fact.references
    assert len(jira.requests) == 2


def test_remote_links_are_asked_for_beside_the_issue(jira):
    both = threading.Barrier(2, timeout=5)
    jira.before("GET", "SHOP-42$", both.wait)
    jira.before("GET", "remotelink$", both.wait)
    assert source(jira).resolve(TICKET)
    assert not both.broken


def test_moved_issue_leads_to_the_changes_of_both_keys(jira):
    jira.move("SHOP-42", "PAY-7")
    [fact] = source(jira, projects="SHOP,PAY").resolve(Reference("task", "SHOP-42", "", onward=True))
    assert fact.id == "jira:PAY-7"
    assert fact.references == [Reference("change", key, "", by="task", onward=True) for key in ("PAY-7", "SHOP-42")]


def test_issue_that_moved_out_of_the_listed_projects_is_refused(jira):
    jira.move("SHOP-42", "HR-2")
    error = refused(source(jira).resolve, TICKET)
    assert error.cause == "forbidden"
    assert "HR" not in str(error)


def test_unlisted_projects_are_not_asked_about(jira):
    assert refused(source(jira).resolve, Reference("task", "HR-1", "")).cause == "forbidden"
    assert "WHYRED_TICKETS" in str(refused(source(jira, projects=[]).resolve, TICKET))
    assert "WHYRED_TICKETS" in str(refused(source(jira, projects=[]).search, "round", []))
    assert not jira.requests


def test_bad_token_is_told_from_an_unknown_issue(jira):
    assert source(jira).resolve(Reference("task", "SHOP-9", "")) == []
    assert refused(source(jira, token="old").resolve, TICKET).cause == "unauthorized"
    assert refused(source(jira, token="old").search, "round", []).cause == "unauthorized"


def test_other_editions_credentials_name_the_setting(jira):
    mistaken = source(jira, email=None if jira.cloud else jira.email)
    error = refused(mistaken.resolve, TICKET)
    assert error.cause == "unauthorized"
    assert "WHYRED_JIRA_EMAIL" in str(error)


@pytest.mark.parametrize(
    ("status", "headers", "cause"),
    [(429, {"Retry-After": "30"}, "limited"), (302, {"Location": "/login"}, "unauthorized"), (200, {}, "unavailable")],
)
def test_long_waits_redirects_and_strange_answers_end_the_call(jira, status, headers, cause):
    jira.fail("GET", "SHOP-42$", status, headers=headers)
    assert refused(source(jira).resolve, TICKET).cause == cause
    # The remote links are asked for at the same time, and that request may or may not have arrived yet.
    asked = [seen.path.rpartition("/")[2] for seen in jira.requests]
    assert sorted(asked) in (["SHOP-42"], ["SHOP-42", "remotelink"])


def test_search_takes_words_and_stays_in_the_listed_projects(jira):
    jira.add_issue("SHOP-1", "Follows SHOP-7")
    jira.add_issue("SHOP-2", "The shop 7 days a week")
    search = source(jira).search
    assert [fact.label for fact in search("ROUND [*", [])] == ["SHOP-42"]
    assert [fact.label for fact in search("shop-7", [])] == ["SHOP-1"]
    assert search('round" OR project = "HR\\', []) == []
    assert jira.queries[-1] == 'project in ("SHOP") AND text ~ "round or project hr" ORDER BY updated DESC'
    assert search('"*', []) == []
    assert len(jira.queries) == 3


def test_diagnosis_names_a_project_that_cannot_be_read(jira):
    found = list(source(jira, projects="SHOP SHPO").diagnose())
    assert [each.ok for each in found] == [True, True, False]
    assert "SHPO" in found[-1].text


@pytest.mark.parametrize(
    ("typed", "keys"),
    [
        ("shop-42", ["SHOP-42"]),
        ("jira:HR-1", ["HR-1"]),
        (f"{SITE}/browse/SHOP-42?focusedCommentId=1#c", ["SHOP-42"]),
        (f"{SITE}/software/projects/SHOP/boards/1?selectedIssue=SHOP-42", ["SHOP-42"]),
        (f"{SITE}/projects/SHOP/issues/SHOP-42", ["SHOP-42"]),
        ("https://jira.example.com.example.org/jira/browse/SHOP-42", []),
        ("UTF-8", []),
    ],
)
def test_typed_forms(typed, keys):
    assert [each.id for each in offline().parse(typed, None)] == keys


def test_text_names_only_listed_keys_of_this_site():
    text = f"SHA-256, SHOP-1. [it]({SITE}/browse/SHOP-2) https://example.org/browse/SHOP-3 {SITE}/browse/HR-1"
    assert [each.url for each in offline().find(text, None)] == [f"{SITE}/browse/SHOP-1", f"{SITE}/browse/SHOP-2"]


def node(kind, *content, **attrs):
    return {"type": kind, "content": [{"type": "text", "text": c} if isinstance(c, str) else c for c in content]} | {
        "attrs": attrs
    }


@pytest.mark.parametrize(
    ("rich", "text"),
    [
        (f"h2. Plan\r\n* *See* [the spec|{PAGE}], [~qa]", f"Plan\n- See the spec ({PAGE}), @qa"),
        (f"[{PAGE}|{PAGE}|smart-link] {{{{total()}}}}", f"{PAGE} total()"),
        ("{code:python}\n# a *b*\n{code}", "# a *b*"),
        (node("paragraph", node("inlineCard", url=PAGE), "by ", node("mention", text="@qa")), f"{PAGE} by @qa"),
        ({"type": "text", "text": "spec", "marks": [{"type": "link", "attrs": {"href": PAGE}}]}, f"spec ({PAGE})"),
        (node("doc", node("embedCard", url=PAGE), node("listItem", node("paragraph", "one"))), f"{PAGE}\n- one"),
        (node("tableRow", node("tableCell", node("paragraph", "a")), node("tableCell", "b")), "a | b"),
        (None, ""),
    ],
)
def test_rich_text_is_plain_and_keeps_its_links(rich, text):
    assert plain(rich) == text


@pytest.mark.parametrize(
    ("given", "said"),
    [
        ({}, "needs `url`"),
        ({"url": "acme.atlassian.net"}, "must be an address"),
        ({"url": "https://acme.atlassian.net"}, "needs `email`"),
        ({"url": "https://api.atlassian.com/ex/jira/1", "email": "bot@example.com"}, "site_url"),
        ({"url": SITE, "projects": ['SHOP"']}, "project keys"),
    ],
)
def test_settings_that_cannot_work_are_refused(given, said):
    with pytest.raises(ValidationError, match=said):
        Settings(token="t", **given)
