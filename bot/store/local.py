"""History with no server: one JSON file a run, outside the working tree."""

import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from hashlib import sha256
from pathlib import Path

from bot.git import Repository
from bot.triage.evidence import CheckRun
from checks.report import Check, Report

MAX_RUNS = 200
MAX_BYTES = 50 << 20
MAX_ANCESTORS = 2_000
LATEST = "whyred/latest"


def folder(repository: Repository, environ: Mapping[str, str]) -> Path:
    if not (data := environ.get("WHYRED_DATA_DIR")):
        return repository.git_path("whyred") / "history"
    owner = repository.name() or repository.root.name  # one busy repository must not crowd out the others
    return Path(data, "history", sha256(owner.encode()).hexdigest()[:16])


def save(folder: Path, report: Report) -> None:
    """Adds a run, and drops the oldest past the limits. A disk that refuses costs only the evidence."""
    if not report.tested_commit:
        return
    file = folder / f"{time.time_ns()}-{report.tested_commit}.json"
    with suppress(OSError):
        _write(file, report)
        size = 0
        for count, kept in enumerate(_newest_first(folder)):
            size += kept.stat().st_size
            if count and (count >= MAX_RUNS or size > MAX_BYTES):
                kept.unlink()


def save_latest(repository: Repository, report: Report) -> None:
    """Keeps a run that is no evidence, such as one of uncommitted edits, so that its failures can be asked about."""
    with suppress(OSError):
        earlier = _newest_first(kept := repository.git_path(LATEST))
        _write(kept / f"{time.time_ns()}-{report.tested_commit}.json", report)
        for file in earlier:
            file.unlink()


class LocalReports:
    """The runs of the checkout that is called `name`, for correlation."""

    def __init__(self, repository: Repository, name: str, environ: Mapping[str, str]) -> None:
        self._repository, self._name, self._environ = repository, name, environ

    def failing(self, repository: str, name: str) -> Iterator[Report]:
        files = _newest_first(self._repository.git_path(LATEST)) + self._files(repository)
        return _read(sorted(files, key=lambda file: file.name, reverse=True))

    def of_commit(self, repository: str, sha: str) -> Iterator[Report]:
        return _read([file for file in self._files(repository) if _sha(file) == sha])

    def _files(self, repository: str) -> list[Path]:
        ours = repository.lower() == self._name.lower()
        return _newest_first(folder(self._repository, self._environ)) if ours else []


class LocalHistory:
    """The stored runs that bear on a Report: those of its base and the base's ancestors, or of its `own` commits."""

    def __init__(
        self,
        folder: Path | None,
        repository: Repository,
        report: Report,
        *,
        own: bool = False,
        job_doubt: str | None = None,
    ) -> None:
        """`job_doubt` is why no stored run of the current CI job can be trusted."""
        self._job_doubt = job_doubt
        self._folder, self._repository, self._report = folder, repository, report
        self._commits = f"{report.base}..{report.tested_commit}" if own else f"{report.base}"
        self._branch = report.branch if own else report.base_branch

    def list_runs(self, check: Check) -> list[CheckRun]:
        return [
            CheckRun(report.tested_commit, stored, report.run.url if report.run else None, self._find_doubt(report))
            for report in self._reports
            for stored in report.checks
            if (stored.name, stored.command, stored.variant) == (check.name, check.command, check.variant)
            and stored.status in ("passed", "failed")
        ]

    @cached_property
    def _reports(self) -> list[Report]:
        files = _newest_first(self._folder) if self._folder else []
        if not files or not self._report.base:
            return []
        ancestors = self._repository.git("rev-list", "--topo-order", f"-{MAX_ANCESTORS}", self._commits).split()
        distance = {sha: index for index, sha in enumerate(ancestors)}
        near = sorted((file for file in files if _sha(file) in distance), key=lambda file: distance[_sha(file)])
        return [stored for stored in _read(near) if self._is_comparable(stored)]

    def _is_comparable(self, stored: Report) -> bool:
        if stored.project != self._report.project:
            return False
        # In CI, a run on another branch may have had other secrets and services.
        return not stored.run or not self._branch or stored.branch == self._branch

    def _find_doubt(self, stored: Report) -> str | None:
        if not stored.run:  # the checkout may still have held what was built or installed from the change
            return "that run was not made by CI"
        if self._job_doubt:
            return self._job_doubt
        # A job's name may start with its workflow's, and pushes may have a workflow of their own.
        job_names = {job.split("/", 1)[-1] for job in (stored.job, self._report.job) if job}
        return "that run is of another job" if len(job_names) > 1 else None


def _write(file: Path, report: Report) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    partial = file.with_suffix(".part")
    partial.write_text(report.without_attachments().model_dump_json(), encoding="utf-8")
    partial.replace(file)


def _newest_first(folder: Path) -> list[Path]:
    return sorted(folder.glob("*.json"), reverse=True)


def _sha(file: Path) -> str:
    return file.stem.partition("-")[2]


def _read(files: list[Path]) -> Iterator[Report]:
    for file in files:
        with suppress(OSError, ValueError):  # a damaged file is no evidence
            yield Report.model_validate_json(file.read_bytes())
