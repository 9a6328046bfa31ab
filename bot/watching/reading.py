"""Makes a Check of each job of a run: from its test reports if it kept any, else from its log."""

import time
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

from bot.errors import ProviderError
from bot.providers.host import CiJob
from bot.publishing import may_pass
from bot.watching.watch import Watch
from checks import logs, parsers
from checks.errors import InputError
from checks.incomplete import UNCONFIRMED_END, mark_incomplete
from checks.paths import Paths
from checks.report import Check, Evidence, Failure, Verdict

MAX_JOBS_READ = 40
AT_ONCE = 4
LARGE_LOG = 500_000  # bytes
LOG_WAITS = (0.5, 1.5)  # seconds; a log can lag behind the end of its job

_RED = ("failed", "timedout", "errored")
_LOST = "the forge says: "
_LOG_ONLY = "Only the job's log was read, which does not show that every step ran. Upload a test report from the job."
_NO_OUTPUT = "The job's output was not read. Run the job again."


def checks(watch: Watch) -> tuple[list[Check], ProviderError | None]:
    """The Checks, if the run has anything to say, and an error that kept something from being read for now."""
    jobs = watch.host.jobs(watch.run)
    red = [job for job in jobs if job.status in _RED]
    cancelled = not red and any(job.status == "cancelled" for job in jobs)
    if cancelled and any(map(watch.is_alike, watch.at_commit(watch.run.commit))):
        return [], None  # what an earlier attempt found still stands
    with TemporaryDirectory(prefix="whyred-") as folder, ThreadPoolExecutor(AT_ONCE) as pool:
        reader = _Reader(watch, Path(folder), [job for job in red if not job.lost][:MAX_JOBS_READ])
        found = list(pool.map(reader.check, jobs))
    for job, check in zip(jobs, found, strict=True):
        check.name, check.duration_ms = watch.service.redact(job.name), job.duration_ms
    return found, reader.setback


def is_lost(check: Check) -> bool:
    """Whether the forge itself has said that the job's runner failed."""
    reasons = [failure.evidence.reason if failure.evidence else "" for failure in check.failures]
    return check.status == "errored" and len(reasons) == 1 and reasons[0].startswith(_LOST)


class _Reader:
    def __init__(self, watch: Watch, folder: Path, wanted: Sequence[CiJob]) -> None:
        self.host, self.run, self.redact = watch.host, watch.run, watch.service.redact
        self.logs = {job.id: folder / f"{index}.log" for index, job in enumerate(wanted)}
        self.reports: defaultdict[str, list[Path]] = defaultdict(list)
        self.setback: ProviderError | None = None
        if wanted:
            self.paths = Paths(str(folder / "checkout"), files=partial(frozenset, watch.files))
            (folder / "reports").mkdir()
            self._download_reports(wanted, folder / "reports")

    def check(self, job: CiJob) -> Check:
        if job.status == "cancelled":
            return Check(name="", status="skipped", skip_reason="cancelled")
        if job.status not in _RED:
            return Check(name="", status=job.status)
        if job.lost:
            return _unread(job, "The runner failed.", "infrastructure", f"{_LOST}{job.lost}")
        if job.id not in self.logs:
            return _unread(job, "The job failed.", "unknown", f"only the first {MAX_JOBS_READ} failed jobs are read")
        check = self._from_reports(job) or self._from_log(job)
        if check.status == "timedout":
            check.complete = False
            check.incomplete_reason = "The job timed out before its end. Fix what delayed it, or raise its timeout."
            check.failures.append(Failure(message="The job ran out of time."))
        return check

    def _download_reports(self, jobs: Sequence[CiJob], to: Path) -> None:
        try:
            for job, file in self.host.reports(self.run, jobs, to):
                self.reports[job.id].append(file)
        except ProviderError as error:
            self.reports.clear()  # a part must not pass for the whole
            self._note(error)

    def _from_reports(self, job: CiJob) -> Check | None:
        with suppress(InputError):
            check, faults, unknown = parsers.examine(self.reports[job.id], self.paths, redact=self.redact)
            if any(_is_error(each) and (each.test or each.file) for each in check.failures):
                check.status, check.output = job.status, None
                if faults or unknown:
                    mark_incomplete(check, "A report of the job could not be read. Upload only complete reports.")
                elif not check.complete:
                    mark_incomplete(check, UNCONFIRMED_END)
                return check
        return None

    def _from_log(self, job: CiJob) -> Check:
        try:
            found = self._explain(self._download_log(job))
        except ProviderError as error:
            self._note(error)
            why = "its log is missing or has expired" if error.cause == "missing" else "its log could not be fetched"
            return _unread(job, "The job failed.", "unknown", why)
        except InputError:
            return _unread(job, "The job failed.", "unknown", "its log could not be read")
        if not found.lines:
            return _unread(job, "The job failed.", "unknown", "its log is empty")
        failures = found.failures
        if job.status != "timedout" and not any(map(_is_error, failures)):
            failures = [*failures, Failure(message=found.headline or "The job failed.")]
        return Check(name="", status=job.status, failures=failures, output=found.text, incomplete_reason=_LOG_ONLY)

    def _explain(self, log: Path) -> logs.Explanation:
        explain = partial(logs.explain, log, self.redact, paths=self.paths)
        if log.stat().st_size < LARGE_LOG:
            return explain()
        # Here its many small objects would hold up the answers to webhooks, and leave the heap larger for good.
        with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as apart:
            explained = apart.submit(explain)
        return explained.result()

    def _download_log(self, job: CiJob) -> Path:
        file = self.logs[job.id]
        for wait in LOG_WAITS:
            try:
                self.host.log(self.run, job, file)
                return file
            except ProviderError as error:
                if error.cause != "missing":
                    raise
                time.sleep(wait)
        self.host.log(self.run, job, file)
        return file

    def _note(self, error: ProviderError) -> None:
        if may_pass(error):
            self.setback = error


def _is_error(failure: Failure) -> bool:
    return failure.severity == "error"


def _unread(job: CiJob, message: str, verdict: Verdict, reason: str) -> Check:
    """A job whose output is not known. No other run can add to its verdict, and it is no evidence for theirs."""
    failure = Failure(message=message, verdict=verdict, evidence=Evidence(reason=reason, url=job.url))
    return Check(name="", status="errored", failures=[failure], incomplete_reason=_NO_OUTPUT)
