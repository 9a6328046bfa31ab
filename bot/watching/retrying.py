"""Runs failed CI jobs again, once."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import UTC, datetime

from bot.errors import ProviderError
from bot.providers.desk import Commented
from bot.providers.host import CiRun, Pushed
from bot.store import audit
from bot.store.database import lock
from bot.triage.verdicts import UNRETRIED_FLAKE
from bot.watching.gathering import gathered
from bot.watching.reading import is_lost
from bot.watching.watch import Watch, unless_refused
from checks.report import Check, Failure

_NAMED = re.compile(r"run (\S+) after attempt ([0-9]+)")


def deserves_retry(checks: Sequence[Check]) -> bool:
    red = [check for check in checks if check.failed]
    return bool(red) and all(is_lost(check) or _is_retryable(check) for check in red)


def by_itself(watch: Watch) -> None:
    """For a run whose Report is stored. What its jobs uploaded counts too."""
    run = watch.run
    if not watch.service.settings.commands.auto_retry:
        return
    parts = [each for each in watch.at_commit(run.commit) if each.report.run and each.report.run.id == run.run.id]
    if (report := gathered(parts)) and deserves_retry(report.checks):
        with unless_refused(f"retry run {run.run.id}"):
            if _is_of_head(watch):
                once(watch, f"run {run.run.id}", lambda: [run])


def once(watch: Watch, occasion: str, choose: Callable[[], Sequence[CiRun]], by: Commented | None = None) -> list[str]:
    """Gives the ids of the runs that were chosen the first time for this occasion. Raises ProviderError.

    Their attempts go into the audit log first. After a crash, a run that has moved on from there is left alone.
    """
    repository, database = watch.run.repository, watch.service.database
    key = f"retry {watch.provider} {repository.lower()} {occasion}"
    with database.read() as c:
        intent, done = audit.find(c, key), audit.find(c, f"{key} done")
    if not intent:
        if not (chosen := choose()):
            return []
        named = ", ".join(f"run {each.run.id} after attempt {each.run.attempt}" for each in chosen)
        entry = audit.Entry(
            watch.provider,
            repository,
            _number(watch.run),
            "retry" if by else "auto_retry",
            "confirmed",
            f"The failed jobs of {named}",
            author=by.author if by else None,
            login=by.login if by else None,
            commit=watch.run.commit,
            key=key,
        )
        intent = _record(entry, watch)
    attempts = {id: int(attempt) for id, attempt in _NAMED.findall(intent.detail)}
    if not done:
        try:
            for id, attempt in attempts.items():
                if (now := watch.host.run(repository, id)).ended and now.run.attempt == attempt:
                    watch.host.desk(repository).retry(id)
        except ProviderError as error:
            _record(replace(intent, outcome="failed", detail=watch.service.redact(str(error)), key=None), watch)
            raise
        _record(replace(intent, outcome="done", key=f"{key} done"), watch)
    return list(attempts)


def _is_retryable(check: Check) -> bool:
    return check.complete and not check.failure_total and bool(check.failures) and all(map(_may_pass, check.failures))


def _may_pass(failure: Failure) -> bool:
    is_unretried_flake = failure.evidence is not None and failure.evidence.reason.startswith(UNRETRIED_FLAKE)
    return is_unretried_flake or failure.verdict in ("flaky", "infrastructure")


def _is_of_head(watch: Watch) -> bool:
    run, number = watch.run, _number(watch.run)
    if not (number or (run.own_code and run.branch)):
        return False
    head = watch.host.head(Pushed(repository=run.repository, number=number, branch=None if number else run.branch))
    return head is not None and head.commit == run.commit


def _number(run: CiRun) -> int | None:
    return int(re.split("[#!]", run.change)[-1]) if run.change else None


def _record(entry: audit.Entry, watch: Watch) -> audit.Entry:
    """Gives the entry that its key has, which may be an earlier one."""
    with watch.service.database.write() as c:
        lock(c, entry.key or "")
        if entry.key and (earlier := audit.find(c, entry.key)):
            return earlier
        audit.add(c, replace(entry, at=datetime.now(UTC)))
    return entry
