"""People give commands to the real bot, on both fake forges with real git remotes, a fake Jira and a fake Sentry."""

import re
import threading
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from typing import NamedTuple
from uuid import uuid4

import pytest

from tests.e2e.red_change import RED
from tests.e2e.test_bot_recipes import Shop, Stage, on_both_forges
from tests.fakes.jira import FakeJira
from tests.fakes.jobs import FakeJob
from tests.fakes.sentry_api import FakeSentryApi
from tests.fakes.server import FakeServer

LINT = {"run": "! grep -q teh notes.txt || ! echo 'notes.txt:1:1: error: a typo'", "fix": "sed -i s/teh/the/ notes.txt"}
PROJECT = {"dsh-checks.json": {"checks": {"lint": LINT}}, "notes.txt": "the cart\n"}
TYPO = {"notes.txt": "teh cart\n"}
FORK = {"fork": "someone/shop"}
PUSH = "/git-receive-pack$"
WRITES = {f"WHYRED_COMMANDS_{name}": "true" for name in ("CODE", "ISSUES", "AUTO_RETRY")}
WRITES["WHYRED_COMMANDS_TRACKERS"] = "SHOP,PAY,web"


class Review(Shop):
    """A repository in whose changes people talk to the bot."""

    def __init__(self, shop):
        super().__init__(shop.repo, shop.fake, shop.bot)
        self.repo.git("tag", "-f", "start", self.repo.commit("Check the notes", PROJECT))
        for login, access in {"writer": "write", "colleague": "write", "reader": "read"}.items():
            self.fake.add_user(login, access)
        if self.fake.NAME == "github":
            self.fake.app["permissions"] |= dict.fromkeys(["actions", "contents", "issues"], "write")

    def change(self, files=TYPO, **options):
        return super().change(files, **options)

    def red_change(self, tickets=("SHOP",)):
        """Its CI has failed, in a test that fails nowhere else. Without `tickets`, no Jira project is chosen."""
        self.repo.git("switch", "-q", "main")
        self.repo.commit("Name the tracker", {"dsh-checks.json": PROJECT["dsh-checks.json"] | {"tickets": tickets}})
        self.repo.git("switch", "-qc", branch := f"red-{uuid4().hex[:8]}")
        self.repo.commit("Round totals", {"cart.py": "def total():\n    return 9\n"})
        pull = self.fake.open_pull(branch)
        test = f"test_{uuid4().hex[:8]}"
        run = self.fake.finish_run(pull, {"test": RED.replace("test_total", test)})
        self.bot.deliver(self.fake, run)
        self.bot.settle()
        return pull, run, test

    def land(self, files):
        self.repo.git("switch", "-q", "main")
        return self.repo.commit("Land", files)

    def tip(self, pull):
        return self.repo.git("rev-parse", pull.branch)

    def branches(self):
        return self.repo.git("for-each-ref", "refs/heads")

    def answers(self, pull):
        said = [each["body"] for each in (*pull.comments, *pull.review_comments)]
        return [body for body in said if re.match("<!-- .*answer ", body)]

    def say(self, pull, body, login="writer", **how):
        """Gives what the bot answers, without Markdown's escapes."""
        before = self.answers(pull)
        self.bot.post(self.fake.NAME, *self.fake.say(pull, login, body, **how)).raise_for_status()
        self.bot.settle()
        return [each.replace("\\", "") for each in self.answers(pull) if each not in before]

    def ask(self, pull, command, login="writer", **how):
        answers = self.say(pull, f"/whyred {command}", login, **how)
        assert len(answers) == 1, self.bot.log
        return answers[0]

    def draft(self, pull, command):
        """Gives the command that confirms it."""
        return confirmation(self.ask(pull, command))


class Write(NamedTuple):
    """A command, and the POST by which it writes once it is confirmed."""

    shop: Review
    pull: object
    command: str
    server: FakeServer
    path: str

    def count(self):
        return sum(seen.method == "POST" and bool(re.search(self.path, seen.path)) for seen in self.server.requests)


