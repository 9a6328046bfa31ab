import pytest

from bot.checkout import LocalCheckout
from bot.providers.ci import Job
from checks.report import Check, Run


@pytest.mark.parametrize("runs", [True, False])
@pytest.mark.parametrize(("file", "edited"), [("cart.py", True), ("output.txt", None)])
def test_a_ci_job_that_edited_a_tracked_file_says_so(repo, runs, file, edited):
    repo.commit("Start", {"cart.py": "x = 1\n", "dsh-checks.json": {"checks": {"test": {"run": "x"}}}})
    (repo.path / file).write_text("x = 2\n")
    job = Job("acme/shop", Run(id="7"), "test", branch="main", own_code=True)
    report = LocalCheckout(repo.path, {}, job, None, runs=runs).report([Check(name="test", status="passed")])
    assert report.checks[0].edited == edited
