"""A bot's database and API, with runs of acme/shop to put in. Every answer is held against the OpenAPI description."""

import re
from datetime import UTC, datetime, timedelta
from hashlib import sha1

from jsonschema import Draft202012Validator

from bot.jobs.queue import Queue
from bot.service import Service
from bot.settings import Settings
from bot.store import runs, tokens
from bot.store.database import Database
from bot.web.app import create
from bot.web.openapi import document
from checks.report import Run
from tests.bot.review.samples import check, failure, report

START = datetime(2026, 1, 1, tzinfo=UTC)


def sha(number):
    return sha1(str(number).encode()).hexdigest()


def red(name, verdict="unknown", **fields):
    return failure(verdict, **{"id": name, "test": f"test_{name}"} | fields)


class Shop:
    def __init__(self, url, owners=("acme",), settings=None):
        self.database = Database(url)
        self.database.migrate()
        self.app = create(Service(settings or Settings(owners=owners), self.database, {}, str), Queue(self.database))
        self.secret = self.token("read")

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.database.engine.dispose()

    def token(self, scope, *repositories):
        with self.database.write() as c:
            return tokens.create(c, f"token {len(tokens.listed(c))}", scope, repositories)

    def save(self, number, *failures, attempt=1, **fields):
        """Run `number`, of commit `sha(number)`, that many minutes after the start."""
        started = START + timedelta(minutes=number)
        origin = {"provider": "github", "source": "uploaded", "name": "CI", "evidence": True, "started": started}
        origin = {key: fields.pop(key, value) for key, value in origin.items()}
        about_check = {
            key: fields.pop(key) for key in ("variant", "complete", "output", "duration_ms") if key in fields
        }
        usual = {"repository": "acme/shop", "branch": "main", "commit": sha(number), "change": None}
        run = Run(id=str(number), attempt=attempt)
        with self.database.write() as c:
            return runs.save(c, report(check(*failures, **about_check), run=run, **usual | fields), **origin)

    def get(self, route, status=200, token=None, headers=None, **query):
        query = {key: value for key, value in ({"repository": "acme/shop"} | query).items() if value is not None}
        return self.ask("get", route, status, token, headers, query_string=query)

    def ask(self, method, route, status=200, token=None, headers=None, **request):
        headers = {"Authorization": f"Bearer {token or self.secret}"} | (headers or {})
        answer = self.app.test_client().open(f"/api/v1/{route}", method=method, headers=headers, **request)
        assert answer.status_code == status, answer.text
        path = "/api/v1/" + re.sub(
            r"/[^/]+", "/{name}" if route.startswith(("digests", "tools")) else "/{id}", route, count=1
        )
        schema = document()["paths"][path][method]["responses"][str(status)]["content"][answer.mimetype]["schema"]
        body = answer.json if answer.is_json else answer.text
        Draft202012Validator(schema | {"components": document()["components"]}).validate(body)
        return body

    def ids(self, **query):
        return [each["id"] for each in self.get("reports", **query)["reports"]]
