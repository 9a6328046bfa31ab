"""The gate still passes a harmless change over a red main, or says what it needs in order to."""

import json
import shutil

import pytest

from tests.conftest import ROOT
from tests.e2e.gate.project import GO_MODULE, INSTALL_EDITABLE, PUSH_RUN_REMEDY, PYPROJECT

PYTHON_SOURCE = "TOTAL = 9\n"
PYTHON_CHANGE = PYTHON_SOURCE + "CURRENCY = 'EUR'\n"
PYTHON_TEST = "import shop\ndef test_total():\n    assert shop.TOTAL == 10\n"
VITEST_TEST = """\
import { expect, test } from "vitest";
import { total } from "./shop.js";

test("total", () => expect(total).toBe(10));
"""
GO_SOURCE = "package shop\n\nconst Total = 9\n"
GO_CHANGE = GO_SOURCE + 'const Currency = "EUR"\n'
GO_TEST = """\
package shop

import "testing"

func TestTotal(t *testing.T) {
	if Total != 10 {
		t.Errorf("Total is %d, expected 10", Total)
	}
}
"""
GO_UNLUCKY_TEST = """\
package shop

import (
	"os"
	"testing"
)

func TestUnlucky(t *testing.T) {
	if _, err := os.Stat(".cache"); err == nil {
		t.Fatal("unlucky")
	}
}
"""
RUST_SOURCE = "pub const TOTAL: u32 = 9;\n\n#[test]\nfn total() {\n    assert_eq!(TOTAL, 10);\n}\n"
BUILD_OUTPUT_TEST = """\
import shop

def test_total():
    total = shop.TOTAL + int(open("dist/shipping.txt").read())
    assert total == 10
"""
POSTGRES_TEST = """\
import os, subprocess, shop

def test_total():
    output = subprocess.check_output(["psql", os.environ["DATABASE_URL"], "-XAtc", f"SELECT {shop.TOTAL}"])
    total = int(output)
    assert total == 10
"""
SQLITE_TEST = """\
import os, sqlite3, shop

def test_total():
    with sqlite3.connect(os.environ["DATABASE_FILE"]) as connection:
        connection.execute("CREATE TABLE IF NOT EXISTS orders (total INTEGER)")
        (total,) = connection.execute("INSERT INTO orders VALUES (?) RETURNING total", [shop.TOTAL]).fetchone()
    assert total == 10
"""

in_terminal_and_ci = pytest.mark.parametrize("event", [None, "pull_request"], ids=["terminal", "pull-request"])


@in_terminal_and_ci
def test_flat_pytest_project_needs_no_settings(project, event):
    project.commit_base(None, {"shop.py": PYTHON_SOURCE, "test_shop.py": PYTHON_TEST})
    project.commit_change({"shop.py": PYTHON_CHANGE})
    project.run_gate(event=event).assert_excused()


@in_terminal_and_ci
def test_editable_src_layout_needs_no_settings(project, event):
    files = {"pyproject.toml": PYPROJECT, "src/shop/__init__.py": PYTHON_SOURCE, "tests/test_shop.py": PYTHON_TEST}
    project.commit_base(None, files)
    project.commit_change({"src/shop/__init__.py": PYTHON_CHANGE})
    project.activate_new_venv()
    project.run_shell(INSTALL_EDITABLE)
    project.run_gate(event=event).assert_excused()


@in_terminal_and_ci
def test_vitest_project_needs_no_settings(project, event):
    version = json.loads((ROOT / "requirements/npm/package.json").read_text())["dependencies"]["vitest"]
    source = "export const total = 9;\n"
    project.repo.write({"package.json": {"name": "shop", "type": "module", "scripts": {"test": "vitest run"}}})
    project.run_shell(f"npm install --save-dev --prefer-offline --no-audit --no-fund vitest@{version}")
    project.commit_base(None, {"shop.js": source, "shop.test.js": VITEST_TEST})
    project.commit_change({"shop.js": source + 'export const currency = "EUR";\n'})
    project.run_gate(event=event).assert_excused()


