"""Fingerprints of what real test runners print, in two checkouts of one project."""

import os
import shutil
import subprocess
from dataclasses import dataclass, field

import pytest

from checks import parsers
from checks.paths import Paths

PYTEST = """import json, os, pytest, unittest
VALUE = @
class Cart:
    size = VALUE
def test_plain(tmp_path):
    print(os.getpid())
    assert Cart().size == 0
def test_path():
    open(os.path.abspath(f"missing{VALUE}.txt"))
def test_library():
    json.loads(" " * VALUE)
def test_chain():
    try:
        raise ValueError(VALUE)
    except ValueError as error:
        raise KeyError("sku") from error
def test_group():
    raise ExceptionGroup("errors", [KeyError("sku"), ValueError(VALUE)])
def test_set():
    assert {"a", "b", "c", str(VALUE)} == {"a"}
def test_dict():
    assert dict(a=1, b=2, c=3, d=4, e=VALUE) == dict(a=1, b=2, c=3, d=0, e=0)
@pytest.fixture
def database():
    yield
    raise OSError(f"code {VALUE}")
def test_teardown(database):
    assert False
class RatesTest(unittest.TestCase):
    def test_subtests(self):
        for index in (0, VALUE):
            with self.subTest(index=index):
                self.assertEqual("a", "b")
"""
VITEST = """import { expect, test } from "vitest"
const value = @
test("plain", () => { expect(value).toBe(0) })
test("soft", () => {
  expect.soft(9).toBe(0)
  expect.soft(value).toBe(0)
})
test("cause", () => { throw new Error("outer", { cause: new Error(`code ${value}`) }) })
test("long", () => {
  expect(Array.from({ length: 600 }, (_, index) => (index == 50 ? value : -index))).toEqual([])
})
"""
NODE = """import assert from "node:assert"
import test from "node:test"
const value = @
test("plain", () => { assert.strictEqual(value, 0) })
test("message", () => { assert.strictEqual(value, 0, "wrong total") })
test("type", () => { throw new [Error, TypeError, RangeError][value]("wrong total") })
"""
GO = """package shop
import ("fmt"; "log"; "sync"; "testing")
const value = @
func TestPlain(t *testing.T) { log.Print("start"); t.Errorf("got %d at %p", value, t) }
func TestRows(t *testing.T) {
	for index := 0; index < 900; index++ {
		if index != 400+value { t.Errorf("row %d failed", index) }
	}
}
func TestGoroutines(t *testing.T) {
	var group sync.WaitGroup
	for index := 0; index < 8; index++ {
		group.Add(1)
		go func(index int) { defer group.Done(); t.Errorf("worker %d", index*value) }(index)
	}
	group.Wait()
}
func Example() {
	fmt.Println(value)
	// Output: 0
}
"""
CARGO = """/// ```
/// assert_eq!(shop::VALUE, 0);
/// ```
pub const VALUE: i32 = @;
#[test] fn plain() { assert_eq!(VALUE, 0); }
#[test] fn thread() { std::thread::spawn(|| panic!("code {}", VALUE)).join().unwrap(); }
#[test] fn result() -> Result<(), i32> { Err(VALUE) }
"""
GO_MODULE = {"go.mod": "module example.com/shop\ngo 1.21\n"}
CARGO_PACKAGE = {"Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n'}


@dataclass
class Project:
    """`@` in `source` stands for a value on which every failure depends."""

    command: str
    file: str
    source: str
    failure_count: int
    other_files: dict[str, str] = field(default_factory=dict)

    def run(self, directory, *, value=1, line_offset=0):
        files = {self.file: "\n" * line_offset + self.source.replace(" = @", f" = {value}"), **self.other_files}
        for name, text in files.items():
            (directory / name).parent.mkdir(parents=True, exist_ok=True)
            (directory / name).write_text(text)
        environment = {name: text for name, text in os.environ.items() if name not in ("CI", "BUILD_NUMBER")}
        with (directory / "output.txt").open("w") as output:
            subprocess.run(["sh", "-c", self.command], cwd=directory, env=environment, stdout=output, stderr=output)
        report = next(directory.glob("report.xml"), directory / "output.txt")
        check = parsers.read([report], Paths(str(directory), files=lambda: files), redact=str)
        assert len(check.failures) == self.failure_count, report.read_text()
        return check


PROJECTS = {
    "pytest": Project("pytest -q", "test_shop.py", PYTEST, 9),
    "pytest-verbose": Project("pytest -vv --showlocals", "test_shop.py", PYTEST, 9),
    "pytest-short": Project("CI=true pytest --tb=short", "test_shop.py", PYTEST, 9),
    "pytest-native": Project("pytest --tb=native", "test_shop.py", PYTEST, 9),
    "pytest-junit": Project("pytest --junitxml=report.xml -k 'not subtests'", "test_shop.py", PYTEST, 8),
    "vitest": Project("vitest run", "shop.test.js", VITEST, 4),
    "vitest-junit": Project("vitest run --reporter=junit --outputFile=report.xml", "shop.test.js", VITEST, 4),
    "node": Project("node --test --test-reporter=tap", "shop.test.mjs", NODE, 3),
    "node-junit": Project("node --test --test-reporter=junit > report.xml", "shop.test.mjs", NODE, 3),
    "go": Project("go test -vet=off ./...", "shop_test.go", GO, 4, GO_MODULE),
    "go-verbose": Project("go test -vet=off -v ./...", "shop_test.go", GO, 4, GO_MODULE),
    "go-json": Project("go test -vet=off -json ./...", "shop_test.go", GO, 4, GO_MODULE),
    "cargo": Project("RUST_BACKTRACE=0 cargo test --no-fail-fast", "src/lib.rs", CARGO, 4, CARGO_PACKAGE),
    "cargo-backtrace": Project("RUST_BACKTRACE=1 cargo test --no-fail-fast", "src/lib.rs", CARGO, 4, CARGO_PACKAGE),
}


def get_fingerprints(check):
    return {failure.test: failure.fingerprint for failure in check.failures}


@pytest.mark.parametrize("name", PROJECTS)
def test_fingerprint_depends_on_reported_values_and_not_on_the_checkout(name, tmp_path):
    if name.startswith("cargo") and not shutil.which("cargo"):
        pytest.skip("cargo is not installed")
    project = PROJECTS[name]
    original = project.run(tmp_path / "shop")
    moved = project.run(tmp_path / "other" / "checkout", line_offset=120)
    changed = project.run(tmp_path / "changed", value=2)

    assert get_fingerprints(moved) == get_fingerprints(original)
    assert get_fingerprints(changed).items() & get_fingerprints(original).items() == set()
    assert [failure.test for failure in original.failures if failure.truncated] == []
    assert (original.complete, original.incomplete_reason) == (True, None)


LONG_VALUES = """VALUE = @
PRICES = [(f"sku{index}", VALUE if index == 150 else 10) for index in range(300)]
def test_equal():
    assert PRICES == [(f"sku{index}", 0) for index in range(300)]
def test_member():
    assert ("sku", 0) in PRICES
def test_nested():
    assert {"prices": PRICES} == {"prices": []}
"""


def test_pytest_failure_is_truncated_until_it_is_run_with_verbose_assertions(tmp_path):
    default = Project("pytest -q", "test_shop.py", LONG_VALUES, 3).run(tmp_path / "default")
    verbose = Project("pytest -q -o verbosity_assertions=2", "test_shop.py", LONG_VALUES, 3)
    original, changed = verbose.run(tmp_path / "shop"), verbose.run(tmp_path / "changed", value=2)

    assert [failure.truncated for failure in default.failures] == [True] * 3
    assert [failure.truncated for failure in original.failures] == [None] * 3
    assert get_fingerprints(verbose.run(tmp_path / "moved", line_offset=9)) == get_fingerprints(original)
    assert get_fingerprints(changed).items() & get_fingerprints(original).items() == set()


@pytest.mark.parametrize("style", ["no", "line"])
def test_pytest_failure_without_a_traceback_is_truncated(style, tmp_path):
    project = Project(f"pytest --tb={style}", "test_shop.py", "def test_total():\n    assert 9 == 10\n", 1)
    assert project.run(tmp_path).failures[0].truncated
