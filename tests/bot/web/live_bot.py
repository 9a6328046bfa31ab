"""The bot's real routes, database and queue on loopback, with no worker."""

import os
import threading
from contextlib import contextmanager
from unittest import mock
from uuid import uuid4

import requests
from waitress import create_server

from bot import settings
from bot.jobs.queue import Queue
from bot.service import open_service
from bot.store import deliveries, runs, tokens
from bot.web import app


class LiveBot:
    def __init__(self, service, url):
        self.service, self.url = service, url

    def token(self, scope="upload", *repositories):
        with self.service.database.write() as connection:
            return tokens.create(connection, uuid4().hex, scope, repositories)

    def post(self, body, token):
        data = body if isinstance(body, bytes) else body.model_dump_json().encode()
        return requests.post(f"{self.url}/api/v1/reports", data, headers=_bearer(token), timeout=30)

    def get(self, path, token, **query):
        return requests.get(f"{self.url}/api/v1/{path}", query, headers=_bearer(token), timeout=30)

    @property
    def stored(self):
        with self.service.database.read() as connection:
            return sorted(runs.load(connection, runs.newest()), key=lambda each: each.id)

    @property
    def queued(self):
        with self.service.database.read() as connection:
            return len(connection.execute(deliveries.deliveries.select()).all())


def _bearer(token):
    return {"Authorization": f"Bearer {token}"} if token else {}


@contextmanager
def live_bot(folder, forge=None, *, knows_its_url=False):
    joined = []
    server = create_server(lambda *call: joined[0](*call), host="127.0.0.1", port=0, asyncore_loop_timeout=0.02)
    url = f"http://127.0.0.1:{server.effective_port}"
    variables = {"WHYRED_DATA_DIR": str(folder)} | ({"WHYRED_URL": url} if knows_its_url else {})
    with mock.patch.dict(
        os.environ, variables | (forge.bot_environment() | {"WHYRED_OWNERS": "acme"} if forge else {})
    ):
        service = open_service(settings.load(None))
    joined.append(app.create(service, Queue(service.database)))
    threading.Thread(target=server.run, daemon=True).start()
    try:
        yield LiveBot(service, url)
    finally:
        with server.trigger.lock:  # otherwise the server could close the trigger before it is pulled
            server.trigger.thunks.append(server.close)
            server.trigger.pull_trigger()
        server.task_dispatcher.shutdown()
        service.database.engine.dispose()
