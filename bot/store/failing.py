"""The stored Reports, as correlation asks for them."""

from collections.abc import Iterator
from dataclasses import dataclass

from sqlalchemy import select

from bot.store import runs, tables
from bot.store.database import Database
from checks.report import Report

MAX_REPORTS = 50  # for each way to read a name


@dataclass(frozen=True)
class StoredReports:
    """No connection is held between two Reports."""

    database: Database

    def failing(self, repository: str, name: str) -> Iterator[Report]:
        columns = tables.failures.c
        named = (columns.test == name) | columns.test.contains(name, autoescape=True)
        readings = [columns.id == name, (columns.test_name == runs.test_name(name)) & named]
        if name.rpartition(":")[2].isdecimal():
            readings.append(columns.file_name == runs.file_name(name))
        places = select(columns.started, columns.run).distinct().where(columns.repository == repository.lower())
        newest = places.order_by(columns.started.desc(), columns.run.desc()).limit(MAX_REPORTS)
        return self._reports([newest.where(reading) for reading in readings])

    def of_commit(self, repository: str, sha: str) -> Iterator[Report]:
        """What was uploaded from outside CI is no check of a commit."""
        columns = tables.runs.c
        places = select(columns.started, columns.attempt, columns.id)
        newest = places.where(runs.of(repository), columns.source != "outside").order_by(*runs.NEWEST_FIRST)
        heads = (columns.commit, columns.tested_commit)
        return self._reports([newest.where(head == sha.lower()).limit(MAX_REPORTS) for head in heads])

    def _reports(self, queries: list[runs.Rows]) -> Iterator[Report]:
        """Each query gives a run's place in time, which ends in its id."""
        with self.database.read() as c:
            found = {tuple(row) for query in queries for row in c.execute(query)}
        for *_, id in sorted(found, reverse=True):
            with self.database.read() as c:
                stored = runs.get(c, id)
            if stored:
                yield stored.report
