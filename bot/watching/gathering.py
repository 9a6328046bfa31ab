"""Makes one Report out of all that is stored about a change's head: every workflow, leg, upload and recipe."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from bot.review.diff import head_line, tested_head
from bot.review.legs import absent
from bot.store.runs import Stored
from bot.watching.watch import A_MERGE
from checks.report import Check, Failure, Report

# `test (linux, 3.12)` on GitHub; `test: [linux, 3.12]` and `test 1/4` on GitLab.
_LEG = re.compile(r"(.+?)(?: \((.+)\)|: \[(.+)\]| (\d+/\d+))")
_ABSENT = absent("", "").failures[0].evidence


def gathered(here: Sequence[Stored], before: Sequence[Stored] = ()) -> Report | None:
    """`here` are the runs of the head, and `before` those of the change's earlier heads. Both are newest first."""
    uploads = _latest([each for each in here if each.source == "uploaded" and not _outdated(each.report, here)])
    parts = [(each.report, each.report.checks) for each in uploads]
    parts += _jobs([each for each in here if each.source == "watched"], uploads)
    parts += [(each.report, each.report.checks) for each in here if each.source == "ran"][:1]
    if not any(its_checks for _, its_checks in parts):
        return None
    # A workflow may run twice on one commit, for the push and for the change. Neither hides the other's failure.
    checks: dict[tuple[str | None, ...], Check] = {}
    for report, its_checks in parts:
        for check in its_checks:
            key = (report.job, report.project, check.name, check.variant)
            if key not in checks or _weight(check) > _weight(checks[key]):
                checks[key] = _on_head(report, check)
    reports = [report for report, _ in parts]
    first = next((report for report in reports if not report.ok), reports[0])  # whose base is named
    return first.model_copy(
        update={
            "ok": not any(check.failed for check in checks.values()),
            "tested_commit": first.commit if all(map(tested_head, reports)) else A_MERGE,
            "checks": [*sorted(checks.values(), key=lambda check: (check.name, check.variant)), *_due(here, before)],
            "notes": list(dict.fromkeys(note for report, kept in parts if kept for note in report.notes)),
        }
    )


def _jobs(watched: Sequence[Stored], uploads: Sequence[Stored]) -> Iterator[tuple[Report, list[Check]]]:
    """A workflow that is started afresh on a commit replaces only the jobs that it runs again."""
    ran: set[tuple[str, bool, str]] = set()
    for each in watched:
        own = [upload for upload in uploads if _run_id(upload.report) == _run_id(each.report)]
        left = [check for check in _uncovered(each.report, own) if (each.name, each.evidence, check.name) not in ran]
        yield each.report, [_named(each.name, check) for check in left]
        ran |= {(each.name, each.evidence, check.name) for check in each.report.checks if check.status != "skipped"}


def _latest(stored: Sequence[Stored]) -> list[Stored]:
    """An upload is replaced by a newer one of its job that has all its legs, and perhaps those that it lacked."""
    kept: list[Stored] = []
    newer: defaultdict[object, list[set[object]]] = defaultdict(list)
    for each in stored:
        report = each.report
        legs: set[object] = {(each.name, check.variant) for check in report.checks if not _is_absent(check)}
        others = newer[report.job or each.name, each.evidence]
        if not any(legs <= other for other in others):
            others.append(legs)
            kept.append(each)
    return kept


def _is_absent(check: Check) -> bool:
    return check.status == "errored" and any(failure.evidence == _ABSENT for failure in check.failures)


def _outdated(upload: Report, here: Sequence[Stored]) -> bool:
    """Whether a later attempt passed, and left no Report of its own."""
    return not upload.ok and any(
        each.source == "watched"
        and each.report.ok
        and _run_id(each.report) == _run_id(upload)
        and _attempt(each.report) > _attempt(upload)
        for each in here
    )


def _uncovered(watched: Report, uploads: Sequence[Stored]) -> Iterator[Check]:
    """The jobs that the run's uploads do not speak for. A red job is covered only by as many red uploads as legs."""
    said = {_subject(failure) for each in uploads for _, failure in each.report.failures()}
    for check in watched.checks:
        job = _leg(check)[0]
        own = [each.report for each in uploads if {job, check.name} & _job_names(each)]
        if check.failed:
            legs = sum(each.failed and _leg(each)[0] == job for each in watched.checks)
            current = sum(not report.ok and _attempt(report) >= _attempt(watched) for report in own)
            found = {_subject(failure) for failure in check.failures}
            covered = current >= legs or (None not in found and found <= said)
        else:
            covered = bool(own)
        if not covered:
            yield check


def _job_names(upload: Stored) -> set[str]:
    """GitHub's jobs upload as `workflow/job`, and GitLab's under their own name."""
    name = upload.report.job or upload.name
    return {name, *name.split("/")[1:2]}


def _subject(failure: Failure) -> object:
    return failure.test or (failure.file and (failure.file, failure.line, failure.rule))


def _due(here: Sequence[Stored], before: Sequence[Stored]) -> Iterator[Check]:
    """The jobs that were red when last seen, and that have no result on this head. They are not known to be fixed."""
    seen = {(each.name, check.name) for each in here for check in each.report.checks}
    uploading = {name for each in here if each.source == "uploaded" for name in _job_names(each)}
    for each in before:
        for check in each.report.checks if each.source == "watched" else ():
            if check.failed and (each.name, check.name) not in seen and not {check.name, _leg(check)[0]} & uploading:
                yield _named(each.name, _awaited(check))
            seen.add((each.name, check.name))
    if all(each.source != "ran" for each in here):
        last = next((each.report.checks for each in before if each.source == "ran"), [])
        yield from (_awaited(check) for check in last if check.failed)


def _awaited(check: Check) -> Check:
    return Check(name=check.name, status="skipped", skip_reason="no result on this commit yet")


def _weight(check: Check) -> tuple[bool, bool]:
    return check.failed, check.status == "passed"


def _named(workflow: str, check: Check) -> Check:
    job, variant = _leg(check)
    return check.model_copy(update={"name": f"{workflow} / {job}" if workflow else job, "variant": variant})


def _leg(check: Check) -> tuple[str, str]:
    """A job's name, and its matrix values."""
    found = _LEG.fullmatch(check.name[:300])
    return (found[1], "".join(found.groups("")[1:])) if found else (check.name, "")


def _on_head(report: Report, check: Check) -> Check:
    failures = [failure.model_copy(update={"head_line": head_line(report, failure)}) for failure in check.failures]
    return check.model_copy(update={"failures": failures})


def _run_id(report: Report) -> str | None:
    return report.run.id if report.run else None


def _attempt(report: Report) -> int:
    return report.run.attempt if report.run else 1
