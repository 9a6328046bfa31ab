"""From an ended run to the summary on its change, on both forges."""

from datetime import UTC, datetime

import pytest

from bot.errors import ProviderError
from bot.providers.host import RunEnded
from bot.store import runs
from bot.watching.work import Uploaded, handle
from checks.report import Check, Failure, Report, Run
from tests.bot.watching.shop import (
    BROKEN,
    CART,
    COMMENTS,
    FAILING,
    GREEN,
    JUNIT,
    LOG,
    MENDED,
    MISTYPED,
    RED,
    UNRELATED,
    on_one_forge,
    said,
)
from tests.fakes.gitlab import FakeGitLab
from tests.fakes.jobs import FakeJob


def test_a_new_failure_is_traced_to_its_commit_and_said_once(bot):
    bot.ci("main", GREEN)
    pull = bot.open(
        BROKEN | {"dsh-checks.json": {"checks": {"t": {"run": "x"}}, "tickets": ["SHOP", "HR"]}},
        title="SHOP-42, OPS-1 and HR-7",
    )
    run = bot.ci(pull, RED | {"lint": None})
    bot.hear(run)
    (failure,) = bot.failures(run)
    (suspect,) = failure.suspects
    assert (failure.file, failure.line, failure.verdict) == ("tests/test_cart.py", 5, "new")
    assert (suspect.sha, suspect.confidence, suspect.tickets) == (run.commit, "likely", ["SHOP-42"])
    assert "1 failure is from this change" in said(pull)
    assert len(bot.writes) == 1
    (stored,) = bot.stored(run)
    assert not stored.evidence
    assert not any(check.complete for check in stored.report.checks)


def test_a_green_run_is_stored_with_no_download_and_no_word(bot):
    run = bot.ci(bot.open(MENDED), GREEN)
    assert bot.stored(run)[0].report.ok
    assert not bot.writes
    assert not [seen for seen in bot.forge.requests if seen.path.endswith(("logs", "trace", "upload-pack", "zip"))]


@on_one_forge
def test_an_unserved_repository_is_not_asked_about(bot):
    handle(bot.service, bot.forge.NAME, RunEnded(repository="other/shop", run="1"))
    assert not bot.forge.requests


def test_a_run_that_is_going_again_is_left_alone(bot):
    run = bot.forge.finish_run(bot.open(BROKEN), RED)
    record = run.record if bot.forge.NAME == "github" else run.pipeline
    record["status"] = "in_progress" if bot.forge.NAME == "github" else "running"
    assert not bot.stored(bot.hear(run))


@on_one_forge
def test_an_old_failure_is_traced_to_the_first_red_run_and_excuses_no_job(bot):
    bot.ci("main", GREEN)
    culprit = bot.repo.commit("Truncate", BROKEN)
    bot.ci("main", RED)
    bot.repo.commit("Document", {"README": "Shop"})
    bot.ci("main", RED)
    pull = bot.open(UNRELATED)
    (failure,) = bot.failures(bot.ci(pull, RED))
    assert (failure.verdict, failure.suspects[0].sha) == ("preexisting", culprit)
    assert "but there may be others" in said(pull)


def test_a_test_that_came_and_went_on_an_ancestor_is_a_known_flake_that_needs_a_retry(bot):
    bot.ci("main", GREEN, rerun_of=bot.ci("main", RED))
    bot.repo.commit("Document", {"README": "Shop"})
    bot.ci("main", GREEN)
    (failure,) = bot.failures(bot.ci(bot.open(UNRELATED), RED))
    assert failure.verdict == "unknown"
    assert failure.evidence.reason.startswith("known to be flaky, but could not be retried")


@on_one_forge
def test_another_job_is_no_evidence(bot):
    bot.ci("main", {"other": FAILING})
    assert bot.failures(bot.ci(bot.open(UNRELATED), RED))[0].verdict == "unknown"


def test_a_test_report_is_read_in_place_of_the_log(bot):
    run = bot.ci(bot.open(BROKEN), {"test": FakeJob("make: *** Error 1", {"junit.xml": JUNIT})})
    (check,) = bot.stored(run)[0].report.checks
    assert (check.complete, check.summary.tests_passed, check.failures[0].message) == (True, 1, "assert 9 == 10")


@pytest.mark.parametrize(("status", "verdict"), [("lost", "infrastructure"), ("timeout", "new")])
def test_how_a_job_ended_counts(bot, status, verdict):
    bot.ci("main", GREEN)
    assert [each.verdict for each in bot.failures(bot.ci(bot.open(BROKEN), {"test": FakeJob(status=status)}))] == [
        verdict
    ]


