"""An old failure excuses neither its namesake nor the tests that a stopped runner did not reach."""

import pytest

REPORT_OPTIONS = ("--reports", "out.xml", "--outcome", "failure")
CARGO_FILES = {
    "Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n',
    "tests/common/mod.rs": "#[test]\nfn test_backend() { assert!(shop::is_supported(crate::BACKEND)); }\n",
    "tests/mysql.rs": 'mod common;\nconst BACKEND: &str = "mysql";\n',
    "tests/sqlite.rs": 'mod common;\nconst BACKEND: &str = "sqlite";\n',
}


def test_failure_in_one_cargo_binary_does_not_excuse_another(project):
    source = 'pub fn is_supported(backend: &str) -> bool { backend == "%s" }\n'
    project.repo.write(CARGO_FILES | {"src/lib.rs": source % "sqlite"})
    project.run_shell("cargo generate-lockfile --offline")
    project.commit_base("cargo test --no-fail-fast", {})
    project.commit_change({"src/lib.rs": source % "mysql"})
    project.run_gate().assert_blocked("new", "in another way")


@pytest.mark.parametrize(("option", "expected_exit_code"), [("-x", 1), ("-q", 0)])
def test_reports_are_excused_only_if_the_workflow_runs_every_test(project, option, expected_exit_code):
    command = f"pytest {option} --junitxml out.xml || true"
    workflow = f"jobs:\n  test:\n    steps:\n      - run: {command}\n"
    project.commit_base(None, {".github/workflows/ci.yml": workflow, "test_old.py": "def test_old():\n    assert 0\n"})
    project.run_shell(command)
    project.run_gate(*REPORT_OPTIONS, event="push", fail_on="never")
    project.commit_change({"app.py": ""})
    project.run_shell(command)
    result = project.run_gate(*REPORT_OPTIONS, event="pull_request")
    assert result.exit_code == expected_exit_code, result.format_summary()
    assert ("`-x`" in result.check.get("incompleteReason", "")) is bool(expected_exit_code)
