"""The commands that write to trackers, against their fakes."""

import json
import threading
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy import update

from bot import settings
from bot.commands import ticket, trackers
from bot.commands.command import Asking
from bot.errors import ProviderError
from bot.providers.host import CiRun
from bot.service import open_service
from bot.store import tables
from checks.errors import InputError
from checks.report import Check, Failure, Run
from tests.fakes.atlassian import EDITIONS
from tests.fakes.github import FakeGitHub
from tests.fakes.gitlab import FakeGitLab
from tests.fakes.jira import FakeJira
from tests.fakes.sentry_api import FakeSentryApi

COMMANDS = {command.name: command for command in (ticket.COMMAND, *trackers.COMMANDS)}
BOTH = pytest.mark.parametrize("jira", EDITIONS, indirect=True)
TOTAL = Failure(id="aaaa111111", test="tests/test_cart.py::test_total", message="9 != 10", verdict="new")
TAX = Failure(id="bbbb222222", test="tests/test_cart.py::test_total_with_tax", message="1 != 2")


@pytest.fixture
def jira(request):
    with FakeJira(getattr(request, "param", "cloud")) as fake:
        fake.add_issue("SHOP-42", "Round totals")
        fake.add_issue("HR-1", "Round salaries")
        for name, email in [("Tester One", "one"), ("Tester Two", "two"), ("Tester Two", "other")]:
            fake.add_person(name, f"{email}@example.com")
        yield fake


@pytest.fixture
def sentry():
    with FakeSentryApi("web=acme/shop,api=acme/api") as fake:
        fake.error = fake.add_issue("WEB-1A")
        fake.add_issue("API-1")
        fake.add_member("Tester One", "one@example.com")
        fake.add_member("Tester One", "invited@example.com", invited=True)
        yield fake


@pytest.fixture
def ask(jira, sentry, tmp_path, monkeypatch):
    def ask(*failures, private=True, writable="shop,web,api", projects=()):
        given = {"WHYRED_OWNERS": "acme", "WHYRED_DATA_DIR": str(tmp_path), "WHYRED_COMMANDS_TRACKERS": writable}
        for name, value in (given | jira.bot_environment() | sentry.bot_environment()).items():
            monkeypatch.setenv(name, value)
        service = open_service(settings.load(None))
        service.hosts.setdefault("github", None)  # only a forge's own ticket asks it
        now, change = datetime.now(UTC), "acme/shop#31"
        head = CiRun(
            "acme/shop", Run(id="1"), "ci", "c" * 40, "b", "main", now, True, False, "", private, change=change
        )
        asking = Asking(service, "github", None, None, head, threading.Event())
        if failures:
            report = asking.watch.report([Check(name="test", status="failed", failures=list(failures))])
            asking.watch.save(report.model_copy(update={"ticket_projects": list(projects)}))
        return asking

    return ask


def draft(asking, typed):
    name, *words = typed.split()
    return COMMANDS[name].draft(asking, words)


def do(asking, name, drafted):
    return COMMANDS[name].do(asking, json.loads(json.dumps(drafted.plan)))


def refusal(asking, typed):
    with pytest.raises(InputError) as caught:
        draft(asking, typed)
    return str(caught.value)


@BOTH
def test_ticket_is_moved_and_assigned_once(ask, jira):
    asking = ask()
    drafts = [draft(asking, f"jira shop-42 {words}") for words in ("Move to do", "assign TWO@example.com")]
    assert "from In Progress to To Do" in drafts[0].text
    assert not jira.writes
    for each in drafts * 2:
        do(asking, "jira", each)
    fields = jira.issues["SHOP-42"]["fields"]
    assert (fields["status"]["name"], fields["assignee"], len(jira.writes)) == ("To Do", jira.people[1][0], 2)


def test_draft_is_not_applied_to_a_ticket_that_has_changed_or_is_no_longer_writable(ask, jira):
    asking = ask()
    late = draft(asking, "jira SHOP-42 move done")
    with pytest.raises(InputError, match="cannot be updated"):
        do(ask(writable="web"), "jira", late)
    do(asking, "jira", draft(asking, "jira SHOP-42 move to do"))
    with pytest.raises(InputError, match="has changed since"):
        do(asking, "jira", late)
    jira.move("SHOP-42", "HR-2")
    with pytest.raises(InputError, match="has moved"):
        do(asking, "jira", late)
    assert len(jira.writes) == 1


def test_refusals_say_why(ask, jira):
    asking = ask()
    jira.transitions.append(("Drop", "Done"))
    for typed, reason in {
        "jira": "move STATUS, assign WHO",
        "jira SHOP-42 move": "move STATUS, assign WHO",
        "jira HR-1 move Done": "cannot be updated",
        "jira SHOP-42/../HR-1 move Done": "cannot be updated",
        "jira SHOP-7 move Done": "has no SHOP-7",
        "jira SHOP-42 move Shipped": "To Do, Done",
        "jira SHOP-42 move Done": "Finish, Drop",
        "jira SHOP-42 assign tester two": "2 people",
        "jira SHOP-42 assign Tester O": "Close to it: Tester One",
        "sentry WEB-1A resolve now": "resolve, ignore",
        "sentry API-1 resolve": "cannot be updated",
        "sentry 4500000002 resolve": "cannot be updated",
        "ticket": "no failure",
    }.items():
        assert reason in refusal(asking, typed)
    assert "to Done" in draft(asking, "jira SHOP-42 move drop").text


