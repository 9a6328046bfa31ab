"""Whether a fault of the machine or the network ended a step. A change can cause a timeout or use up memory."""

import re
from collections.abc import Sequence

from checks import logs
from checks.logs.lines import Line
from checks.logs.steps import failed_steps, is_verdict
from checks.report import Check, Failure

_MAX_SIGN_LENGTH = 200
# Success, `timeout`, a missing tool, and fatal signals. Other codes above 128 are npm's and git's own.
_OTHER_CAUSE_EXIT_CODES = {0, 124, 126, 127, 130, 132, 134, 135, 136, 137, 139, 143}

_PACKAGE_INDEX = (
    r"(?:npm (?:ERR!|error)|ERR_PNPM_\w+|\b(?:pip|yarn)\b(?![/\\])|Failed to (?:fetch|download)"
    r"|//[\w.-]*registry|/simple/|proxy\.golang|(?:from|with) (?:the )?registry)"
)
_OUTAGE = (
    r"(?:(?:\bE|_|\b(?:HTTP(?:/[\d.]+)?|status|code|error|response|got):? )(?:50[234]|429)\b"
    r"|Service (?:Temporarily )?Unavailable|Bad Gateway|Gateway Time-?out|Too Many Requests"
    r"|ECONNRESET|ETIMEDOUT|EAI_AGAIN|Temporary failure (?:in name resolution|resolving)"
    r"|Connection reset by peer|Read timed out)"
)
# The lookbehind leaves out a quotation, as in `KeyError: 'No space left on device'`.
_SIGN = re.compile(
    r"(?<!['\"`])(?:No space left on device|Disk quota exceeded|Cannot connect to the Docker daemon|toomanyrequests: )"
    r"|not enough space on the disk|code: 28, kind: StorageFull"
    r"|runner has received a shutdown signal|lost communication with the server"
    rf"|{_PACKAGE_INDEX}.{{0,300}}{_OUTAGE}|{_OUTAGE}.{{0,300}}{_PACKAGE_INDEX}",
    re.IGNORECASE,
)
_SYSTEM_FAILURE = "ERROR: Job failed (system failure)"
_ASSERTION = re.compile(
    r"assert|\bexpect|should|received:|raises|did not raise|^\W*(?:ok|pass(?:ed)?)\b", re.IGNORECASE
)
# The tool carried on after such a line, or the shell only echoed it.
_NOT_FATAL = re.compile(
    r"warn|\bretry(?:ing)?\b|will be retried|trying again|\bignor(?:ed|ing)\b|falling back|\bskipping\b|continuing"
    r"|^\W*(?:W:|WRN\b|info\b|debug\b|notice\b)|^(?:\$|\++) ",
    re.IGNORECASE,
)
_EXCEPTION_NAME = re.compile(r"\b(\w+(?:Error|Exception)): ")
_IO_EXCEPTION_NAME = re.compile(r"OS|IO|Connect|HTTP|Http|URL|Fetch|Request|Timeout|Socket|FileSystem|Docker|API")
# pip reports an outage only in its last retry warning, and then says that the package has no versions.
_PIP_OUTAGE = re.compile(
    rf"^WARNING: Retrying \(Retry\(total=0,.*?({_OUTAGE}).*: (\S+/)\n"
    r"ERROR: Could not find a version that satisfies the requirement .*\(from versions: none\)\n"
    r"ERROR: No matching distribution found for .*",
    re.MULTILINE,
)
# What tools and runners print after a fatal error, and which reports no error of its own.
_TRAILERS = [
    r"##\[error\](?:Process completed with exit code \d+|The operation was canceled)\.",
    r"##\[endgroup\]|(?:The command \".*\" (?:failed and )?exited with|exit status|exit code:?) \d+.*",
    r"g?make(?:\[\d+\])?: (?:\*\*\* (?:\[.*\] Error \d+|Waiting for unfinished jobs\.*)|Leaving directory .*)",
    r"compilation terminated\.|collect2: error: ld returned 1 exit status|ninja: build stopped: subcommand failed\.",
    r"npm (?:ERR!|error)(?: (?:network|nospc|syscall|errno|path|dest|A complete log)\b.*| +\S+-debug(?:-\d+)?\.log)?",
    r"npm notice.*|ELIFECYCLE\s+Command failed(?: with exit code \d+)?\.",
    r"error Command failed with exit code \d+\.|info (?:Visit https:|If you think this is a bug).*",
    r"\[notice\] (?:A new release of pip|To update, run).*",
    r"E: (?:Unable to fetch some archives|Some index files failed to download).*",
    r"(?:See|Run) 'docker[\w ]* --help'(?: for more information)?\.?",
    r"fatal: (?:index-pack failed|unpack-objects failed|fetch-pack: invalid index-pack output)",
    r"tar: (?:Exiting with failure status due to previous errors|Error is not recoverable: exiting now)",
    r"note: run with `RUST_BACKTRACE=1` .*",
    # A stack trace below its message, and the properties that Node.js prints for a system error.
    r"at (?:.*\(.*\)|\S+:\d+:\d+)(?: \{)?|\.\.\. \d+ more|from \S+:\d+:in .*",
    r"(?:errno|code|syscall|path|dest): \S.*|\}|Node\.js v[\d.]+",
]
_TRAILER = re.compile("|".join(_TRAILERS))
_STEP_EXIT = re.compile(r"##\[error\]Process completed with exit code (\d+)")
_NEXT_STEP = ("##[group]", "Post job cleanup", "Cleaning up orphan processes")