def test_a_cancelled_run_is_no_failure_and_no_fix(bot):
    pull, cancelled = bot.open(BROKEN), {"test": FakeJob(status="cancelled")}
    run = bot.ci(pull, cancelled)
    assert not pull.comments
    bot.ci(pull, RED, rerun_of=run)
    bot.ci(pull, cancelled, rerun_of=run)
    assert "assert 9 == 10" in said(pull)


def test_a_log_is_waited_for_briefly(bot):
    pull = bot.open(BROKEN)
    bot.forge.fail("GET", LOG, 404, times=2)
    bot.ci(pull, RED)
    assert "assert 9 == 10" in said(pull)


def test_a_job_whose_log_is_gone_is_unknown_though_the_base_passed(bot, monkeypatch):
    monkeypatch.setattr("tests.fakes.github_actions.stamp", lambda seconds: "2020-01-01T00:00:00Z")
    bot.ci("main", GREEN)
    pull = bot.open(BROKEN)
    bot.forge.fail("GET", LOG, 404)
    assert bot.failures(bot.ci(pull, RED))[0].verdict == "unknown"
    assert "log is missing or has expired" in said(pull)


def test_a_log_that_cannot_be_fetched_is_said_and_asked_for_again(bot):
    pull = bot.open(BROKEN)
    run = bot.forge.finish_run(pull, RED)
    bot.forge.fail("GET", LOG, 502, times=3)
    with pytest.raises(ProviderError):
        bot.hear(run)
    assert "could not be fetched" in said(pull)
    bot.hear(run)
    assert "assert 9 == 10" in said(pull)


@on_one_forge
@pytest.mark.parametrize("noise", ["", "Compiling\n" * 30_000], ids=["small log", "log read in another process"])
def test_secrets_are_neither_stored_nor_posted(bot, noise):
    pull, secret = bot.open(BROKEN), bot.service.settings.providers[bot.forge.NAME].token.get_secret_value()
    run = bot.ci(pull, {f"deploy {secret}": f"{noise}error: could not log in with {secret}"})
    assert "could not log in" in said(pull)
    assert secret not in said(pull) + bot.stored(run)[0].report.model_dump_json()


def test_without_git_the_verdict_stands_and_nothing_is_inline(bot):
    bot.ci("main", {"types": None})
    pull = bot.open(BROKEN)
    bot.forge.fail("GET", "/info/refs$", 500)
    (failure,) = bot.failures(bot.ci(pull, {"types": "cart.py:2: error: Incompatible return  [return-value]"}))
    assert (failure.verdict, failure.suspects, pull.review_comments) == ("new", [], [])
    assert "suspects are missing" in said(pull)


@pytest.mark.parametrize(("meanwhile", "inline"), [(UNRELATED, 1), ({"cart.py": CART + "LAST = 1\n"}, 0)])
def test_a_finding_is_inline_only_where_a_merge_cannot_have_moved_it(bot, meanwhile, inline):
    bot.ci("main", {"types": None})
    pull = bot.open(BROKEN)
    bot.repo.commit("Meanwhile", meanwhile)
    bot.ci("main", {"types": None})
    (failure,) = bot.failures(bot.ci(pull, {"types": MISTYPED}))
    assert (failure.file, failure.verdict, len(pull.review_comments)) == ("cart.py", "new", inline)


@pytest.mark.parametrize("bot", [FakeGitLab], indirect=True)
def test_a_line_of_a_merge_that_the_forge_names_is_carried_to_the_head(bot):
    pull = bot.open({"cart.py": CART + "LAST: str = 1\n"})
    bot.repo.commit("Meanwhile", {"cart.py": "import math\n" + CART})
    bot.ci("main", {"types": None})
    bot.ci(pull, {"types": MISTYPED.replace(":2:", ":19:")}, kind="merged_result")
    assert [comment["position"]["new_line"] for comment in pull.review_comments] == [18]


def test_one_summary_holds_every_workflow_and_leg_and_turns_green_with_the_last(bot):
    pull = bot.open(BROKEN)
    bot.ci(pull, {"test (3.11)": FAILING, "test (3.12)": None})
    bot.ci(pull, {"types": MISTYPED}, name="Types")
    assert all(words in said(pull) for words in ("2 failures", "3.11", "3.12", "types ✗"))
    bot.push(MENDED)
    bot.ci(pull, {"types": None}, name="Types")
    assert "no result on this commit yet" in said(pull)
    bot.ci(pull, {"test (3.11)": None, "test (3.12)": None})
    assert "All checks passed" in said(pull)


