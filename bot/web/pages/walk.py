"""What is behind a commit, change or ticket, as the providers tell it now."""

from collections import defaultdict

from flask import render_template

from bot.correlation.chain import Break, Hop
from bot.service import Service
from bot.web.answers import correlating, queries, reads
from bot.web.shared import shared
from bot.web.signin import Viewer


def page(service: Service, viewer: Viewer, repository: str) -> str:
    with service.database.read() as c:
        query = queries.Correlate.read(repository=reads.repository(c, viewer.grant, repository))
    with shared().turns.taken():
        chain = correlating.correlate(service, viewer.grant, query)
    ids = {hop.id for hop in chain.hops}
    steps: list[Hop | Break] = [*chain.hops, *chain.breaks]
    under: defaultdict[str | None, list[Hop | Break]] = defaultdict(list)
    for step in steps:
        under[step.parent if step.parent in ids else None].append(step)
    return render_template("walk.html", query=query, under=under)
