"""Compiler-style text from any tool: findings, each with the lines under it, then the tool's totals."""

import re
from collections import Counter, deque
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile
from posixpath import basename

from checks.parsers import incomplete
from checks.parsers.results import Results
from checks.parsers.shapes import Finding, Shapes, is_remark, level_of
from checks.parsers.source import Source
from checks.paths import normalise
from checks.report import Severity

LONGEST_BODY = 100
LOOK_BACK = 12

_N = r"\d{1,9}"
_TOTALS = [
    (tool, re.compile(pattern))
    for tool, pattern in [
        ("mypy", rf"Found (?P<errors>{_N}) errors? in \d+ files? \(|Success: no issues found"),
        ("tsc", rf"Found (?P<errors>{_N}) errors? in "),
        ("eslint", rf"✖ \d+ problems? \((?P<errors>{_N}) errors?, (?P<warnings>{_N}) warnings?\)"),
        ("biome", r"Checked \d+ files? in \d"),
        ("ruff", rf"Found \d+ errors? \(\d+ fixed, (?P<all>{_N}) remaining\)|All checks passed!$"),
        ("ruff", rf"Found (?P<all>{_N}) errors?\.$"),
        ("ruff", rf"(?P<all>{_N}) files? would be reformatted|\d+ files? already formatted"),
    ]
]
# A linter reads everything before it counts. A compiler's "2 errors" may be only its first phase, so that is not here.
_ANY_TOTALS = re.compile(
    rf"(?!.*(?:potentially fixable|generated|emitted))[\w ,:!✖×⚠]{{0,60}}?\b(?:"
    rf"({_N}) (?:problem|offense|violation|diagnostic|issue)s?(?: found| detected|[.,]|$| \(| in \d)"
    rf"|({_N}) (?:error|warning)s?(?:,| and| /) ({_N}) (?:error|warning)s?(?:(?:,| and) ({_N}) [a-z]+)?(?:\.?$| in \d))"
)
_MORE_TOTALS = re.compile(rf"Found ({_N}) (error|warning|info)s?\.$")
_NOT_THE_WHOLE_STORY = re.compile(
    r"Found \d.*\(errors prevented further checking\)|ERROR: Coverage for "
    r"|\W{0,3}(?:ERR_PNPM_RECURSIVE_|ERROR\W+run failed)"  # other packages may not have run, or not be understood
)
_SCRIPT = re.compile(r"> \S+@\S* \S+ ((?:/|[A-Za-z]:\\).*)")  # pnpm names the folder before each script
_EXCERPT = re.compile(r"$|\s|\d+ |(?:help|note|info): |.*: note: ")
_BRACKETED_RULE = re.compile(r"(?:^| )\[([A-Za-z-][\w=/-]*+)\]$")
_OTHER_PLACE = re.compile(r":\d+:")
_WRAPPED_CELL = re.compile(r" ++\| ")
_SPACED_RULE = re.compile(r"  ([\w@][\w@/-]*)$")
_RECAP = re.compile(r"(?:\[INFO\] )?(?:BUILD FAILURE|Build FAILED\.|Build succeeded\.|FAILURE: Build failed.*)$")
# Most lines of a log hold none of these, and are not tried against the shapes.
_MAY_BE_PLACED = re.compile(r":(?: ?\d| error| format)|\( ?\d|\[ ?\d|ines? \d|\^-|━$|\",\d")
_MAY_OPEN = re.compile(
    r" *+\d++(?: \||  )|L:|[CWEFR]: |::|error |[Ww]ould reformat|(?:ERROR|(?:Fatal )?Error|Warning): "
    r"|\S++(?: file=|\t\d|  ++\d)|[A-Z]++\||\[error\] "
)
_ABOUT_THE_RUN = re.compile(
    "|".join(
        re.sub(r"\?P<\w+>", "", shape.pattern)
        for shape in [_NOT_THE_WHOLE_STORY, _SCRIPT, _RECAP, *(s for _, s in _TOTALS)]
    )
)
_COUNTS = re.compile(r" (?:problem|offense|violation|diagnostic|issue|warning)")

# tsc checks no types until the syntax and the settings are right. These codes come from its last phase.
_TYPE_ERROR = re.compile(
    r"[^:]+?(?<!\.json)\(\d+,\d+\): error TS(?!2657|2754|2809|2819)(?:[247]\d{3}|613[38]|619[2689]|180[45]\d):"
)
_BESIDE_TSC = re.compile(
    r"$|  |> |\$ |yarn run v|info Visit |npm (?:warn|notice) |make(?:\[\d+\])?: "
    r"|\W*(?:ELIFECYCLE|error)\W+Command failed"
)


def recognises(start: str) -> bool:
    """This reader is given whatever the others leave."""
    return True


def parse(source: Source, results: Results) -> None:
    seen: Counter[str] = Counter()
    tools: dict[str, None] = {}
    places: set[int] = set()
    said: set[int] = set()
    annotations: list[Finding] = []
    recap = False
    scan = _Scan(source, only_tsc=not results.package)  # a workspace runner may have stopped a package midway
    for item in scan:
        if isinstance(item, Finding):
            if item.shape == "annotation":
                annotations.append(item)
                continue
            words = hash((item.place, item.message))
            if recap and words in said:
                continue
            said.add(words)
            _complete(item)
            seen[_report(item, results)] += 1
            places.add(_identity(item))
            tools[_tool(item)] = None
        elif script := _SCRIPT.match(item):
            results.package = script[1]
        elif _RECAP.match(item):
            recap = True
        elif _NOT_THE_WHOLE_STORY.match(item):
            results.mark_incomplete(_get_stop_reason(item))
            results.finish("generic", complete=False)
        elif closing := _totals(item, source):
            tool, totals = closing
            agree = seen.total() == totals["all"] if "all" in totals else seen["error"] == totals["errors"]
            for name in [*filter(None, tools), *([] if "tsc" in tools and tool == "ruff" else [tool])]:
                results.finish(name, complete=agree and seen["warning"] >= totals["warnings"])
            seen.clear()
            tools.clear()

    for annotation in annotations:  # in GitHub Actions, many tools say everything twice
        if _identity(annotation) not in places:
            seen[_report(annotation, results)] += 1
    if seen:
        for name in [*filter(None, tools)] or ["diagnostics"]:
            results.finish(name, complete=scan.only_tsc or not seen["error"])  # warnings stop no compiler


