"""The flow behind every door: run the recipes or read reports, judge and trace failures, remember the result."""

from collections.abc import Sequence
from functools import partial

from bot.checkout import Checkout
from bot.comparison import NoBaseError
from bot.git.affected import list_affected_paths
from bot.providers import list_ci_config_files
from checks import existing
from checks.report import Check, Report
from checks.runner import SILENT, Progress, run_recipes


def check(
    checkout: Checkout,
    names: Sequence[str] = (),
    progress: Progress = SILENT,
    *,
    budget: float | None = None,
    prove: bool = False,
) -> Report:
    recipes = checkout.recipes.select(names)
    # A person who names a recipe wants it run.
    may_skip = any(recipe.paths for recipe in recipes) and (checkout.job or not names)
    changed = _find_affected_paths(checkout) if may_skip else None
    checks = run_recipes(
        recipes, checkout.workspace, parallel=checkout.recipes.parallel, changed=changed, progress=progress
    )
    return _conclude(checkout, checks, budget=budget, prove=prove)


def adopt(checkout: Checkout, produced: existing.Produced) -> Report:
    """Runs nothing: the files give the failures, and stored runs the verdicts."""
    found, notes = existing.assess(produced, checkout.workspace, partial(_read_ci_config, checkout))
    report = _conclude(checkout, [found])
    report.notes += notes
    return report


def _read_ci_config(checkout: Checkout) -> str:
    """The text of the job's workflow or pipeline, and of the YAML files that it includes."""
    from bot.executors.local.layout import read_small_file  # a green run imports neither
    from bot.executors.reproducibility.ci_inputs import CiInputs

    root, files = checkout.workspace.root, checkout.workspace.files()
    config_files = list_ci_config_files(checkout.job, files)
    included_files = [name for name in CiInputs(root, files, config_files).files if name.endswith((".yml", ".yaml"))]
    return "\n".join(read_small_file(root / name) for name in sorted({*config_files, *included_files}))


def _find_affected_paths(checkout: Checkout) -> set[str] | None:
    """What recipes' `paths` are matched against. None skips no recipe: the diff is unknown or empty."""
    comparison, changed = checkout.comparison, checkout.changed()
    if isinstance(comparison, NoBaseError) or not changed:
        return None
    if checkout.job and not comparison.changed:  # in CI, uncommitted files are an earlier step's output
        return None
    return list_affected_paths(comparison.repository, comparison.base, comparison.tested, changed)


def _conclude(checkout: Checkout, checks: list[Check], *, budget: float | None = None, prove: bool = False) -> Report:
    if any(check.status in ("failed", "timedout") for check in checks):
        checkout.deepen()
    report = checkout.report(checks)
    if not report.ok:
        from bot.judging import explain  # a green run loads none of it

        explain(report, checkout, budget=budget, prove=prove)
    checkout.remember(report)
    return report
