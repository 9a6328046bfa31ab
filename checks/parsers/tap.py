"""The Test Anything Protocol, as `node --test` and tape print it."""

import re
from collections.abc import Iterable, Iterator
from textwrap import dedent

from checks.parsers import incomplete
from checks.parsers.excerpt import Excerpt, has_omitted_text, read_excerpt
from checks.parsers.frames import frames
from checks.parsers.namesakes import ListedTest
from checks.parsers.results import Results
from checks.parsers.source import Source

_POINT = re.compile(r"( *+)(not )?ok\b(?: \d++)?(?: -)?(.*)")
_DIRECTIVE = re.compile(r"(?<!\\)# *+(?:skip|todo)", re.IGNORECASE)
_TIME = re.compile(r" # time=[\d.]++m?s(?: \{)?$")  # node-tap and vitest add it to a name
_PLAN = re.compile(r"1\.\.(\d{1,9})(?: #.*)?$")
_SUBTEST = re.compile(r"( *+)# Subtest: (.*)")
_ERROR = re.compile(r"# (\w*Error\b.*)")
_LATE_ERROR = re.compile(r"# Error: .* generated asynchronous activity after the test ended")
_KEY = re.compile(r"(\w++): *+(?:[|>][-+]?$)?(.*)")
_COMPARED = ("expected", "actual", "wanted", "found", "diff")
_IRRELEVANT_KEYS = ("duration_ms", "at", "location", "source")
_DEEPEST = 20


def recognises(start: str) -> bool:
    return start in ("TAP version 13", "TAP version 14")


def parse(source: Source, results: Results) -> None:
    next(source)
    groups: dict[int, str] = {}  # the open subtests, by indent
    heading = crash = ""  # tape names a test in a comment; node quotes there why a file did not load
    planned, points, depth = None, 0, 0
    explained: set[int] = set()  # the indents at which a failure waits for its parent

    def is_over(line: str) -> bool:
        return recognises(line) or (points == planned and line[:1] not in ("#", ""))

    for line in source.until(is_over):
        if subtest := _SUBTEST.match(line):
            groups = _open_group(groups, subtest)
        elif point := _POINT.match(line):
            indent = len(point[1])
            block = _read_yaml(source, indent)
            is_parent, depth, inner = depth > indent, indent, {at for at in explained if at > indent}
            explained -= inner
            points += not indent
            if _DIRECTIVE.search(point[3]):
                results.count(skipped=not is_parent)
            elif not point[2]:
                results.count(passed=not is_parent)
            else:
                explained.add(indent)
                fields = dict(_parse_fields(block))
                names = _get_names(point, groups, heading)
                discriminator = source.get_namesakes(_list_tests).pop_discriminator(names)
                if not inner or fields.get("failureType", "subtestsFailed") != "subtestsFailed":
                    _fail(names, block, crash, discriminator, results)
                if "exitCode" in fields and not crash:
                    results.mark_incomplete(incomplete.TAP_EXIT_CODE)
                crash = "" if "exitCode" in fields else crash
        elif plan := _PLAN.match(line):
            planned = int(plan[1])
        elif line.startswith("# "):
            heading, crash = line[2:], error[1] if (error := _ERROR.match(line)) else crash
            if error and _LATE_ERROR.match(line):  # node sets the exit code, and fails no test
                results.mark_hook_output("tap", heading)
        if line.lstrip().startswith("Bail out!"):
            results.mark_incomplete(incomplete.STOPPED_EARLY.format(tool="The TAP producer"))
    results.finish("tap", complete=points == planned)


def _open_group(groups: dict[int, str], subtest: re.Match[str]) -> dict[int, str]:
    indent = len(subtest[1])
    groups = {at: name for at, name in groups.items() if at < min(indent, 4 * _DEEPEST)}
    groups[indent] = subtest[2]
    return groups


def _get_names(point: re.Match[str], groups: dict[int, str], heading: str) -> tuple[str, ...]:
    """The names of the enclosing groups, then the test's own."""
    outer = [name for at, name in groups.items() if at < len(point[1])] if groups else [heading]
    return (*outer, _TIME.sub("", point[3]).strip())


def _list_tests(lines: Iterable[str]) -> Iterator[ListedTest]:
    groups: dict[int, str] = {}
    heading = ""
    for line in lines:
        if subtest := _SUBTEST.match(line):
            groups = _open_group(groups, subtest)
        elif point := _POINT.match(line):
            if not _DIRECTIVE.search(point[3]):
                yield _get_names(point, groups, heading), bool(point[2])
        elif line.startswith("# "):
            heading = line[2:]
        elif recognises(line):
            groups, heading = {}, ""


def _read_yaml(source: Source, indent: int) -> Excerpt:
    """The YAML under a test's line."""
    margin = " " * (indent + 2)
    margin += "  " if source.peek() == f"{margin}  ---" else ""  # as vitest indents it
    if source.peek() != f"{margin}---":
        return Excerpt()
    next(source)
    block = source.until(lambda line: line == f"{margin}..." or (line and not line.startswith(margin)))
    return read_excerpt(block)


def _parse_fields(block: list[str]) -> list[tuple[str, str]]:
    """The outermost keys and their values. A test with several errors repeats keys."""
    values: list[tuple[str, list[str]]] = []
    value: list[str] = []
    for line in dedent("\n".join(block)).split("\n"):
        if key := _KEY.match(line):
            value = [key[2]] if key[2] else []
            values.append((key[1], value))
        else:
            value.append(line)
    return [(key, _unquoted(dedent("\n".join(lines)), key)) for key, lines in values]


def _get_record(block: Excerpt) -> str:
    """The compared values are written as a diff, since a runner gives them whole."""
    labels = {"expected": "- ", "actual": "+ ", "stack": "", "error": "", "message": ""}
    lines = []
    for key, value in _parse_fields(block.get_full_lines()):
        if key not in _IRRELEVANT_KEYS:
            lines.append(labels.get(key, f"{key}: ") + value)
    return "\n".join(lines)


def _unquoted(text: str, key: str) -> str:
    """The quotes round a compared value tell a string from a number."""
    quoted = len(text) > 1 and text[0] == text[-1] and text[0] in "'\"`"
    return text[1:-1] if quoted and key not in ("expected", "actual") else text


def _fail(names: Iterable[str], block: Excerpt, crash: str, discriminator: str, results: Results) -> None:
    fields = dict(_parse_fields(block))
    stack = fields.get("stack", "").split("\n")
    trace = [line if re.match(r"\s*+at |\w*Error\b|$", line) else f"at {line}" for line in stack]
    own = next(iter(frames([f"at {fields.get('location') or fields.get('at')}", *trace])), None)
    compared = "\n".join(f"{key}: {fields[key]}" for key in _COMPARED if key in fields)
    message = fields.get("error") or fields.get("message") or compared
    name = " › ".join(filter(None, names)).replace("\\#", "#")
    if own and "exitCode" in fields:  # the whole file, which node names by its path
        name, message = "", crash or message
    results.failed_test(
        name or ("" if own else "unnamed"),
        message,
        trace,
        file=own and own.file,
        joiner=" › ",
        line=own and own.line,
        records=[_get_record(block)],
        truncated=has_omitted_text(block.get_full_text()),
        discriminator=discriminator,
    )
