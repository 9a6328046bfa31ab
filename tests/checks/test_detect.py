import json

import pytest

from checks import detect
from checks.errors import InputError


@pytest.fixture
def draft(repo):
    def draft(files, start=""):
        repo.write(files)
        return detect.locate(repo.path / start, repo.path)[1]

    return draft


def runs(recipes):
    return {name: recipe.run.replace("python3 ", "python ") for name, recipe in recipes.checks.items()}


def package(**keys):
    return {"package.json": {"scripts": {"test": "jest"}, **keys}}


@pytest.mark.parametrize(
    ("files", "run", "setup"),
    [
        (package(), "npm run test", "npm install"),
        (package() | {"package-lock.json": ""}, "npm run test", "npm ci"),
        (package() | {"package-lock.json": "", ".gitignore": "/package-lock.json\n"}, "npm run test", "npm install"),
        (package() | {"package-lock.json": "", "bun.lockb": ""}, "bun run test", "bun install --frozen-lockfile"),
        (package() | {"yarn.lock": ""}, "yarn run test", "yarn install --frozen-lockfile"),
        (package(packageManager="yarn@4.1.0") | {"yarn.lock": ""}, "yarn run test", "yarn install --immutable"),
        (package(packageManager="pnpm@9.0.0") | {"yarn.lock": ""}, "pnpm run test", "pnpm install"),
        (
            {"package.json": "\ufeff" + json.dumps({"scripts": {"test": "vitest"}})},
            "npm run test -- --run",
            "npm install",
        ),
        ({"pyproject.toml": "[tool.pytest.ini_options]", "uv.lock": ""}, "uv run pytest", "uv sync"),
        (
            {"pyproject.toml": "[project.optional-dependencies]\nqa = ['pytest>=8']", "uv.lock": ""},
            "uv run --extra qa pytest",
            "uv sync",
        ),
        (
            {"pyproject.toml": "[tool.poetry.group.dev.dependencies]\npytest = '*'"},
            "poetry run pytest",
            "poetry install",
        ),
        ({"pytest.ini": "", "pdm.lock": ""}, "pdm run pytest", "pdm install"),
        ({"pytest.ini": "", "pyproject.toml": "[tool.pdm.build]"}, "python -m pytest", None),
        ({"tox.ini": "[testenv]\ndeps =\n  pytest", ".venv/bin/python": ""}, ".venv/bin/python -m pytest", None),
        ({"setup.py": "", "tests/unit/test_a.py": ""}, "python -m pytest", None),
        ({"Cargo.toml": "[workspace]"}, "cargo test --workspace --no-fail-fast", None),
        ({"Makefile": "test: build\r\n\t./suite\r\nbuild:\r\n\tcc a.c\r\n"}, "make test", None),
    ],
)
def test_tests_run_through_the_projects_own_manager(draft, files, run, setup):
    recipes = draft(files)
    assert (runs(recipes), recipes.setup) == ({"test": run}, setup)


OTHERS = {"a": "npm run b", "b": "eslint --fix . && npm run a", "x:1": "tsc -w", "plain": "eslint ."}


@pytest.mark.parametrize(
    "body",
    [
        "jest --watchAll",
        "vitest watch",
        "tsc -p . -w",
        "nodemon --exec mocha",
        "cypress open",
        "node_modules/.bin/jest -u",
        "eslint . --fix",
        "biome check --write .",
        "prettier -w .",
        "npm run a",
        "yarn b",
        "npm run plain -- --fix",
        "run-p x:*",
        'concurrently "npm:x:1" "jest"',
        "sh -c 'black .'",
        "./tidy.sh",
        "make tidy",
        'echo "Error: no test specified" && exit 1',
    ],
)
def test_a_watcher_or_fixer_is_left_out_whatever_its_name(draft, body):
    files = {"tidy.sh": "ruff format .", "Makefile": "tidy:\n\tgofmt -l -w ."}
    assert list(draft(files | {"package.json": {"scripts": {"check": body, "lint": "xo", **OTHERS}}}).checks) == [
        "lint"
    ]


@pytest.mark.parametrize(
    ("name", "body"),
    [
        ("format", "prettier --check ."),
        ("format:check", "biome format ."),
        ("test:fixtures", "jest -w 2 --watchAll=false"),
        ("test", "vitest run"),
        ("test", "mocha -u tdd"),
        ("test", "CI=true react-scripts test"),
        ("lint", "eslint --fix-dry-run . || echo try --fix"),
        ("typecheck", "tsc --noEmit && npm -w web run types"),
    ],
)
def test_a_check_that_resembles_one_is_kept(draft, name, body):
    assert runs(draft({"package.json": {"scripts": {name: body}}})) == {name: f"npm run {name}"}