def crash(*writes):
    """Kills the bot when all have been taken and none answered, and checks that a restart repeats none.

    Gives each one's answer. They share the kill because a restart is slow, and so need a repository each.
    """
    bot, counts = writes[0].shop.bot, [each.count() for each in writes]
    confirmations = [each.shop.draft(each.pull, each.command) for each in writes]
    taken = threading.Barrier(len(writes) + 1, bot.kill, timeout=30)
    for (shop, pull, _, server, path), confirm in zip(writes, confirmations, strict=True):
        server.after("POST", path, taken.wait)
        shop.send(shop.fake.say(pull, "writer", f"/whyred {confirm}"))
    taken.wait()
    assert [len(each.shop.answers(each.pull)) for each in writes] == [1] * len(writes)  # the drafts
    bot.start().settle()
    assert [each.count() - 1 for each in writes] == counts
    return [answer for _, answer in (each.shop.answers(each.pull) for each in writes)]


def confirmation(draft):
    found = re.search(r"/whyred (confirm \w+)", draft)
    assert found, draft
    return found[1]


@pytest.fixture(scope="module")
def jira():
    with FakeJira() as fake:
        fake.add_issue("SHOP-1", "Round totals")
        fake.add_issue("PAY-3", "Take vouchers")
        fake.add_issue("OPS-2", "Rotate keys")
        fake.add_person("Support Desk", "desk@example.com")
        yield fake


@pytest.fixture(scope="module")
def sentry():
    with FakeSentryApi() as fake:
        fake.add_member("Support Desk", "desk@example.com")
        yield fake


@pytest.fixture(scope="module")
def reviews(tmp_path_factory, jira, sentry):
    """Gives a forge's Review under the operator's switches. Each bot starts when it is first asked for."""
    started = {}

    def review(forge, switches):
        if (key := frozenset(switches.items())) not in started:
            shops = stage.start(stack, jira.bot_environment() | sentry.bot_environment() | switches, network="off")
            started[key] = {name: Review(shop) for name, shop in shops.items()}
        return started[key][forge]

    with ExitStack() as stack:
        stage = Stage(tmp_path_factory, stack)
        yield review


@pytest.fixture
def shop(reviews, forge):
    return reviews(forge, WRITES)


@pytest.fixture
def shops(reviews):
    return [reviews(forge, WRITES) for forge in ("github", "gitlab")]


def new_ticket(jira):
    jira.add_issue(key := f"SHOP-{len(jira.issues) + 100}", "Round totals", status="To Do")
    return key, jira.issues[key]["fields"]


@on_both_forges
def test_help_is_for_everyone_and_a_mistyped_command_gets_the_nearest(shop):
    pull, _ = shop.change()
    listed = set(re.findall(r"`/whyred (\w+)", shop.ask(pull, "help", "reader")))
    assert listed >= {"correlate", "run", "retry", "prove", "fix", "revert", "ticket", "jira", "sentry", "confirm"}
    assert (pull.comments[0]["id"], "eyes") in shop.fake.reactions
    assert "/whyred revert" in shop.ask(pull, "revret")


@on_both_forges
def test_correlate_answers_in_the_thread(shop):
    pull, _ = shop.change()
    assert "Round totals" in shop.ask(pull, "correlate SHOP-1", in_thread=True)
    assert (pull.comments, len(pull.review_comments)) == ([], 3)


@on_both_forges
def test_run_and_prove_name_the_failing_recipe_and_its_commit(shop):
    pull, culprit = shop.change()
    head = shop.repo.commit("Add prices", {"prices.txt": "4\n"})
    assert "`lint`: failed" in shop.ask(pull, "run lint")
    assert shop.checks(head)["lint"]["status"] == "failed"
    assert f"proven to come from `{culprit[:7]}`" in shop.ask(pull, "prove")


