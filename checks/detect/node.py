"""Recipes from the scripts of package.json."""

import re
import shlex
from typing import get_args

from checks.detect import purpose, steps
from checks.detect.draft import Draft
from checks.detect.project import Project
from checks.recipes import DshParser

_CHECK_NAME = re.compile(r"lint|type|tsc|test|check|build|format|biome|^(unit|verify|validate|fmt|prettier)$", re.I)
_LOCK_FILES = {
    "bun.lock": "bun",
    "bun.lockb": "bun",
    "pnpm-lock.yaml": "pnpm",
    "yarn.lock": "yarn",
    "package-lock.json": "npm",
    "npm-shrinkwrap.json": "npm",
}
# These watch by default, and one flag makes them run once.
_ONCE = {"vitest": "--run", "react-scripts": "--watchAll=false", "craco": "--watchAll=false", "ng": "--watch=false"}


def add(project: Project, draft: Draft) -> None:
    if not project.scripts:
        return
    manager, install = _manager(project)
    runs = {}
    for name in project.scripts:
        if _CHECK_NAME.search(name) and not _is_hook(name, project):
            command = f"{manager} run {shlex.quote(name)}"
            flag, objection = _judge(name, project)
            if objection:
                draft.leave_out(command, objection)
            else:
                runs[name] = f"{command}{' --' if manager == 'npm' else ''} {flag}" if flag else command
    repeats = {name: parts for name in runs if (parts := _gathers(name, set(runs), project))}
    if "test" in runs and "test" not in repeats:
        repeats |= {name: ["test"] for name in runs if _is_part_of_test(name, project)}
    for name, command in runs.items():
        if name in repeats:
            draft.leave_out(command, f"it repeats {', '.join(repeats[name])}")
        else:
            draft.add(manager, name, command, _parser(name, project))
    if runs:
        draft.setup.append(install)


def _manager(project: Project) -> tuple[str, str]:
    """The package manager, and how it installs."""
    for level in project.lineage():
        declared, _, version = str(level.package.get("packageManager")).partition("@")
        locked = [manager for file, manager in _LOCK_FILES.items() if level.has(file)]
        if manager := declared if declared in _LOCK_FILES.values() else next(iter(locked), None):
            ignored = {line.strip(" /") for each in level.lineage() for line in each.text(".gitignore").split("\n")}
            # A lock file that git ignores is not in a fresh checkout.
            if not any(_LOCK_FILES[file] == manager and level.has(file) for file in _LOCK_FILES.keys() - ignored):
                return manager, f"{manager} install"
            modern_yarn = manager == "yarn" and (level.has(".yarnrc.yml") or version[:2] not in ("", "1."))
            flag = "--immutable" if modern_yarn else "--frozen-lockfile"
            return manager, "npm ci" if manager == "npm" else f"{manager} install {flag}"
    return "npm", "npm install"


def _is_hook(name: str, project: Project) -> bool:
    return any(name.startswith(hook) and name.removeprefix(hook) in project.scripts for hook in ("pre", "post"))


def _judge(name: str, project: Project) -> tuple[str, str | None]:
    """A flag that the script needs in order to end, and why it is no check even so."""
    own = steps.split(project.scripts[name])
    if not own or "no test specified" in project.scripts[name] or name.startswith("-"):
        return "", "it checks nothing"

    def objection(flag: str) -> str | None:
        body = "\n".join([f"{project.scripts[name]} {flag}", *_hooks(name, project)])
        return purpose.objection(name, steps.follow(body, project))

    flag = next((_ONCE[word] for word in own[-1] if word in _ONCE), "") if objection("") else ""
    return flag, objection(flag)


def _hooks(name: str, project: Project) -> list[str]:
    return [project.scripts[hook + name] for hook in ("pre", "post") if hook + name in project.scripts]


def _is_part_of_test(name: str, project: Project) -> bool:
    """Whether this test script is one that `test` calls, or `test` again with coverage."""
    if name == "test" or not name.startswith("test"):
        return False
    called = (steps.called_scripts(step, project) for step in steps.follow(project.scripts["test"], project))
    return bool(purpose.words(name) & {"cov", "coverage"}) or any(name in scripts for scripts in called)


def _gathers(name: str, drafted: set[str], project: Project) -> list[str]:
    """The drafted scripts that this one does no more than call. Apart, they go on after a failure."""
    own = steps.split(project.scripts[name])
    calls = [steps.called_scripts(step, project) for step in own]
    called = [script for scripts in calls for script in scripts]
    with_options = any(word.startswith("-") for step in own for word in step)
    only_calls = all(calls) and len(called) > 1 and not with_options and not _hooks(name, project)
    return called if only_calls and drafted.issuperset(called) and name not in called else []


def _parser(name: str, project: Project) -> str | None:
    """Named only when the script runs that tool alone; detection reads several."""
    own = steps.split(project.scripts[name])
    alone = len(own) == 1 and not _hooks(name, project)
    return own[0][0] if alone and own[0][0] in get_args(DshParser) else None
