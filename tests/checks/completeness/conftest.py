from contextlib import closing

import pytest

from checks import outcome
from checks.detect.project import Project
from checks.paths import Paths
from checks.process import Ending
from checks.recipes import Recipe
from checks.spool import Spool

OUTPUTS = {
    "pytest": "F [100%]\n=== short test summary info ===\nFAILED test_a.py::test_a - no\n1 failed in 0.01s\n",
    "pytest-passed": ". [100%]\n1 passed in 0.01s\n",
    "pytest-empty": "no tests ran in 0.00s\n",
    "coverage-reached": "Required test coverage of 80% reached. Total coverage: 90.00%\n",
    "ruff": "a.py:1:8: F401 `os` imported but unused\nFound 1 error.\n",
    "ruff-passed": "All checks passed!\n",
    "mypy": "a.py:1: error: Bad type  [misc]\nFound 1 error in 1 file (checked 1 source file)\n",
    "eslint": "a.js\n  1:1  error  No var  no-var\n\n✖ 1 problem (1 error, 0 warnings)\n",
    "eslint-warning": "a.js\n  1:1  error  No var  no-var\n  2:1  warning  X  x\n\n✖ 2 problems (1 error, 1 warning)\n",
    "tsc": "a.ts(1,7): error TS2322: Type 'string' is not assignable to type 'number'.\n",
    "flake8": "a.py:1:1: F401 'os' imported but unused\n",
    "go": "--- FAIL: TestA (0.00s)\n    a_test.go:5: no\nFAIL\nFAIL\tshop\t0.002s\nFAIL\n",
    "tap": "TAP version 13\nnot ok 1 - adds\n1..1\n",
    "jest": "FAIL a.test.js\n  ● adds\n\n    no\n\nTest Suites: 1 failed, 1 total\nTests: 1 failed, 1 total\n",
    "vitest": (
        " RUN  v3.0.0\n⎯⎯ Failed Tests 1 ⎯⎯\n FAIL  a.test.js > adds\nError: no\n⎯⎯[1/1]⎯\n"
        " Test Files  1 failed (1)\n      Tests  1 failed (1)\n   Duration  1s\n"
    ),
    "maven-skipped": "[INFO] shop-web ........ SKIPPED\n",
    "traceback": "Traceback (most recent call last):\n",
}
JUNIT = '<testsuite tests="1" failures="1"><testcase name="adds"><failure message="no"/></testcase></testsuite>'


@pytest.fixture
def assess(repo, tmp_path):
    """The Check of a command that exited with 1 after writing `outputs`: keys of OUTPUTS, or `junit` for a report."""

    def assess_command(command, outputs, files=None, env=None, redact=str):
        repo.write(files or {})
        with closing(Spool(tmp_path / "output")) as spool:
            spool.write("".join(OUTPUTS[name] for name in outputs.split() if name != "junit").encode())
        reports = []
        if "junit" in outputs.split():
            repo.write({"out.xml": JUNIT})
            reports.append(repo.path / "out.xml")
        recipe = Recipe(run=command, env=env, reports=[report.name for report in reports])
        project = Project(repo.path, repo.path)
        return outcome.assess(recipe, Ending("failed", 1), spool, reports, project, Paths(str(repo.path)), redact)

    return assess_command
