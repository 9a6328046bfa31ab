import pytest

SCRIPTS = {
    "lint": "eslint .",
    "test": "vitest run",
    "check": "npm run lint && npm test",
    "preunit": "tsc",
    "unit": "jest",
    "hooked": "jest",
    "posthooked": "node tools/size.js",
    "build": "vite build",
    "ci:lint": "eslint .",
    "ci:test": "vitest run",
    "loop": "npm run loop",
}
MAKEFILE = """\
include common.mk
.PHONY: check lint test
check: lint test
reversed: test lint
lint:
\truff check .
test:
\t@echo Testing
\t$(PYTEST) $(ARGS)
tolerant:
\t-python check.py
\tpytest
compiled: app
\tpytest
app: main.c
\t$(CC) -o $@ $<
nested:
\t$(MAKE) -C api
suites: suite-a suite-b
suite-%:
\tpytest $*
conditional:
\tpytest
ifdef STRICT
\tpython check.py
endif
computed:
\tpytest
ifeq ($(shell python -V),3)
\tpython check.py
endif
"""
PREFIXED = """\
#!/bin/sh -e
cd "$(dirname "$0")/.."
export PREFIX=""
if [ -d venv ]; then
    export PREFIX="venv/bin/"
fi
${PREFIX}coverage run -m pytest "$@"
"""
FUNCTIONS = """\
#!/usr/bin/env bash
status=0
run() { echo "+ $*"; "$@" || status=1; }
run ruff check .
run pytest
if [ "$status" -ne 0 ]; then exit 1; fi
"""
FILES = {
    "package.json": {"scripts": SCRIPTS, "workspaces": ["packages/*"]},
    "packages/a/package.json": {"name": "a", "scripts": {"test": "jest"}},
    "packages/b/package.json": {"name": "b", "scripts": {"test": "jest"}},
    "Makefile": MAKEFILE,
    "common.mk": "PYTEST ?= python -m pytest\n",
    "api/Makefile": "all:\n\tpytest $(ARGS)\n",
    "main.c": "",
    "ci.sh": "#!/bin/sh\nset -e\nmypy .\npytest\n",
    "scripts/test": "#!/bin/sh\nset -e\npytest -q\npython3 -m compileall app\n",
    "scripts/prefixed": PREFIXED,
    "scripts/functions": FUNCTIONS,
    "scripts/build": "#!/bin/sh\nwhile read name; do cc $name; done < sources\n",
    "scripts/each": "#!/bin/sh\nwhile read name; do pytest $name; done < suites\n",
    "scripts/pytest": "#!/usr/bin/env python\n",
    "check.py": "raise SystemExit(1)\n",
    "generate.py": "print('generated')\n",
    "unit.py": "import pytest\nraise SystemExit(pytest.main())\n",
}


@pytest.mark.parametrize(
    ("command", "outputs"),
    [
        ("pytest", "pytest"),
        ("/usr/bin/python3.12 -Bm pytest -m slow", "pytest"),
        ("CI=1 env -u HOME timeout -k 5 60 xvfb-run -a uv run --extra qa python -X dev -m pytest", "pytest"),
        (".venv/bin/coverage run --source app -m pytest -n $(nproc)", "pytest"),
        ("set -o pipefail; pytest -q 2>&1 | tee log", "pytest"),
        ("pytest > log; status=$?; cat log; exit $status", "pytest"),
        ("cd api && pip install -e . && flake8 && echo done", "flake8"),
        (". .venv/bin/activate; trap 'rm -rf tmp' EXIT; exec pytest", "pytest"),
        ("[ -f .env ] || exit 1; pytest", "pytest"),
        ("bash -ec 'python generate.py; pytest'", "pytest"),
        ("set -e; VERSION=$(python generate.py); pytest", "pytest"),
        ("./scripts/build && pytest", "pytest"),
        ("ruff check . && mypy .", "ruff-passed mypy"),
        ("ruff check .; pytest", "ruff pytest"),
        ("pytest a && pytest b", "pytest-passed pytest"),
        ("for d in a b; do pytest $d || s=1; done; exit $s", "pytest pytest"),
        ("./ci.sh", "pytest"),
        ("scripts/prefixed", "pytest"),
        ("scripts/functions", "ruff pytest"),
        ("npm run lint", "eslint"),
        ("npm run check", "vitest"),
        ("npm run unit", "jest"),
        ("yarn build && pnpm exec vitest run", "vitest"),
        ("npx run-s ci:*", "vitest"),
        ("run-p -c ci:*", "eslint vitest"),
        ("npm test -w a", "jest"),
        ("pnpm --filter b test", "jest"),
        ("npm test --workspaces", "jest jest"),
        ("node --experimental-vm-modules node_modules/jest/bin/jest.js", "jest"),
        ("eslint . && playwright test", "junit"),
        ("make lint", "ruff"),
        ("make", "ruff-passed pytest"),
        ("make -k check", "ruff pytest"),
        ("make compiled", "pytest"),
        ("make nested", "pytest"),
        ("make conditional", "pytest"),
        ("make suites", "pytest-passed pytest"),
        ("go vet ./... && go test $(go list ./... | grep -v e2e)", "go"),
        ("cmake -B build && cmake --build build --target tests_all && ctest --output-junit out.xml", "junit"),
    ],
)
def test_check_is_complete_when_every_step_is_accounted_for(assess, command, outputs):
    check = assess(command, outputs, FILES)
    assert (check.complete, check.incomplete_reason) == (True, None)


