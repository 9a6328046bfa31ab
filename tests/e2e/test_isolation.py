"""However a project is installed, a run of its base sees none of the change, and leaves the user's things alone."""

import os
import shutil
import subprocess

import pytest

from tests.bot.executors.snapshot import snapshot

IGNORED = ".venv\nnode_modules\n__pycache__\n.pytest_cache\n*.egg-info\nbuild\ndist\ntarget\n_version.py\n*.so\n"
BACKENDS = {
    "setuptools": "setuptools.build_meta",
    "hatchling": "hatchling.build",
    "flit_core": "flit_core.buildapi",
    "uv_build": "uv_build",
}
# If the base were run with the change's code, `new` would fail there in the very same way.
PYTESTS = "import shop\n\ndef test_old():\n    assert shop.OLD == 1\n\ndef test_new():\n    assert shop.NEW == 1\n"
NODE_TESTS = """
const shop = require("shop");
test("test_old", () => expect(shop.OLD).toBe(1));
test("test_new", () => expect(shop.NEW).toBe(1));
"""
TOLD_APART = {"test_old": "preexisting", "test_new": "new"}
EDITABLE = "uv venv -q && uv pip install -q -p .venv pytest -e ."
REGULAR = "uv venv -q && uv pip install -q -p .venv pytest ."


@pytest.fixture(autouse=True)
def no_active_environment(monkeypatch):
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)
    monkeypatch.delenv("UV_PYTHON", raising=False)
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)  # or every run compiles a new environment's pytest


