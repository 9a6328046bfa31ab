"""jest's `--json`, and vitest's `json` reporter, which copies it."""

from collections import Counter
from collections.abc import Iterable

from checks.parsers import incomplete
from checks.parsers.javascript import reason
from checks.parsers.namesakes import Namesakes
from checks.parsers.node import Node
from checks.parsers.results import Results
from checks.text.clean import clean


def recognises(record: Node) -> bool:
    return (
        record.has("numFailedTestSuites")
        or record.has("numTotalTestSuites")
        or record.has("numTotalTests", "testResults")
    )


def parse(records: Iterable[Node], results: Results) -> bool:
    complete = [_report(report, results) for report in records]
    return all(complete)


def _report(report: Node, results: Results) -> bool:
    is_jest = report.has("numRuntimeErrorTestSuites")
    joiner = " › " if is_jest else " > "  # as in each tool's text, so that ids agree
    seen: Counter[str] = Counter()
    failed_groups: set[tuple[str | None, ...]] = set()
    failed_file_count = 0
    for suite in report["testResults"]:
        file = suite["name"].text or None
        failed_before = seen["failed"]
        tests = suite["assertionResults"]
        namesakes = Namesakes((_get_name(test, joiner), _outcome(test) == "failed") for test in tests)
        for test in tests:
            outcome = _outcome(test)
            seen[outcome] += 1
            if outcome == "failed":
                name = _get_name(test, joiner)
                trace = clean("\n".join(test["failureMessages"].texts)).split("\n")
                line = test["location"]["line"].number
                records = test["failureMessages"].texts
                results.failed_test(
                    name,
                    reason(trace),
                    trace,
                    file=file,
                    joiner=joiner,
                    line=line,
                    records=records,
                    discriminator=namesakes.pop_discriminator(name),
                )
                groups = test["ancestorTitles"].texts
                failed_groups.update((file, *groups[: depth + 1]) for depth in range(len(groups)))
        if suite["status"].text != "failed":
            continue
        failed_file_count += 1
        # jest repeats the failures of a file's tests in its message. vitest has only the file's own error there.
        message = clean(suite["message"].text)
        has_own_error = "● Test suite failed" in message if is_jest else bool(message)
        if has_own_error or seen["failed"] == failed_before:
            trace = [line for line in message.split("\n") if "● Test suite failed" not in line]
            results.failed_test("", reason(trace), trace, file=file, joiner=joiner)
            seen["files"] += 1
    results.count_undescribed("jest-json", (report["numFailedTests"].number or 0) - seen["failed"])
    if (report["numFailedTestSuites"].number or 0) > failed_file_count + len(failed_groups):
        results.mark_incomplete(incomplete.UNDESCRIBED_SUITE)
    results.count(passed=seen["passed"], skipped=seen["skipped"], flaky=seen["flaky"])
    ran_all = seen.total() - seen["files"] == report["numTotalTests"].number and not report["wasInterrupted"]
    return ran_all and bool(report["success"] or seen["failed"] or seen["files"])


def _get_name(test: Node, joiner: str) -> str:
    return joiner.join(filter(None, [*test["ancestorTitles"].texts, test["title"].text]))


def _outcome(test: Node) -> str:
    if (status := test["status"].text) == "passed":
        return "flaky" if (test["invocations"].number or 1) > 1 or test["failureMessages"] else "passed"
    return "failed" if status == "failed" else "skipped"
