"""A run: whose failures they are, the evidence, and what is behind them. It asks no provider."""

from dataclasses import dataclass
from functools import partial

from flask import Response, abort, redirect, render_template
from flask.typing import ResponseReturnValue
from pydantic import Field

from bot.agents import reproduce
from bot.review import excerpts, wording
from bot.review.answers import StoredReport
from bot.review.links import Links
from bot.service import Service
from bot.store import overview, runs, search, tables
from bot.web.answers import queries, reads
from bot.web.signin import Viewer
from checks.report import Check, Failure, Report, Verdict

ORDER: tuple[Verdict, ...] = ("new", "unknown", "preexisting", "flaky", "infrastructure")
FAILURES_A_GROUP = 20
OTHER_RUNS = 20


class Part(queries.Parameters):
    verdict: Verdict | None = None
    cursor: int = Field(0, ge=0)


@dataclass(frozen=True)
class Group:
    verdict: Verdict
    total: int  # with those that the Report had no room for
    listed: int
    start: int
    shown: list[tuple[Check, Failure]]


def page(service: Service, viewer: Viewer, id: str) -> str:
    with service.database.read() as c:
        report = reads.report(c, viewer.grant, id)
        where = runs.of(report.repository or "") & (tables.runs.c.commit == report.commit)
        siblings = overview.run_list(c, where, None, OTHER_RUNS) if report.commit else []
    part = Part.read()
    return render_template(
        "run.html",
        report=report,
        groups=groups(report, part),
        only=part.verdict,
        size=FAILURES_A_GROUP,
        others=[each for each in siblings if each.id != report.id],
        links=_links(service, report),
        reproduce=partial(reproduce.command, report),
        wording=wording,
    )


def groups(report: Report, part: Part) -> list[Group]:
    """The start of each verdict's failures, or one page of the verdict that was asked for."""
    totals, start = wording.tally(report), part.cursor if part.verdict else 0
    listed: dict[Verdict, list[tuple[Check, Failure]]] = {verdict: [] for verdict in ORDER}
    for check, failure in report.failures():
        listed[failure.verdict or "unknown"].append((check, failure))
    return [
        Group(verdict, totals[verdict], len(found), start, found[start : start + FAILURES_A_GROUP])
        for verdict, found in listed.items()
        if totals[verdict] and part.verdict in (None, verdict)
    ]


def log(service: Service, viewer: Viewer, id: str) -> Response:
    """What the page had to cut."""
    failed = [check for check in _report(service, viewer, id).checks if check.failed]
    return Response(excerpts.log(failed, queries.Log.read().failure) or abort(404), mimetype="text/plain")


def attachment(service: Service, viewer: Viewer, id: str, check: int, name: str) -> Response:
    checks = _report(service, viewer, id).checks[check : check + 1]
    found = next((each for one in checks for each in one.attachments if each.name == name), None) or abort(404)
    return Response(found.content, mimetype=found.media_type)


def newest(service: Service, viewer: Viewer, repository: str, ref: str) -> ResponseReturnValue:
    """Of the newest commit's runs a red one comes first, so that a green workflow does not hide it."""
    with service.database.read() as c:
        current, _ = search.current(c, search.resolve(c, reads.repository(c, viewer.grant, repository), ref))
    if not current:
        abort(404)
    return redirect(f"/runs/{min(current, key=lambda each: each.report.ok).id}")


def _report(service: Service, viewer: Viewer, id: str) -> StoredReport:
    with service.database.read() as c:
        return reads.report(c, viewer.grant, id)


def _links(service: Service, report: StoredReport) -> Links:
    host = service.hosts.get(report.provider)
    return host.links(report.repository or "") if host else Links()
