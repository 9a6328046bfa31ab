"""A run of some recipes says nothing of the others."""

from collections.abc import Sequence

from checks.report import Check, Report

NOT_RUN = "not run on this commit"


def covers(earlier: Report | None, names: Sequence[str]) -> bool:
    """Whether the head's `earlier` run has a result for each of these."""
    return set(names) <= set(_known(earlier))


def completed(report: Report, earlier: Report | None, names: Sequence[str]) -> Report:
    """With each of `names` that it lacks as it was in the head's `earlier` run, or else as not run."""
    known = _known(earlier)
    fresh = {check.name: check for check in report.checks}
    checks = [check for check in report.checks if check.name not in names]
    checks += [
        fresh.get(name) or known.get(name) or Check(name=name, status="skipped", skip_reason=NOT_RUN) for name in names
    ]
    return report.model_copy(update={"checks": checks, "ok": not any(check.failed for check in checks)})


def is_whole(report: Report) -> bool:
    return all(check.skip_reason != NOT_RUN for check in report.checks)


def _known(earlier: Report | None) -> dict[str, Check]:
    checks = earlier.checks if earlier else ()
    return {check.name: check for check in checks if not check.blocked_by and check.skip_reason != NOT_RUN}
