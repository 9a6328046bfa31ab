"""Collects what parsers find. Counting, capping, redacting and placing happen here and nowhere else."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path
from textwrap import dedent

from checks import confined
from checks.parsers import incomplete
from checks.parsers.excerpt import has_omitted_text
from checks.parsers.fixes import Text, Unit
from checks.parsers.frames import Place, frames
from checks.paths import Paths
from checks.report import MAX_FAILURES, Check, Failure, Fix, Severity, Summary
from checks.text.clean import clean
from checks.text.redact import Redact

LONGEST_NAME = 2_000
LONGEST_MESSAGE = 1_000
LONGEST_DETAIL = 4_000
WIDEST_LINE = 500
MAX_QUOTE_LENGTH = 160
LARGEST_SOURCE = 2 << 20

_NO_REASON = "No reason was given."


class Results:
    def __init__(self, paths: Paths, redact: Redact) -> None:
        self.package = ""  # the workspace package whose output is being read
        self.written = 0.0  # when that output was last written to
        self.faults: list[str] = []  # why each broken report could not be read
        self._root = paths.root
        self._source = lru_cache(8)(self._read_source)
        self._place = cache(paths.place)
        self._redact = redact
        self._summary = Summary()
        self._failures: list[Failure] = []
        self._tools: list[str] = []
        self._complete = True
        self._incomplete_reason: str | None = None
        self._incomplete_tool: str | None = None

    @property
    def runs(self) -> int:
        """How many runs of a tool have been read."""
        return len(self._tools)

    @property
    def tests_failed(self) -> int:
        return self._summary.tests_failed

    def place(self, file: str) -> str | None:
        """The repository's name for a path that the current package printed."""
        return self._place(file, self.package)

    def source(self, file: str, unit: Unit) -> Text | None:
        """The file that a fix is for, unless it is outside the root or has changed since the report."""
        placed = self.place(file) if file and len(self._failures) < MAX_FAILURES else None
        return self._source(placed, unit, self.written) if placed else None

    def diagnostic(
        self,
        message: str,
        place: Place | None,
        *,
        severity: Severity,
        rule: str | None,
        detail: Sequence[str] = (),
        fix: Fix | None = None,
        truncated: bool = False,
    ) -> None:
        if severity == "error":
            self._summary.errors += 1
        else:
            self._summary.warnings += 1
        if len(self._failures) < MAX_FAILURES:
            self._keep(message, place, detail, severity=severity, rule=rule, fix=fix, truncated=truncated)

    def failed_test(
        self,
        name: str,
        message: str,
        trace: Sequence[str],
        *,
        file: str | None,
        joiner: str,
        line: int | None = None,
        records: Sequence[str] = (),
        captured_output: str = "",
        captured_log: str = "",
        truncated: bool = False,
        discriminator: str = "",
    ) -> None:
        """The test's id is its file, `joiner` and `name`. It points at the deepest frame in its own file, or `line`.

        `records` holds the full text of each error that the test reported, in any order, if `trace` omits anything.
        `captured_output` is the test's stdout and stderr, if the runner reports them apart from the errors.
        `captured_log` is its log or console output, of which only the exception lines count.
        `truncated` is for an omission that the text itself does not show.
        `discriminator` tells the test from others that have, or may later have, its id. Only the fingerprint has it.
        """
        self._summary.tests_failed += 1
        if len(self._failures) >= MAX_FAILURES:
            return
        own = file and self.place(file)
        mine = (frame for frame in frames(trace) if self.place(frame.file) == own)
        place = next(mine, Place(file, line)) if file else None
        test = joiner.join(filter(None, [own or file, name]))
        self._keep(
            message,
            place,
            trace,
            test=test,
            records=records,
            captured_output=captured_output,
            captured_log=captured_log,
            truncated=truncated,
            discriminator=discriminator,
        )

    def count(self, *, passed: int = 0, skipped: int = 0, flaky: int = 0, failed: int = 0) -> None:
        """Tests that have no failure to show."""
        self._summary.tests_passed += passed
        self._summary.tests_skipped += skipped
        self._summary.tests_flaky += flaky
        self._summary.tests_failed += max(failed, 0)

    def count_undescribed(self, tool: str, failed_count: int) -> None:
        """`failed_count` is the tool's own total of failures, less those that it described."""
        if failed_count:
            self.count(failed=failed_count)
            self.mark_incomplete(incomplete.TOTALS_DISAGREE.format(tool=tool))

    def unreadable(self, why: str) -> None:
        """A broken report fails its check, whatever the readable part says."""
        self.faults.append(why)

    def mark_incomplete(self, reason: str) -> None:
        """`reason` gives the cause and the change that would fix it. The first one is reported."""
        self._complete = False
        self._incomplete_reason = self._incomplete_reason or reason

    def mark_hook_output(self, tool: str, line: str) -> None:
        """`line` is what a suite-level hook printed after the last test, or empty if there is no such line."""
        if line:
            quote = _shorten(self._redact(clean(line)).strip().replace("`", "'"), MAX_QUOTE_LENGTH)
            self.mark_incomplete(incomplete.HOOK_OUTPUT.format(tool=tool, line=quote))

    def finish(self, tool: str, *, complete: bool) -> None:
        """Ends one run of a tool. It is complete if it ran to its end, and its totals are what was read."""
        self._tools.append(tool)
        self._complete &= complete
        if not complete and tool != "generic":
            self._incomplete_tool = self._incomplete_tool or tool

    def check(self) -> Check:
        summary = self._summary
        total = summary.errors + summary.warnings + summary.tests_failed + len(self.faults)
        for why in self.faults[: MAX_FAILURES - len(self._failures)]:
            self._keep(why, None, ())
        if summary.tests_failed and not self._failures:
            self._keep(f"The output counts {summary.tests_failed} failed, and does not say which.", None, ())
        failed = bool(summary.errors or summary.tests_failed or self.faults)
        complete = self._complete and bool(self._tools) and not self.faults
        incomplete_reason = self._incomplete_reason
        if failed and not complete:
            incomplete_reason = self._get_incomplete_reason()
        return Check(
            name="parse",
            parser="+".join(dict.fromkeys(tool for tool in self._tools if tool != "generic")) or "generic",
            status="failed" if failed else "passed",
            complete=complete,
            incomplete_reason=self._name(incomplete_reason),
            summary=summary,
            failures=self._failures,
            failure_total=total if total > len(self._failures) else None,
        )

    def _get_incomplete_reason(self) -> str:
        if self.faults:
            return f"{self.faults[0]} {incomplete.FIX_REPORT}"
        if self._incomplete_reason:
            return self._incomplete_reason
        if self._incomplete_tool:
            return incomplete.UNCONFIRMED_OUTPUT.format(tool=self._incomplete_tool)
        return incomplete.UNPARSED_OUTPUT

    def _read_source(self, placed: str, unit: Unit, written: float) -> Text | None:
        if Path(placed).anchor:  # on Windows, to resolve it could ask the network
            return None
        with suppress(OSError, ValueError, RuntimeError):
            root = Path(self._root).resolve()
            file = (root / placed).resolve()
            if file.is_relative_to(root) and file.is_file():
                status = file.stat()
                if status.st_size <= LARGEST_SOURCE and status.st_mtime <= written:
                    return Text(confined.read(root, file, LARGEST_SOURCE).decode("utf-8-sig"), unit)
        return None

    def _keep(
        self,
        message: str,
        place: Place | None,
        detail: Sequence[str],
        *,
        severity: Severity = "error",
        rule: str | None = None,
        test: str | None = None,
        fix: Fix | None = None,
        records: Sequence[str] = (),
        captured_output: str = "",
        captured_log: str = "",
        truncated: bool = False,
        discriminator: str = "",
    ) -> None:
        # A green run does not compile these modules' patterns.
        from checks.fingerprint.exception_lines import find_exception_lines
        from checks.fingerprint.hashing import compute_fingerprint

        file = place and self.place(place.file)
        full_message = self._redact(clean(message))
        full_detail = self._redact(clean("\n".join(detail)))
        exception_lines = find_exception_lines(clean(f"{captured_output}\n{captured_log}"))
        fingerprint = compute_fingerprint(
            full_message.strip() or _NO_REASON,
            [self._redact(clean(record)) for record in records] or [full_detail],
            root=self._redact(self._root),
            file=self._name(file),
            is_test=bool(test),
            get_captured_output=lambda: self._redact(clean(captured_output)),
            exception_lines=[self._redact(line) for line in exception_lines],
            discriminator=self._redact(clean(discriminator)),
        )
        truncated = truncated or fingerprint.truncated or any(map(has_omitted_text, [message, *(records or detail)]))
        failure = Failure(
            severity=severity,
            file=self._name(file),
            line=place.line or None if place and file else None,
            column=place.column or None if place and file else None,
            rule=self._name(rule),
            test=self._name(test),
            message=_shorten_text(full_message, LONGEST_MESSAGE).strip() or _NO_REASON,
            detail=_shorten_text(full_detail, LONGEST_DETAIL) or None,
            fingerprint=fingerprint.digest,
            truncated=truncated or None,
            fix=fix if fix and file and self._can_show(fix) else None,
        )
        self._failures.append(failure)

    def _can_show(self, fix: Fix) -> bool:
        """A repair that was cut, cleaned or redacted would break the file."""
        return len(fix.text) <= LONGEST_DETAIL and self._redact(clean(fix.text)) == fix.text

    def _name(self, name: str | None) -> str | None:
        return _shorten(self._redact(clean(name)), LONGEST_NAME) if name else None


def _shorten_text(text: str, limit: int) -> str:
    narrow = (line if len(line) <= WIDEST_LINE else line[:WIDEST_LINE] + "…" for line in text.split("\n"))
    return _shorten(dedent("\n".join(narrow)).strip("\n"), limit)


def _shorten(text: str, limit: int) -> str:
    """Keeps both ends: some traces start with the cause, and others end with it."""
    half = limit // 2
    return text if len(text) <= limit else f"{text[:half]}…{text[1 - half :]}"