def is_assertion(text: str) -> bool:
    return bool(_ASSERTION.search(text))


def find_sign(failure: Failure, check: Check) -> str | None:
    """The line that shows an infrastructure fault, if that fault is what ended the test or the step."""
    if failure.test:
        return None if is_assertion(failure.message) else _find_final_sign(failure.message)
    if failure.specific or check.status in ("timedout", "cancelled") or check.exit_code in _OTHER_CAUSE_EXIT_CODES:
        return None
    if not check.output:
        return _find_final_sign(failure.message)
    return _find_sign_in_excerpt(check.output) if _stands_for_output(failure.message, check.output) else None


def _stands_for_output(message: str, output: str) -> bool:
    """Whether `message` only summarises `output`, rather than naming another cause such as a signal or a limit."""
    return message.startswith(("Exited with code ", "The job failed.")) or message in output


def _find_sign_in_excerpt(excerpt: str) -> str | None:
    """A job can have several failed steps. Each of them has to end on a sign."""
    lines = excerpt.strip().split("\n")
    if lines[-1].startswith(_SYSTEM_FAILURE):
        return lines[-1][:_MAX_SIGN_LENGTH]
    if len(lines) - lines.count("…") >= logs.LINES and not any(map(is_verdict, lines)):
        return None  # the excerpt of a job's log is full, and leaves out the step's end
    signs = []
    for step in failed_steps([Line(number, text) for number, text in enumerate(lines)]):
        if not _ends_normally(lines, step):
            return None
        signs.append(_find_final_sign("\n".join(lines[step.start : step.stop])))
    return signs[-1] if all(signs) else None


def _ends_normally(lines: Sequence[str], step: range) -> bool:
    """False if a signal ended `step`, or if its last line is only an annotation that more output follows."""
    last_line, following = lines[step.stop - 1], lines[step.stop :]
    if step_exit := _STEP_EXIT.match(last_line):
        return int(step_exit[1]) not in _OTHER_CAUSE_EXIT_CODES
    return not (last_line.startswith("##[error]") and following) or following[0].startswith(_NEXT_STEP)


def _find_final_sign(text: str) -> str | None:
    """The last sign in `text`, if only trailers follow it. The mark for omitted lines is no trailer."""
    text = _PIP_OUTAGE.sub(r"pip could not fetch \2: \1", text)
    for line in map(str.strip, reversed(text.split("\n"))):
        if _is_fatal_sign(line):
            return line[:_MAX_SIGN_LENGTH]
        if line and not _TRAILER.fullmatch(line):
            return None
    return None


def _is_fatal_sign(line: str) -> bool:
    if not _SIGN.search(line) or is_assertion(line) or _NOT_FATAL.search(line):
        return False
    exception = _EXCEPTION_NAME.search(line)
    return not exception or bool(_IO_EXCEPTION_NAME.search(exception[1]))
