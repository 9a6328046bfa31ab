import pytest

from bot.errors import ProviderError
from bot.providers.github import jobs
from tests.fakes.github_actions import stamp
from tests.fakes.jobs import FakeJob


@pytest.fixture
def ended(github):
    return github.finish_run("main", {"test": "assert 9 == 10"})


@pytest.fixture
def log(host, ended, tmp_path):
    def log():
        run = host.run("acme/shop", ended.id)
        host.log(run, host.jobs(run)[0], tmp_path / "log")
        return (tmp_path / "log").read_bytes()

    return log


def listed(host, ended):
    return host.jobs(host.run("acme/shop", ended.id))


def test_each_ending_has_its_status(github, connected):
    endings = ["passed", "failed", "skipped", "cancelled", "timeout", "lost"]
    ended = github.finish_run("main", {ending: FakeJob(status=ending) for ending in endings})
    found = listed(connected(app=True), ended)
    assert [job.status for job in found] == ["passed", "failed", "skipped", "cancelled", "timedout", "failed"]
    assert [job.name for job in found if job.lost] == ["lost"]


def test_a_failed_step_cannot_claim_that_the_runner_was_lost(github, host):
    ended = github.finish_run("main", {"test": FakeJob(status="lost")})
    ended.jobs[0]["steps"][-1]["conclusion"] = "failure"
    assert listed(host, ended)[0].lost is None


def test_jobs_are_read_without_the_checks_permission(github, connected):
    del github.app["permissions"]["checks"]
    (job,) = listed(connected(app=True), github.finish_run("main", {"test": FakeJob(status="lost")}))
    assert (job.status, job.lost) == ("failed", None)


def test_a_job_that_was_allowed_to_fail_has_passed(host, ended):
    ended.record["conclusion"] = "success"
    assert listed(host, ended)[0].status == "passed"


def test_jobs_are_read_past_the_first_page(github, host):
    assert len(listed(host, github.finish_run("main", dict.fromkeys(map(str, range(101)))))) == 101


def test_a_reruns_jobs_are_not_taken_for_the_earlier_attempts(github, host, ended):
    earlier = host.run("acme/shop", ended.id)
    github.finish_run("main", {"test": None}, rerun_of=ended)
    with pytest.raises(ProviderError, match="started again"):
        host.jobs(earlier)
    assert listed(host, ended)[0].status == "passed"


def test_a_log_that_is_a_moment_late_is_waited_for(github, log):
    github.fail("GET", "/logs$", 404, times=2)
    assert b"assert 9 == 10" in log()


@pytest.mark.parametrize(
    ("answer", "age", "cause"),
    [(404, 5, "unavailable"), (b"", 5, "unavailable"), (404, 600, "missing"), (410, 1e7, "missing")],
)
def test_only_a_log_that_may_yet_come_is_worth_another_try(github, ended, log, answer, age, cause):
    github.logs[ended.jobs[0]["id"]], ended.jobs[0]["completed_at"] = answer, stamp(-age)
    with pytest.raises(ProviderError) as failure:
        log()
    assert failure.value.cause == cause


def test_a_log_past_the_limit_keeps_its_end(github, ended, log, monkeypatch):
    monkeypatch.setattr(jobs, "MAX_LOG_BYTES", 100_000)
    whole = github.logs[ended.jobs[0]["id"]] = b"".join(b"line %d\n" % number for number in range(30_000))
    assert log() == whole[-100_000:]


def test_a_storage_fault_does_not_show_the_signed_link(github, log):
    github.storage.fail("GET", "", 503)
    with pytest.raises(ProviderError) as failure:
        log()
    assert (failure.value.cause, str(failure.value)) == ("unavailable", "GitHub's storage answered 503.")
