"""The repositories, one of them, and its flaky tests."""

from flask import render_template, request

from bot.service import Service
from bot.web.answers import queries, reads
from bot.web.pages import charts
from bot.web.signin import Viewer


def listing(service: Service, viewer: Viewer) -> str:
    query = queries.Paged.read(format="json")
    with service.database.read() as c:
        page = reads.standings(c, viewer.grant, query)
    url = service.settings.url or request.host_url.rstrip("/")
    return render_template("repositories.html", page=page, query=query, url=url)


def one(service: Service, viewer: Viewer, repository: str) -> str:
    query = queries.OfRef.read(repository=repository, format="json")
    with service.database.read() as c:
        page = reads.run_list(c, viewer.grant, query)
        if query.ref or query.cursor:
            return render_template("repository.html", page=page, query=query)
        branches = reads.branches(c, viewer.grant, queries.InRepository.model_validate({"repository": repository}))
        days = reads.daily(c, viewer.grant, queries.Days(repository=repository, days=30)).days
    drawn = {"pass_rate": charts.pass_rate(days), "durations": charts.durations(days)}
    return render_template("repository.html", page=page, query=query, branches=branches, days=days, **drawn)


def flaky(service: Service, viewer: Viewer, repository: str) -> str:
    query = queries.InRepository.read(repository=repository, format="json")
    with service.database.read() as c:
        return render_template("flaky.html", page=reads.flaky(c, viewer.grant, query), query=query)
