"""Knows the keys of the known projects, so that a ticket is named even where no tracker is connected."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from bot.correlation import tickets
from bot.correlation.facts import Detail, Fact, Reference


@dataclass
class KeySource:
    projects: Sequence[str]
    alone: bool = False  # no tracker answers for them, so a key at the start leads to its changes from here
    name: str = "tickets"
    tracker: bool = False  # it has nothing to tell

    def __post_init__(self) -> None:
        self.forms: Sequence[str] = [f"a ticket: {project}-42" for project in self.projects[:1]]

    def parse(self, typed: str, here: str | None) -> Iterable[Reference]:
        return [reference for reference in self.find(typed, here) if reference.id == typed.upper()]

    def find(self, text: str, here: str | None) -> Iterable[Reference]:
        return [Reference("task", key, key) for key in tickets.keys(self.projects, text)]

    def answers(self, reference: Reference) -> bool:
        is_start = reference.onward and (reference.kind, reference.by) == ("task", None)
        return self.alone and is_start and bool(tickets.keys(self.projects, reference.id))

    def resolve(self, reference: Reference) -> Sequence[Fact]:
        key, meta = reference.id, ["no tracker is connected"]
        leads = [Reference("change", key, key, by="task", onward=True, why=f"names {key}")]
        return [Fact(f"{self.name}:{key}", self.name, "task", key, "", meta=meta, private=False, references=leads)]

    def show(self, reference: Reference, part: str | None = None) -> Detail | None:
        return None

    def search(self, words: str, repositories: Sequence[str]) -> Sequence[Fact]:
        return ()
