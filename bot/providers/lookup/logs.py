"""The lines that explain a job's log, or those of a run's failed jobs."""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from bot.errors import ProviderError
from bot.providers.lookup.records import Reader, Run, each
from checks import logs
from checks.text.redact import Redact

MAX_JOBS = 5
MAX_BYTES = 2_000_000  # of a log's end. It is read while a caller waits


def explained(reader: Reader, repository: str, run: Run, redact: Redact) -> str:
    jobs = [run] if "/" in run.id else [job for job in reader.jobs(repository, run) if job.failed]
    told = each(partial(_of_job, reader, repository, redact), jobs[:MAX_JOBS])
    if not jobs or jobs[MAX_JOBS:]:
        lead = f"{len(jobs) - MAX_JOBS} more jobs failed." if jobs else "No job of this run has failed."
        told.append(f"{lead} The part `jobs` lists them. Ask for the log of one as `{repository} job ID`.")
    return "\n\n".join(told)


def _of_job(reader: Reader, repository: str, redact: Redact, job: Run) -> list[str]:
    head = f"{job.name}: {job.status} ({job.id})"
    try:
        data = reader.log(repository, job.id.rpartition("/")[2], MAX_BYTES)
    except ProviderError as error:
        if error.cause != "missing":
            raise
        return [f"{head}\nIts log is not there yet, or has expired."]
    if len(data) >= MAX_BYTES:  # the cut may have halved a secret
        head, data = f"{head}, from the last {MAX_BYTES // 10**6} MB of its log", data.partition(b"\n")[2]
    with TemporaryDirectory(prefix="whyred-") as folder:
        (file := Path(folder, "job.log")).write_bytes(data)
        excerpt = logs.explain(file, redact).text
    return [f"{head}\n{excerpt or 'Its log is empty.'}"]
