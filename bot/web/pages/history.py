"""A test's history: the runs that failed it, and what its flaking has cost."""

from flask import render_template

from bot.review import wording
from bot.service import Service
from bot.web.answers import queries, reads
from bot.web.signin import Viewer


def page(service: Service, viewer: Viewer, repository: str) -> str:
    with service.database.read() as c:
        history = reads.test_history(c, viewer.grant, queries.OneTest.read(repository=repository, format="json"))
    return render_template("history.html", history=history, wording=wording)
