"""The few sentences that a terminal and a comment share, as plain text."""

from collections import Counter

from checks.report import EXCUSES, Check, Failure, Report, Verdict

_ENDINGS = {"timedout": "timed out", "cancelled": "cancelled", "errored": "could not run"}


def unlisted(check: Check) -> int:
    """How many failures of a red check the Report had no room for."""
    return max((check.failure_total or 0) - len(check.failures), 0) if check.failed else 0


def tally(report: Report) -> Counter[Verdict]:
    """Failures by verdict. One that nobody saw is unknown."""
    counts: Counter[Verdict] = Counter(failure.verdict or "unknown" for _, failure in report.failures())
    counts["unknown"] += sum(map(unlisted, report.checks))
    return counts


def headline(report: Report) -> str:
    """The answer to "is it my change?"."""
    failed = sum(check.failed for check in report.checks)
    if not failed:
        return _green(report)
    counts = tally(report)
    new, unknown, excused = counts["new"], counts["unknown"], sum(counts[verdict] for verdict in EXCUSES)
    if new:
        parts = [f"{plural(new, 'failure')} {_be(new)} from this change"]
        parts += [f"{unknown:,} may be"] if unknown else []
        parts += [f"{excused:,} {_be(excused)} not"] if excused else []
        return "; ".join(parts)
    if unknown:
        rest = f"; {excused:,} {_be(excused)} not" if excused else ""
        return f"{plural(unknown, 'failure')} may or may not be from this change{rest}"
    seen = all(check.complete and check.failures for check in report.checks if check.failed)
    if excused and seen and not any(check.blocked_by for check in report.checks):
        return f"{plural(excused, 'failure')}, {'not' if excused == 1 else 'none'} from this change"
    if excused:
        return f"{plural(excused, 'failure')} {_be(excused)} not from this change, but there may be others"
    return f"{plural(failed, 'check')} failed"


def label(check: Check) -> str:
    """A check's result in a few words, such as "41 passed, 3 failed". Empty when its status says it all."""
    if check.status == "skipped":
        return f"skipped: {check.skip_reason}" if check.skip_reason else "skipped"
    totals = check.summary
    tests = {
        "passed": totals.tests_passed,
        "failed": totals.tests_failed,
        "flaky": totals.tests_flaky,
        "skipped": totals.tests_skipped,
    }
    diagnostics = {"error": totals.errors, "warning": totals.warnings}
    parts = [_ENDINGS[check.status]] if check.status in _ENDINGS else []
    parts += [f"{count:,} {outcome}" for outcome, count in tests.items() if count]
    parts += [plural(count, noun) for noun, count in diagnostics.items() if count]
    if check.status == "failed" and check.exit_code and not (totals.tests_failed or totals.errors):
        parts.append(f"exit code {check.exit_code}")
    return ", ".join(parts)


def list_incomplete_reasons(report: Report) -> list[tuple[Check, str]]:
    """Each failed check's `incomplete_reason`, unless a new failure fails that check regardless."""
    reasons = []
    for check in report.checks:
        has_new_failure = any(failure.verdict == "new" for failure in check.failures)
        if check.failed and not check.complete and check.incomplete_reason and not has_new_failure:
            reasons.append((check, check.incomplete_reason))
    return reasons


def place(failure: Failure) -> str:
    """`cart.py:12:5`, as far as it is known."""
    return ":".join(str(part) for part in (failure.file, failure.line, failure.column) if part)


def short_name(failure: Failure) -> str | None:
    """The test or rule, without the file that is shown beside it."""
    name = failure.test or ""
    for joiner in ("::", " > ", " › "):
        name = name.removeprefix(f"{failure.file}{joiner}")
    return name or failure.rule


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def duration(ms: float) -> str:
    minutes, seconds = divmod(round(ms / 1000), 60)
    if minutes >= 60:
        return f"{minutes // 60:,} h {minutes % 60} min"
    return f"{minutes} min {seconds} s" if minutes else f"{seconds} s"


def _be(count: int) -> str:
    return "is" if count == 1 else "are"


def _green(report: Report) -> str:
    passed = sum(check.status == "passed" for check in report.checks)
    skipped = len(report.checks) - passed
    if not passed:
        return f"No check ran; {skipped:,} skipped"
    if skipped:
        return f"{plural(passed, 'check')} passed; {skipped:,} skipped"
    return "All checks passed"
