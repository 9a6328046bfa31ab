"""The text of `cargo test`: one test binary after another."""

import re
from collections import Counter
from itertools import pairwise

from checks.parsers import incomplete
from checks.parsers.excerpt import Excerpt
from checks.parsers.frames import frames
from checks.parsers.results import Results
from checks.parsers.source import Source

_TARGET = re.compile(
    r" ++(?:Running (?P<unit>unittests )?(?P<file>[^(]++)\((?:.*[/\\])?(?P<crate>\w++)-\w{16}(?:\.exe)?\)"
    r"|Doc-tests \S++)$"
)
_RUNNING = re.compile(r"running (\d{1,9}) tests?$")
_TEST = re.compile(r"test (?P<name>.+?) \.\.\. (?P<outcome>ok|FAILED|ignored)\b|(?P<quiet>\S.*) --- FAILED$")
_SECTION = re.compile(r"---- (.+) stdout ----$")
_TOTALS = re.compile(r"test result: \w++\. (\d{1,9}) passed; (\d{1,9}) failed; (\d{1,9}) ignored; (\d{1,9}) measured")
_RERUN = re.compile(r"error: (?:doc)?test failed, to rerun")
_RERUN_OPTIONS = re.compile(rf"{_RERUN.pattern} pass [`'](.*)[`']")
_BETWEEN = re.compile(
    rf"$|{_RERUN.pattern}|Caused by:$|  process didn't exit|all doctests ran in| ++`-[^`]++`$"
    r"| ++Running `"  # --verbose prints the command line in place of the target
)
_ALL_RAN = re.compile(r"error: (\d{1,9}) targets? failed:")  # written only with --no-fail-fast
_DOC_TEST = re.compile(r"(?>(?P<file>.+?) - )(?P<item>.*?)\(line (?P<line>\d{1,9})\)")
_MODE = re.compile(r" - (?:should panic|compile fail|compile)$")
_PANIC = re.compile(r"thread '(?P<thread>[^']*+)' (?:\(\d++\) )?panicked at (?:'(?P<message>.*)', )?")
_AFTER_MESSAGE = ("stack backtrace:", "note: run with ")


def recognises(start: str) -> bool:
    return bool(_RUNNING.match(start) or _TARGET.match(start))


def parse(source: Source, results: Results) -> None:
    target = None
    sound, stopped, has_custom_harness = True, False, False
    failed_target_count, has_unexplained_target = 0, False
    while (line := source.peek()) is not None and (recognises(line) or _BETWEEN.match(line) or _ALL_RAN.match(line)):
        next(source)
        if running := _RUNNING.match(line):
            binary = _Binary(int(running[1]), target)
            binary.read(source)
            if binary.failed:
                binary.read_rerun_options(source)
            binary.report(results)
            sound &= binary.ended
            stopped |= bool(binary.failed)
            if binary.failed or binary.crashed:
                failed_target_count += 1
                _report_hook_output(source, results)
            target = None
        elif heading := _TARGET.match(line):
            has_custom_harness |= target is not None
            target = heading
        elif _RERUN.match(line):
            stopped = True
        elif all_ran := _ALL_RAN.match(line):
            stopped = False
            has_unexplained_target |= int(all_ran[1]) > failed_target_count
    if stopped:
        results.mark_incomplete(incomplete.CARGO_FAIL_FAST)
    if has_custom_harness or target:
        results.mark_incomplete(incomplete.CARGO_HARNESS)
    if has_unexplained_target:
        results.mark_incomplete(incomplete.CARGO_TARGET)
    results.finish("cargo-test", complete=sound)


def _report_hook_output(source: Source, results: Results) -> None:
    """Only an exit handler prints between a failed binary's totals and cargo's next line."""
    source.skip(until=bool)
    line = source.peek() or ""
    if not (recognises(line) or _BETWEEN.match(line) or line.startswith("error: ")):
        results.mark_hook_output("cargo test", line)


