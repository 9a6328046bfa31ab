"""The bot's stored runs, in the two shapes in which triage asks for evidence."""

from collections import defaultdict
from collections.abc import Sequence

from bot.git import Repository
from bot.store.local import MAX_ANCESTORS
from bot.store.runs import Stored
from bot.triage.evidence import CheckRun, NoEvidenceError
from checks.report import Check


def ancestry(repository: Repository, commits: str) -> list[str]:
    """A commit and its ancestors, or a range, nearest first."""
    return repository.git("rev-list", "--topo-order", f"-{MAX_ANCESTORS}", commits, "--").split()


class StoredHistory:
    """The runs of one workflow on some commits, in the order of the commits."""

    def __init__(self, stored: Sequence[Stored], commits: Sequence[str]) -> None:
        by_commit = defaultdict(list)
        for each in stored:
            by_commit[each.report.commit].append(each.report)
        self._reports = [report for sha in commits for report in by_commit.get(sha, ())]

    def list_runs(self, check: Check) -> list[CheckRun]:
        return [
            CheckRun(report.commit, stored, report.run.url if report.run else None)
            for report in self._reports
            for stored in report.checks
            if (stored.name, stored.command) == (check.name, check.command) and stored.status in ("passed", "failed")
        ]


class OtherAttempts:
    """Stands in for reruns. The bot runs nothing, but CI may have run the same commit before."""

    def __init__(self, same_commit: StoredHistory, base_name: str) -> None:
        self._history, self._base_name = same_commit, base_name
        self._given: defaultdict[str, int] = defaultdict(int)

    def run_check(self, check: Check, revision: str | None, **options: object) -> CheckRun:
        passes_first = sorted(self._history.list_runs(check), key=lambda run: run.check.failed)
        if revision:
            raise NoEvidenceError(f"no run of this job on {self._base_name} is stored that could tell")
        if not (left := passes_first[self._given[check.name] :]):
            raise NoEvidenceError("no other attempt of this job is stored")
        self._given[check.name] += 1
        return CheckRun(None, left[0].check, left[0].url)