@dataclass
class _Scan:
    """Each finding with its body, and the lines that say something about the run."""

    source: Source
    only_tsc: bool  # piped tsc prints no totals, so it is whole when it printed type errors and nothing else

    def __iter__(self) -> Iterator[Finding | str]:
        shapes = Shapes()
        current: Finding | None = None
        above: deque[str] = deque(maxlen=LOOK_BACK)
        for line in self.source:
            if self.only_tsc:
                self.only_tsc = bool(
                    _TYPE_ERROR.match(line) or (_BESIDE_TSC.match(line) and (current or line[:1] != " "))
                )
            placed = _MAY_BE_PLACED.search(line) or _MAY_OPEN.match(line)
            found = shapes.find(line, above, self.source.peek() or "") if placed else None
            if found and not is_remark(found, current):
                if current:
                    del current.body[max(len(current.body) - found.above, 0) :]
                    yield current
                self.only_tsc &= _tool(found) == "tsc"
                current = found
                above.clear()
            elif _ABOUT_THE_RUN.match(line) or (_COUNTS.search(line) and _ANY_TOTALS.match(line)):
                yield from [current] if current else []
                yield line
                shapes, current = Shapes(), None
                above.clear()
            else:
                above.append(line)
                if current and len(current.body) < LONGEST_BODY:
                    current.body.append(line)
                elif current:
                    current.truncated = True
        yield from [current] if current else []


def _get_stop_reason(line: str) -> str:
    if line.startswith("Found "):
        return incomplete.COMPILER_ERRORS
    if line.startswith("ERROR: Coverage"):
        return incomplete.COVERAGE_THRESHOLD
    return incomplete.WORKSPACE_RUNNER


def _totals(line: str, source: Source) -> tuple[str, Counter[str]] | None:
    for tool, shape in _TOTALS:
        if match := shape.match(line):
            totals = Counter({name: int(number or 0) for name, number in match.groupdict().items()})
            while tool == "biome" and (more := _MORE_TOTALS.match(source.peek() or "")):
                totals[f"{more[2]}s"] = int(more[1])
                next(source)
            return tool, totals
    counts = _ANY_TOTALS.match(line)
    total = sum(int(number or 0) for number in counts.groups()) if counts else 0
    return ("diagnostics", Counter(all=total)) if total else None


def _complete(finding: Finding) -> None:
    """Takes the rest of the message, and the rule, from the lines below; what stays is the source excerpt."""
    body = finding.body
    if finding.shape == "banner":
        paragraph = list(takewhile(bool, (line.strip() for line in body[1:])))
        mark, _, finding.message = "\n".join(paragraph).partition(" ")
        finding.level = level_of(mark) or "error"
        del body[: len(paragraph) + 1]
    elif finding.shape == "row" and body and _WRAPPED_CELL.match(body[0]):
        cells = [line.rpartition("| ")[2].strip() for line in takewhile(_WRAPPED_CELL.match, body)]
        finding.message = " ".join([finding.message, *cells])
        del body[: len(cells)]
    elif finding.shape == "located":
        finding.message = next((line for line in body if line.startswith(("Error", "Warning"))), "")
        finding.level = "warning" if finding.message.startswith("Warning") else "error"
    elif finding.shape == "numbered":
        finding.message = next((line for line in body if line[:1].strip()), "")
    elif _tool(finding) == "tsc":
        chain = list(takewhile(lambda line: line.startswith("  ") and "|" not in line[:8], body))
        finding.message = "\n".join([finding.message, *chain])
        del body[: len(chain)]
    elif not finding.rule:
        ending, glue = (_SPACED_RULE, "\n") if finding.shape == "row" else (_BRACKETED_RULE, " ")
        lines = [finding.message, *takewhile(lambda line: line[:1].strip() and not _OTHER_PLACE.search(line), body)]
        for last, line in enumerate(lines):
            if rule := ending.search(line):
                finding.message = glue.join([*lines[:last], line[: rule.start()]]).strip()
                finding.rule = rule[1]
                del body[:last]
                break
    finding.body = list(takewhile(_EXCERPT.match, body))
    finding.truncated &= len(finding.body) == len(body)


def _report(finding: Finding, results: Results) -> str:
    failing = finding.level in ("", "error")
    severity: Severity = "error" if failing else "warning"
    results.diagnostic(
        finding.message,
        finding.place,
        severity=severity,
        rule=finding.rule,
        detail=finding.body,
        truncated=finding.truncated,
    )
    return severity


def _identity(finding: Finding) -> int:
    """What an annotation shares with the finding that it repeats. A finding about a whole file is put on line 1."""
    file, line, _ = finding.place or ("", None, None)
    return hash((basename(normalise(file)), line or 1))


def _tool(finding: Finding) -> str:
    if finding.shape == "banner":
        return "biome"
    return "tsc" if re.fullmatch(r"TS\d+", finding.rule or "") else ""
