"""The read API. Nothing here writes, or starts anything."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

from flask import Blueprint, Response, jsonify
from sqlalchemy import Connection

from bot.agents import reproduce
from bot.agents.reporting import served
from bot.correlation.render import agent_text, shown_text
from bot.review import agents, excerpts
from bot.review.answers import Reports, StoredReport
from bot.service import Service
from bot.store import search
from bot.web import openapi
from bot.web.answers import correlating, digests, operating, queries, reads, status, tools
from bot.web.auth import Grant, granted, refuse
from bot.web.shared import Shared
from checks.errors import InputError
from checks.report import Model

MAX_PAGE_FAILURES = 5_000  # a page ends early once its Reports hold this many

_Answer = TypeVar("_Answer", bound=Model)


def blueprint(service: Service, shared: Shared) -> Blueprint:
    api = Blueprint("api", __name__, url_prefix="/api/v1")
    turns, previews = shared.turns, shared.previews

    def serve(view: Callable[..., Response], **path: str) -> Response:
        grant = granted(service, "read")
        with service.database.read() as c:
            return view(c, grant, **path)

    def ask(view: Callable[..., Response], **path: str) -> Response:
        grant = granted(service, "read")
        with turns.taken():
            return view(service, grant, **path)

    def tool(name: str) -> Response:
        return _json(tools.answer(service, granted(service, "read"), turns, previews, name))

    def connections() -> Response:
        granted(service, "operator")
        with turns.taken():
            return _answer(queries.Query.read(), shared.doctor.connections(service), operating.connections_text)

    def deliveries() -> Response:
        granted(service, "operator")
        query = operating.InState.read()
        return _answer(query, operating.received(service, query), operating.deliveries_text)

    api.add_url_rule("/connections", "connections", connections)
    api.add_url_rule("/deliveries", "deliveries", deliveries)
    api.add_url_rule("/tools/<name>", "tool", tool)
    api.add_url_rule("/status", "status", partial(ask, partial(state, status.Diagnoses())))
    for rule, asking in ASKING_ROUTES.items():
        api.add_url_rule(rule, asking.__name__, partial(ask, asking))
    api.add_url_rule("/digests/<name>", "digest", partial(ask, partial(digest, previews)))
    for rule, view in ROUTES.items():
        api.add_url_rule(rule, view.__name__, partial(serve, view))
    api.add_url_rule("/openapi.json", "openapi", lambda: jsonify(openapi.document()))
    api.register_error_handler(InputError, lambda error: (jsonify(error=str(error)), 400))
    api.after_request(_private)
    return api


def reports(c: Connection, grant: Grant) -> Response:
    query = queries.ByRef.read()
    change = search.CHANGE.fullmatch(query.ref or "")
    if not (repository := query.repository or (change and change["repository"])):
        raise InputError("Parameter repository is missing. Give one such as acme/shop, or a ref such as acme/shop#31.")
    where = search.resolve(c, reads.repository(c, grant, repository), query.ref)
    if query.format == "text":
        current, awaited = search.current(c, where)
        return _text(_report_text(query, list(map(served, current)), awaited))
    page = Reports(reports=[], next=None)
    failures = 0
    for stored in search.page(c, where, query.cursor, query.size + 1):
        if len(page.reports) == query.size or failures >= MAX_PAGE_FAILURES:
            page.next = str(page.reports[-1].id)
            break
        page.reports.append(served(stored))
        failures += sum(len(check.failures) for check in stored.report.checks)
    return _json(page)


def report(c: Connection, grant: Grant, id: str) -> Response:
    query = queries.OneReport.read()
    return _answer(query, reads.report(c, grant, id), lambda it: _report_text(query, [it]))


def log(c: Connection, grant: Grant, id: str) -> Response:
    query, found = queries.Log.read(), reads.report(c, grant, id)
    checks = [
        each for each in found.checks if query.check in (None, each.name) and query.variant in (None, each.variant)
    ]
    if not checks:
        refuse(404, f"Report {found.id} has no check of that name and variant.")
    text = excerpts.log([each for each in checks if each.failed or query.check or query.failure], query.failure)
    if query.failure and not text:
        refuse(404, f"Report {found.id} has no such failure.")
    return _answer(query, excerpts.page(found.id, found, text, query.cursor or 0), agents.excerpt)


def failure(c: Connection, grant: Grant, id: str) -> Response:
    query = queries.OneFailure.read()
    return _answer(query, reads.failure(c, grant, query, id), agents.failure)


def test(c: Connection, grant: Grant) -> Response:
    query = queries.OneTest.read()
    return _answer(query, reads.test_history(c, grant, query), agents.failure)


def flaky(c: Connection, grant: Grant) -> Response:
    query = queries.InRepository.read()
    return _answer(query, reads.flaky(c, grant, query), agents.flaky)


def health(c: Connection, grant: Grant) -> Response:
    query = queries.Branch.read()
    return _answer(query, reads.health(c, grant, query), agents.health)


def repositories(c: Connection, grant: Grant) -> Response:
    query = queries.Paged.read()
    return _answer(query, reads.repositories(c, grant, query), agents.repositories)


def runs(c: Connection, grant: Grant) -> Response:
    return _json(reads.run_list(c, grant, queries.OfRef.read(format="json")))


def branches(c: Connection, grant: Grant) -> Response:
    return _json(reads.branches(c, grant, queries.InRepository.read(format="json")))


def trends(c: Connection, grant: Grant) -> Response:
    return _json(reads.daily(c, grant, queries.Days.read()))


def standings(c: Connection, grant: Grant) -> Response:
    return _json(reads.standings(c, grant, queries.Paged.read(format="json")))


def correlate(service: Service, grant: Grant) -> Response:
    query = queries.Correlate.read()
    return _answer(query, correlating.correlate(service, grant, query), agent_text)


def find(service: Service, grant: Grant) -> Response:
    query = queries.Search.read()
    return _answer(query, correlating.search(service, grant, query), agent_text)


def show(service: Service, grant: Grant) -> Response:
    query = queries.Show.read()
    shown, offset = correlating.show(service, grant, query), query.cursor or 0
    return _text(shown_text(shown, offset)) if query.format == "text" else _json(correlating.page(shown, offset))


def list_digests(service: Service, grant: Grant) -> Response:
    return _answer(queries.Query.read(), digests.listing(service, grant), digests.listing_text)


def digest(previews: digests.Previews, service: Service, grant: Grant, name: str) -> Response:
    return _answer(queries.Query.read(), previews.of(service, grant, name), digests.preview_text)


def state(diagnoses: status.Diagnoses, service: Service, grant: Grant) -> Response:
    return _answer(queries.Query.read(), diagnoses.status(service, grant), status.text)


# These wait for providers, so they get no database connection.
ASKING_ROUTES = {"/correlate": correlate, "/search": find, "/show": show, "/digests": list_digests}
ROUTES: dict[str, Callable[..., Response]] = {
    "/reports": reports,
    "/reports/<id>": report,
    "/reports/<id>/log": log,
    "/failures/<id>": failure,
    "/flaky": flaky,
    "/health": health,
    "/repositories": repositories,
    "/test": test,
    "/runs": runs,
    "/branches": branches,
    "/trends": trends,
    "/standings": standings,
}


def _report_text(query: queries.OneReport, reports: list[StoredReport], awaited: Sequence[str] = ()) -> str:
    return agents.report(reports, awaited, offset=query.offset, head=query.head, reproduce=reproduce.command)


def _answer(query: queries.Query, answer: _Answer, as_text: Callable[[_Answer], str]) -> Response:
    return _text(as_text(answer)) if query.format == "text" else _json(answer)


def _json(answer: Model) -> Response:
    return Response(answer.model_dump_json(), mimetype="application/json")


def _text(text: str) -> Response:
    return Response(text, mimetype="text/plain")


def _private(response: Response) -> Response:
    response.headers.update({"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"})
    return response
