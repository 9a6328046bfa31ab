"""From a comment to what its command reads and writes, on both forges."""

import json

import pytest

from bot.errors import ProviderError
from bot.providers.comments import harmless
from bot.providers.github import manifest
from bot.review.change import MARK
from checks.text.markdown import BREAK
from tests.bot.providers.test_hosts import connect, deliver
from tests.fakes.github import FakeGitHub
from tests.fakes.github_app import pem
from tests.fakes.gitlab import FakeGitLab

ANSWER = f"{MARK}answer 1 -->"
on_github = pytest.mark.parametrize("fake", [FakeGitHub], indirect=True)
on_gitlab = pytest.mark.parametrize("fake", [FakeGitLab], indirect=True)


@pytest.fixture(params=[FakeGitHub, FakeGitLab])
def fake(request, repo):
    repo.commit("Start")
    repo.git("switch", "-qc", "fix/cart")
    repo.commit("Round totals", {"cart.py": "total = 9\n"})
    with request.param(repo.path) as fake:
        yield fake


@pytest.fixture
def host(fake):
    return connect(fake, **{"token": None, "app_id": "99", "private_key": pem()} if fake.NAME == "github" else {})


@pytest.fixture
def desk(host):
    return host.desk("acme/shop")


@pytest.fixture
def pull(fake):
    return fake.open_pull("fix/cart")


@pytest.fixture
def say(fake, host, pull):
    return lambda login="dev", body="/whyred help", **how: deliver(host, *fake.say(pull, login, body, **how)).event


def grant(fake, permission):
    if fake.NAME == "github":
        fake.app["permissions"][permission] = "write"


@pytest.mark.parametrize("in_thread", [False, True])
def test_command_is_seen_and_answered_where_it_was_written(fake, desk, pull, say, in_thread):
    comment = say(in_thread=in_thread)
    assert (comment.repository, comment.number, comment.login, comment.body) == ("acme/shop", 31, "dev", "/whyred help")
    desk.react(comment)
    desk.react(comment)
    assert fake.reactions == [(int(comment.comment), "eyes")]
    say("stranger", ANSWER, in_thread=in_thread)
    assert not desk.answered(comment, ANSWER)
    desk.answer(comment, f"{ANSWER}\nDone.\n\n/merge\n\n@all")
    written = (pull.review_comments if in_thread else pull.comments)[-1]
    assert written["body"] == f"{ANSWER}\nDone.\n\n{BREAK}/merge\n\n@{BREAK}all"
    assert desk.answered(comment, ANSWER)
    assert not desk.answered(say(in_thread=in_thread), ANSWER)


def test_only_a_persons_new_comment_on_a_change_is_a_command(fake, host, say):
    assert say(edited=True) is None
    assert say(edited=True, in_thread=True) is None
    assert say(body="Looks good") is None
    assert say(body=f"{ANSWER}\n/whyred confirm 1") is None
    assert say("other[bot]" if fake.NAME == "github" else "group_7_bot_1f") is None
    assert deliver(host, *fake.say(fake.add_issue("Totals"), "dev", "/whyred help")).event is None


@on_gitlab
@pytest.mark.parametrize(
    "changed", [{"system": True}, {"internal": True}, {"action": None, "updated_at": "2099-01-01 13:00:00 +0100"}]
)
def test_system_and_internal_notes_and_unnamed_edits_are_no_commands(fake, host, pull, changed):
    payload = json.loads(fake.say(pull, "dev", "/whyred help")[1])
    payload["object_attributes"] |= changed
    body = json.dumps(payload).encode()
    assert deliver(host, fake.signed(body, "Note Hook"), body).event is None


def test_access_is_read_each_time(fake, desk, say):
    comment = say()
    assert not desk.may_write(comment)
    for access, allowed in {"write": True, "read": False, "maintain": True, "triage": False, "admin": True}.items():
        fake.add_user("dev", access)
        assert desk.may_write(comment) == allowed
    assert not desk.may_write(comment.model_copy(update={"author": "1"}))
    fake.add_user("dev", bot=True)
    assert not desk.may_write(comment)


@on_github
def test_custom_role_counts_as_the_role_it_is_built_on(fake, desk, say):
    fake.add_user("dev", "write", role="releaser")
    fake.add_user("guest", "read", role="writer")
    assert (desk.may_write(say()), desk.may_write(say("guest"))) == (True, False)


@on_gitlab
def test_blocked_member_may_not_write(fake, desk, say):
    fake.add_user("dev")
    fake.blocked.add("dev")
    assert not desk.may_write(say())


