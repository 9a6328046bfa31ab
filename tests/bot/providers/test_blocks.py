"""What a digest may rely on from every provider's blocks."""

import threading
from dataclasses import replace
from datetime import UTC, datetime

import pytest

from bot.correlation.correlator import Correlator
from bot.digesting.provider_blocks import provider_blocks
from bot.errors import ProviderError
from bot.providers import HOSTS, connect_host, connect_tracker, host_settings
from digest.model import Ask
from tests.fakes.atlassian import EDITIONS
from tests.fakes.github import FakeGitHub
from tests.fakes.gitlab import FakeGitLab
from tests.fakes.jira import FakeJira
from tests.fakes.sentry_api import FakeSentryApi

FRIDAY, MONDAY = datetime(2027, 1, 1, 9, tzinfo=UTC), datetime(2027, 1, 4, 9, tzinfo=UTC)
ASK = Ask(FRIDAY, MONDAY, 10, ["acme"], dict.fromkeys(["github", "gitlab", "jira"], "contributor"))


def connect(fake, variables=None, **changed):
    named = {key.lower().split("_", 2)[2]: value for key, value in (variables or fake.bot_environment()).items()}
    name = getattr(fake, "NAME", "jira")
    return (connect_host if name in HOSTS else connect_tracker)(name, host_settings(name)(**named | changed))


def load(id, *providers, correlator=None, seconds=8, **asked):
    [block] = [each for each in provider_blocks(providers, correlator, seconds) if each.id == id]
    return block.load(replace(ASK, **asked))


def titles(rows):
    return [item.title for item in rows.items]


def change(fake, title, **listed):
    pull = fake.open_pull("main", title=title)
    vars(pull).update(listed)
    return pull


@pytest.fixture(params=[FakeGitHub, FakeGitLab], ids=["github", "gitlab"])
def forge(request, tmp_path):
    with request.param(tmp_path) as fake:
        yield fake


@pytest.fixture(params=EDITIONS)
def jira(request):
    with FakeJira(request.param) as fake:
        fake.add_issue("SHOP-1", "The token's own", assignee="whyred")
        yield fake


@pytest.fixture
def sentry():
    with FakeSentryApi("web=acme/shop, api=acme/api, app") as fake:
        yield fake


def error(sentry, short_id, seen="2027-01-02T10:00:00Z", users=2, **event):
    sentry.add_issue(short_id, short_id, **event).update(firstSeen=seen, userCount=users)


def test_reviews_are_of_other_peoples_changes_with_drafts_last(forge):
    change(forge, "Ready", author="maintainer", reviewers=["contributor"])
    change(forge, "Draft", author="maintainer", reviewers=["contributor"], draft=True)
    change(forge, "Not asked", author="maintainer")
    forge.mark_merged(change(forge, "Merged", author="maintainer", reviewers=["contributor"]), "abc")
    rows = load(f"{forge.NAME}-review", connect(forge))
    assert titles(rows) == ["Ready", "Draft"]
    [reference] = connect(forge).source().parse(rows.items[0].url, None)
    assert (reference.label, rows.items[0].repository) == (rows.items[0].id, "acme/shop")
    assert rows.items[1].meta.startswith("draft")


def test_own_changes_that_need_action_come_first_and_the_rest_are_counted(forge):
    change(forge, "Red", failing=True)
    for number in range(104):
        change(forge, f"Green {number}")
    rows = load(f"{forge.NAME}-mine", connect(forge), limit=2)
    assert (titles(rows), rows.total) == (["Red", "Green 103", "Green 102"], 105)


def test_mine_is_the_tokens_user_only_where_that_is_the_reader(forge):
    change(forge, "The token's", author="maintainer")
    change(forge, "The person's")
    host, id = connect(forge, token=forge.PERSONAL_TOKEN), f"{forge.NAME}-mine"
    assert titles(load(id, host, accounts=None, scope=[])) == ["The token's"]
    assert titles(load(id, host, accounts={forge.NAME: " @contributor"})) == ["The person's"]
    with pytest.raises(ProviderError, match=rf"no {forge.NAME} account.*\[people.NAME\]"):
        load(id, host, accounts={"jira": "contributor"})
    with pytest.raises(ProviderError, match="token is a bot's"):
        load(id, connect(forge, token=forge.TOKEN), accounts=None)
    with pytest.raises(ProviderError, match="WHYRED_OWNERS"):
        load(id, host, scope=[])


