import sys

import pytest

CHECKSTYLE = '<checkstyle><file name="a.py"><error line="1" severity="warning" message="No"/></file></checkstyle>'
SARIF = '{"version": "2.1.0", "runs": [{"results": [{"ruleId": "R", "level": "warning", "message": {"text": "No"}}]}]}'


def test_a_recipe_that_no_parser_knows_gets_its_cause_and_not_its_tail(repo):
    script = "print('ld: cannot find -lshop'); print('Removing a file\\n' * 500); raise SystemExit(2)"
    recipes = {"checks": {"build": {"run": f'"{sys.executable}" build.py'}}}
    repo.commit("Start", {"build.py": script, "dsh-checks.json": recipes})
    (check,) = repo.report()["checks"]
    assert "ld: cannot find -lshop" in check["output"]
    assert [failure["message"] for failure in check["failures"]] == ["Exited with code 2: ld: cannot find -lshop"]


@pytest.mark.parametrize(("cut", "status"), [(None, "passed"), (-3, "errored")])
@pytest.mark.parametrize(("format", "report"), [("checkstyle", CHECKSTYLE), ("sarif", SARIF)])
@pytest.mark.parametrize("printed", [False, True])
def test_a_cut_off_report_with_a_finding_is_not_green(repo, printed, format, report, cut, status):
    script = f"print({report[:cut]!r})"
    run = f'"{sys.executable}" lint.py'
    recipe = {"run": run, "format": format} if printed else {"run": f"{run} > out", "reports": ["out"]}
    files = {"lint.py": script, "dsh-checks.json": {"checks": {"lint": recipe}}}
    repo.commit("Start", files)
    (check,) = repo.report()["checks"]
    assert (check["status"], check["summary"]["warnings"]) == (status, 1)
    assert len(check["failures"]) == (2 if cut else 1)


def test_terminal_says_why_a_check_is_incomplete(repo):
    run = f'"{sys.executable}" -m pytest -q && ./deploy'
    files = {"test_a.py": "def test_a():\n    assert 1 == 2\n", "dsh-checks.json": {"checks": {"test": {"run": run}}}}
    repo.commit("Start", files)
    output = repo.whyred("run", "--budget=0").stdout
    assert "test may have other failures\n  The command runs `./deploy` only if" in output
