"""The real gitlab-ci-local runs the component and the plain template, against the fake GitLab."""

import json
import sys

import pytest
from junitparser import JUnitXml
from werkzeug import Response

from tests.conftest import ROOT
from tests.e2e.gitlab_ci_local import GitLabCi
from tests.fakes.git_host import GitHost
from tests.fakes.gitlab import FakeGitLab
from tests.fakes.server import FakeServer, RefusalError, route

COMPONENT, PLAIN = "templates/whyred.yml", ROOT / "templates/plain/whyred.yml"
SHOP = {
    ".gitignore": "__pycache__/\n",
    "dsh-checks.json": {
        "checks": {
            "lint": {"run": "ruff check --select F ."},
            "unit tests": {"run": "python -m pytest -q"},
            "look": {"run": 'env > "$SEEN/recipe"'},
        }
    },
    "cart.py": "def total(prices):\n    return sum(prices)\n",
    "test_cart.py": "from cart import total\n\n\ndef test_total():\n    assert total([4.25, 5.5]) == 9.75\n",
}
BROKEN_CART = "import math\n\n\ndef total(prices):\n    return round(sum(prices))\n"


class Mirror(GitHost):
    def admit(self, request):
        try:
            super().admit(request)
        except RefusalError as refusal:
            refusal.response.headers["WWW-Authenticate"] = 'Basic realm="GitLab"'  # or git sends no password
            raise


class OtherInstance(FakeServer):
    @route("GET", "/whyred.yml")
    def template(self, request):
        return Response(PLAIN.read_text())


@pytest.fixture
def remote():
    with OtherInstance() as instance:
        yield f"{instance.url}/whyred.yml"


@pytest.fixture
def gitlab(repo):
    with FakeGitLab(repo.path) as gitlab:
        yield gitlab


@pytest.fixture
def ci(repo, gitlab, tmp_path):
    return GitLabCi(repo, gitlab, tmp_path / "runner")


@pytest.fixture
def seen(tmp_path, monkeypatch):
    """Where jobs and recipes leave what they saw."""
    (tmp_path / "seen").mkdir()
    monkeypatch.setenv("SEEN", str(tmp_path / "seen"))
    return tmp_path / "seen"


@pytest.fixture
def pinned(source):
    return {"source": str(source.path), "version": source.git("rev-parse", "HEAD")}


@pytest.fixture
def break_cart(repo, gitlab, seen):
    def open_merge_request(pipeline):
        repo.commit("Open the shop", SHOP | {COMPONENT: (ROOT / COMPONENT).read_text(), ".gitlab-ci.yml": pipeline})
        repo.git("switch", "-qc", "cart")
        repo.commit("Round totals", {"cart.py": BROKEN_CART})
        return gitlab.open_pull("cart", title="Tidy the cart")

    return open_merge_request


def component(inputs, **rest):
    return {
        "include": [{"component": "$CI_SERVER_FQDN/$CI_PROJECT_PATH/whyred@$CI_COMMIT_SHA", "inputs": inputs}],
        **rest,
    }


def variables(file):
    return dict(line.partition("=")[::2] for line in file.read_text().splitlines())


def assert_both_artifacts_blame_the_change(pipeline):
    [quality], [junit] = pipeline.artifacts("**/code-quality.json"), pipeline.artifacts("**/junit.xml")
    issues = {(issue["location"]["path"], issue["severity"]) for issue in json.loads(quality)}
    assert issues == {("cart.py", "critical"), ("test_cart.py", "critical")}, pipeline.log
    assert JUnitXml.fromstring(junit.encode()).failures == 2


def test_red_merge_request_is_reviewed_by_a_job_that_runs_no_project_code(repo, gitlab, ci, break_cart, pinned, seen):
    defaults = {"before_script": ['env > "$SEEN/before $CI_JOB_NAME"']}
    pull = break_cart(component(pinned, default=defaults))

    pipeline = ci.run(pull, kind="merged_result")

    assert not pipeline.passed
    assert_both_artifacts_blame_the_change(pipeline)
    assert len(pull.comments) == 1, pipeline.log
    for expected in ("from this change", "test_cart.py:5", repo.git("rev-parse", "--short=7", "cart")):
        assert expected in pull.comments[0]["body"]
    assert ("cart.py", 1) in [(note["path"], note["line"]) for note in pull.review_comments]
    assert sorted(file.name for file in seen.iterdir()) == ["before whyred", "recipe"]
    assert gitlab.TOKEN not in (seen / "before whyred").read_text() + (seen / "recipe").read_text() + pipeline.log
    assert gitlab.JOB_TOKEN not in (seen / "recipe").read_text()
    job, recipe = variables(seen / "before whyred"), variables(seen / "recipe")
    assert (recipe["PATH"], recipe.get("VIRTUAL_ENV")) == (job["PATH"], job.get("VIRTUAL_ENV"))