@on_both_forges
def test_a_forks_code_runs_only_at_the_full_sha_that_was_read(shop):
    pull, read = shop.change(**FORK)
    assert "full sha" in shop.ask(pull, "run")
    assert "fork" in shop.ask(pull, "fix")
    command = shop.fake.say(pull, "writer", f"/whyred run {read}")
    unread = shop.repo.commit("Push after the command", {"later.txt": "unread\n"})
    shop.send(command)
    shop.bot.settle()
    assert "not the head" in shop.answers(pull)[-1]
    assert shop.reports(read) == shop.reports(unread) == []
    assert "`lint`: failed" in shop.ask(pull, f"run {unread}")


@on_both_forges
def test_retry_reruns_the_failed_jobs(shop):
    pull, run, _ = shop.red_change()
    assert run.id not in shop.fake.retried  # nothing excuses this failure, so the bot does not retry by itself
    assert "Retried" in shop.ask(pull, "retry")
    assert "nothing was retried" in shop.ask(pull, "retry")
    assert shop.fake.retried.count(run.id) == 1


@on_both_forges
def test_a_lost_runner_is_retried_unasked_only_once(shop):
    pull, _ = shop.change()
    run = None
    for _ in range(2):
        run = shop.fake.finish_run(pull, {"test": FakeJob(status="lost")}, rerun_of=run)
        shop.bot.deliver(shop.fake, run)
        shop.bot.settle()
        assert shop.fake.retried.count(run.id) == 1


@on_both_forges
def test_fix_shows_its_diff_and_only_its_author_pushes_it_once(shop):
    pull, head = shop.change()
    draft = shop.ask(pull, "fix")
    assert "-teh cart\n+the cart" in draft
    assert "`lint` passes" in draft
    assert "another person" in shop.ask(pull, confirmation(draft), "colleague")
    assert shop.tip(pull) == head

    assert "Pushed" in shop.ask(pull, confirmation(draft))
    assert shop.repo.git("rev-parse", f"{pull.branch}^") == head
    assert shop.repo.git("diff", "start", pull.branch) == ""

    shop.repo.git("reset", "-q", "--hard", head)  # so that a replay would have something to do
    assert "confirmed already" in shop.ask(pull, confirmation(draft))
    assert shop.tip(pull) == head
    logged = "select login, outcome from audit where provider = :forge and number = :number order by id"
    assert shop.bot.sql(logged, forge=shop.fake.NAME, number=pull.number) == [
        ("writer", "drafted"),
        ("colleague", "refused"),
        ("writer", "confirmed"),
        ("writer", "done"),
        ("writer", "refused"),
    ]


@on_both_forges
def test_a_confirmation_is_refused_once_what_it_rested_on_has_changed(shop):
    pull, head = shop.change()
    confirm = shop.draft(pull, "fix")

    def refusal():
        before = shop.branches()
        answer = shop.ask(pull, confirm)
        assert shop.branches() == before
        return answer

    shop.fake.add_user("writer", "read")
    try:
        assert "write access" in refusal()
    finally:
        shop.fake.add_user("writer", "write")

    shop.repo.commit("Move on", {"prices.txt": "4\n"})
    assert "head has changed" in refusal()
    shop.repo.git("reset", "-q", "--hard", head)

    then = f"{datetime.now(UTC) - timedelta(minutes=16):%Y-%m-%d %H:%M:%S.%f}"
    shop.bot.sql("update drafts set created_at = :then where id = :id", then=then, id=confirm.split()[1])
    assert "expired" in refusal()


@on_both_forges
def test_fix_says_why_it_pushes_nothing(shop):
    clean, _ = shop.change({"prices.txt": "4\n"})
    protected, _ = shop.change()
    shop.fake.protect(protected.branch)
    ci = {"github": ".github/workflows/ci.yml", "gitlab": ".gitlab-ci.yml"}[shop.fake.NAME]
    meddling, _ = shop.change({ci: "a: 1\n", "dsh-checks.json": {"checks": {"lint": LINT | {"fix": f"echo >> {ci}"}}}})
    before = shop.branches()
    for pull, reason in [(clean, "changes no"), (protected, "protected"), (meddling, "what CI runs")]:
        answer = shop.ask(pull, "fix")
        assert reason in answer
        assert "confirm" not in answer
    assert shop.branches() == before


