"""Finds what a suite-level hook printed after the last test. It may have set the exit code, and no failure shows it.

Where only a hook can print, any line that is not known to be harmless counts. Where a test's fixtures or the command's
next step can print too, only a line that reads as an error does.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import dropwhile

from checks.parsers.source import MAX_RECENT_LINES

_ERROR_WORD = re.compile(
    r"(?<!\bno )(?<!\b0 )(?<!\bx)(?:error|fail(?:ed|ures?|s)?|fatal|exception|leak(?:ed|s)?|exceed(?:ed|s)|violations?)"
    r"(?![\w/-]|\.\w|[:=] ?0\b)",
    re.IGNORECASE,
)
_HARMLESS_GO_LINE = re.compile(
    r"$|(?:PASS|FAIL)$|FAIL\t|exit status \d++$|coverage: |testing: warning: |warning: no packages being tested"
)
_WRAPPER_LINE = re.compile(
    r"\s*+(?:npm (?:error|ERR!|warn)|ELIFECYCLE|ERR_PNPM|\[(?:ELIFECYCLE|ERR_PNPM)|g?make(?:\[\d++\])?: |[>$] "
    r"|error Command failed|error: (?:script|Recipe) |ERROR: \".*\" exited with|.* exited with code \d++$"
    r"|(?:##\[error\]|Error: )Process completed|ERROR: Job failed|Failed$|\w++ report written to )"
)

_PYTEST_FINAL_PROGRESS = re.compile(
    r"\[gw\d++\] \[100%\] [A-Z]++ [^\s\[]++(?:\[.*\])?(?: <- \S++)?|.* \[(?:100%| *+(\d++)/\1)\]"
)
# With -s there is no percentage, and the tests' output is mixed with the outcomes.
_PYTEST_OUTCOME = re.compile(
    r"\[gw\d++\] [A-Z]++ \S++|(?:\S+\.py |\S+::.* )?"
    r"(?:PASSED|XPASS|(?:SKIPPED|XFAIL).*|FAILED(?![ :])|ERROR$|[.FEsxXRu]++$|\.|F(?!(?i:ail|atal|ound)))"
)
_PYTEST_LIVE_LOG = re.compile(r"-++ live log (\w++) -++$")
_PYTHON_WARNING = re.compile(r"\S.*:\d++: \w*Warning: ")
_HARMLESS_PYTEST_LINE = re.compile(
    r"$|\w*Warning: |Coverage\.py warning: |WARNING: Failed to generate report"
    r"|(?:Destroying|Preserving) test database|(?:Saved|Wrote) benchmark data|Computing stats "
)
_PYTHON_CRASH = re.compile(r"[ +]*+(?:Exception Group )?Traceback \(most|Fatal Python error|INTERNALERROR>|Exit: ")
# The interpreter and the logging module print these tracebacks without changing the exit code.
_IGNORED_EXCEPTION = re.compile(r"Exception ignored |--- Logging error ---")
_PYTEST_SEPARATOR = re.compile(r"[-=!*]++ (?P<title>[^:]*).* [-=!*]++$")


def find_go_hook_output(lines: Iterable[str]) -> str:
    """`lines` are a package's own output. The tests end at the line PASS or FAIL."""
    after_tests = dropwhile(lambda line: line not in ("PASS", "FAIL"), lines)
    return next((line for line in after_tests if not _HARMLESS_GO_LINE.match(line)), "")


def find_error_line(lines: Iterable[str]) -> str:
    """The first line that reads as an error, unless a package manager or make only repeats the exit code in it."""
    return next((line for line in lines if _ERROR_WORD.search(line) and not _WRAPPER_LINE.match(line)), "")


def find_pytest_hook_output(lines: Sequence[str]) -> str:
    """`lines` precede the first section of failures. A hook's output may start on the last progress line."""
    after_tests = _get_lines_after(_PYTEST_FINAL_PROGRESS, lines)
    if after_tests:
        return _find_unknown_pytest_line(after_tests)
    after_tests = _get_lines_after(_PYTEST_OUTCOME, lines)
    if not after_tests and len(lines) == MAX_RECENT_LINES:  # the hook's output displaced the last progress line
        return next(filter(None, lines), "")
    return find_error_line(line for line in after_tests if not _PYTHON_WARNING.match(line))


def find_pytest_late_error(lines: Iterable[str], *, has_diagnostics: bool) -> str:
    """`lines` follow the totals. With `has_diagnostics`, error words are a linter's, and only a crash counts."""
    relevant_lines = list(_remove_harmless_reports(lines))
    crash_line = next(filter(_PYTHON_CRASH.match, relevant_lines), "")
    if crash_line or has_diagnostics:
        return crash_line
    return find_error_line(relevant_lines)


def _remove_harmless_reports(lines: Iterable[str]) -> Iterator[str]:
    """Omits warnings, ignored exceptions up to their last line, and the indented lines below either."""
    in_ignored_exception = in_report = False
    for line in lines:
        if _IGNORED_EXCEPTION.match(line):
            in_ignored_exception = in_report = True
        elif in_ignored_exception:
            in_ignored_exception = line.startswith((" ", "Traceback "))
        elif _PYTHON_WARNING.match(line) or line == "Call stack:":
            in_report = True
        elif not (in_report and line.startswith(("  ", "Message: ", "Arguments: "))):
            in_report = False
            yield line


def is_pytest_error_section(line: str) -> bool:
    """Whether `line` opens a plugin's section whose title reads as an error."""
    separator = _PYTEST_SEPARATOR.match(line)
    if not separator or separator["title"].rstrip(" =") in ("FAILURES", "ERRORS"):
        return False
    return bool(_ERROR_WORD.search(separator["title"]))


def _get_lines_after(pattern: re.Pattern[str], lines: Sequence[str]) -> list[str]:
    """The rest of the last line that `pattern` matches, and the lines after it. It is empty without a match."""
    for index in reversed(range(len(lines))):
        if match := pattern.match(lines[index]):
            return [lines[index][match.end() :].strip(), *lines[index + 1 :]]
    return []


def _find_unknown_pytest_line(lines: Iterable[str]) -> str:
    in_test_log = in_warning = False
    for line in lines:
        in_warning = bool(_PYTHON_WARNING.match(line)) or (in_warning and line.startswith("  "))
        if live_log := _PYTEST_LIVE_LOG.match(line):
            in_test_log = live_log[1] != "sessionfinish"
        elif in_test_log:
            in_test_log = bool(line)
        elif not in_warning and not _HARMLESS_PYTEST_LINE.match(line):
            return line
    return ""