@in_terminal_and_ci
def test_go_project_needs_no_settings(project, event):
    project.commit_base(None, {"go.mod": GO_MODULE, "shop.go": GO_SOURCE, "shop_test.go": GO_TEST})
    project.commit_change({"shop.go": GO_CHANGE})
    project.run_gate(event=event).assert_excused()


@pytest.mark.skipif(not shutil.which("cargo"), reason="needs cargo")
@in_terminal_and_ci
def test_cargo_project_needs_no_settings(project, event):
    manifest = '[package]\nname = "shop"\nversion = "1.0.0"\nedition = "2021"\n'
    project.repo.write({"Cargo.toml": manifest, "src/lib.rs": RUST_SOURCE})
    project.run_shell("cargo generate-lockfile --offline")
    project.commit_base(None, {})
    project.commit_change({"src/lib.rs": 'pub const CURRENCY: &str = "EUR";\n' + RUST_SOURCE})
    project.run_gate(event=event).assert_excused()


@pytest.fixture
def build_step_test(project):
    """The source of a test that reads the output of an earlier CI step."""
    project.run_shell("mkdir dist && echo 0 > dist/shipping.txt")
    return BUILD_OUTPUT_TEST


@pytest.fixture
def postgres_test(project, postgres, programs):
    """The source of a test that queries a server which is already running."""
    project.environ["DATABASE_URL"] = postgres
    project.prepend_path(programs / "conda/postgres/bin")
    return POSTGRES_TEST


@pytest.fixture
def sqlite_test(project, tmp_path):
    """The source of a test that writes to a database file outside the checkout."""
    project.environ["DATABASE_FILE"] = str(tmp_path / "service.db")
    return SQLITE_TEST


@pytest.mark.parametrize("fixture_name", ["build_step_test", "postgres_test", "sqlite_test"])
def test_stored_push_run_excuses_what_a_rerun_cannot(project, request, fixture_name):
    project.commit_base("pytest -q", {"shop.py": PYTHON_SOURCE, "test_shop.py": request.getfixturevalue(fixture_name)})
    project.store_push_run()
    project.commit_change({"shop.py": PYTHON_CHANGE})
    project.run_gate(event="pull_request").assert_excused()


@pytest.mark.parametrize(
    ("fixture_name", "remedy"),
    [
        ("build_step_test", "have `setup` or a recipe in `needs` create it"),
        ("postgres_test", PUSH_RUN_REMEDY),
        ("sqlite_test", PUSH_RUN_REMEDY),
    ],
)
def test_reason_names_the_remedy_without_a_stored_push_run(project, request, fixture_name, remedy):
    project.commit_base("pytest -q", {"shop.py": PYTHON_SOURCE, "test_shop.py": request.getfixturevalue(fixture_name)})
    project.commit_change({"shop.py": PYTHON_CHANGE})
    project.run_gate(event="pull_request").assert_blocked("unknown", remedy)


def test_regression_in_a_test_that_uses_a_service_of_the_job_is_new(project, postgres_test):
    project.commit_base("pytest -q", {"shop.py": "TOTAL = 10\n", "test_shop.py": postgres_test})
    project.commit_change({"shop.py": "TOTAL = 9\n"})
    project.run_gate(event="pull_request").assert_blocked("new", "does not fail on main")


def test_each_go_rerun_executes_the_test(project):
    files = {"go.mod": GO_MODULE, "shop.go": GO_SOURCE, "shop_test.go": GO_UNLUCKY_TEST}
    project.commit_base("go test ./...", files)
    project.commit_change({"shop.go": GO_CHANGE})
    project.run_shell("mkdir .cache")  # the test fails here, and passes in each new checkout
    # A cached pass would be discarded, and end the count.
    project.run_gate("--budget", "200").assert_blocked("unknown", " in 10 runs")
