"""The command that shows a failure again, from the repository's root."""

import shlex

from bot.executors.selection import select_tests
from bot.review.agents import LONGEST_COMMAND
from checks.recipes import Recipe
from checks.report import Check, Failure, Report


def command(report: Report, check: Check, failure: Failure) -> str | None:
    """The one test where that is certain, or else its recipe. None where neither is known, or fits on a line."""
    forms = (_one_test(check, failure), _recipe(report, check))
    return next((form for form in forms if form and form.isprintable() and len(form) <= LONGEST_COMMAND), None)


def _one_test(check: Check, failure: Failure) -> str | None:
    """A test's id starts with the failure's file only where the tool ran in the root."""
    if check.prepared:
        return None
    run = check.command or "pytest"  # a watched job has no command, and only pytest's ids get through
    recipe = Recipe.model_construct(name=check.name, run=run)
    alone = select_tests(recipe, [failure], lambda name: b"" if name == failure.file else None)
    return alone.run if alone else None


def _recipe(report: Report, check: Check) -> str | None:
    if not check.command or check.name.startswith("-"):  # a job that was only watched has no recipe
        return None
    run = shlex.join(["whyred", "run", check.name])
    return run if report.project in (None, "", ".") else f"cd {shlex.quote(f'./{report.project}')} && {run}"
