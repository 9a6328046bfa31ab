"""`go test -json`."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from checks.parsers import incomplete
from checks.parsers.excerpt import read_excerpt
from checks.parsers.go_test import failure, report_hook_output
from checks.parsers.node import Node
from checks.parsers.results import Results

_ENDINGS = ("pass", "fail", "skip", "bench")
_ACTIONS = (*_ENDINGS, "start", "run", "pause", "cont", "output", "attr", "artifacts", "build-output", "build-fail")


@dataclass
class _Package:
    output: defaultdict[str, list[str]] = field(default_factory=lambda: defaultdict(list))  # "" is the package's own
    running: dict[str, None] = field(default_factory=dict)
    failed: bool = False


def recognises(record: Node) -> bool:
    return record["Action"].text in _ACTIONS


def parse(records: Iterable[Node], results: Results) -> bool:
    packages: defaultdict[str, _Package] = defaultdict(_Package)
    builds: defaultdict[str, list[str]] = defaultdict(list)
    for event in filter(recognises, records):
        action, name, test = event["Action"].text, event["Package"].text, event["Test"].text
        if action.startswith("build-"):
            builds[event["ImportPath"].text].append(event["Output"].text)
            continue
        package = packages[name]
        if action == "output":
            package.output[test].append(event["Output"].text)
        elif action == "run":
            package.running[test] = None
        elif action in _ENDINGS and test:
            _end_test(name, package, test, action, results)
        elif action in _ENDINGS:
            package.output[""][:0] = builds.pop(event["FailedBuild"].text, [])
            _end_package(name, packages.pop(name), action, results)
    for name, package in packages.items():
        _end_package(name, package, "", results)
    if packages:
        results.unreadable(f"The report is cut off before the end of {next(iter(packages)) or 'its package'}.")
    return not packages


def _end_test(name: str, package: _Package, test: str, action: str, results: Results) -> None:
    package.running.pop(test, None)
    output = package.output.pop(test, [])
    if action != "fail":
        results.count(passed=action != "skip", skipped=action == "skip")
        return
    package.failed = True
    _report_failure(name, test, [output], results)
    if any(line.startswith("panic: ") for line in output):
        results.mark_incomplete(incomplete.GO_PANIC)


def _end_package(name: str, package: _Package, action: str, results: Results) -> None:
    """A benchmark has no ending of its own."""
    own = package.output[""]
    unfinished = [test for test in package.running if not (action and test.startswith("Benchmark"))]
    results.count(passed=len(package.running) - len(unfinished))
    for test in unfinished:
        _report_failure(name, test, [package.output[test], own], results)
    alone = action == "fail" and not (package.failed or unfinished)
    if alone:
        _report_failure(name, "", [own], results)
    own_lines = "".join(own).splitlines()
    if any(line.startswith("panic: ") for line in own_lines):
        results.mark_incomplete(incomplete.GO_PANIC)
    elif alone or unfinished or (action == "fail" and "WARNING: DATA RACE" in own_lines):
        results.mark_incomplete(incomplete.GO_PACKAGE)
    elif action == "fail":
        report_hook_output(own_lines, results)


def _report_failure(name: str, test: str, outputs: list[list[str]], results: Results) -> None:
    excerpts = [read_excerpt("".join(output).splitlines()) for output in outputs]
    lines = [line for excerpt in excerpts for line in excerpt]
    failure(name, test, lines, results, records=[excerpt.get_full_text() for excerpt in excerpts])
