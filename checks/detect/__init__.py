"""Drafts recipes from what a project shows of itself. Each ecosystem is a module with `add(project, draft)`."""

from pathlib import Path

from checks import recipes
from checks.detect.draft import Draft
from checks.errors import InputError
from checks.recipes import FILE_NAME, Recipes


def locate(start: Path, stop: Path) -> tuple[Path, Recipes, list[str]]:
    """The recipes for `start`: their folder, themselves, and what a reader should know if they are a draft."""
    if file := recipes.find(start, stop):
        return file.parent, recipes.load(file), []
    folder, draft = nearest(start, stop)
    notes = [f"There is no {FILE_NAME}, so these are the recipes that `whyred init` drafts.", *draft.notes]
    return folder, recipes.loads(draft.json().encode(), f"The draft of {FILE_NAME}"), notes


def nearest(start: Path, stop: Path) -> tuple[Path, Draft]:
    """The draft of the first folder, from `start` up to `stop`, that has a check."""
    from checks.detect import cargo, go, make, node, python
    from checks.detect.project import Project

    left_out = ""
    for folder in recipes.upward(start, stop):
        project, draft = Project(folder, stop), Draft()
        for ecosystem in (node, python, go, cargo, make):
            ecosystem.add(project, draft)
        if draft.checks:
            return folder, draft
        left_out += "".join(f"\n  {note}" for note in draft.notes)
    raise InputError(
        f"No recipes: no check was found in a package.json, pyproject.toml, go.mod, Cargo.toml or Makefile for {start}."
        f" Write a {FILE_NAME}, such as {recipes.EXAMPLE}.{left_out}"
    )