def test_only_the_heads_latest_failed_run_is_retried(fake, desk, pull, repo):
    grant(fake, "actions")
    fake.finish_run(pull, {"test": "boom"})
    run = fake.finish_run(pull, {"test": "boom", "lint": None})
    assert desk.failed_runs(31, repo.git("rev-parse", "main")) == []
    assert desk.failed_runs(31, run.commit) == [str(run.id)]
    desk.retry(str(run.id))
    assert (fake.retried, desk.failed_runs(31, run.commit)) == ([run.id], [])


@on_gitlab
def test_failed_child_of_a_merged_result_is_retried(fake, desk, pull):
    run = fake.finish_run(pull, {"lint": None}, kind="merged_result")
    child = fake.finish_child(run, "tests", {"unit": "boom"})
    desk.retry(*desk.failed_runs(31, run.commit))
    assert fake.retried == [child.id]


def test_protection_by_a_wildcard_is_seen(fake, desk):
    assert not desk.is_protected("fix/cart")
    fake.protect("fix/*")
    fake.protect("next/*", **{"ruleset": True} if fake.NAME == "github" else {})
    assert [desk.is_protected(each) for each in ("fix/cart", "next/1", "main", "new")] == [True, True, False, False]


@on_github
def test_workflows_and_actions_are_ci_files(desk):
    assert all(map(desk.is_ci_file, [".github/workflows/ci.yml", ".github/actions/a/run.sh", "tools/action.yaml"]))
    assert not any(map(desk.is_ci_file, ["compose.yml", "transaction.yml"]))


@on_gitlab
def test_configuration_and_what_it_includes_are_ci_files(fake, host, desk):
    fake.features["ci_config_path"], fake.ci_includes = "ci/main.yml", ["/ci/test.yml"]
    assert all(map(desk.is_ci_file, [".gitlab-ci.yml", ".gitlab/ci/a.sh", "ci/main.yml", "ci/test.yml"]))
    assert not any(map(desk.is_ci_file, ["compose.yml", "cart.py"]))
    fake.ci_includes = None
    assert host.desk("acme/shop").is_ci_file("compose.yml")


def test_opened_change_is_found_and_a_forks_is_not(fake, desk):
    fake.open_pull("fix/cart", fork="someone/shop")
    assert desk.find_change("fix/cart") is None
    opened = desk.open_change("fix/cart", "main", "Revert @all " + "x" * 300, "/merge")
    assert (desk.find_change("fix/cart"), opened.url[-3:]) == (opened, "/32")
    assert (fake.pulls[32].body, "@all" in fake.pulls[32].title) == (f"{BREAK}/merge", False)


def test_ticket_is_found_by_our_own_mark_while_it_is_open(fake, desk):
    grant(fake, "issues")
    opened = desk.open_ticket("acme/shop", "f-1", "Totals", [("Test", "@all\n/close")], "x" * 99_000 + "\n/close")
    fake.add_issue("Pasted", fake.issues[12].body)
    assert (desk.find_ticket("acme/shop", "f-1"), opened.label) == (opened, "acme/shop#12")
    assert "`@all /close`" in fake.issues[12].body
    assert "\n/close" not in fake.issues[12].body
    assert desk.find_ticket("acme/shop", "f") is None
    fake.issues[12].closed = True
    assert desk.find_ticket("acme/shop", "f-1") is None


@on_github
def test_refusal_names_the_missing_permission(fake, desk, pull):
    with pytest.raises(ProviderError, match="`actions: write`"):
        desk.retry(fake.finish_run(pull, {"test": "boom"}).id)
    with pytest.raises(ProviderError, match="`issues: write`"):
        desk.open_ticket("acme/shop", "f-1", "Totals", [], "")


def test_app_writes_only_what_it_is_granted():
    def writes(*granted):
        permissions = manifest.describe("whyred", "https://bot.test", False, granted)["default_permissions"]
        return {name for name, level in permissions.items() if level == "write"}

    assert writes() == {"checks", "pull_requests"}
    assert writes("contents") == {"checks", "pull_requests", "contents"}


@pytest.mark.parametrize("body", ["```diff\n+@cache\n```", "`@a` ``@b`c``", "[a](https://bot.test/@scope/a)"])
def test_code_and_addresses_stay_as_they_are(body):
    assert harmless(f"{body}\n\\`@all\\`") == f"{body}\n\\`@{BREAK}all\\`"