class _Binary:
    def __init__(self, announced: int, target: re.Match[str] | None) -> None:
        self.announced, self.target = announced, target
        self.totals: Counter[str] = Counter()
        self.failed: dict[str, None] = {}
        self.output: dict[str, list[Excerpt]] = {}  # with --nocapture, one for each panic of a thread
        self.ended = self.crashed = False
        self.rerun_options = ""  # such as `-p shop --test api`

    def read(self, source: Source) -> None:
        kept = Excerpt()
        heading = ""
        for line in source.until(lambda line: _RERUN.match(line) or _TARGET.match(line)):
            if self._ends(line):
                return
            if line in ("failures:", "successes:"):
                heading, kept = line, Excerpt()
            elif section := _SECTION.match(line):
                kept = Excerpt()
                self.output[section[1]] = [kept]
                heading = "section"
            elif heading == "failures:" and line.startswith("    "):
                self.failed[line.strip()] = None
            elif not heading and (test := _TEST.match(line)):
                outcome, kept = test["outcome"] or "FAILED", Excerpt()
                self.totals[outcome] += 1
                if outcome == "FAILED":
                    self.failed[_MODE.sub("", test["name"] or test["quiet"])] = None
            else:
                if not heading and (panic := _PANIC.match(line)):  # --nocapture
                    kept = Excerpt()
                    self.output.setdefault(panic["thread"], []).append(kept)
                kept.add_line(line)
        self.crashed = bool(_RERUN.match(source.peek() or ""))

    def read_rerun_options(self, source: Source) -> None:
        """cargo names a failed target after its totals, even with --quiet."""
        source.skip(until=bool)
        if rerun := _RERUN_OPTIONS.match(source.peek() or ""):
            self.rerun_options = rerun[1]

    def _ends(self, line: str) -> bool:
        """A test may print another run's totals, so these must add up."""
        if totals := _TOTALS.match(line):
            passed, failed, ignored, measured = map(int, totals.groups())
            if passed + failed + ignored + measured == self.announced:
                self.totals = Counter(ok=passed + measured, FAILED=failed, ignored=ignored)
                self.ended = True
        return self.ended

    def report(self, results: Results) -> None:
        results.count(passed=self.totals["ok"], skipped=self.totals["ignored"])
        results.count_undescribed("cargo test", self.totals["FAILED"] - len(self.failed))
        crate = (self.target and self.target["crate"]) or ""
        for name in self.failed:
            excerpts = self.output.get(name, [Excerpt()])
            output = excerpts[-1]
            file: str | None
            if doc := _DOC_TEST.match(name):  # its line stays out of its name, which must outlive an edit above it
                test, file, line = f"{doc['item']}(doc test)", doc["file"], int(doc["line"])
            else:
                file, line = self._own_file(name, output), None
                test = f"{crate}::{name}" if crate and not file else name
            results.failed_test(
                test,
                _reason(output),
                output,
                file=file,
                joiner=" > ",
                line=line,
                records=[excerpt.get_full_text() for excerpt in excerpts],
                truncated=name not in self.output,  # with --nocapture, a returned error names no test
                discriminator=self._get_discriminator(file, crate),
            )
        if self.crashed:
            results.failed_test(crate, "The test binary ended before its tests did.", (), file=None, joiner=" > ")

    def _get_discriminator(self, file: str | None, crate: str) -> str:
        """A binary that is named after the failure's `file` is omitted, so that the file can be renamed."""
        options = self.rerun_options or f"--test {crate}"
        target_file = (self.target and self.target["file"]) or ""
        if file and target_file and file.endswith(target_file.strip()):
            return re.sub(r"--test \S*|--lib", "", options).strip()
        return options if self.rerun_options or crate else ""

    def _own_file(self, name: str, output: list[str]) -> str | None:
        """The test's frame in a backtrace, else the integration test's file, else where it panicked."""
        below = (after for line, after in pairwise(output) if line.endswith(f"::{name}"))
        if own := frames(below):
            return own[0].file
        files = [frame.file for frame in frames(output)]
        if self.target and self.target["file"] and not self.target["unit"] and "::" not in name:
            target = self.target["file"].strip()
            return next((file for file in files if file.endswith(target)), target)
        return next(iter(files), None)


def _reason(output: list[str]) -> str:
    """What follows the last panic, or else all that the test printed."""
    reason: list[str] = []
    over = False
    for line in output:
        if panic := _PANIC.match(line):
            reason, over = [panic["message"] or ""], False
        elif not (over := over or line.startswith(_AFTER_MESSAGE)):
            reason.append(line)
    return "\n".join(filter(None, reason))
