"""Joins the routes into one application, whose errors are JSON unless a page words them."""

import logging
from urllib.parse import urlsplit

from flask import Flask
from flask.typing import ResponseReturnValue
from sqlalchemy import exc, select
from werkzeug.exceptions import HTTPException, ServiceUnavailable

from bot.jobs.queue import Queue
from bot.service import Service
from bot.web import api, metrics, pages, signin, webhooks
from bot.web.deadline import in_time
from bot.web.shared import Shared
from bot.web.uploads import routes as uploads
from checks.errors import InputError

log = logging.getLogger(__name__)


def create(service: Service, queue: Queue) -> Flask:
    if urlsplit(service.settings.url or "").path.strip("/"):
        raise InputError("url (WHYRED_URL) has a path. Give the bot a host of its own, such as https://ci.example.com.")
    app = Flask(__name__, static_folder=None)
    app.jinja_options = {"trim_blocks": True, "lstrip_blocks": True}
    shared = app.extensions["shared"] = Shared(queue)
    app.register_blueprint(metrics.blueprint(service))
    app.register_blueprint(webhooks.blueprint(service, queue))
    app.register_blueprint(uploads.blueprint(service, queue))
    app.register_blueprint(api.blueprint(service, shared))
    app.register_blueprint(signin.blueprint(service))
    app.register_blueprint(pages.blueprint(service))
    app.register_error_handler(HTTPException, _as_json)
    for outage in (exc.OperationalError, exc.InterfaceError, exc.TimeoutError, OSError):
        app.register_error_handler(outage, _unavailable)

    @app.get("/healthz")
    def health() -> ResponseReturnValue:
        in_time(lambda: _ping(service))
        return {"status": "ok"}

    return app


def _ping(service: Service) -> None:
    with service.database.read() as c:
        c.execute(select(1))


def _as_json(error: HTTPException) -> ResponseReturnValue:
    headers = [(name, value) for name, value in error.get_headers() if name != "Content-Type"]
    return {"error": error.description}, error.code or 500, headers


def _unavailable(error: Exception) -> ResponseReturnValue:
    log.error("The database or the disk cannot be used", exc_info=error)
    return _as_json(ServiceUnavailable("The bot's database is down or its disk is full. Try again.", retry_after=10))