def shell(repo, command):
    done = subprocess.run(["bash", "-c", command], cwd=repo.path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def recipes(run, setup=None):
    return {".gitignore": IGNORED, "dsh-checks.json": {"setup": setup, "checks": {"test": {"run": run}}}}


def pyproject(backend="setuptools", extra="", needs=""):
    return (
        f'[build-system]\nrequires = ["{backend}"]\nbuild-backend = "{BACKENDS[backend]}"\n'
        '[dependency-groups]\ndev = ["pytest"]\n'
        f'[project]\nname = "shop"\nversion = "1"\ndescription = "A shop"\ndependencies = [{needs}]\n{extra}'
    )


def python_change(repo, run, *, source="src/shop", setup=None, files=None, change=None, head=""):
    module = f"{source}/__init__.py"
    base = {"pyproject.toml": pyproject(), module: head + "OLD = 0\nNEW = 1\n", "tests/test_shop.py": PYTESTS}
    repo.commit("Base", recipes(run, setup) | base | (files or {}))
    repo.commit("Change", {module: head + "OLD = 0\nNEW = 2\n"} | (change or {}))


def judged(repo, *, env=None, also=()):
    """The failures of a run that has left the checkout, and the folders in `also`, as they were."""
    before = [snapshot(folder) for folder in (repo.path, *also)]
    failures = repo.report("--base", "HEAD~", env=env)["checks"][0]["failures"]
    assert [snapshot(folder) for folder in (repo.path, *also)] == before
    return {failure.get("test", "").replace(" > ", "::").rpartition("::")[2]: failure for failure in failures}


def assert_told_apart(failures):
    assert {name: failure["verdict"] for name, failure in failures.items()} == TOLD_APART, [
        failure["evidence"]["reason"] for failure in failures.values()
    ]


def assert_doubted(failures, words):
    assert failures["test_new"]["verdict"] == "unknown"
    assert words in failures["test_new"]["evidence"]["reason"]


def activated(venv):
    return {"VIRTUAL_ENV": str(venv), "PATH": f"{venv / 'bin'}{os.pathsep}{os.environ['PATH']}"}


@pytest.mark.parametrize(
    ("backend", "source", "install", "extra"),
    [
        ("setuptools", "src/shop", EDITABLE, ""),
        ("setuptools", "shop", EDITABLE, ""),
        ("setuptools", "code", EDITABLE, '[tool.setuptools]\npackages = ["shop"]\npackage-dir = {shop = "code"}'),
        ("setuptools", "src/shop", REGULAR, ""),
        ("hatchling", "shop", REGULAR, ""),
        ("hatchling", "src/shop", EDITABLE, ""),
        ("flit_core", "shop", EDITABLE, ""),
        ("uv_build", "src/shop", EDITABLE, ""),
    ],
)
def test_installed_python_project_is_told_from_its_base(repo, backend, source, install, extra):
    python_change(repo, ".venv/bin/pytest", source=source, files={"pyproject.toml": pyproject(backend, extra)})
    shell(repo, install)
    assert_told_apart(judged(repo))


@pytest.mark.parametrize(
    ("run", "active"),
    [
        ("pytest", True),
        ("python -I -m pytest", True),
        ("uv run pytest", False),
        (". .venv/bin/activate && pytest", False),
        ("PYTHONPATH={root}/src {root}/.venv/bin/python -m pytest", False),
    ],
)
def test_any_way_of_starting_pytest_is_told_from_its_base(repo, run, active):
    python_change(repo, run.format(root=repo.path))
    shell(repo, "uv sync -q && git add -A && git commit -q --amend --no-edit" if "uv" in run else EDITABLE)
    assert_told_apart(judged(repo, env=activated(repo.path / ".venv") if active else None))


@pytest.mark.parametrize(
    ("run", "setup"),
    [
        ("PYTHONPATH=tests {venv}/bin/python -m pytest", None),
        ("{venv}/bin/pytest", "{venv}/bin/pip install -e ."),
        ("pytest", "pip install -e ."),
        ("uv run pytest", "uv sync"),
    ],
)
def test_environment_outside_the_checkout_is_used_and_left_alone(repo, tmp_path, run, setup):
    venv = tmp_path / "venv"
    files = {".gitignore": IGNORED + "uv.lock\n"}
    python_change(repo, run.format(venv=venv), setup=setup and setup.format(venv=venv), files=files)
    shell(repo, f"uv venv -q {venv} && uv pip install -q -p {venv} pip pytest -e .")
    if "uv run" in run:
        shell(repo, "uv sync -q")
    assert_told_apart(judged(repo, env=None if "{venv}" in run else activated(venv), also=[venv]))


@pytest.mark.parametrize("install", [EDITABLE, REGULAR])
@pytest.mark.parametrize("touched", [False, True])
def test_version_file_and_extension_are_borrowed_while_the_change_leaves_them_alone(repo, install, touched):
    extension = (
        '#include <Python.h>\nstatic PyModuleDef module = {PyModuleDef_HEAD_INIT, "fast"};\n'
        "PyMODINIT_FUNC PyInit_fast(void) {\n  PyObject *made = PyModule_Create(&module);\n"
        '  PyModule_AddIntConstant(made, "NEW", %d);\n  return made;\n}\n'
    )
    project = pyproject(extra='[tool.setuptools_scm]\nversion_file = "src/shop/_version.py"')
    files = {
        "pyproject.toml": project.replace('version = "1"', 'dynamic = ["version"]').replace(
            '"setuptools"]', '"setuptools", "setuptools-scm"]'
        ),
        "setup.py": "from setuptools import *\nsetup(ext_modules=[Extension('shop.fast', ['fast.c'])])",
        "fast.c": extension % 1,
    }
    if touched:
        files["tests/test_shop.py"] = PYTESTS.replace("assert shop.NEW", "new = shop.fast.NEW; assert new")
    change = {"fast.c": extension % 2} if touched else {}
    python_change(repo, ".venv/bin/pytest", files=files, change=change, head="from . import _version, fast\n")
    shell(repo, install)
    assert_doubted(judged(repo), "compiled from the change's fast.c") if touched else assert_told_apart(judged(repo))


def test_installed_copy_that_cannot_be_replaced_excuses_nothing(repo):
    extra = '[tool.setuptools]\npackages = ["shop"]\npackage-dir = {shop = "code"}'
    python_change(repo, ".venv/bin/pytest", source="code", files={"pyproject.toml": pyproject(extra=extra)})
    shell(repo, REGULAR)
    assert_doubted(judged(repo), "installed copy of the project's shop/__init__.py")


@pytest.mark.parametrize("setup", [None, "uv pip install pytest -e ."])
def test_new_version_of_a_dependency_needs_setup_to_be_judged(repo, setup):
    files = {
        "pyproject.toml": pyproject(needs='"six==1.16.0"'),
        "tests/test_shop.py": PYTESTS.replace("shop.NEW == 1", "__import__('six').__version__ == '1.16.0'"),
    }
    change = {"pyproject.toml": pyproject(needs='"six==1.17.0"')}
    python_change(repo, ".venv/bin/pytest", setup=setup, files=files, change=change)
    shell(repo, EDITABLE)
    assert_told_apart(judged(repo)) if setup else assert_doubted(judged(repo), "edits pyproject.toml")


def node_change(repo, manager, *, spec, built=False, setup=None):
    package = {"name": "shop", "version": "1.0.0", "main": "dist/index.js" if built else "index.js"}
    root = {"name": "root", "dependencies": {"shop": spec, "prices": spec.replace("shop", "prices")}}
    root["scripts"] = {"test": "vitest run --globals --no-cache"}
    build = {"scripts": {"build": "mkdir -p dist && cp index.js dist"}}
    files = {
        "package.json": root if "file:" in spec else root | {"workspaces": ["packages/*"]},
        "pnpm-workspace.yaml": "packages: ['packages/*']\n",
        "packages/prices/package.json": package | {"name": "prices"},  # with no script, it can only be borrowed
        "packages/prices/index.js": "exports.OLD = 0;\n",
        "packages/shop/package.json": package | build,
        "packages/shop/index.js": "exports.OLD = 0;\nexports.NEW = 1;\n",
        "shop.test.js": NODE_TESTS.replace("shop.OLD", 'require("prices").OLD'),
    }
    repo.write(recipes(f"{manager} test", setup) | files)
    shell(repo, f"{manager} install")
    repo.commit("Base")
    repo.commit("Change", {"packages/shop/index.js": "exports.OLD = 0;\nexports.NEW = 2;\n"})
    if built:
        shell(repo, "for each in packages/*; do mkdir $each/dist && cp $each/index.js $each/dist; done")
    shell(repo, f"! {manager} test")  # what vitest itself leaves behind is no trace of a rerun


@pytest.mark.parametrize("built", [False, True])
@pytest.mark.parametrize(("manager", "spec"), [("npm", "*"), ("pnpm", "workspace:*")])
def test_workspace_package_is_told_from_its_base(repo, manager, spec, built):
    node_change(repo, manager, spec=spec, built=built)
    assert_told_apart(judged(repo))


@pytest.mark.parametrize("setup", ["npm ci", "npm install"])
def test_npm_setup_leaves_the_users_packages_alone(repo, setup):
    node_change(repo, "npm", spec="*", setup=setup)
    assert_told_apart(judged(repo))


def test_copied_package_excuses_nothing(repo):
    node_change(repo, "npm", spec="file:packages/shop")
    shell(repo, "rm -r node_modules && npm install --install-links --no-package-lock && ! npm test")
    assert_doubted(judged(repo), "a copy of the project's package shop")


@pytest.mark.skipif(not shutil.which("cargo"), reason="needs cargo")
@pytest.mark.parametrize("setup", [None, "cargo install -q --debug --path ."])
def test_program_that_the_project_installs_is_doubted_or_installed_apart(repo, tmp_path, setup):
    tests = PYTESTS.replace("import shop", "import subprocess").replace("shop.OLD", "0")
    files = {
        "Cargo.toml": '[package]\nname = "shop"\nversion = "1.0.0"\nedition = "2021"\n',
        "src/main.rs": "fn main() { std::process::exit(1) }",
        "test_shop.py": tests.replace("shop.NEW", "subprocess.call('shop')"),
        ".gitignore": IGNORED + "Cargo.lock\n",
    }
    repo.commit("Base", recipes("pytest", setup) | files)
    repo.commit("Change", {"src/main.rs": "fn main() { std::process::exit(2) }"})
    home = tmp_path / "cargo"
    env = {"CARGO_INSTALL_ROOT": str(home), "CARGO_TARGET_DIR": str(home / "target")}
    shell(repo, f"CARGO_TARGET_DIR={home}/target cargo install -q --debug --path . --root {home}")
    failures = judged(repo, env=env | {"PATH": f"{home / 'bin'}{os.pathsep}{os.environ['PATH']}"}, also=[home])
    assert_told_apart(failures) if setup else assert_doubted(failures, "the installed shop")
