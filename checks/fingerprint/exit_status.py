"""Detects an error that is a child process's exit status, which is the same for every cause of its failure."""

import re
from collections.abc import Sequence

from checks.fingerprint.normalization import remove_indentation, split_entries

_KEYWORD = re.compile(
    r"exit|status|success|return_?code|command failed|died with|subprocess|os\.system|\.ret\b|\.code\b"
)
_STATUS_MESSAGE = re.compile(
    r"Command failed\b.*|\bdied with <Signals.*|ExitStatus\(\w++\(\d++\)\)"
    r"|\bexit(?:ed with)?(?: non-zero)?[ _](?:status|code)(?: was| is)?[ :=]++-?\d++(?:[,;] (?:want|expected):? \d++)?",
    re.IGNORECASE,
)
_ASSERTION = re.compile(r"(?:> |assertion failed: |assert[.(])")
_STATUS_EXPRESSION = re.compile(
    r"(?:assert|expect).*?(?:\b(?:return_?code|exit_?code|exitCode|exit_?status)\b|\.ret [=!]="
    r"|\b(?:subprocess\.call|os\.system)\(|\.success\(\)|status\.code\(\)"
    r"|\.(?:status|code)(?:\)\.to\w++\(|, | ===? )0\b)"
)
_COMPARISON = re.compile(r"(?:AssertionError: )?assert |[-+] ")  # quotes values, which may mention an exit status
_PYTEST_ERROR_LINE = re.compile(r"^E {3,}+(.*)", re.MULTILINE)
_MULTILINE_COMMAND = re.compile(r"Command '.{0,10000}?' (?=returned non-zero|died with)", re.DOTALL)
_ERROR_PREFIX = re.compile(r"(?:[^\s:]+\.go:\d++: *+)?(?:[\w.]*(?:Error|Exception|Failed)(?: \[\w++\])?(?:: |:$|$))?")
_OUTPUT_FIELD = re.compile(r"""\b(?:stdout|stderr)(?:=|: )b?(['"])(?!\1)""")
_RUSTDOC_OUTPUT = re.compile(r"^stderr:\n\s*+thread '", re.MULTILINE)
_OBJECT_DUMP = re.compile(r"\+ ++(?:where|and) |Serialized Error: ")
_PIPED_OUTPUT = re.compile(r"capture_output=True|stderr=(?:subprocess\.)?(?:PIPE|DEVNULL)")
# What runners and assertion libraries print around an exit status.
_RUNNER_LINE = re.compile(
    r"\W*+$|[\w ]{1,40}:[\s\"'`]*+$|(?:at|❯) |(?:async |new )?(?:\S++ \()?\S+\.[cm]?[jt]sx?\)?$"
    r"|Traceback \(most recent|(?:The above|During handling of the above) exception|thread '.*panicked at "
    r"|(?:assert |expected )?[-+]?\d++ (?:[=!]==?|to (?:be|\w* ?equal)) [-+]?\d++(?: //.*| : .*)?$"
    r"|[-+] (?:Expected|Received|-?\d++|true|false)$|(?:Expected|Received): -?\d++$|expect\(received\)"
    r"|The expression evaluated to a falsy value:$|Expected values to be strictly equal:$"
    r"|(?:Error Trace|Test|type|failureType|code|name|operator):\s|Error:\s++Received unexpected error:$"
)


def reports_exit_status(record: str) -> bool:
    """Whether `record` has an exit status as an error message, or an assertion on one."""
    if not _KEYWORD.search(record.lower()):
        return False
    statements, error_lines = _split_record(record)
    if any(map(_STATUS_EXPRESSION.search, statements)):
        return True
    return any(_STATUS_MESSAGE.search(line) for line in error_lines if not _COMPARISON.match(line))


def shows_child_output(record: str, captured_output: str) -> bool:
    """Whether `record`, which reports an exit status, or `captured_output` has text that the child may have written."""
    statements, error_lines = _split_record(record)
    source = "\n".join(statements)
    if _RUSTDOC_OUTPUT.search(record) or any(_is_child_output(line, source) for line in error_lines):
        return True
    is_piped = _PIPED_OUTPUT.search(source) and "CalledProcessError" in record
    return bool(captured_output.strip()) and not is_piped


def _split_record(record: str) -> tuple[Sequence[str], Sequence[str]]:
    """The failing statements, and the lines of the error."""
    record = _MULTILINE_COMMAND.sub("Command ", record)
    lines = remove_indentation("\n".join(split_entries(record, is_test=True))).split("\n")
    statements = [line for line in lines if _ASSERTION.match(line)]
    other_lines = [line for line in lines if not _ASSERTION.match(line)]
    return statements, _PYTEST_ERROR_LINE.findall(record) or other_lines


def _is_child_output(line: str, source: str) -> bool:
    """A literal in `source`, the failing statements, is not output. Neither is an abbreviated object dump."""
    if _OBJECT_DUMP.match(line):
        return bool(_OUTPUT_FIELD.search(line)) and "..." not in line
    if _RUNNER_LINE.match(line):
        return False
    message = _STATUS_MESSAGE.split(_ERROR_PREFIX.sub("", line, count=1))[-1].lstrip(" ,.:;")
    return not _RUNNER_LINE.match(message) and message not in source
