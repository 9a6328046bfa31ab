"""What a formatter would change: a unified diff, rustfmt's own kind, or prettier's list of files."""

import re
from collections.abc import Iterator
from itertools import islice

from checks.parsers.frames import Place
from checks.parsers.results import Results
from checks.parsers.source import Source
from checks.report import Fix

LONGEST_HUNK = 2_000
MESSAGE = "The formatter would change this."

_OLD = re.compile(r"--- (?!(?:FAIL|PASS|SKIP|BENCH):)(?=[^\t]*[./\\])(\S[^\t]*?[^\s-])(?::before)?(?:\t.*)?$")
_NEW = re.compile(r"\+\+\+ (\S[^\t]*?)(?::after)?(?:\t.*)?$")
_HUNK = re.compile(r"@@ -(\d{1,9})(?:,(\d{1,9}))? \+\d+(?:,(\d{1,9}))? @@")
_RUSTFMT = re.compile(r"Diff in (?:\\\\\?\\)?(.+?)(?::| at line )(\d{1,9}):$")
_BETWEEN = re.compile(r"$|diff |index |would reformat |All done!|Oh no!")
_TOTAL = re.compile(r"(\d{1,9}) files? would be reformatted(?!.*fail)")

_LIST = "Checking formatting..."
_LISTED = re.compile(r"\[(warn|error)\] (.*)")
_LIST_TOTAL = re.compile(r"\[warn\] Code style issues found in (?:(\d{1,9}) files|the above file)")
_UNPARSED = re.compile(r"([^:]+): (\w*Error: .*) \((\d{1,9}):(\d{1,9})\)$")


def recognises(start: str) -> bool:
    return start.startswith(("--- ", "Diff in ", _LIST)) and bool(
        _OLD.match(start) or _RUSTFMT.match(start) or start == _LIST
    )


def parse(source: Source, results: Results) -> None:
    first = next(source)
    if first == _LIST:
        _read_list(source, results)
    elif header := _RUSTFMT.match(first):
        lines = source.until(lambda line: line[:1] not in " +-")
        _report(header[1], int(header[2]), _kept(lines), results, whole=True)
        results.finish("diff", complete=False)
    else:
        _read_unified(first, source, results)


def _read_unified(header: str, source: Source, results: Results) -> None:
    files, whole = 0, True
    while file := _file(header, source.peek() or ""):
        next(source)
        files += 1
        while hunk := _HUNK.match(source.peek() or ""):
            next(source)
            left = [int(hunk[2] or 1), int(hunk[3] or 1)]
            lines = _kept(_body(source, left))
            whole &= not any(left)
            _report(file, int(hunk[1]), lines, results, whole=not any(left))
        source.skip(until=lambda line: not _BETWEEN.match(line))
        header = next(source) if _OLD.match(source.peek() or "") else ""
    if files:
        if total := _TOTAL.match(source.peek() or ""):
            next(source)
        results.finish("diff", complete=whole and total is not None and int(total[1]) == files)


def _file(old_header: str, new_header: str) -> str | None:
    """A formatter compares a file with itself. A test compares two things: expected and actual."""
    old, new = _OLD.match(old_header), _NEW.match(new_header)
    if not old or not new:
        return None
    before, after = old[1].removesuffix(" (original)"), new[1].removesuffix(" (reformatted)")
    if before.removesuffix(".orig") == after:
        return after
    (left, _, file), (right, _, same) = before.partition("/"), after.partition("/")
    return file if file == same and (left, right) in (("a", "b"), ("old", "new"), ("original", "fixed")) else None


def _body(source: Source, left: list[int]) -> Iterator[str]:
    """The lines of a hunk. Counts down `left`: how many old and new lines its header promised."""
    while (line := source.peek()) is not None:
        old, new = line[:1] in " -", line[:1] in " +"
        if not line.startswith("\\ ") and (not (old or new) or old > left[0] or new > left[1]):
            return
        left[0] -= old
        left[1] -= new
        yield next(source)


def _kept(lines: Iterator[str]) -> list[str]:
    kept = list(islice(lines, LONGEST_HUNK))
    for _ in lines:
        pass
    return kept


def _report(file: str, start: int, lines: list[str], results: Results, *, whole: bool) -> None:
    changed = [at for at, line in enumerate(lines) if line.startswith(("+", "-"))]
    if not changed:
        return
    first, end = changed[0], changed[-1] + 1
    if not any(line[:1] in " -" for line in lines[first:end]):  # an insertion has to replace a line next to it
        first, end = (first, end + 1) if end < len(lines) else (max(first - 1, 0), end)
    span, line = lines[first:end], max(start + first, 1)
    replaced = sum(text[:1] in " -" for text in span)
    text = "".join(f"{text[1:]}\n" for text in span if text[:1] in " +")
    fix = Fix(line=line, end_line=line + replaced - 1, text=text)
    sound = whole and replaced and len(lines) < LONGEST_HUNK
    results.diagnostic(
        MESSAGE,
        Place(file, line),
        severity="error",
        rule="format",
        detail=span,
        fix=fix if sound else None,
        truncated=len(lines) == LONGEST_HUNK,
    )


def _read_list(source: Source, results: Results) -> None:
    files, broken = 0, False
    for line in source.until(lambda line: not _LISTED.match(line) and not line.startswith("All matched files")):
        listed, total = _LISTED.match(line), _LIST_TOTAL.match(line)
        if total or not listed:
            results.finish("diff", complete=not broken and files == (int(total[1] or 1) if total else 0))
            return
        if listed[1] == "error":
            broken = True
            if fault := _UNPARSED.match(listed[2]):
                place = Place(fault[1], int(fault[3]) or None, int(fault[4]) or None)
                results.diagnostic(fault[2], place, severity="error", rule=None)
        elif not listed[2].endswith("."):  # a sentence is about the options
            files += 1
            results.diagnostic(MESSAGE, Place(listed[2]), severity="error", rule="format")
    results.finish("diff", complete=False)
