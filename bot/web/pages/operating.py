"""The operator's pages: connections, and webhook deliveries."""

from typing import get_args

from flask import redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from bot.service import Service
from bot.store.deliveries import State
from bot.web.answers import operating
from bot.web.auth import refuse
from bot.web.shared import shared
from bot.web.signin import Viewer


def connections(service: Service, viewer: Viewer) -> str:
    _admit(viewer)
    with shared().turns.taken():
        return render_template("connections.html", answer=shared().doctor.connections(service))


def deliveries(service: Service, viewer: Viewer) -> str:
    _admit(viewer)
    query = operating.InState.read()
    answer = operating.received(service, query)
    replayed = "replayed" in request.args
    return render_template(
        "deliveries.html", answer=answer, state=query.state, states=get_args(State), replayed=replayed
    )


def replay(service: Service, viewer: Viewer) -> ResponseReturnValue:
    _admit(viewer)
    with service.database.write() as c:
        queued = shared().queue.replay(c, request.form.get("key", ""))
    if not queued:
        refuse(409, "That delivery is under way already, or is no longer stored.")
    shared().queue.wake()
    return redirect(url_for(".operating_deliveries", state=operating.InState.read().state, replayed=1), 303)


def _admit(viewer: Viewer) -> None:
    if not viewer.operator:
        refuse(403, "This page is for those who run the bot.")
