"""Finds the test reports of failed jobs. GitHub keeps artifacts by run, and does not say which job made one."""

import logging
import re
from collections.abc import Iterator, Sequence
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryFile

from pydantic import AwareDatetime, BaseModel

from bot.errors import ProviderError
from bot.providers import unpack
from bot.providers.github import storage
from bot.providers.github.api import Api
from bot.providers.github.jobs import Job, records
from bot.providers.host import CiJob, CiRun

MAX_ARTIFACTS = 10  # of one job
CLOCK_SKEW = timedelta(seconds=5)

_NAMED_AS_REPORT = re.compile("test|unit|report|result", re.IGNORECASE)
_log = logging.getLogger(__name__)


class _Artifact(BaseModel):
    id: int
    name: str
    size_in_bytes: int = 0
    created_at: AwareDatetime | None = None


def reports(api: Api, run: CiRun, jobs: Sequence[CiJob], to: Path) -> Iterator[tuple[CiJob, Path]]:
    failed = [job for job in jobs if job.status in ("failed", "timedout")]
    path = f"/repos/{run.repository}/actions/runs/{run.run.id}/artifacts"
    listed = api.get_all(path, list[_Artifact], under="artifacts") if failed else []
    # Those of earlier attempts stay in the list.
    artifacts = [each for each in listed if (each.created_at or run.started) >= run.started and _may_hold_reports(each)]
    ran = [job for job in records(api, run) if job.conclusion != "skipped"] if artifacts else []
    makers = [(artifact, _maker(artifact, ran)) for artifact in artifacts]
    for job in failed:
        try:
            files = _files(api, run, [each for each, maker in makers if maker and str(maker.id) == job.id], to)
        except ProviderError as error:
            if error.cause not in ("rejected", "missing"):
                raise
            # Some of a job's reports would pass for all of them.
            _log.warning("The reports of job %s in %s are not read. %s", job.id, run.repository, error)
        else:
            yield from ((job, file) for file in files)


def _may_hold_reports(artifact: _Artifact) -> bool:
    return artifact.size_in_bytes <= unpack.MAX_BYTES or bool(_NAMED_AS_REPORT.search(artifact.name))


def _maker(artifact: _Artifact, jobs: Sequence[Job]) -> Job | None:
    """Of the jobs that were running then: the one that it is named after, or else the only one that failed."""
    running = [job for job in jobs if _was_running(job, artifact)]
    likeness = {job.id: _likeness(job.name, artifact.name) for job in running}
    if best := max(likeness.values(), default=0):
        running = [job for job in running if likeness[job.id] == best]
    else:
        running = [job for job in running if job.conclusion != "success"]
    return running[0] if len(running) == 1 else None


def _was_running(job: Job, artifact: _Artifact) -> bool:
    if not (job.started_at and job.completed_at and artifact.created_at):
        return True
    return job.started_at - CLOCK_SKEW <= artifact.created_at <= job.completed_at + CLOCK_SKEW


def _likeness(job: str, artifact: str) -> int:
    """How many words they share, if the artifact's name has all of the job's matrix values, or all of its name."""
    named, needed = _words(artifact), _words(job.partition("(")[2] or job)
    return len(_words(job) & named) if needed <= named else 0


def _words(name: str) -> set[str]:
    return set(re.findall(r"[0-9]+(?:\.[0-9]+)*|[^\W\d_]+", name.lower()))


def _files(api: Api, run: CiRun, artifacts: Sequence[_Artifact], to: Path) -> list[Path]:
    if len(artifacts) > MAX_ARTIFACTS or sum(each.size_in_bytes for each in artifacts) > unpack.MAX_BYTES:
        raise ProviderError("rejected", f"It kept over {MAX_ARTIFACTS} artifacts or {unpack.MAX_BYTES >> 20} MB.")
    files: list[Path] = []
    for artifact in artifacts:
        with TemporaryFile() as archive:
            path = f"/repos/{run.repository}/actions/artifacts/{artifact.id}/zip"
            storage.download(api, path, archive, unpack.MAX_BYTES)
            files += unpack.report_files(archive, to)
        if sum(file.stat().st_size for file in files) > unpack.MAX_BYTES:
            raise ProviderError("rejected", f"They are larger than {unpack.MAX_BYTES >> 20} MB.")
    return files