def test_error_is_updated(ask, sentry):
    asking = ask()
    for verb, status in [("resolve", "resolved"), ("ignore", "ignored"), ("reopen", "unresolved")]:
        do(asking, "sentry", draft(asking, f"sentry web-1a {verb}"))
        assert sentry.error["status"] == status
    do(asking, "sentry", draft(asking, "sentry WEB-1A assign tester one"))
    assert sentry.error["assignedTo"]["id"] == "700"


def test_public_repository_hears_only_what_was_typed(ask, sentry):
    asking = ask(private=False)
    for typed in ("jira SHOP-42 move done", "jira SHOP-42 assign one@example.com", "sentry WEB-1A assign tester one"):
        name, key, words = typed.split(maxsplit=2)
        drafted = draft(asking, typed)
        for said in (drafted.text, do(asking, name, drafted)):
            assert key in said
            assert said.endswith(f"): `{words}`.")
    assert len({refusal(asking, f"jira {it}") for it in ("SHOP-42 move x", "SHOP-42 assign t", "SHOP-7 move x")}) == 1
    assert refusal(asking, "sentry WEB-9 resolve") == refusal(asking, "sentry WEB-1A assign t")
    sentry.fail("PUT", "", 400, "Tester One has left")
    with pytest.raises(ProviderError) as caught:
        do(asking, "sentry", drafted)
    assert "Tester" not in str(caught.value)


@BOTH
def test_two_drafts_make_one_inert_ticket_though_the_search_lags(ask, jira):
    jira.lagging = True
    asking = ask(TOTAL.model_copy(update={"detail": f"{{NoFormat}} [~admin] !x.png! {jira.token}"}))
    first, second = draft(asking, "ticket"), draft(asking, "ticket")
    answers = [do(asking, "ticket", each) for each in (first, first, second)]
    assert all("SHOP-43" in each for each in [*answers, draft(asking, "ticket")])
    (sent,) = (seen.body["fields"] for seen in jira.writes)
    assert sent["summary"] == "tests/test_cart.py::test_total: 9 != 10"
    assert jira.token not in first.text + str(sent)
    if jira.cloud:
        assert sent["description"]["content"][-1]["type"] == "codeBlock"
        assert "[~admin]" in sent["description"]["content"][-1]["content"][0]["text"]
    else:
        assert sent["description"].lower().count("{noformat}") == 4
        assert "[~" not in sent["description"]


def test_ticket_in_doubt_is_not_made_again(ask, jira):
    asking, jira.lagging = ask(TOTAL), True
    drafted = draft(asking, "ticket")
    jira.fail("POST", "/issue$", 502, times=1, landed=True)
    for said in (do(asking, "ticket", drafted), do(asking, "ticket", drafted), draft(asking, "ticket")):
        assert "unclear" in said
    with asking.service.database.write() as c:
        c.execute(update(tables.tickets).values(created_at=datetime.now(UTC) - timedelta(hours=2)))
    assert "unclear" in do(asking, "ticket", drafted)
    jira.unindexed.clear()
    assert "SHOP-43" in draft(asking, "ticket")
    assert len(jira.writes) == 1
    do(asking, "jira", draft(asking, "jira SHOP-43 move done"))
    assert "SHOP-44" in do(asking, "ticket", draft(asking, "ticket"))


def test_refused_ticket_can_be_asked_for_again(ask, jira):
    asking = ask(TOTAL)
    jira.fail("POST", "/issue$", 400, times=1)
    with pytest.raises(ProviderError, match="issue_type"):
        do(asking, "ticket", draft(asking, "ticket"))
    assert do(asking, "ticket", draft(asking, "ticket")).startswith("Opened")


def test_one_failure_and_one_project_must_be_chosen(ask):
    asking = ask(TOTAL, TAX, writable="shop,hr", projects=["hr"])
    for typed in ("ticket", "ticket nothing", "ticket test_cart"):
        assert all(each.id in draft(asking, typed) for each in (TOTAL, TAX))
    assert "9 != 10" in draft(asking, "ticket test_total").text
    assert "in `HR`" in draft(asking, "ticket bbbb").text
    assert "Several projects" in refusal(ask(TOTAL, writable="shop,hr"), "ticket")
    assert "No place" in refusal(ask(TOTAL, writable="web"), "ticket")


@pytest.mark.parametrize(("name", "fake"), [("github", FakeGitHub), ("gitlab", FakeGitLab)])
def test_forge_issue_whose_answer_was_lost_is_found(ask, repo, monkeypatch, name, fake):
    repo.commit("Start")
    with fake(repo.path) as forge:
        for variable, value in (forge.bot_environment() | {"WHYRED_COMMANDS_ISSUES": "true"}).items():
            monkeypatch.setenv(variable, value)
        asking = ask(TOTAL, writable="web")
        asking = replace(asking, desk=asking.service.hosts[name].desk("acme/shop"))
        drafted = draft(asking, "ticket")
        forge.fail("POST", "/issues$", 502, times=1, landed=True)
        assert all("has a ticket: [`acme/shop#" in do(asking, "ticket", drafted) for _ in range(2))
        (sent,) = forge.writes
        assert "9 != 10" in sent.body["title"]