def test_a_rerun_turns_the_summary_green(bot):
    pull = bot.open(BROKEN)
    bot.ci(pull, GREEN, rerun_of=bot.ci(pull, RED))
    assert "All checks passed" in said(pull)


def test_a_late_event_does_not_overwrite_a_newer_head(bot):
    pull = bot.open(BROKEN)
    late = bot.forge.finish_run(pull, GREEN)
    bot.push(UNRELATED)
    bot.ci(pull, RED)
    bot.hear(late)
    assert "assert 9 == 10" in said(pull)


def test_no_summary_is_added_to_the_ci_steps(bot):
    pull = bot.open(BROKEN)
    login = "github-actions[bot]" if bot.forge.NAME == "github" else "project_42_bot"
    bot.forge.add_comment(pull, "<!-- whyred:summary 0123456789abcdef red abc 1.1 -->\nRed", login)
    run = bot.ci(pull, RED)
    assert bot.stored(run)
    assert not bot.writes


@pytest.mark.parametrize("landed", [False, True])
def test_an_outage_reaches_the_caller_and_the_retry_posts_once(bot, landed):
    pull = bot.open(BROKEN)
    run = bot.forge.finish_run(pull, RED)
    bot.forge.before("POST", COMMENTS, lambda: bot.forge.fail("GET", COMMENTS, 502, times=3))
    bot.forge.fail("POST", COMMENTS, 502, times=1, landed=landed)
    with pytest.raises(ProviderError):
        bot.hear(run)
    assert bot.stored(run)
    bot.hear(run)
    assert "assert 9 == 10" in said(pull)


@pytest.mark.parametrize(("status", "cause"), [(403, "forbidden"), (422, "rejected")])
def test_a_refused_summary_reaches_the_caller_and_a_replay_posts_it(bot, caplog, status, cause):
    pull = bot.open(BROKEN)
    run = bot.forge.finish_run(pull, RED)
    bot.forge.fail("POST", COMMENTS, status, "Locked", times=1)
    with pytest.raises(ProviderError, match="Locked") as refusal:
        bot.hear(run)
    assert (refusal.value.cause, len(bot.stored(run))) == (cause, 1)
    assert "Could not create the summary comment" in caplog.text
    bot.hear(run)
    assert "assert 9 == 10" in said(pull)


def test_an_inline_comment_that_cannot_be_placed_fails_nothing(bot, caplog):
    bot.ci("main", {"types": None})
    pull = bot.open(BROKEN)
    bot.forge.fail("POST", "/(reviews|discussions)$", 422)
    bot.ci(pull, {"types": MISTYPED})
    assert "Could not comment on cart.py:2" in caplog.text
    assert "Incompatible return" in said(pull)


def test_a_change_that_ended_before_its_base_is_judged_when_the_base_ends(bot):
    base, pull = bot.forge.finish_run("main", GREEN), bot.open(BROKEN)
    run = bot.ci(pull, RED)
    assert bot.failures(run)[0].verdict == "unknown"
    bot.hear(base)
    assert "1 failure is from this change" in said(pull)
    bot.forge.fail("GET", LOG, 502)
    bot.hear(base)
    assert len(bot.writes) == 2


def test_an_upload_replaces_the_log_of_its_job_and_hides_no_other(bot):
    pull = bot.open(BROKEN)
    run = bot.forge.finish_run(pull, {"checks": "error: seen only in the log", "deploy": "error: no such bucket"})
    found = Failure(id="a", file="cart.py", line=2, message="from the upload", verdict="new")
    change = bot.service.hosts[bot.forge.NAME].run("acme/shop", str(run.id)).change
    job = "CI/checks" if bot.forge.NAME == "github" else "checks"
    checks = [Check(name="types", status="failed", failures=[found])]
    place = {"repository": "acme/shop", "change": change, "commit": run.commit, "run": Run(id=str(run.id))}
    report = Report(ok=False, job=job, checks=checks, **place)
    with bot.service.database.write() as c:
        runs.save(
            c, report, provider=bot.forge.NAME, source="uploaded", name=job, evidence=False, started=datetime.now(UTC)
        )
    handle(bot.service, bot.forge.NAME, Uploaded(repository="acme/shop", run=str(run.id)))
    assert len(pull.review_comments) == 1
    bot.hear(run)
    assert [words in said(pull) for words in ("from the upload", "no such bucket", "only in the log")] == [
        True,
        True,
        False,
    ]