def test_mistyped_account_is_no_empty_list(forge):
    assert not load(f"{forge.NAME}-mine", connect(forge)).items
    with pytest.raises(ProviderError, match="contributer"):
        load(f"{forge.NAME}-mine", connect(forge), accounts={forge.NAME: "contributer"})


@pytest.mark.parametrize("name", ['a" OR assignee = "b', "currentUser()", "a\\", "a\nb"])
def test_account_is_never_query_syntax(forge, name):
    with FakeJira() as jira:
        for fake, id in ((forge, f"{forge.NAME}-review"), (jira, "jira-active")):
            with pytest.raises(ProviderError, match="not an account's name"):
                load(id, connect(fake), accounts=dict.fromkeys(ASK.accounts, name))
            assert not fake.requests


def test_fifty_repositories_cost_what_one_does_and_no_other_is_shown(forge):
    names = [f"owner{number % 20}/part{number}" for number in range(50)]
    for name in [*names[:47], "owner1/part1-secret", "owner1x/part1", "stranger/shop"]:
        change(forge, name, elsewhere=name)
    assert titles(load(f"{forge.NAME}-mine", connect(forge), scope=["Owner1/Part1"])) == ["owner1/part1"]
    for_one = len(forge.requests)
    assert titles(load(f"{forge.NAME}-mine", connect(forge), scope=names, limit=50)) == names[46::-1]
    assert len(forge.requests) == 2 * for_one


def test_change_is_public_only_where_the_forge_says_so(forge):
    change(forge, "Here")
    change(forge, "Elsewhere", elsewhere="acme/vault")

    def public():
        return [item.title for item in load(f"{forge.NAME}-mine", connect(forge)).items if not item.private]

    forge.visibility = "internal"
    assert not public()
    forge.private, forge.visibility = False, "public"
    assert public() == ["Here"]
    if forge.NAME == "gitlab":
        forge.features["merge_requests_access_level"] = "private"
        assert not public()


def test_app_searches_the_owners_that_installed_it_even_without_checks(tmp_path):
    with FakeGitHub(tmp_path) as github:
        github.shows_checks = False
        change(github, "Round totals")
        host = connect(github, github.bot_environment(app=True))
        assert titles(load("github-mine", host, scope=["acme/shop", "a-group"])) == ["Round totals"]
        with pytest.raises(ProviderError, match="not installed on a-group"):
            load("github-mine", host, scope=["a-group"])


def test_coderabbit_is_one_block_of_the_windows_comments_on_both_forges(tmp_path):
    finding = "<!-- made by\na tool -->\n_⚠️ Potential issue_ | _Major_\n\n**Round once.**\n\nMore."
    with FakeGitHub(tmp_path) as github, FakeGitLab(tmp_path) as gitlab:
        for fake, login in ((github, "coderabbitai[bot]"), (gitlab, "Code_Rabbit")):
            pull = change(fake, "Round totals")
            fake.add_comment(pull, "A person's")
            fake.add_comment(pull, "Old", login)["created_at"] = "2027-01-01T08:59:59Z"
            fake.add_comment(pull, "Next time's", login)["created_at"] = "2027-01-04T09:00:00Z"
            fake.add_comment(change(fake, "Not mine", author="maintainer"), "Another's", login)
            note = fake.add_comment(pull, finding, login)
        for hidden in ("system", "internal"):
            gitlab.add_comment(pull, "Hidden", login)[hidden] = True
        hosts = connect(github), connect(gitlab)
        assert [each.id for each in provider_blocks(hosts, None) if not each.on] == ["coderabbit"]
        rows = load("coderabbit", *hosts)
        assert titles(rows) == ["Round once.", "Round once."]
        assert "/pull/31#issuecomment-" in rows.items[0].url
        assert rows.items[1].url.endswith(f"/merge_requests/31#note_{note['id']}")
        assert load("coderabbit", *hosts, accounts={"gitlab": "contributor"}).items == rows.items[1:]
        with pytest.raises(ProviderError, match="no github account"):
            load("coderabbit", *hosts, accounts={"jira": "contributor"})
        gitlab.fail("GET", "/notes", 429)
        with pytest.raises(ProviderError, match="429"):
            load("coderabbit", *hosts)


