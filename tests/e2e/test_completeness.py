"""`complete` with the real tools, on the recipes that `whyred init` drafts and on common commands."""

import shutil

import pytest

PYTHON = {"pytest.ini": "", "test_a.py": "def test_a():\n    assert 1 == 2\n"}
GO = {"go.mod": "module shop\n\ngo 1.21\n"}
GO_TEST = 'package shop\n\nimport "testing"\n\nfunc TestA(t *testing.T) { t.Error("no") }\n'
GO_VET = 'package shop\n\nimport "fmt"\n\nfunc A() { fmt.Printf("%d", "a") }\n'
RUST = {
    "Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n',
    "src/lib.rs": "#[test]\nfn adds() {\n    assert_eq!(1, 2);\n}\n",
}
VITEST = {"a.test.mjs": "test('a', () => expect(1).toBe(2))"}
NODE_TEST = {"a.test.js": "require('node:test')('a', () => { throw new Error('no') })"}
CMAKE = "cmake_minimum_required(VERSION 3.21)\nproject(shop NONE)\nenable_testing()\nadd_test(NAME a COMMAND false)\n"
CTEST = "cmake -B build && cmake --build build && ctest --test-dir build --output-junit out.xml"


def define_script(command):
    return {"package.json": {"scripts": {"test": command}}}


def define_recipe(command, **settings):
    return {"dsh-checks.json": {"checks": {"test": {"run": command, **settings}}}}


def run_failing_check(repo, program, files):
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed")
    repo.commit("Start", files)
    (check,) = [check for check in repo.report("--budget", "0")["checks"] if check["status"] == "failed"]
    return check


@pytest.mark.parametrize(
    ("program", "files"),
    [
        ("pytest", PYTHON),
        ("make", PYTHON | {"Makefile": "test:\n\tpytest -q\n"} | define_recipe("make test")),
        ("pytest", PYTHON | define_recipe("pytest --junitxml=out.xml", reports=["out.xml"])),
        ("ruff", {"ruff.toml": "", "a.py": "import os\n"}),
        ("ruff", {"ruff.toml": "[format]", "a.py": "a=1\n"}),
        ("mypy", {"mypy.ini": "[mypy]", "a.py": "a: int = ''\n"}),
        ("vitest", VITEST | define_script("vitest --globals")),
        ("node", NODE_TEST | define_script("node --test --test-reporter=tap")),
        ("tsc", {"a.ts": "const a: number = ''"} | define_recipe("tsc --noEmit a.ts")),
        (
            "eslint",
            {"a.js": "var a", "eslint.config.cjs": "module.exports = []"} | define_script("eslint --rule no-var:2"),
        ),
        ("go", GO | {"a_test.go": GO_TEST}),
        ("go", GO | {"a_test.go": GO_TEST} | define_recipe("go vet ./... && go test ./...")),
        ("go", GO | {"a.go": GO_VET} | define_recipe("go vet ./...")),
        ("go", GO | {"a.go": GO_VET, "Makefile": "vet:\n\tgo vet ./...\n"} | define_recipe("make vet")),
        ("cargo", RUST),
        ("cargo-fmt", RUST | {"rustfmt.toml": "", "src/lib.rs": "pub fn a( ) {}\n"}),
        ("ctest", {"CMakeLists.txt": CMAKE} | define_recipe(CTEST, reports=["build/out.xml"])),
    ],
)
def test_tool_that_ran_to_its_end_is_complete(repo, program, files):
    check = run_failing_check(repo, program, files)
    assert (check["complete"], check.get("incompleteReason")) == (True, None)


@pytest.mark.parametrize(
    ("program", "files", "expected"),
    [
        ("pytest", PYTHON | define_recipe("pytest && python -m compileall ."), "`python -m compileall .`"),
        ("pytest", PYTHON | {"pytest.ini": "[pytest]\naddopts = -x"}, "-x"),
        ("cargo", RUST | define_recipe("cargo test"), "--no-fail-fast"),
        ("go", GO | {"a.go": "package shop\n\nvar A int = b\n"} | define_recipe("go vet ./..."), "output"),
    ],
)
def test_incomplete_check_gives_its_reason(repo, program, files, expected):
    check = run_failing_check(repo, program, files)
    assert not check["complete"]
    assert expected in check["incompleteReason"]
