"""An old failure does not hide an error that a child process or a suite-level hook printed."""

import shutil

import pytest

from tests.e2e.gate.project import GO_MODULE

VALIDATOR = """\
import app, sys
sys.exit("\\n".join(f"negative price: {name}" for name, price in app.PRICES.items() if price < 0) or None)
"""
VALIDATOR_TEST = """\
import subprocess, sys

def test_catalog():
    subprocess.run([sys.executable, "validate.py"], check=True%s)
"""
BUDGET_HOOK = """\
import app

def pytest_sessionfinish(session):
    if app.QUERY_COUNT > 5:
        print("ERROR: query budget exceeded")
        session.exitstatus = 1
"""
NOISY_TEST = "import os\n\ndef test_legacy():\n    print('error', os.urandom(8).hex())\n    assert False\n"
GO_TEST = """\
package shop

import ("fmt"; "os"; "testing")

func TestMain(m *testing.M) {
	code := m.Run()
	if OpenCount != 0 { fmt.Println("open connections:", OpenCount); code = 1 }
	os.Exit(code)
}
func TestLegacy(t *testing.T) { t.Error("legacy") }
"""


def commit_validator(project, options=""):
    files = {"app.py": "PRICES = {'legacy': -1}\n", "validate.py": VALIDATOR, "test_app.py": VALIDATOR_TEST % options}
    project.commit_base("pytest -q", files)


def commit_budget_hook(project, command):
    project.commit_base(command, {"app.py": "QUERY_COUNT = 1\n", "conftest.py": BUDGET_HOOK, "test_app.py": NOISY_TEST})


def test_new_error_of_a_child_process_blocks(project):
    commit_validator(project)
    project.commit_change({"app.py": "PRICES = {'legacy': -1, 'book': -10}\n"})
    result = project.run_gate()
    assert result.exit_code == 1, result.format_summary()
    assert not result.check["failures"][0].get("truncated")


def test_same_error_of_a_child_process_is_excused(project):
    commit_validator(project)
    project.commit_change({"app.py": "PRICES = {'legacy': -1, 'book': 10}\n"})
    project.run_gate().assert_excused()


def test_exit_status_without_output_is_not_excused(project):
    commit_validator(project, ", capture_output=True")
    project.commit_change({"app.py": "PRICES = {'legacy': -1, 'book': -10}\n"})
    project.run_gate().assert_blocked("unknown", "also fails on main")


@pytest.mark.parametrize("command", ["pytest -q", "pytest -qs"])
def test_error_of_a_pytest_hook_blocks(project, command):
    commit_budget_hook(project, command)
    project.commit_change({"app.py": "QUERY_COUNT = 50\n"})
    project.run_gate().assert_incomplete("`ERROR: query budget exceeded`")


@pytest.mark.parametrize("command", ["pytest -v", "pytest -s"])
def test_noisy_old_failure_is_excused(project, command):
    commit_budget_hook(project, command)
    project.commit_change({"app.py": "QUERY_COUNT = 2\n"})
    project.run_gate().assert_excused()


@pytest.mark.skipif(not shutil.which("go"), reason="requires go")
@pytest.mark.parametrize("command", ["go test ./...", "go test -json ./..."])
def test_error_of_go_test_main_blocks(project, command):
    files = {"go.mod": GO_MODULE, "shop.go": "package shop\nvar OpenCount = 0\n", "shop_test.go": GO_TEST}
    project.commit_base(command, files)
    project.commit_change({"shop.go": "package shop\nvar OpenCount = 1\n"})
    project.run_gate().assert_incomplete("`open connections: 1`")