@on_both_forges
def test_revert_opens_a_change_that_undoes_the_proven_culprit(shop):
    good = shop.land({})
    shop.push("main")
    shop.bot.settle()
    culprit = shop.land(TYPO)
    shop.repo.git("switch", "-qc", "on-red-main")
    shop.repo.commit("Add prices", {"prices.txt": "4\n"})
    pull = shop.fake.open_pull("on-red-main")
    try:
        assert culprit[:7] in shop.ask(pull, "prove")
        before = shop.branches()
        confirm = shop.draft(pull, "revert")
        assert shop.branches() == before
        answer = shop.ask(pull, confirm)
        opened = shop.fake.pulls[pull.number + 1]
        assert f"{opened.number}`" in answer
        assert (opened.base, shop.repo.git("rev-parse", "main", f"{opened.branch}^").split()) == ("main", [culprit] * 2)
        assert shop.repo.git("diff", good, opened.branch) == ""
    finally:
        shop.land({"notes.txt": PROJECT["notes.txt"]})


@on_both_forges
def test_a_revert_that_conflicts_leaves_no_branch(shop):
    _, culprit, _ = [shop.land({"rate.txt": rate}) for rate in ("7\n", "19\n", "20\n")]
    pull, _ = shop.change()
    before = shop.branches()
    assert "conflicts" in shop.ask(pull, f"revert {culprit}")
    assert shop.branches() == before


@on_both_forges
def test_ticket_opens_one_in_jira_and_then_links_it(shop, jira):
    (pull, _, test), before = shop.red_change(), set(jira.issues)
    confirm = shop.draft(pull, "ticket")
    assert set(jira.issues) == before
    answer = shop.ask(pull, confirm)
    (key,) = set(jira.issues) - before
    assert key in answer
    assert test in jira.issues[key]["fields"]["summary"]
    assert "assert 9 == 10" in str(jira.issues[key]["fields"]["description"])
    again = shop.ask(pull, "ticket")
    assert key in again
    assert "confirm" not in again


@on_both_forges
def test_jira_and_sentry_are_updated_only_when_confirmed_and_listed(shop, jira, sentry):
    (pull, _), (key, fields) = shop.change(), new_ticket(jira)
    error = sentry.add_issue(id := f"WEB-{len(sentry.issues) + 1}")
    for command, state, wanted in [
        (f"jira {key} move in progress", lambda: fields["status"]["name"], "In Progress"),
        (f"jira {key} assign Support Desk", lambda: (fields["assignee"] or {}).get("displayName"), "Support Desk"),
        (f"sentry {id} resolve", lambda: error["status"], "resolved"),
        (f"sentry {id} reopen", lambda: error["status"], "unresolved"),
        (f"sentry {id} ignore", lambda: error["status"], "ignored"),
        (f"sentry {id} assign desk@example.com", lambda: (error["assignedTo"] or {}).get("name"), "Support Desk"),
    ]:
        confirm = shop.draft(pull, command)
        assert state() != wanted
        shop.ask(pull, confirm)
        assert state() == wanted
    assert "cannot be updated" in shop.ask(pull, "jira OPS-2 move Done")


@on_both_forges
def test_a_reader_is_refused_and_so_is_a_writer_whom_the_forge_cannot_vouch_for(shop):
    pull, head = shop.change()
    commands = ["correlate SHOP-1", "run", "retry", "prove", "fix", "revert", "ticket", "jira SHOP-1 move Done"]
    for n, command in enumerate([*commands, "sentry WEB-1 resolve"]):
        shop.fake.add_user(login := f"reader{n}", "read")  # one reader is answered only so often
        assert "needs write access" in shop.ask(pull, command, login)
    shop.fake.fail("GET", "/permission$|/members/all/", 403, times=1)
    assert "needs write access" in shop.ask(pull, "run", "colleague")
    assert (shop.reports(head), shop.tip(pull)) == ([], head)