def test_each_ticket_of_the_listed_projects_is_in_one_block(jira):
    tickets = [
        ("SHOP-2", "In hand", "In Review", None),
        ("SHOP-3", "Overdue", "To Do", "2020-01-01"),
        ("SHOP-4", "Waiting", "To Do", None),
        ("SHOP-5", "Due later", "To Do", "2999-01-01"),
        ("SHOP-6", "Finished", "Done", "2020-01-01"),
        ("HR-1", "Unlisted", "To Do", "2020-01-01"),
    ]
    for key, title, status, due in tickets:
        jira.add_issue(key, title, status=status, assignee="contributor")
        jira.issues[key]["fields"]["duedate"] = due
    source = connect(jira, projects="SHOP")
    active = load("jira-active", source)
    assert titles(active) == ["Overdue", "In hand"]
    assert (active.items[0].meta, active.items[0].private) == ("To Do · High · due 2020-01-01", True)
    assert titles(load("jira-queued", source, limit=1)) == ["Due later", "Waiting"]
    assert titles(load("jira-active", source, accounts=None)) == ["The token's own"]


def test_jira_says_why_it_has_no_answer(jira):
    for changed, asked, said in [
        ({"token": "wrong"}, {}, "WHYRED_JIRA_TOKEN"),
        ({"projects": ""}, {}, "No Jira project is listed"),
        ({}, {"accounts": {"github": "contributor"}}, "no jira account"),
    ]:
        with pytest.raises(ProviderError, match=said):
            load("jira-active", connect(jira, **changed), **asked)


def test_monday_has_the_weekends_errors_with_the_widest_first(sentry):
    error(sentry, "WEB-1", "2027-01-01T08:59:59Z")
    error(sentry, "WEB-2", "2027-01-01T09:00:00Z")
    error(sentry, "WEB-3", "2027-01-04T09:00:00Z")
    error(sentry, "APP-1", users=90)
    error(sentry, "API-1", users=50)
    error(sentry, "UNLISTED-1")
    assert titles(load("sentry-errors", connect(sentry))) == ["APP-1", "API-1", "WEB-2"]
    assert titles(load("sentry-errors", connect(sentry), scope=["acme/shop"])) == ["APP-1", "WEB-2"]


def test_error_carries_the_change_that_merged_its_suspect(forge, sentry, repo):
    forge.path = repo.path
    change(forge, "Only named")
    merged, pushed = repo.commit("Round totals"), repo.commit("Follow up #31 and !31")
    forge.mark_merged(change(forge, "Round totals"), merged)
    for short_id, sha in (("WEB-1", merged), ("WEB-2", pushed), ("WEB-3", None), ("APP-1", merged)):
        error(sentry, short_id, suspect=sha)
    monitor = connect(sentry)
    correlator = Correlator([connect(forge).source(), monitor], ["acme"], str)
    notes = [item.meta.rpartition(" · ")[2] for item in load("sentry-errors", monitor, correlator=correlator).items]
    assert notes[0].replace("!", "#") == "suspect: acme/shop#32"
    assert (notes[1][:9], notes[1][-7:], notes[2]) == ("suspect: ", pushed[:7], "2 users")
    [outside] = load("sentry-errors", monitor, correlator=correlator, scope=["acme/other"]).items
    assert "acme/shop" not in outside.meta


def test_error_is_listed_though_its_suspect_comes_late(sentry):
    error(sentry, "WEB-1", suspect="a" * 40)
    monitor, done = connect(sentry), threading.Event()
    sentry.before("GET", "/shortids/", lambda: done.wait(10))
    [item] = load("sentry-errors", monitor, correlator=Correlator([monitor], ["acme"], str), seconds=0.1).items
    done.set()
    assert item.meta.endswith("2 users · its suspect could not be looked up")
