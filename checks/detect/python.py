"""Recipes for the tools that a Python project shows it uses."""

import os
import re
import shutil
from dataclasses import dataclass

from checks import environment
from checks.detect.draft import Draft
from checks.detect.project import Project, table

_INI_FILES = ("setup.cfg", "tox.ini")
_MANIFESTS = ("pyproject.toml", "setup.py", *_INI_FILES, "Pipfile", "pytest.ini", "requirements*.txt")
_REQUIREMENTS = ("*requirements*.txt", "requirements/*.txt", "setup.py", *_INI_FILES, "Pipfile")
_MANAGERS = {"uv": "uv.lock", "poetry": "poetry.lock", "pdm": "pdm.lock", "pipenv": "Pipfile"}
_INSTALL = {"uv": "uv sync", "poetry": "poetry install", "pdm": "pdm install", "pipenv": "pipenv install --dev"}


@dataclass(frozen=True)
class _Tool:
    name: str
    recipe: str
    signs: tuple[str, ...] = ()


_TOOLS = [
    _Tool("ruff", "lint", ("ruff.toml", ".ruff.toml")),
    _Tool("flake8", "lint", (".flake8",)),
    _Tool("black", "format"),
    _Tool("mypy", "types", ("mypy.ini", ".mypy.ini")),
    _Tool("pyright", "types", ("pyrightconfig.json",)),
    _Tool("pytest", "test", ("pytest.ini", "conftest.py", "test*/**/test*.py", "test*/**/*_test.py", "test_*.py")),
]


def add(project: Project, draft: Draft) -> None:
    # Below the top, a folder of tests is part of a project and not one itself.
    if not project.has(*_MANIFESTS) and project.folder != project.root.resolve():
        return
    tools = [tool for tool in _TOOLS if _uses(project, tool)]
    manager = _manager(project) if tools else None
    # A source distribution often carries its authors' lock file, and is meant to work without their manager.
    if manager and project.has("PKG-INFO") and not _is_installed(manager, project):
        draft.notes.append(f"{manager} is not installed, so this source distribution's tools run without it.")
        manager = None
    for tool in tools:
        launch = _launcher(project, manager, tool.name)
        name = tool.name if tool.recipe in draft.checks and tool.name != "pytest" else tool.recipe
        draft.add("python", name, launch + _arguments(project, tool.name), "pytest" if tool.name == "pytest" else None)
        if tool.name == "ruff" and re.search(r"^\[(tool\.ruff\.)?format\]", _configuration(project, "ruff"), re.M):
            draft.add("python", "format", f"{launch} format --check .")
    if manager:
        draft.setup.append(_INSTALL[manager])


def _uses(project: Project, tool: _Tool) -> bool:
    pyproject = project.toml("pyproject.toml")
    section = re.compile(rf"^\[(tool:)?{tool.name}\]", re.MULTILINE)
    listed = [
        table(pyproject, "project").get("dependencies"),
        table(pyproject, "project", "optional-dependencies").values(),
        table(pyproject, "dependency-groups").values(),
        *(table(pyproject, "tool", manager) for manager in (*_MANAGERS, "hatch")),
        *(project.text(str(file)) for pattern in _REQUIREMENTS for file in project.folder.glob(pattern)),
    ]
    return (
        tool.name in table(pyproject, "tool")
        or any(section.search(project.text(file)) for file in _INI_FILES)
        or any(_requires(requirements, tool.name) for requirements in listed)
        or project.has(*tool.signs)
    )


def _requires(requirements: object, package: str) -> bool:
    """Whether a line or a quoted string opens with the package's name: `mypy>=1` does, `mypy-extensions` does not."""
    return bool(re.search(rf"""(?:^[ \t]*+|['"]){package}(?![\w./:-])""", str(requirements), re.MULTILINE))


def _manager(project: Project) -> str | None:
    for level in project.lineage():
        configured = table(level.toml("pyproject.toml"), "tool")
        found = [manager for manager, lock in _MANAGERS.items() if level.has(lock)]
        # `[tool.pdm.build]` and `[tool.pdm.version]` belong to the build backend, which any manager can use.
        found += [manager for manager in _MANAGERS if table(configured, manager).keys() - {"build", "version"}]
        if found:
            return found[0]
    return None


def _launcher(project: Project, manager: str | None, tool: str) -> str:
    if manager:
        return f"{manager} run {_uv_selection(project, tool) if manager == 'uv' else ''}{tool}"
    for venv in (".venv", "venv"):
        for python in (f"{venv}/bin/python", f"{venv}/Scripts/python.exe"):
            if (project.folder / python).exists():
                return f"{python} -m {tool}"
    if tool != "pytest":
        return tool
    # `-m` puts the project on the import path. Debian and macOS have no `python`.
    return f"{'python' if _is_installed('python', project) else 'python3'} -m pytest"


def _is_installed(program: str, project: Project) -> bool:
    return bool(shutil.which(program, path=environment.for_recipes(os.environ, project.root).get("PATH")))


def _uv_selection(project: Project, tool: str) -> str:
    """uv installs only the `dev` group unasked."""
    pyproject = project.toml("pyproject.toml")
    groups = table(pyproject, "dependency-groups")
    if _requires(groups.get("dev"), tool):
        return ""
    places = {"group": groups, "extra": table(pyproject, "project", "optional-dependencies")}
    options = (
        f"--{kind} {name} "
        for kind, lists in places.items()
        for name, requirements in lists.items()
        if _requires(requirements, tool) and re.fullmatch(r"\w[\w.-]*", name)
    )
    return next(options, "")


def _configuration(project: Project, tool: str) -> str:
    files = ("pyproject.toml", "setup.cfg", f"{tool}.toml", f".{tool}.toml", f"{tool}.ini", f".{tool}.ini")
    return "\n".join(map(project.text, files))


def _arguments(project: Project, tool: str) -> str:
    configuration = _configuration(project, tool)
    if tool == "ruff":
        return " check --no-fix ." if re.search(r"^fix *= *true", configuration, re.M) else " check ."
    if tool == "mypy":
        sections = "".join(re.findall(r"^\[(?:tool\.)?mypy\].*?(?=^\[|\Z)", configuration, re.M | re.S))
        if not re.search(r"^(files|packages|modules) *=", sections, re.M):
            return " src" if project.has("src") else " ."
    return " --check ." if tool == "black" else ""
