"""Existing reports are incomplete if the CI configuration or a runner's own makes the runner stop at a failure."""

import pytest

from checks import existing
from checks.runner import Workspace

REPORT = '<testsuite><testcase name="a"><failure message="wrong"/></testcase></testsuite>'


def assess_reports(root, ci_config, files):
    for name, text in (files | {"api/out.xml": REPORT}).items():
        (root / name).parent.mkdir(exist_ok=True)
        (root / name).write_text(text)
    workspace = Workspace(root, "", {}, frozenset, str)
    return existing.assess(existing.Produced("test", ["api/out.xml"], "failure"), workspace, lambda: ci_config)[0]


@pytest.mark.parametrize(
    ("ci_config", "files", "option"),
    [
        ("- run: pytest -x || true", {}, "-x"),
        ("- run: |\n    pytest $ARGS ${{ matrix.path }} \\\n      --maxfail=1", {}, "--maxfail=1"),
        ("- run: >-\n    pytest\n    tests -x\n  shell: bash", {}, "-x"),
        ("script: ['npm ci', 'npx jest --bail']", {}, "--bail"),
        ("- run: docker run app pytest -x", {}, "-x"),
        ("env:\n  GOFLAGS: '-failfast'", {}, "-failfast"),
        ("- run: npm test", {"package.json": '{"scripts": {"test": "vitest --bail 1"}}'}, "--bail"),
        ("- run: tox", {"tox.ini": "[testenv]\ncommands = pytest -x {posargs}"}, "-x"),
        ("- run: cargo nextest run", {}, "--no-fail-fast"),
        ("- run: mvn test", {}, "-fae"),
        ("", {"api/pytest.ini": "[pytest]\naddopts = -x"}, "-x"),
        ("", {"playwright.config.ts": "export default {maxFailures: 1}"}, "maxFailures"),
    ],
)
def test_runner_that_stops_early_is_incomplete(tmp_path, ci_config, files, option):
    check = assess_reports(tmp_path, ci_config, files)
    assert not check.complete
    assert f"`{option}`" in check.incomplete_reason


@pytest.mark.parametrize(
    "ci_config",
    [
        "",
        "- name: Don't use pytest -x\n  run: set -x; pytest $ARGS # -x",
        "- run: pytest --maxfail=5 --cov --cov-fail-under=90",
        "- run: ./gradlew assemble\n- run: mvn -fae verify",
        "strategy:\n  fail-fast: true\nif: (a && 'b",
    ],
)
def test_reports_without_a_stop_option_are_complete(tmp_path, ci_config):
    assert assess_reports(tmp_path, ci_config, {}).complete
