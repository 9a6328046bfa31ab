"""Tells from history alone which change brought each commit in, and for which tickets."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from bot.correlation import tickets
from bot.git import Repository
from bot.git.log import MAX_COMMITS, Commit
from checks.report import Suspect
from checks.text.redact import Redact

# What the forges write when they merge or squash. A reference keeps its forge's sign: `#31`, `!31`.
_NAMED = re.compile(r"\AMerge pull request (#\d+) |\A.*\(([#!]\d+)\)$|^See merge request \S+(!\d+)$", re.MULTILINE)


@dataclass
class Ledger:
    """The recent history of `tip`, without diffs. `name` is the repository's, and `projects` those of its tickets."""

    repository: Repository
    tip: str
    name: str | None
    projects: Sequence[str]
    redact: Redact

    @cached_property
    def commits(self) -> dict[str | None, Commit]:
        entries = self.repository.names("log", f"--max-count={MAX_COMMITS}", "--format=%H %P%n%B", self.tip, "--")
        rows = ((shas.split(), message) for shas, _, message in (entry.partition("\n") for entry in entries))
        return {sha: Commit(sha, parents, message.strip(), []) for (sha, *parents), message in rows}

    @cached_property
    def mainline(self) -> list[str]:
        """`tip`, its first parent, and so on back."""
        return self.repository.git("rev-list", "--first-parent", f"--max-count={MAX_COMMITS}", self.tip, "--").split()

    def credit(self, suspect: Suspect, change: str | None = None, context: Sequence[str] = ()) -> Suspect:
        """The suspect as it may be shown. `change` and `context` tell of the unmerged work that it is part of."""
        commit = self.commits.get(suspect.sha)
        if commit and not change:
            merge = self._merges.get(commit.sha, commit)
            if named := self.change(commit.sha):
                change, context = f"{self.name or ''}{named[0]}", []
            context = [merge.message, *context]
        return Suspect(
            sha=suspect.sha,
            subject=self.redact(suspect.subject),
            confidence=suspect.confidence,
            reason=self.redact(suspect.reason),
            change=change if suspect.sha else None,
            tickets=tickets.keys(self.projects, commit.message if commit else "", *context),
        )

    def change(self, sha: str | None) -> tuple[str, Commit] | None:
        """The number of the change that brought a commit in, and the commit whose message says so."""
        commits = filter(None, (self._merges.get(sha), self.commits.get(sha)))
        return next(((number, commit) for commit in commits if (number := _number(commit))), None)

    @cached_property
    def _merges(self) -> dict[str | None, Commit]:
        """The commit of the mainline that brought each commit in."""
        mainline = [self.commits[sha] for sha in self.mainline if sha in self.commits]
        found = {commit.sha: commit for commit in mainline}
        for merge in reversed(mainline):
            brought = [merge]
            for commit in brought:
                fresh = [sha for sha in commit.parents if sha in self.commits and sha not in found]
                found.update(dict.fromkeys(fresh, merge))
                brought += (self.commits[sha] for sha in fresh)
        return found


def _number(commit: Commit) -> str | None:
    match = _NAMED.search(commit.message)
    return "".join(match.groups("")) if match else None
