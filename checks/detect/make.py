"""Recipes from the targets of a Makefile, where they add to what is drafted already."""

import re

from checks.commands.makefile import Makefile
from checks.detect import purpose, steps
from checks.detect.draft import Draft
from checks.detect.project import Project

_CHECK_WORDS = {"test", "tests", "lint", "check", "typecheck", "types", "vet", "verify", "mypy", "format", "fmt"}
_INCIDENTAL = {"python", "python3", "-m", "uv", "poetry", "pdm", "pipenv", "run", "npx", "-v", "-q", "."}


def add(project: Project, draft: Draft) -> None:
    rules = Makefile(project, "", {}, {}).rules
    targets = [name for name in rules if re.fullmatch(r"\w[\w-]*", name) and purpose.words(name) & _CHECK_WORDS]
    runs = {name: steps.follow(f"make {name}", project) for name in targets}
    drafted = [step for check in draft.checks.values() for step in steps.follow(check["run"], project)]
    # A target that gathers others comes after them, so that it is the one found to repeat.
    kept = set()
    for name in sorted(targets, key=lambda name: len(runs[name])):
        own = [step for step in runs[name] if step[0] != "make" or "-C" in step]
        if objection := purpose.objection(name, runs[name]):
            draft.leave_out(f"make {name}", objection)
        elif not own:
            draft.leave_out(f"make {name}", "it checks nothing")
        elif _covers(drafted, own):
            draft.leave_out(f"make {name}", "it repeats other recipes")
        else:
            kept.add(name)
            drafted += own
    for name in filter(kept.__contains__, targets):
        if name in draft.checks and _covers(runs[name], steps.follow(draft.checks[name]["run"], project)):
            draft.leave_out(draft.checks[name]["run"], f"`make {name}` runs it, with the project's own options")
            draft.checks[name] = {"run": f"make {name}"}
        else:
            draft.add("make", name, f"make {name}")


def _covers(these: list[steps.Step], those: list[steps.Step]) -> bool:
    return all(any(_within(step, other) for other in these) for step in those)


def _within(step: steps.Step, other: steps.Step) -> bool:
    """Whether `other` runs the same tool on the same things, however it is launched and whatever it prints."""
    return _essence(step) <= _essence(other)


def _essence(step: steps.Step) -> set[str]:
    words = re.sub(r"--(?:extra|group) \S+", "", " ".join(step)).split()
    return {word.rpartition("bin/")[2] for word in words} - _INCIDENTAL