def test_hooks_repeats_and_scripts_named_as_fixers_are_left_out(draft):
    scripts = {"pretest": "tsc", "test": "jest", "test:coverage": "jest --coverage", "lint": "eslint ."}
    scripts |= {"check": "npm run lint && npm test", "lint:fix": "node x", "format": "node y"}
    scripts |= {"build": "tsc", "prebuild": "eslint --fix"}
    recipes = draft({"package.json": {"scripts": scripts}})
    assert {name: recipe.parse for name, recipe in recipes.checks.items()} == {"test": None, "lint": "eslint"}


@pytest.mark.parametrize(
    ("test", "drafted"),
    [("run-s test:*", ["test:unit", "test:e2e"]), ("tsc && npm run test:unit", ["test", "test:e2e"])],
)
def test_no_test_script_runs_twice(draft, test, drafted):
    scripts = {"test": test, "test:unit": "jest", "test:e2e": "playwright test"}
    assert list(draft({"package.json": {"scripts": scripts}}).checks) == drafted


def test_a_scripts_name_stays_one_word(draft):
    assert runs(draft({"package.json": {"scripts": {"test; id": "jest"}}})) == {"test; id": "npm run 'test; id'"}


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"pyproject.toml": "[tool.ruff]\nfix = true"}, {"lint": "ruff check --no-fix ."}),
        ({"ruff.toml": "[format]"}, {"lint": "ruff check .", "format": "ruff format --check ."}),
        ({"setup.cfg": "[flake8]\n[mypy]\nfiles = a"}, {"lint": "flake8", "types": "mypy"}),
        ({"requirements-dev.txt": "mypy-extensions\nblack==24.1\n# ruff"}, {"format": "black --check ."}),
        ({"pyproject.toml": "[dependency-groups]\ndev = ['mypy']", "src/a.py": ""}, {"types": "mypy src"}),
        (package() | {"go.mod": ""}, {"test": "npm run test", "vet": "go vet ./...", "go-test": "go test ./..."}),
    ],
)
def test_only_tools_that_the_project_uses_are_drafted(draft, files, expected):
    assert runs(draft(files)) == expected


def test_make_targets_are_judged_by_what_they_run(draft):
    makefile = """\
FLAGS := --fix
.PHONY: test lint
check: vet docs-check
test:
\tpython -m pytest -q
vet:
\t@go vet ./...
docs-check: ; vale docs
lint: tidy
\tflake8
tidy:
\t$(BLACK) \\
\t  src
lint-js:
\teslint $(FLAGS)
verify:
\t$(MAKE) lint-js
fmt:
\t./style
"""
    assert list(draft({"Makefile": makefile, "pytest.ini": ""}).checks) == ["test", "vet", "docs-check"]


def test_a_workspace_package_has_its_own_draft_and_the_workspaces_manager(draft):
    files = package() | {"pnpm-lock.yaml": "", "web/package.json": {"scripts": {"lint": "xo"}}, "web/src/test_a.py": ""}
    assert runs(draft(files, "web/src")) == {"lint": "pnpm run lint"}


def test_a_file_above_outranks_a_nearer_draft(draft):
    assert list(draft({"dsh-checks.json": {"checks": {"mine": {"run": "x"}}}, "web/go.mod": ""}, "web").checks) == [
        "mine"
    ]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"pyproject.toml": "[project]\nname = 'pytest'"}, "No recipes"),
        ({"package.json": "[]", "pyproject.toml": "tool = 1\nproject = 2"}, "No recipes"),
        ({"package.json": {"scripts": {"test": "jest --watch", "lint": 1}}}, "`npm run test`: it keeps running"),
        ({"package.json": "{,}"}, "package.json cannot be parsed"),
        ({"Cargo.toml": "[package"}, "Cargo.toml cannot be parsed"),
    ],
)
def test_nothing_to_draft_is_an_error_that_says_why(draft, files, message):
    with pytest.raises(InputError, match=message):
        draft(files)


@pytest.mark.parametrize(
    ("files", "body", "expected"),
    [
        ({"pytest.ini": ""}, "pytest --cov shop tests", {"test": "make test"}),
        ({"pytest.ini": "", ".venv/bin/python": ""}, ".venv/bin/pytest -x", {"test": "make test"}),
        ({"go.mod": "module shop"}, "go test -race ./...", {"vet": "go vet ./...", "test": "make test"}),
        ({"pytest.ini": ""}, "bats tests", {"test": "python -m pytest", "make-test": "make test"}),
    ],
)
def test_a_target_that_runs_the_same_tool_takes_the_recipes_place(draft, files, body, expected):
    assert runs(draft(files | {"Makefile": f"test:\n\t{body}\n"})) == expected


def test_a_source_distribution_does_without_a_manager_that_is_not_installed(draft, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert runs(draft({"pytest.ini": "", "uv.lock": ""})) == {"test": "uv run pytest"}
    recipes = draft({"PKG-INFO": ""})
    assert (runs(recipes), recipes.setup) == ({"test": "python -m pytest"}, None)
