"""Mocha's `json` reporter."""

from collections.abc import Iterable

from checks.parsers import incomplete
from checks.parsers.namesakes import Namesakes
from checks.parsers.node import Node
from checks.parsers.results import Results


def recognises(record: Node) -> bool:
    return record["stats"].has("passes", "failures") and not record.has("results")


def parse(records: Iterable[Node], results: Results) -> bool:
    complete = [_report(report, results) for report in records]
    return all(complete)


def _report(report: Node, results: Results) -> bool:
    stats, tests = report["stats"], list(report["tests"])
    # `failures` has the hooks too, and is the first to go when a report is cut.
    failures = list(report["failures"]) if report.has("passes") else [test for test in tests if test["err"]]
    namesakes = Namesakes((_get_key(test), bool(test["err"])) for test in tests)
    for test in failures:
        error = test["err"]
        trace = error["stack"].text.split("\n")
        results.failed_test(
            test["fullTitle"].text,
            error["message"].text or trace[0],
            trace,
            file=test["file"].text or None,
            joiner=" › ",
            records=[_get_full_text(error)],
            discriminator=namesakes.pop_discriminator(_get_key(test)),
        )
    passes = list(report["passes"])
    flaky = sum(bool(test["currentRetry"].number) for test in passes)
    passed = len(passes) if report.has("passes") else stats["passes"].number or 0
    results.count(passed=passed - flaky, flaky=flaky, skipped=len(list(report["pending"])))
    results.count_undescribed("mocha", (stats["failures"].number or 0) - len(failures))
    if len(failures) > sum(bool(test["err"]) for test in tests):
        results.mark_incomplete(incomplete.MOCHA_HOOK)
    return passed == stats["passes"].number


def _get_key(test: Node) -> tuple[str, str]:
    return test["file"].text, test["fullTitle"].text


def _get_full_text(error: Node) -> str:
    """An assertion library abbreviates the compared values in its message, and attaches them whole."""
    lines = [error["stack"].text or error["message"].text]
    if error.has("expected", "actual"):
        lines += [f"- {error['expected'].value}", f"+ {error['actual'].value}"]
    for key in ("multiple", "errors"):
        members = error[key].value
        if isinstance(members, list):
            lines += [_get_full_text(error[key][index]) for index in range(len(members))]
    if error["cause"]:
        lines.append(error["cause"].text or _get_full_text(error["cause"]))
    return "\n".join(lines)
