"""The source that needs no network: a checkout's commits, and the changes that its history names."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from bot.correlation import tickets
from bot.correlation.chain import FACTS
from bot.correlation.changes import Ledger
from bot.correlation.facts import Detail, Fact, Reference
from bot.git import Repository
from bot.git.log import Commit

_COMMIT = re.compile(r"(?:([\w./-]+)@)?([0-9a-fA-F]{7,64})")
_CHANGE = re.compile(r"(?:([\w.-]+(?:/[\w.-]+)+)?([#!]))?([0-9]{1,9})")
_MERGE = ("Merge pull request ", "Merge branch ")


@dataclass
class GitSource:
    repository: Repository
    here: str
    name: str = "git"
    tracker: bool = False
    forms: Sequence[str] = ("a commit: 9c01d7e or HEAD~2", "a change: acme/shop#31, acme/shop!31 or 31")

    def parse(self, typed: str, here: str | None) -> Iterator[Reference]:
        if re.fullmatch(r"HEAD([~^][0-9]*)*", typed):
            typed = self.repository.resolve(typed) or typed
        if match := _COMMIT.fullmatch(typed):
            yield Reference("commit", match[2].lower(), match[2][:7], match[1] or self.here)
        if match := _CHANGE.fullmatch(typed):
            yield Reference("change", f"{match[2] or ''}{match[3]}", typed, match[1] or self.here, self.name)

    def find(self, text: str, here: str | None) -> Iterable[Reference]:
        return ()

    def answers(self, reference: Reference) -> bool:
        ours = f"{self.here}/".lower().startswith(f"{reference.repository}/".lower())
        return ours and reference.kind in ("commit", "change")

    def resolve(self, reference: Reference) -> Sequence[Fact]:
        if reference.kind == "commit":
            return self._commit(reference.id, reference.onward)
        if reference.by == "task":
            return self._of_ticket(reference)
        if reference.by == "commit":
            found = [each for ledger in self._ledgers if (each := ledger.change(reference.id))]
        else:
            changes = (each for ledger in self._ledgers for each in map(ledger.change, ledger.mainline) if each)
            found = [each for each in changes if reference.id in (each[0], each[0][1:])]
        return [self._change(*each, reference.onward) for each in found[:1]]

    def show(self, reference: Reference, part: str | None = None) -> Detail | None:
        return next((Detail(fact, "\n".join(fact.texts.values())) for fact in self.resolve(reference)), None)

    def search(self, words: str, repositories: Sequence[str]) -> Sequence[Fact]:
        return ()

    @cached_property
    def _ledgers(self) -> list[Ledger]:
        tips = [self.repository.resolve(tip) for tip in (self.repository.default_branch(), "HEAD") if tip]
        return [Ledger(self.repository, tip, self.here, (), str) for tip in dict.fromkeys(tips) if tip]

    def _commit(self, revision: str, onward: bool) -> list[Fact]:
        fields = "--format=%H%n%an%n%as%n%B"
        if not (shown := self.repository.ask("log", "-1", fields, "--end-of-options", f"{revision}^{{commit}}", "--")):
            return []
        sha, author, date, message = f"{shown}\n".split("\n", 3)
        change = Reference("change", sha, sha[:7], self.here, by="commit", why="merged the commit")
        title, leads = message.partition("\n")[0], [change, *([self._checks(sha)] if onward else [])]
        texts = {"the commit message": message}
        id = f"git:{self.here}@{sha}"
        return [Fact(id, "git", "commit", sha[:7], title, None, [author, date], self.here, True, leads, texts)]

    def _change(self, number: str, merge: Commit, onward: bool) -> Fact:
        subject, *body = filter(None, merge.message.splitlines())
        label, title = f"{self.here}{number}", body[0] if body and subject.startswith(_MERGE) else subject
        leads = [self._checks(merge.parents[1] if merge.parents[1:] else merge.sha or "")] if onward else []
        meta, texts = [f"merged as {merge.sha:.7}"], {"the merge commit": merge.message}
        return Fact(f"git:{label}", "git", "change", label, title, None, meta, self.here, True, leads, texts)

    def _checks(self, sha: str) -> Reference:
        return Reference("run", sha, sha[:7], self.here, by="commit", why="fails on that commit")

    def _of_ticket(self, reference: Reference) -> list[Fact]:
        """The changes that name it, and the commits that name it and came with no change."""
        project = [reference.id.rpartition("-")[0]]
        changes = {
            sha: ledger.change(sha)
            for ledger in reversed(self._ledgers)
            for sha, commit in ledger.commits.items()
            if sha and reference.id in tickets.keys(project, commit.message)
        }
        loose = [sha for sha, change in changes.items() if not change][:FACTS]
        facts = [self._change(*change, reference.onward) for change in changes.values() if change]
        return facts + [fact for sha in loose for fact in self._commit(sha, reference.onward)]