@pytest.mark.parametrize(
    ("command", "outputs", "expected"),
    [
        ("ruff check . && mypy .", "ruff", "`mypy .` only if `ruff check .` passes"),
        ("pytest a && pytest b", "pytest", "`pytest b` only if"),
        ("pytest a; pytest b", "pytest", "may have failed without output"),
        ("pytest a; pytest b", "pytest pytest-empty", "no tests ran"),
        ("pytest && test -f dist/app.js", "pytest", "`test -f dist/app.js` only if"),
        ("pytest; s=$?; if [ $s -eq 0 ]; then mypy .; fi; exit $s", "pytest", "`mypy .`"),
        ("python check.py || s=1; pytest || s=1; exit $s", "pytest", "`python check.py`"),
        ("[ -f LICENSE ] || s=1; pytest || s=1; exit $s", "pytest", "`s=1` on a condition"),
        ('pytest || s=1; [ -z "$(find . -name x)" ] || exit 1; exit $s', "pytest", "find"),
        ("python check.py & pytest; wait $!", "pytest", "`python check.py`"),
        ("python check.py | tee log && pytest", "pytest", "`python check.py`"),
        ("eslint .; vitest run", "vitest", "`eslint .`"),
        ("trap 'python check.py' EXIT; pytest", "pytest", "`python check.py`"),
        ("for d in a b; do pytest $d || exit 1; done", "pytest", "`pytest $d` only if"),
        ("for d in */; do pytest $d; done", "pytest", "a `for` loop"),
        ("case $X in a) pytest;; esac", "pytest", "`case`"),
        ("pytest $(cat options)", "pytest", "computed at run time"),
        ("python unit.py", "pytest", "`python unit.py`"),
        ("python unit.py && pytest e2e", "pytest", "`python unit.py`"),
        ("python -c 'import pytest; pytest.main()'", "pytest", "python -c"),
        ("tox && pytest", "pytest", "`tox`"),
        ("scripts/each && pytest", "pytest", "`while`"),
        ("scripts/pytest", "pytest", "`scripts/pytest`"),
        ("cat out.txt; exit 1", "pytest", "No parsed failure of a known tool"),
        ("sh ci.sh", "mypy", "`sh ci.sh` runs `pytest` only if"),
        ("scripts/functions", "pytest", "`ruff check .`"),
        ("npm run check", "eslint", "`npm run check` runs `vitest run` only if"),
        ("npm run unit", "tsc", "`jest` only if"),
        ("npm run hooked", "jest", "`node tools/size.js` only if"),
        ("npm run loop", "jest", "a recursive call"),
        ("run-s ci:*", "eslint", "`vitest run` only if"),
        ("run-p ci:*", "eslint vitest", "--continue-on-error"),
        ("npm test --workspaces", "jest", "may have failed without output"),
        ("pnpm -r test", "jest", "stops at the first failed package"),
        ("turbo run test", "jest", "`turbo run test`"),
        ("make check", "ruff", "`make check` runs `python -m pytest` only if"),
        ("make reversed", "pytest", "`ruff check .` only if"),
        ("make -k check", "pytest", "`ruff check .`"),
        ("make -j2 check", "pytest", "`ruff check .`"),
        ("make tolerant", "pytest", "`python check.py`"),
        ("make nested ARGS=-x", "pytest", "`-x`"),
        ("make suites", "pytest", "`pytest b` only if"),
        ("STRICT=1 make conditional", "pytest", "`python check.py` only if"),
        ("make computed", "pytest", "a conditional"),
        ("mocha", "traceback", "Add `--reporter json`."),
        ("flake8", "flake8 traceback", "output"),
    ],
)
def test_check_is_incomplete_when_a_step_may_be_skipped_or_unreported(assess, command, outputs, expected):
    check = assess(command, outputs, FILES)
    assert not check.complete
    assert expected in check.incomplete_reason


def test_reason_names_the_script_the_step_and_the_remedy(assess):
    assert assess("./scripts/test", "pytest", FILES).incomplete_reason == (
        "`./scripts/test` runs `python3 -m compileall app` only if `pytest -q` passes,"
        " and the output does not show that it ran. Give each step its own recipe."
    )


def test_reason_is_redacted_before_it_is_shortened(assess):
    secret = "s3cret" * 30
    check = assess(f"pytest && deploy {secret}", "pytest", redact=lambda text: text.replace(secret, "***"))
    assert "`deploy ***`" in check.incomplete_reason


@pytest.mark.parametrize(
    ("command", "files"),
    [
        ("a=x; " + "a=$a$a; " * 60 + "pytest", {}),
        ("(" * 2000 + " pytest", {}),
        ("{ " * 2000 + "pytest" + "; }" * 2000, {}),
        ("for a in 1 2 3 4 5 6 7 8 9; do " * 12 + "pytest" + "; done" * 12, {}),
        ("if [ $X ]; then mypy .; fi; " * 40 + "pytest", {}),
        ("make", {"Makefile": "A = " + "$(A)" * 200 + "\nall:\n\tpytest $(A)\n"}),
        ("make", {"Makefile": "include Makefile\nall:\n\tpytest\n"}),
        ("npm test", {"package.json": "{,}"}),
        ("jest", {"package.json": "{,}"}),
    ],
    ids=range(9),
)
def test_oversized_or_malformed_input_is_incomplete(assess, command, files):
    check = assess(command, "pytest jest", files)
    assert (check.complete, bool(check.incomplete_reason)) == (False, True)


def test_passing_run_imports_no_command_analysis(repo):
    repo.commit("Start", {"dsh-checks.json": {"checks": {"test": {"run": "echo passed"}}}})
    result = repo.whyred("run", env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert (result.returncode, "checks.outcome" in result.stderr) == (0, True)
    assert "checks.completeness" not in result.stderr
    assert "checks.commands" not in result.stderr
