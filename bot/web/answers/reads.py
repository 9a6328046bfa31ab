"""The answers that come from the store. Routes and pages both ask here, so they share their access rules."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import TypeVar

from flask import abort
from sqlalchemy import Connection

from bot.agents.reporting import served
from bot.agents.tools import MAX_ID
from bot.review import answers
from bot.store import history, overview, runs, search, trends
from bot.web.answers import queries
from bot.web.auth import Grant

_Row = TypeVar("_Row")


def repository(c: Connection, grant: Grant, name: str) -> str:
    """Its stored spelling. What a token may not see is answered as what does not exist."""
    if not grant.allows(name) or not (spelt := search.spelling(c, name)):
        abort(404, "That repository has no report, or the token does not cover it. See /api/v1/repositories.")
    return spelt


def report(c: Connection, grant: Grant, id: str) -> answers.StoredReport:
    stored = runs.whole(c, int(id)) if id.isdecimal() and len(id) < len(str(MAX_ID)) else None
    if not stored or not grant.allows(stored.report.repository or ""):
        abort(404, "No report has that id, or the token does not cover its repository.")
    return served(stored)


def run_list(c: Connection, grant: Grant, query: queries.OfRef) -> answers.Runs:
    name = repository(c, grant, query.repository)
    found = overview.run_list(c, search.resolve(c, name, query.ref), query.cursor, query.size + 1)
    more = str(found[query.size - 1].id) if found[query.size :] else None
    return answers.Runs(repository=name, runs=found[: query.size], next=more)


def failure(c: Connection, grant: Grant, query: queries.OneFailure, id: str) -> answers.FailureHistory:
    name = repository(c, grant, query.repository)
    found = history.failure(c, name, id, report=query.report, after=query.cursor, limit=query.size)
    return found or abort(404, "No such failure is stored. Take its id from a report of this repository.")


def test_history(c: Connection, grant: Grant, query: queries.OneTest) -> answers.TestHistory:
    found = history.test(c, repository(c, grant, query.repository), query.name, after=query.cursor, limit=query.size)
    return found or abort(404, "No stored run has failed that test. Give its whole name, as a report has it.")


def flaky(c: Connection, grant: Grant, query: queries.InRepository) -> answers.FlakyTests:
    name = repository(c, grant, query.repository)
    tests, more = _page(query, history.flaky(c, name, query.start, query.size + 1))
    return answers.FlakyTests(repository=name, tests=tests, next=more)


def health(c: Connection, grant: Grant, query: queries.Branch) -> answers.BranchHealth:
    found = history.health(c, repository(c, grant, query.repository), query.branch.removeprefix("refs/heads/"))
    if not found:
        abort(404, "No CI run of that branch is stored.")
    found.workflows, found.next = _page(query, found.workflows[query.start :])
    return found


def branches(c: Connection, grant: Grant, query: queries.InRepository) -> answers.Branches:
    name = repository(c, grant, query.repository)
    names, more = _page(query, overview.branches(c, name)[query.start :])
    found = [each for branch in names if (each := history.health(c, name, branch))]
    return answers.Branches(repository=name, branches=found, next=more)


def daily(c: Connection, grant: Grant, query: queries.Days) -> answers.Trends:
    name, first = repository(c, grant, query.repository), datetime.now(UTC).date() - timedelta(days=query.days - 1)
    days = [answers.Day(day=day, **each._asdict()) for day, each in trends.daily(c, name, first, query.days).items()]
    return answers.Trends(repository=name, days=days)


def repositories(c: Connection, grant: Grant, query: queries.Paged) -> answers.Repositories:
    visible, more = _page(query, [each for each in search.known(c) if grant.allows(each.name)][query.start :])
    return answers.Repositories(repositories=visible, next=more)


def standings(c: Connection, grant: Grant, query: queries.Paged) -> answers.Standings:
    page, now = repositories(c, grant, query), datetime.now(UTC)
    return answers.Standings(repositories=[overview.standing(c, it, now) for it in page.repositories], next=page.next)


def _page(query: queries.Paged, rest: Sequence[_Row]) -> tuple[list[_Row], str | None]:
    return list(rest[: query.size]), str(query.start + query.size) if rest[query.size :] else None