def test_job_token_alone_gives_the_artifacts_and_the_log_and_names_the_token(ci, break_cart, pinned):
    pull = break_cart(component(pinned | {"fail-on": "never", "checks": 'lint, "unit tests"'}))

    pipeline = ci.run(pull, token=None)

    assert pipeline.passed, pipeline.log
    assert_both_artifacts_blame_the_change(pipeline)
    assert (pull.comments, pull.review_comments) == ([], [])
    assert "2 failures are from this change" in pipeline.log
    assert "WHYRED_GITLAB_TOKEN" in pipeline.log


def test_matrix_has_one_summary_with_its_missing_leg_and_an_unscoped_token_is_unset(
    gitlab, ci, break_cart, pinned, seen
):
    setup = ['env > "$SEEN/setup"', 'test "$SYSTEM" != lost']
    legs = {"parallel": {"matrix": [{"SYSTEM": ["old", "new", "lost"]}]}}
    inputs = pinned | {"job-name": "lint", "checks": "lint", "setup": setup, "expect": "old, new, lost"}
    pull = break_cart(component(inputs, lint=legs))

    pipeline = ci.run(pull, scope="*")

    assert sorted(report["checks"][0]["variant"] for report in pipeline.reports) == ["new", "old"]
    assert len(pull.comments) == 1, pipeline.log
    assert "lost" in pull.comments[0]["body"]
    assert gitlab.TOKEN not in (seen / "setup").read_text()
    assert "Scope it" in pipeline.log


def test_one_job_posts_and_keeps_the_token_from_recipes(gitlab, ci, break_cart, pinned, seen):
    pull = break_cart(component(pinned | {"jobs": "one"}))

    pipeline = ci.run(pull, scope="*")

    assert (pipeline.passed, pipeline.jobs) == (False, ["whyred"])
    assert len(pull.comments) == 1, pipeline.log
    assert gitlab.TOKEN not in (seen / "recipe").read_text()


def test_inputs_stay_text_and_a_job_without_a_report_is_not_passed_over(ci, break_cart, pinned, seen):
    text = f"$(touch {seen}/a) `touch {seen}/b`; touch {seen}/c"
    pull = break_cart(component(pinned | {"checks": text, "base": text}))

    pipeline = ci.run(pull)

    assert not pipeline.passed
    assert "$(touch" in pipeline.log
    assert list(seen.iterdir()) == []
    assert len(pull.comments) == 1, pipeline.log


def test_plain_template_takes_its_base_evidence_from_the_default_branch(gitlab, ci, break_cart, pinned, remote):
    settings = {f"WHYRED_CI_{name.upper()}": value for name, value in pinned.items()}
    pull = break_cart({"include": [{"remote": remote}], "variables": settings})

    on_main = gitlab.add_pipeline("main")
    base = ci.run(pipeline_id=on_main["id"])
    assert base.passed, base.log
    [report] = base.reports
    gitlab.add_job(on_main, "whyred", {"whyred-reports/base.json": report})
    pipeline = ci.run(pull)

    assert not pipeline.passed
    assert_both_artifacts_blame_the_change(pipeline)
    assert len(pull.comments) == 1, pipeline.log
    failures = [failure for check in pipeline.reports[0]["checks"] for failure in check["failures"]]
    assert {failure["evidence"]["url"] for failure in failures} == {report["run"]["url"]}


@pytest.mark.parametrize(("same_instance", "installs"), [(True, True), (False, False)])
def test_job_token_opens_a_private_mirror_on_this_instance_alone(
    gitlab, ci, break_cart, source, same_instance, installs
):
    source.commit("Stop early", {"scripts/component.sh": "echo the mirror was read\n"})
    with Mirror(source.path, gitlab.JOB_TOKEN) as mirror:
        pull = break_cart(component({"source": f"{mirror.url}/acme/shop", "version": "main", "jobs": "one"}))
        pipeline = ci.run(pull, variables={"CI_SERVER_URL": mirror.url} if same_instance else {})

    assert (pipeline.passed, "the mirror was read" in pipeline.log) == (installs, installs), pipeline.log


def test_plain_template_is_the_component_and_meets_gitlabs_schema(execute):
    execute(sys.executable, ROOT / "scripts/template", "--check")
    execute(sys.executable, "-m", "check_jsonschema", "--builtin-schema=vendor.gitlab-ci", PLAIN)
