"""Runs the recipes of a commit, or proves its suspects. Neither posts anything."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from threading import Event

from bot import chaining, judging
from bot.comparison import Comparison
from bot.git import mirror
from bot.review.reports import redacted
from bot.running import forks, yards
from bot.running.aim import Aim, fetch
from bot.running.checkout import SandboxedCheckout, errored, report_of
from bot.running.worktree import Site
from bot.watching.watch import Watch
from checks.errors import InputError
from checks.recipes import FILE_NAME
from checks.report import Check, Failure, Report
from checks.sandbox import remove
from checks.text.redact import Redact, redactor


def subject(watch: Watch) -> str:
    """The branch or change, whose runs share their caches with nobody else's."""
    run = watch.run
    what = f"change {run.change.lower()}" if run.change else f"branch {run.branch}"
    return f"{watch.provider} {run.repository.lower()} {what}{f' fork {run.commit}' if run.fork else ''}"


def check(watch: Watch, aim: Aim, cancel: Event, names: Sequence[str] = (), *, afresh: bool = False) -> Report:
    """`afresh` empties the caches first. Raises CancelledError."""
    with site_for(watch, aim, subject(watch), cancel) as site:
        if afresh:
            remove(site.yard.home)
        try:
            # `paths` skips nothing on the default branch, whose runs are every change's evidence.
            report = SandboxedCheckout(watch, aim, site).check(names or (["all"] if watch.on_default_branch else []))
        except InputError as error:
            unread = Check(name=FILE_NAME, status="errored", failures=[Failure(message=str(error))])
            report = report_of([errored(unread, "the recipes could not be read")], watch, aim)
        if any(each.status == "errored" for each in report.checks):  # a full or damaged cache would do it again
            remove(site.yard.home)
    return _finished(report, watch, site)


def prove(watch: Watch, report: Report, cancel: Event, *, old: bool = False) -> Report:
    """A stored Report, with its new and perhaps `old` failures' suspects put to the test. Raises CancelledError."""
    head, base = watch.run.commit, report.base or watch.run.commit
    code, tested = fetch(watch, [head, base]), report.tested_commit or head
    if not code.resolve(tested):  # another worker's mirror made the merge
        tested = mirror.merge(code, base, head)
    aim = Aim(code, tested, Comparison(code, tested, head, base, report.base_branch))
    with site_for(watch, aim, f"{subject(watch)} proof {head}", cancel) as site:
        judging.prove_new(report, SandboxedCheckout(watch, aim, site), old=old)
    return _finished(report, watch, site)


@contextmanager
def site_for(watch: Watch, aim: Aim, key: str, cancel: Event) -> Iterator[Site]:
    settings, name = watch.service.settings, watch.run.repository.rpartition("/")[2]
    sandbox, redact = settings.sandbox, _redactor(watch)
    if watch.run.fork:
        sandbox = sandbox.model_copy(update={"env": forks.harmless(sandbox.env, redact)})
    with yards.entered(settings.data_dir, key, cancel) as yard:
        yield Site(aim.mirror, name, yard, sandbox, redact, cancel, settings.url)


def _redactor(watch: Watch) -> Redact:
    """The operator may have given recipes a secret, such as a package mirror's."""
    settings = watch.service.settings
    return redactor(settings.sandbox.env | settings.secrets())


def _finished(report: Report, watch: Watch, site: Site) -> Report:
    if site.cancel.is_set():
        raise yards.CancelledError
    chaining.trace(report, watch.forge())
    return redacted(report, site.redact)
