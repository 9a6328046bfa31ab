"""What the bot does when a branch or a change has a new head, the default branch turns red, or someone asks."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import replace
from threading import Event

from pydantic import BaseModel

from bot.board import recording
from bot.comparison import Comparison
from bot.providers.host import CiRun, Pushed
from bot.review.marks import digest
from bot.running import aim, partial, runs, standing
from bot.running.yards import CancelledError
from bot.service import Service
from bot.store.runs import Stored
from bot.watching import breakage, summary
from bot.watching.watch import Watch
from checks.errors import InputError
from checks.report import Report, Run

NAME = "whyred recipes"  # as a workflow is named


class Prove(BaseModel):
    """The default branch turned red at this commit, and no run has yet shown which commit did it."""

    repository: str
    branch: str
    commit: str


def handle(
    service: Service, provider: str, pushed: Pushed, cancel: Event, began: Callable[[str], None] = lambda sha: None
) -> Prove | None:
    """Safe to repeat. `began` hears the commit. Raises ProviderError if the forge kept a part from being done."""
    if not service.settings.runs_recipes(pushed.repository) or not (head := service.hosts[provider].head(pushed)):
        return None
    began(head.commit)
    watch = _watch(service, provider, head)
    if head.fork:
        last = _last(watch)
        standing.show(standing.of(_resume(last, watch), watch) if last else standing.FORK, watch)
        return None
    # A push and its change's event are two jobs. The second leaves the head to the first.
    with _claim(watch) as ours, suppress(CancelledError):
        if ours:
            return _run(watch, cancel, again=pushed.again)
    return None


def prove(
    service: Service, provider: str, work: Prove, cancel: Event, began: Callable[[str], None] = lambda sha: None
) -> None:
    """Safe to repeat."""
    pushed = Pushed(repository=work.repository, branch=work.branch)
    if not service.settings.runs_recipes(work.repository) or not (head := service.hosts[provider].head(pushed)):
        return
    began(work.commit)
    watch = _watch(service, provider, replace(head, commit=work.commit))
    if not watch.on_default_branch or not (stored := _last(watch)):
        return
    report = _resume(stored, watch)
    with suppress(CancelledError):
        if _is_unproven(report):
            watch.save(report := runs.prove(watch, report, cancel))
        if watch.code:
            breakage.tell_proof(report, watch.code, watch)
        standing.show(standing.of(report, watch), watch)


def run_asked(service: Service, provider: str, head: CiRun, names: Sequence[str], cancel: Event) -> Report:
    """A change's head, even a fork's: the caller has the permission. Raises InputError and CancelledError."""
    with _asked(service, provider, head) as watch:
        return _run_named(watch, names, cancel)


def prove_asked(service: Service, provider: str, head: CiRun, cancel: Event) -> Report:
    """Runs the head's recipes first, if they have not run and it is no fork's. Raises likewise."""
    with _asked(service, provider, head) as watch:
        if last := _last(watch):
            report = _resume(last, watch)
        elif head.fork:
            raise InputError("This change comes from a fork. First allow its head: /whyred run, with the full sha.")
        else:
            report = _run_named(watch, (), cancel)
        if any(failure.verdict in ("new", "preexisting") for _, failure in report.failures()):
            watch.save(report := runs.prove(watch, report, cancel, old=True))
            _publish(report, watch)
        return report


@contextmanager
def _asked(service: Service, provider: str, head: CiRun) -> Iterator[Watch]:
    if not service.settings.runs_recipes(head.repository):
        raise InputError("The bot does not run this repository's recipes. Its operator can add it to run_recipes.")
    watch = _watch(service, provider, head)
    with _claim(watch) as ours:
        if not ours:
            raise InputError(f"Recipes are running on {head.commit[:7]} already. Ask again when they have ended.")
        yield watch


def _run_named(watch: Watch, names: Sequence[str], cancel: Event) -> Report:
    target, last = aim.take(watch), _last(watch)
    recipes = target.recipes()
    recipes.select(names)  # refuses an unknown name before anything is shown
    earlier = last if last and last.report.base_branch == _base_branch(target) else _as_branch(watch, target)
    before = earlier.report if earlier else None
    if names and not partial.covers(before, [name for name in recipes.checks if name not in names]):
        names = ["all"]  # or the head would be stored as green with recipes that never ran
    _follow(last, watch)
    with standing.running(watch):
        report = runs.check(watch, target, cancel, names)
        watch.save(report := partial.completed(report, before, list(recipes.checks)))
    _publish(report, watch)
    return report


def _run(watch: Watch, cancel: Event, *, again: bool) -> Prove | None:
    target, last = aim.take(watch), _last(watch)
    if last and not again and last.report.base_branch == _base_branch(target):
        report = _resume(last, watch)
    elif not again and (pushed := _as_branch(watch, target)):
        report = pushed.report
        recording.note(watch.service, watch.news, "passed" if report.ok else "failed")
    else:
        _follow(last, watch)
        with standing.running(watch):
            watch.save(report := runs.check(watch, target, cancel, afresh=again))
    _publish(report, watch)
    if not (watch.on_default_branch and _is_unproven(report)):
        return None
    return Prove(repository=watch.run.repository, branch=watch.run.default_branch, commit=watch.run.commit)


def _publish(report: Report, watch: Watch) -> None:
    """The standing comes last: whoever waits for it finds the review there."""
    try:
        summary.post(watch)
        if watch.on_default_branch:
            breakage.tell(report, watch)
    finally:
        standing.show(standing.of(report, watch), watch)


def _watch(service: Service, provider: str, head: CiRun) -> Watch:
    id = f"whyred-{digest(head.change or head.branch, head.commit)}"
    return Watch(service, provider, replace(head, run=Run(id=id), name=NAME), "ran")


def _claim(watch: Watch) -> AbstractContextManager[bool]:
    return watch.service.database.claim(f"{runs.subject(watch)} {watch.run.commit}")


def _follow(last: Stored | None, watch: Watch) -> None:
    """Makes this the next attempt."""
    attempt = last.report.run.attempt + 1 if last and last.report.run else 1
    watch.run = replace(watch.run, run=Run(id=watch.run.run.id, attempt=attempt))


def _last(watch: Watch) -> Stored | None:
    """The latest attempt at this head of this branch or change."""
    here = filter(watch.is_alike, watch.at_commit(watch.run.commit))
    return next((each for each in here if each.report.run and each.report.run.id == watch.run.run.id), None)


def _as_branch(watch: Watch, target: aim.Aim) -> Stored | None:
    """The branch's run from before its change was opened, if that tested just what the change's would."""
    wanted = (watch.run.branch, target.tested, _base_branch(target))
    pushes = (each for each in watch.at_commit(watch.run.commit) if watch.is_alike(each) and each.evidence)
    return next((e for e in pushes if (e.report.branch, e.report.tested_commit, e.report.base_branch) == wanted), None)


def _resume(stored: Stored, watch: Watch) -> Report:
    watch.run = replace(watch.run, run=stored.report.run or watch.run.run, started=stored.started)
    return stored.report


def _base_branch(target: aim.Aim) -> str | None:
    return target.comparison.base_branch if isinstance(target.comparison, Comparison) else None


def _is_unproven(report: Report) -> bool:
    new = [failure for _, failure in report.failures() if failure.verdict == "new"]
    return bool(new) and not any(suspect.confidence == "proven" for failure in new for suspect in failure.suspects)
