"""Removes from a record what is known to be irrelevant. Any other line stays."""

import re
from functools import lru_cache
from posixpath import basename
from textwrap import dedent

from checks.fingerprint.go_output import split_go_output
from checks.fingerprint.listings import remove_listings
from checks.fingerprint.masks import mask_line_numbers, mask_volatile_values
from checks.fingerprint.python_output import normalize_python_output
from checks.fingerprint.stack_frames import normalize_frames

_IRRELEVANT_LINE = re.compile(
    r"[\^~]++$"  # an underline
    r"|note: (?:run with `RUST_BACKTRACE|Some details are omitted)"  # only the first panic of a process has it
)
# Most of these are printed with the first diagnostic of a kind only, or between diagnostics.
_IRRELEVANT_NOTE = re.compile(
    r"(?:\S+ )?(?:note|help): (?:See http|Hint: |\(or run |to override |.*(?:on by default|implied by `))"
    r"|(?:Compiling|Checking|Downloaded|Downloading|Finished|Running|Blocking) "
)
_INDENTATION = re.compile(r"^[^\S\n]++", re.MULTILINE)
_MASKS = [
    (substring, re.compile(pattern, re.MULTILINE), mask)
    for substring, pattern, mask in [
        ("thread '", r"(thread '[^'\n]*+') \(\d++\)", r"\1"),
        ("(line ", r"(\.rs - [^(\n]*+)\(line \d++\)", r"\1"),  # a Rust doc test's name
        ("Thread", r"(<\w*Thread\([^,\n]*+, \w++(?: daemon)?) \d++", r"\1"),
        # sys.executable in a child's command: a rerun of the base has its own virtual environment.
        ("bin/python", r"(?<![^\s'\"])[^\s'\"]*/bin/python[\d.]*+(?![\w/-])", "PYTHON"),
        ("pc=0x", r"pc=0x[0-9a-f]++", "pc"),
        ("==", r"^([ \t]*+)==\d++==", r"\1==PID=="),  # sanitizers and Valgrind
        (
            ":",
            r"^([ \t]*+)(?:\[|time=\"?|\{\"time\":\")?\d{4}[-/]\d\d[-/]\d\d[T ]\d\d:\d\d:\d\d(?:[.,]\d++)?",
            r"\1NOW",
        ),  # a log
        (" ms total)", r"\(\d++ ms total\)", "TIME"),  # GoogleTest
        (" × ", r"^[ \t]*+(?:- |\d++ × )(?=locator resolved|waiting|retrying)", ""),  # Playwright's polling count
        ("──", r"─{2,}+", "─"),  # padding to a fixed width
        ("): ", r"(\.[a-z]{1,5})\(\d++(?:,\d++)?\): ", r"\1:N: "),
    ]
]


def remove_root(text: str, root: str) -> str:
    """Makes the paths under `root` relative."""
    root = root.rstrip("/")
    if len(root) < 2 or basename(root) not in text:
        return text
    return _compile_root_pattern(root).sub(lambda match: "" if match[1] else ".", text)


@lru_cache(8)
def _compile_root_pattern(root: str) -> re.Pattern[str]:
    path = r"(?:/|\\\\?)".join(map(re.escape, root.split("/")))
    return re.compile(rf"(?<![\w.]){path}(?:(/|\\\\?)|(?![\w-]|\.\w))")


def split_entries(record: str, *, is_test: bool) -> list[str]:
    """The relevant text of `record`, in parts whose order may differ between runs.

    A test's lines keep their indentation, less the margin that is common to the part.
    """
    entries = []
    for part in split_go_output(record):
        lines = normalize_python_output(part)
        if is_test:
            lines = dedent("\n".join(lines)).split("\n")
        lines = remove_listings(lines, is_test=is_test)
        lines = normalize_frames(lines)
        lines = [line for line in lines if line and not _IRRELEVANT_LINE.match(line.lstrip())]
        if not is_test:
            lines = [line for line in map(str.lstrip, lines) if not _IRRELEVANT_NOTE.match(line)]
        if lines:
            # Playwright indents its call log by the number of polls.
            text, heading, call_log = "\n".join(lines).partition("Call log:")
            entries.append(text + heading + remove_indentation(call_log))
    return entries


def remove_indentation(text: str) -> str:
    return _INDENTATION.sub("", text)


def mask_entry(entry: str, file: str | None, *, is_test: bool) -> str:
    for substring, pattern, mask in _MASKS:
        if substring in entry:
            entry = pattern.sub(mask, entry)
    entry = mask_volatile_values(entry)
    if not is_test:
        entry = mask_line_numbers(entry)
    if file and basename(file) in entry:
        entry = _compile_file_pattern(file).sub("FILE", entry)
    return entry


@lru_cache(64)
def _compile_file_pattern(file: str) -> re.Pattern[str]:
    """Matches `file` relative to any of its parent directories, since a tool may run in one."""
    parts = file.split("/")
    suffixes = "|".join(re.escape("/".join(parts[index:])) for index in range(len(parts)))
    return re.compile(rf"(?<![\w./-])(?:\./|file://)?(?:{suffixes})(?![\w-])")
