import pytest

from bot.errors import ProviderError
from bot.providers import current_archive
from bot.providers.gitlab.archive import MAX_BYTES
from tests.fakes.gitlab import FakeGitLab

JOB = "test: [linux, 3.12]"
FILE = "whyred-reports/1.json"


@pytest.fixture
def base(shop):
    return shop.git("rev-parse", "main")


@pytest.fixture
def fetch(gitlab, pull, base):
    def fetch(token=FakeGitLab.TOKEN):
        return current_archive(gitlab.ci_environment(pull, job=JOB, token=token)).reports("main", base)

    return fetch


def report_of(pipeline, **changes):
    place = {"branch": "main", "commit": pipeline["sha"], "testedCommit": pipeline["sha"]}
    checks = [{"name": "test", "status": "passed"}]
    return {"ok": True, "run": {"id": str(pipeline["id"])}, "checks": checks} | place | changes


@pytest.mark.parametrize("token", [FakeGitLab.READ_ONLY_TOKEN, None])
@pytest.mark.parametrize("source", ["push", "schedule"])
def test_base_report_comes_from_the_last_try_of_the_same_job(gitlab, fetch, token, source):
    pipeline = gitlab.add_pipeline(source=source)
    for name, id in ((JOB, "first"), (JOB, "retry"), ("test: [macos, 3.12]", "other")):
        files = {FILE: report_of(pipeline, callId=id), "whyred-reports/quality.json": [], "x.json": report_of(pipeline)}
        gitlab.add_job(pipeline, name, files)
    assert [report.call_id for report in fetch(token)] == ["retry"]


@pytest.mark.parametrize(
    ("pipeline", "report"),
    [
        ({"source": "web"}, {}),
        ({"source": "merge_request_event"}, {}),
        ({"ref": "cart"}, {}),
        ({"tag": True}, {"branch": None}),
        ({}, {"testedCommit": "1" * 40}),
        ({}, {"change": "acme/web/shop!30"}),
        ({}, {"run": {"id": "1"}}),
        ({}, {"run": None}),
        ({}, {"checks": [{"name": "test", "status": "passed", "edited": True}]}),
    ],
)
def test_report_that_the_branch_did_not_make_at_that_commit_is_no_evidence(gitlab, fetch, base, pipeline, report):
    pipeline = gitlab.add_pipeline(sha=base, **pipeline)
    gitlab.add_job(pipeline, JOB, {FILE: report_of(pipeline, **report)})
    assert fetch() == []
    with pytest.raises(ProviderError):
        fetch(token=None)


def test_job_token_cannot_reach_a_red_base_and_takes_no_other_commit_for_it(shop, gitlab, fetch):
    for pipeline in (gitlab.add_pipeline(sha=shop.git("rev-parse", "cart")), gitlab.add_pipeline(status="failed")):
        gitlab.add_job(pipeline, JOB, {FILE: report_of(pipeline)})
    assert len(fetch()) == 1
    with pytest.raises(ProviderError, match="scope `read_api`"):
        fetch(token=None)


def test_expired_artifacts_give_way_to_an_older_pipeline(gitlab, fetch):
    older = gitlab.add_pipeline()
    gitlab.add_job(older, JOB, {FILE: report_of(older)})
    gitlab.add_job(gitlab.add_pipeline(source="schedule"), JOB)
    assert len(fetch()) == 1


def test_huge_or_damaged_artifacts_are_refused_with_a_reason(gitlab, fetch):
    job = gitlab.add_job(gitlab.add_pipeline(), JOB, {FILE: bytes(MAX_BYTES + 1)})
    with pytest.raises(ProviderError, match="larger than 50 MB"):
        fetch()
    job["archive"] = b"not a zip file"
    with pytest.raises(ProviderError, match="not a readable zip"):
        fetch()
