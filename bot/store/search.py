"""Finds Reports by repository, and by branch, commit or change."""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, false, func, select, tuple_

from bot.review.answers import KnownRepository
from bot.store.runs import NEWEST_FIRST, Stored, load, newest, of
from bot.store.tables import repositories, runs
from checks.errors import InputError

RECENT_RUNS = 200
CHANGE = re.compile(r"(?:(?P<repository>[^\s#!]*)[#!])?(?P<number>[0-9]{1,20})")
_COMMIT = re.compile(r"[0-9a-f]{4,64}", re.IGNORECASE)

Where = ColumnElement[bool]
RunRow = Row[*tuple[Any, ...]]


def known(c: Connection) -> list[KnownRepository]:
    last = select(func.max(runs.c.started)).where(runs.c.repository == repositories.c.repository).scalar_subquery()
    rows = c.execute(select(repositories.c.name, last).order_by(repositories.c.repository))
    return [KnownRepository(name=name, last_run=started) for name, started in rows]


def spelling(c: Connection, repository: str) -> str | None:
    """The repository's name, if it has a Report."""
    name: str | None = c.scalar(select(repositories.c.name).where(repositories.c.repository == repository.lower()))
    return name


def default_branch(c: Connection, repository: str) -> str | None:
    """None until a forge has said."""
    named = repositories.c.repository == repository.lower()
    branch: str | None = c.scalar(select(repositories.c.default_branch).where(named))
    return branch


def resolve(c: Connection, repository: str, ref: str | None) -> Where:
    """The runs that `ref` names. `31` is tried as a change, then as a branch, then as a commit."""
    if not ref:
        return of(repository)
    for meaning in _meanings(c, repository, ref):
        if c.scalar(select(runs.c.id).where(of(repository), meaning).limit(1)):
            return of(repository) & meaning
    return false()


def page(c: Connection, where: Where, after: int | None, limit: int) -> Iterator[Stored]:
    return load(c, newest(older(c, where, after)).limit(limit))


def older(c: Connection, where: Where, after: int | None) -> Where:
    """Runs that arrive between two pages move nothing; if `after` was pruned, so was all the rest."""
    if after is None:
        return where
    place = (runs.c.started, runs.c.attempt, runs.c.id)
    last = c.execute(select(*place).where(where, runs.c.id == after)).first()
    return where & (tuple_(*place) < tuple(last)) if last else false()


def current(c: Connection, where: Where) -> tuple[list[Stored], list[str]]:
    """Each job's last word on the newest commit, and the names of those that spoke only of the commit before.

    What CI said outranks what was uploaded from elsewhere.
    """
    rows = recent(c, where & (runs.c.source != "outside")) or recent(c, where)[:1]
    commits = list(dict.fromkeys(row.commit for row in rows))
    ids = {row.series: row.id for row in reversed(rows) if row.commit == commits[0]}
    awaited = {row.name for row in rows if row.commit in commits[1:2] and row.series not in ids}
    return list(load(c, newest(runs.c.id.in_(ids.values())))), sorted(awaited)


def recent(c: Connection, where: Where) -> Sequence[RunRow]:
    """Without their Reports, and newest commit first: running an old commit again does not make it the newest."""
    columns = runs.c["id", "series", "name", "commit", "ok", "evidence", "started"]
    rows = c.execute(select(*columns).where(where).order_by(*NEWEST_FIRST).limit(RECENT_RUNS)).all()
    first_run: dict[str | None, tuple[datetime, int]] = {row.commit: (row.started, row.id) for row in rows}
    return sorted(rows, key=lambda row: first_run[row.commit], reverse=True)


def _meanings(c: Connection, repository: str, ref: str) -> Iterator[Where]:
    if (change := CHANGE.fullmatch(ref)) and (change["repository"] or repository).lower() == repository.lower():
        yield runs.c.change == change["number"]
    yield runs.c.branch == ref.removeprefix("refs/heads/")
    if _COMMIT.fullmatch(ref):
        yield from _commit(c, repository, ref.lower())


def _commit(c: Connection, repository: str, prefix: str) -> Iterator[Where]:
    """A head, or else a merge that was tested."""
    for column in (runs.c.commit, runs.c.tested_commit):
        starting = select(column).distinct().where(of(repository), column >= prefix, column < f"{prefix}g")
        commits = [commit for commit in c.scalars(starting.limit(2)) if commit.startswith(prefix)]
        if len(commits) > 1:
            raise InputError(f"More than one commit begins with {prefix}. Give more of it.")
        yield from (column == commit for commit in commits)
