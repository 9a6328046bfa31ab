import pytest

from bot.errors import ProviderError
from bot.providers.unpack import MAX_BYTES
from tests.fakes.github_actions import stamp
from tests.fakes.jobs import FakeJob, zipped

REPORT = {"junit.xml": "<testsuite/>"}


@pytest.fixture
def reporting(host, tmp_path):
    def reporting(ended):
        run = host.run("acme/shop", ended.id)
        found = list(host.reports(run, [job for job in host.jobs(run) if job.status == "failed"], tmp_path / "reports"))
        assert all(file.resolve().is_relative_to(tmp_path / "reports") for _, file in found)
        return [job.name for job, _ in found]

    return reporting


@pytest.mark.parametrize(
    ("failed", "passed", "artifact", "makers"),
    [
        (["test"], ["lint"], "junit", ["test"]),
        (["test"], ["lint"], "lint-results", []),
        (["unit", "e2e"], [], "junit", []),
        (["unit", "e2e"], [], "junit-e2e", ["e2e"]),
        (["test", "test browser"], [], "browser-test-results", ["test browser"]),
        (["test (linux, 3.1)", "test (linux, 3.12)"], [], "junit-linux-py3.12", ["test (linux, 3.12)"]),
        (["test (3.11)"], ["test (3.12)"], "junit-3.12", []),
        (["unit (linux)", "e2e (linux)"], [], "junit-linux", []),
        (["unit (linux)", "e2e (linux)"], [], "unit-linux", ["unit (linux)"]),
    ],
)
def test_an_artifact_counts_only_where_its_job_can_be_told(github, reporting, failed, passed, artifact, makers):
    ended = github.finish_run("main", dict.fromkeys(failed, "Red") | dict.fromkeys(passed))
    github.add_artifact(ended, artifact, zipped(REPORT))
    assert reporting(ended) == makers


def test_a_job_that_had_ended_did_not_make_it(github, reporting):
    ended = github.finish_run("main", {"lint": "Red", "unit": "Red"})
    ended.jobs[0]["completed_at"] = stamp(-60)
    github.add_artifact(ended, "junit", zipped(REPORT))
    assert reporting(ended) == ["unit"]


def test_an_earlier_attempts_reports_are_not_this_ones(github, reporting):
    first = github.finish_run("main", {"test": FakeJob("Red", REPORT)})
    assert reporting(github.finish_run("main", {"test": "Red"}, rerun_of=first)) == []


@pytest.mark.parametrize("fault", ["broken", "expired", "large", "bomb"])
def test_an_unreadable_artifact_costs_its_own_jobs_reports_only(github, reporting, fault):
    ended = github.finish_run("main", {"unit": FakeJob("Red", REPORT), "e2e": FakeJob("Red", REPORT)})
    archive = b"PK" if fault == "broken" else zipped({"more.xml": b" " * (MAX_BYTES + 1 if fault == "bomb" else 1)})
    artifact = github.add_artifact(ended, "more-unit-results", archive)
    artifact |= {"expired": fault == "expired"} | ({"size_in_bytes": MAX_BYTES + 1} if fault == "large" else {})
    assert reporting(ended) == ["e2e"]


def test_a_large_build_is_not_downloaded(github, reporting):
    ended = github.finish_run("main", {"test": FakeJob("Red", REPORT)})
    github.add_artifact(ended, "dist", b"")["size_in_bytes"] = 1 << 30
    assert (reporting(ended), len(github.storage.requests)) == (["test"], 1)


def test_a_name_in_an_artifact_is_never_a_path(github, reporting):
    assert reporting(github.finish_run("main", {"test": FakeJob("Red", {"../../../out.xml": "<a/>"})})) == ["test"]


def test_an_outage_is_not_taken_for_having_no_reports(github, reporting):
    github.storage.fail("GET", "", 503)
    with pytest.raises(ProviderError):
        reporting(github.finish_run("main", {"test": FakeJob("Red", REPORT)}))
