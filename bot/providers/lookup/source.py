"""Answers references, on any forge."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from bot.correlation import tickets
from bot.correlation.facts import Detail, Fact, Reference
from bot.errors import ProviderError
from bot.providers.lookup import files, logs
from bot.providers.lookup.notation import ID, NUMBER, REF, SEGMENT, SHA, Notation
from bot.providers.lookup.records import Commit, Item, Numbered, Place, Project, Reader, Run, each
from bot.providers.lookup.wording import Record, fact_of
from checks.errors import InputError
from checks.threads import run_in_background

MAX_WORDS = 12

_SCOPE = re.compile(f"{SEGMENT}(?:/{SEGMENT})*")
_WORD = re.compile(r"\w+(?:[-.]\w+)*")  # no quote, colon or leading minus, so nothing that a search acts on
_IDS = {  # by kind, and by the kind that the id is of
    ("repository", None): f"(?:{REF})?",
    ("commit", None): SHA,
    ("change", None): NUMBER,
    ("change", "commit"): SHA,
    ("change", "task"): f"[A-Za-z][A-Za-z0-9_]*-{NUMBER}",
    ("task", None): NUMBER,
    ("run", None): f"{ID}|(?:{ID}/)?job/{ID}",
    ("run", "commit"): SHA,
}
_PARTS = {"change": ("diff", "discussions", "jobs"), "task": ("discussions",), "run": ("jobs", "log")}


class ForgeSource:
    tracker = False

    def __init__(self, notation: Notation, reader: Reader) -> None:
        self.name, self.forms = notation.provider, notation.forms
        self._notation, self._reader = notation, reader

    def parse(self, typed: str, here: str | None) -> Sequence[Reference]:
        return self._notation.parse(typed, here)

    def find(self, text: str, here: str | None) -> Sequence[Reference]:
        return self._notation.find(text, here)

    def answers(self, reference: Reference) -> bool:
        id, repository = _IDS.get((reference.kind, reference.by)), reference.repository or ""
        if not (id and re.fullmatch(id, reference.id) and reference.provider in (None, self.name)):
            return False
        return self._is_scope(repository) if reference.by == "task" else self._is_repository(repository)

    def resolve(self, reference: Reference) -> Sequence[Fact]:
        return [fact_of(self._notation, *found, reference.onward) for found in self._look_up(reference)]

    def show(self, reference: Reference, part: str | None = None) -> Detail | None:
        if not (found := self._look_up(reference)):
            return None
        place, record = found[0]
        fact = fact_of(self._notation, place, record, reference.onward)
        parts = _PARTS.get(fact.kind, ())
        if part and part not in parts:
            advice = f"Ask for one of: {', '.join(parts)}." if parts else "Ask for it whole."
            raise InputError(f"{fact.label} has no part {part!r}. {advice}")
        if reference.path is not None:
            return Detail(fact, files.text(self._reader, place.repository, reference.path, _ref(record)), parts)
        if isinstance(record, Run) and part == "log":
            return Detail(fact, "", parts, partial(logs.explained, self._reader, place.repository, record))
        return Detail(fact, self._text(place.repository, record, part), parts)

    def search(self, words: str, repositories: Sequence[str]) -> Sequence[Fact]:
        plain = [word[:64] for word in _WORD.findall(words)[:MAX_WORDS]]
        kinds: list[Numbered] = ["change", "task"] if plain else [] if words else ["change"]
        asked = [(scope, kind, plain) for scope in repositories if self._is_scope(scope) for kind in kinds]
        hits = each(partial(self._hits, only_open=not words), asked)
        return [fact_of(self._notation, *found) for found in self._placed(hits)]

    def _is_repository(self, name: str) -> bool:
        return bool(re.fullmatch(self._notation.repository, name))

    def _is_scope(self, name: str) -> bool:
        return self._is_repository(name) or ("/" not in name and bool(_SCOPE.fullmatch(name)))

    def _look_up(self, reference: Reference) -> Sequence[tuple[Place, Record]]:
        if not (reference.repository and self.answers(reference)):
            return []
        try:
            if reference.by == "task":
                return self._changes_for(reference.id.upper(), reference.repository)
            with run_in_background(self._reader.place, reference.repository) as asked:
                records, place = self._records(reference, reference.repository), asked.result()
        except ProviderError as error:
            if error.cause == "missing":
                return []
            raise
        # An issue that was transferred answers from its new repository, which may be out of bounds.
        names = ("", place.repository.lower())
        return [(place, one) for one in records if not isinstance(one, Item) or one.repository.lower() in names]

    def _records(self, reference: Reference, repository: str) -> Sequence[Record]:
        reader, id = self._reader, reference.id
        match reference.kind, reference.by:
            case "repository", _:
                return [replace(reader.project(repository), ref=id)]
            case "commit", _:
                return [reader.commit(repository, id)]
            case "change", "commit":
                return _origin(reader.changes_of(repository, id), id)
            case "run", "commit":
                failed = [run for run in reader.runs_of(repository, id) if run.failed]
                return each(lambda run: [job for job in reader.jobs(repository, run) if job.failed] or [run], failed)
            case "run", _:
                return [reader.run(repository, id)]
        return [reader.item(repository, "task" if reference.kind == "task" else "change", id)]

    def _changes_for(self, key: str, scope: str) -> Sequence[tuple[Place, Item]]:
        """No forge searches within branch names, so the latest changes are looked through as well."""
        asked: list[tuple[str, Numbered, list[str]]] = [(scope, "change", [key]), (scope, "change", [])]
        project = [key.rpartition("-")[0]]
        hits = each(self._hits, asked)
        return self._placed([(at, it) for at, it in hits if key in tickets.keys(project, it.branch, it.title, it.body)])

    def _hits(
        self, asked: tuple[str, Numbered, list[str]], only_open: bool = False
    ) -> Sequence[tuple[Place | None, Item]]:
        try:
            hits = self._reader.search(*asked, only_open)
        except ProviderError as error:
            if error.cause == "missing":
                return []
            raise
        return [hit for hit in hits if f"{hit[1].repository}/".lower().startswith(f"{asked[0]}/".lower())]

    def _placed(self, hits: Sequence[tuple[Place | None, Item]]) -> Sequence[tuple[Place, Item]]:
        unknown = {item.repository for place, item in hits if not place}
        places = dict(each(lambda name: [(name, self._reader.place(name))], unknown))
        return list(
            {(it.repository, it.kind, it.number): (at or places[it.repository], it) for at, it in hits}.values()
        )

    def _text(self, repository: str, record: Record, part: str | None) -> str:
        reader = self._reader
        match record, part:
            case Project() as project, _:
                return files.overview(reader, repository, project)
            case Commit() as commit, _:
                return commit.message.strip()
            case Run() as run, _:
                return _statuses([run] if "/" in run.id else reader.jobs(repository, run))
            case Item() as change, "diff":
                patches = reader.patches(repository, change)
                return "\n".join(
                    f"--- a/{old}\n+++ b/{new}\n{hunks.rstrip() or 'The forge shows no lines of this file.'}"
                    for old, new, hunks in patches
                )
            case Item() as item, "discussions":
                remarks = reader.remarks(repository, item)
                return "\n\n".join(f"{it.author}{it.where and ' on '}{it.where}:\n{it.body}" for it in remarks)
            case Item() as change, "jobs":
                runs = reader.runs_of(repository, change.head)
                return _statuses(each(lambda run: reader.jobs(repository, run) or [run], runs))
        assert isinstance(record, Item)
        return f"{record.branch and 'Branch: '}{record.branch}\n\n{record.body}".strip()


def _ref(record: Record) -> str:
    match record:
        case Project():
            return record.ref
        case Item():
            return record.head
    return record.sha if isinstance(record, Commit) else record.commit


def _origin(changes: Sequence[Item], sha: str) -> Sequence[Item]:
    """Later changes may carry a commit onward, as from a development branch to a release."""
    if merged := [change for change in changes if change.state == "merged"]:
        return [min(merged, key=lambda change: (sha not in change.merged_as, change.merged_at))]
    return [change for change in changes if change.state == "open"]


def _statuses(runs: Sequence[Run]) -> str:
    return "\n".join(f"{run.name}: {run.status} ({run.id})" for run in runs)