@on_both_forges
def test_bots_edits_and_quotes_trigger_nothing(shop):
    pull, _ = shop.change()
    shop.fake.add_user("helpful", bot=True)
    writes = len(shop.fake.writes)
    for command in ("/whyred help", "/whyred fix"):
        assert shop.say(pull, command, "helpful") == []
        assert shop.say(pull, command, edited=True) == []
        for quoted in ("> {}", "> So:\n{}", "```\n{}\n```", "`{}`", "    {}", "Try {}", "<!--\n{}\n-->"):
            assert shop.say(pull, quoted.format(command)) == []
    assert shop.fake.writes[writes:] == []
    assert len(shop.say(pull, "> Why?\r\n\r\n/whyred help\r\n")) == 1


@on_both_forges
def test_writes_are_off_until_the_operator_turns_them_on(reviews, forge):
    shop = reviews(forge, {})
    pull, _ = shop.change()
    for command in ("fix", "revert", "ticket", "jira SHOP-1 move Done", "sentry WEB-1 resolve"):
        assert "is off" in shop.ask(pull, command)
    shop.bot.deliver(shop.fake, shop.fake.finish_run(pull, {"test": FakeJob(status="lost")}))
    shop.bot.settle()
    assert shop.fake.retried == []


def test_a_kill_after_each_forge_took_a_fix_pushes_no_second(shops):
    changes = [shop.change() for shop in shops]
    answers = crash(
        *(Write(shop, pull, "fix", shop.fake, PUSH) for shop, (pull, _) in zip(shops, changes, strict=True))
    )
    for shop, (pull, head), answer in zip(shops, changes, answers, strict=True):
        assert f"Pushed [`{shop.tip(pull)[:7]}`]" in answer
        assert shop.repo.git("rev-parse", f"{pull.branch}^") == head


def test_a_kill_after_a_reverts_push_or_its_change_leaves_one_of_each(shops):
    writes = []
    for shop, path in zip(shops, (PUSH, "/merge_requests$"), strict=True):
        culprit = shop.land({"discount.txt": "5\n"})
        writes.append(Write(shop, shop.change()[0], f"revert {culprit}", shop.fake, path))
    for (shop, pull, *_), answer in zip(writes, crash(*writes), strict=True):
        (opened,) = [each for each in shop.fake.pulls.values() if each.number > pull.number]
        assert f"{opened.number}`" in answer
        assert shop.repo.git("diff", "main^", opened.branch) == ""


def test_a_kill_after_each_forge_took_an_issue_opens_no_second(shops):
    changes = [shop.red_change(tickets=[]) for shop in shops]
    writes = [Write(it, pull, "ticket", it.fake, "/issues$") for it, (pull, *_) in zip(shops, changes, strict=True)]
    for shop, (*_, test), answer in zip(shops, changes, crash(*writes), strict=True):
        (issue,) = shop.fake.issues.values()
        assert f"#{issue.number}" in answer
        assert test in issue.title
        assert "assert 9 == 10" in issue.body


def test_a_kill_after_jira_took_a_ticket_and_a_move_repeats_neither(shops, jira):
    (github, gitlab), (moved, fields), before = shops, new_ticket(jira), set(jira.issues)
    opening, moving = crash(
        Write(github, github.red_change()[0], "ticket", jira, "/issue$"),
        Write(gitlab, gitlab.change()[0], f"jira {moved} move Done", jira, f"/{moved}/transitions$"),
    )
    (key,) = set(jira.issues) - before
    assert key in opening
    assert "Updated" in moving
    assert fields["status"]["name"] == "Done"
