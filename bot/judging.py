"""Sets the failures of a checkout before triage: its base, its history, and the means to run things again."""

import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from posixpath import join

from bot.checkout import Checkout
from bot.comparison import Comparison, NoBaseError
from bot.git import diff, log
from bot.tracing import Subject, prove_suspects, trace
from bot.triage import classifier, identity, infrastructure
from bot.triage.evidence import CheckRun, NoEvidenceError
from checks import recipes
from checks.errors import InputError
from checks.report import Check, Evidence, Report

_SHARD_NUMBER = re.compile(r"((?:shard|split|group|partition|chunk)[a-z_-]*\W{0,4}(?:[a-z]+:)?)\d+", re.IGNORECASE)


def explain(report: Report, checkout: Checkout, *, budget: float | None, prove: bool) -> None:
    """Gives each failure of a red Report its id, verdict and suspects."""
    red = [check for check in report.checks if check.failed]
    comparison = checkout.comparison
    obstacle = _obstacle(red, checkout)
    for check in red:
        judge_alone(check, obstacle or "the run was interrupted")
    if isinstance(comparison, NoBaseError):
        return
    place_on_head(report, comparison)
    if obstacle:
        return
    with suppress(KeyboardInterrupt), _open_context(report, checkout, comparison) as (context, subject):
        left = {
            check.name: classifier.classify_check(
                check, context, classifier.get_default_budget(check) if budget is None else budget
            )
            for check in red
        }
        trace(report, subject, context, left, prove=prove)


def prove_new(report: Report, checkout: Checkout, *, old: bool = False) -> None:
    """Puts the suspects of a judged Report's new failures to the test, and with `old` those of preexisting ones."""
    if isinstance(comparison := checkout.comparison, Comparison):
        with suppress(KeyboardInterrupt), _open_context(report, checkout, comparison) as (context, subject):
            prove_suspects(report, subject, context, old=old)


@contextmanager
def _open_context(
    report: Report, checkout: Checkout, comparison: Comparison
) -> Iterator[tuple[classifier.TriageContext, Subject]]:
    repository, edits = comparison.repository, checkout.uncommitted

    def diff_since(sha: str) -> list[diff.FileDiff]:
        return log.since(repository, sha, edits) if edits else diff.between(repository, sha, comparison.tested)

    with checkout.create_executor(repository) as executor:
        context = classifier.TriageContext(
            base=comparison.base,
            base_name=comparison.base_name,
            diff_since=cache(diff_since),
            history=checkout.history(report, repository),
            executor=executor if checkout.runs else _NoExecutor(),
            edited_recipes=_edited_recipes(checkout, comparison),
            other_shards={
                check.name: _other_shards(check, checkout.recipes) for check in report.checks if check.failed
            },
        )
        own = checkout.history(report, repository, own=True)
        yield context, Subject(comparison, own, checkout.description, checkout.workspace.redact, edits)


class _NoExecutor:
    def run_check(self, check: Check, revision: str | None, **options: object) -> CheckRun:
        raise NoEvidenceError("no run of the base is stored; read the same reports on pushes to the base branch")


def _obstacle(red: list[Check], checkout: Checkout) -> str | None:
    if any(check.status == "cancelled" for check in red):
        return "the run was interrupted"
    if isinstance(checkout.comparison, NoBaseError):
        return str(checkout.comparison)
    return None if checkout.changed() else checkout.unchanged


def judge_alone(check: Check, why: str) -> None:
    """Gives each failure its id, and what can be said of it with no other run to compare with."""
    identity.identify(check)
    for failure in check.failures:
        sign = None if failure.test else infrastructure.find_sign(failure, check)
        failure.verdict = "infrastructure" if sign else "unknown"
        failure.evidence = Evidence(reason=f"the output says: {sign}" if sign else why)


def place_on_head(report: Report, comparison: Comparison) -> None:
    """A review shows the head, whose lines differ from the tested merge's where the base changed the same file."""
    if comparison.head == comparison.tested or not comparison.repository.resolve(comparison.head):
        return
    merged_in = {file.path: file for file in diff.between(comparison.repository, comparison.head, comparison.tested)}
    for _, failure in report.failures():
        file = merged_in.get(failure.file or "")
        failure.head_line = file.old_line(failure.line) if file and failure.line else failure.line


def _edited_recipes(checkout: Checkout, comparison: Comparison) -> Collection[str]:
    """The recipes that the change adds or edits, itself or through `setup` or what they need."""
    path, now = join(checkout.workspace.folder, recipes.FILE_NAME), checkout.recipes
    if path not in checkout.changed():
        return ()
    try:
        then = recipes.loads((comparison.repository.read(comparison.base, path) or "").encode(), path)
    except InputError:
        return now.checks
    if then.setup != now.setup:
        return now.checks
    renamed = {_definition(recipe) for name, recipe in then.checks.items() if name not in now.checks}
    edited = {
        name
        for name, recipe in now.checks.items()
        if then.checks.get(name) != recipe and _definition(recipe) not in renamed
    }
    return [name for name in now.checks if any(each.name in edited for each in now.select([name]))]


def _other_shards(check: Check, known: recipes.Recipes) -> list[Check]:
    """The recipes that differ from this check's only in a shard's number."""
    shape = {name: _SHARD_NUMBER.sub(r"\1", _definition(recipe)) for name, recipe in known.checks.items()}
    return [
        Check(name=name, command=recipe.run, variant=check.variant, status="skipped")
        for name, recipe in known.checks.items()
        if name != check.name and shape[name] == shape[check.name]
    ]


def _definition(recipe: recipes.Recipe) -> str:
    return recipe.model_dump_json(exclude={"name"})
