"""What a finished command amounts to: the status comes from how it ended, the failures from what it wrote."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from checks import parsers
from checks.browser import handover
from checks.detect.project import Project
from checks.errors import InputError
from checks.incomplete import mark_incomplete
from checks.paths import Paths
from checks.process import Ending
from checks.recipes import Recipe
from checks.report import MAX_FAILURES, Check, Failure
from checks.spool import Excerpt, Spool
from checks.text.redact import Redact

NOT_FOUND = "was not found. Install it, or put it on PATH."

_PARTIAL_DIAGNOSTICS = "The output has diagnostics without matching totals. Give their tool its own recipe."
_PARTIAL_TEST_RUN = "The output does not show that the test run reached its end. Remove any fail-fast option."

# From here up, an exit code is the shell's: it could not run the tool, or a signal ended the tool.
_SHELL_CODES = 126
_NOT_FOUND = re.compile(
    r"([^\s:]{1,200}): (?:(?:command )?not found|No such file or directory)$|^'(.{1,200})' is not recognized as",
    re.MULTILINE,
)


class _Reading(NamedTuple):
    check: Check
    unread: str  # why the recipe's reports could not be read
    printed_formats: Sequence[str] = ()  # tools whose output was parsed beside the reports


def assess(
    recipe: Recipe,
    ending: Ending,
    spool: Spool,
    reports: Sequence[Path],
    project: Project,
    paths: Paths,
    redact: Redact,
) -> Check:
    """`reports` are the report files that this run wrote."""
    check, unread, printed_formats = _read(recipe, spool, reports, paths, redact)
    check = handover.collect(check, spool.path.parent / handover.FOLDER)
    check.name, check.command, check.exit_code = recipe.name, redact(recipe.run), ending.exit_code
    check.status = "errored" if unread and ending.status == "passed" else ending.status
    check.complete &= not (unread or spool.cut)
    check.output = None
    if not check.failed:
        check.incomplete_reason = None
        return check

    explained = any(failure.severity == "error" for failure in check.failures)
    abrupt = ending.exit_code is None or ending.exit_code >= _SHELL_CODES
    if abrupt:
        mark_incomplete(check, "The command did not run to its end. Fix what stopped it, or raise `timeoutMs`.")
    elif spool.cut:
        mark_incomplete(check, "The output was too long to keep in full. Make the command print less.")
    elif unread:
        mark_incomplete(check, redact(f"{unread} Check the recipe's `reports` and `format`."))
    else:
        from checks.completeness import assess_completeness  # a green run does not import it

        assess_completeness(check, recipe, project, spool.path, printed_formats, redact)
    if check.complete:
        return check
    excerpt = spool.excerpt(redact)
    check.output = excerpt.text or None
    if unread and ending.status == "passed":
        message = redact(unread)
        if not any(failure.message == message for failure in check.failures):
            _add(check, Failure(message=message))
    elif abrupt or not explained:
        _add(check, Failure(message=_describe(recipe, ending, excerpt)))
    return check


def _read(recipe: Recipe, spool: Spool, reports: Sequence[Path], paths: Paths, redact: Redact) -> _Reading:
    format = None if recipe.reports else recipe.format
    try:
        printed, faults, _ = parsers.examine([spool.path], paths, format=format, redact=redact)
    except InputError:  # the exit code is enough, and the excerpt will show what was printed instead
        printed, faults = Check(name="", status="passed"), []
    if not recipe.reports:
        # Output may only look like a report, so it takes the recipe's word that it is one.
        return _Reading(printed, faults[0] if faults and format in parsers.REPORTS and not spool.cut else "")
    if not reports:
        return _Reading(printed, f"The command wrote no report that matches {', '.join(recipe.reports)}.")
    try:
        reading = parsers.examine(reports, paths, redact=redact)
    except InputError as error:
        return _Reading(printed, str(error))
    reported, why = reading.check, _why_unread(reading)
    salvaged = not why or reported.summary.tests_passed or any(each.specific for each in reported.failures)
    if not salvaged:
        return _Reading(printed, why)
    check = _with_diagnostics(reported, printed)
    return _Reading(check, why, printed.parser.split("+") if _includes_diagnostics(check, printed) else ())


def _why_unread(reading: parsers.Reading) -> str:
    check, faults, unknown = reading
    if faults:
        return faults[0]
    if unknown:
        return f"{unknown[0].name} {parsers.UNKNOWN}."
    if check.complete or check.summary.errors or check.summary.warnings:  # a bare list of diagnostics has no totals
        return ""
    return "A report stops before the end of its run."


def _with_diagnostics(reported: Check, printed: Check) -> Check:
    """The reports give the tests. The output adds what other tools of the same command found."""
    places = {(failure.file, failure.line) for failure in reported.failures}
    for failure in printed.failures:
        if failure.test is None and failure.rule and (failure.file, failure.line) not in places:
            _add(reported, failure)
            reported.summary.errors += failure.severity == "error"
            reported.summary.warnings += failure.severity == "warning"
            if not printed.complete:
                mark_incomplete(reported, printed.incomplete_reason or _PARTIAL_DIAGNOSTICS)
    # A runner that gave up still writes a whole report, of the tests that it reached.
    failed = printed.summary.tests_failed
    if failed and not printed.complete:
        mark_incomplete(reported, printed.incomplete_reason or _PARTIAL_TEST_RUN)
    elif failed > reported.summary.tests_failed:
        mark_incomplete(reported, "The output has more failed tests than the reports. List every report in `reports`.")
    return reported


def _includes_diagnostics(check: Check, printed: Check) -> bool:
    """Whether `printed` is complete, and `check` has a failure at the position of each of its errors."""
    positions = {(failure.file, failure.line) for failure in check.failures}
    errors = [failure for failure in printed.failures if failure.test is None and failure.severity == "error"]
    return printed.complete and all((failure.file, failure.line) in positions for failure in errors)


def _add(check: Check, failure: Failure) -> None:
    if len(check.failures) < MAX_FAILURES:
        check.failures.append(failure)
    else:
        check.failure_total = (check.failure_total or MAX_FAILURES) + 1


def _describe(recipe: Recipe, ending: Ending, excerpt: Excerpt) -> str:
    if ending.limit:
        return ending.limit
    if ending.status == "timedout":
        return f"Timed out after {recipe.timeout_ms / 1000:g} s."
    if ending.status == "cancelled":
        return "Cancelled before it finished."
    if ending.signal:
        return f"Ended by signal {ending.signal}."
    # cmd.exe has no code of its own for a missing tool, and make passes the shell's on in words.
    not_found = ending.exit_code == 127 or "] Error 127" in excerpt.text
    missing = [posix if not_found else windows for posix, windows in _NOT_FOUND.findall(excerpt.text)]
    if missing and missing[-1]:
        return f"{missing[-1]} {NOT_FOUND}"
    exited = f"Exited with code {ending.exit_code}"
    return f"{exited}: {excerpt.headline}" if excerpt.headline else f"{exited}."
