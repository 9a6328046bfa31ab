"""The App side of the fake GitHub: its manifest, its installation and tokens, and its deliveries."""

import json
import re
import threading
import time
import uuid
from dataclasses import dataclass
from urllib.parse import urlencode

import jwt
import requests
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat
from werkzeug.utils import redirect

from tests.fakes import issuer
from tests.fakes.github_actions import stamp
from tests.fakes.server import FakeServer, RefusalError, reply, route

NEEDS = {"actions": "actions", "check-runs": "checks", "compare": "contents", "git": "contents", "": "metadata"}
NEEDS |= {"contents": "contents", "branches": "contents", "collaborators": "metadata", "rules": "metadata"}
EVENT_NEEDS = {"workflow_run": "actions", "push": "contents", "pull_request": "pull_requests"}  # else checks
EVENT_NEEDS |= {"issue_comment": "issues", "pull_request_review_comment": "pull_requests"}


@dataclass(frozen=True)
class Token:
    login: str
    installation: bool
    writes: bool = True
    resolves: bool = True  # takes `contents: write`
    permissions: dict | None = None  # an App's
    expires: float = float("inf")

    def permits(self, method, path):
        area = re.match("/repos/[^/]+/[^/]+/?([^/]*)", path)
        if self.permissions is None or not area:
            return True
        level = self.permissions.get("checks" if path.endswith("/check-runs") else NEEDS.get(area[1], "pull_requests"))
        return level == "write" or (level == "read" and method == "GET")


def pem(name="app"):
    return issuer.key(name).private_bytes(Encoding.PEM, PrivateFormat.TraditionalOpenSSL, NoEncryption()).decode()


class App(FakeServer):
    def __init__(self):
        super().__init__()
        reads = dict.fromkeys(["actions", "contents", "issues", "metadata"], "read")
        self.app = {"id": 99, "slug": "acme-whyred", "events": [*EVENT_NEEDS, "check_run", "check_suite"]}
        self.app["permissions"] = reads | {"checks": "write", "pull_requests": "write"}
        self.installed = True
        self.token_life = 3600
        self.hook_url = None  # where a redelivery goes, if a test listens
        self.deliveries = []  # oldest first
        self.manifest = None
        self._sent = {}
        self._code = None

    def delivered(self, webhook, status, *, ago=0):
        """Records that GitHub sent `webhook`, a pair of headers and body, and got `status`: 0 if nothing answered."""
        headers, body = webhook
        delivery = {"id": next(self._ids), "guid": headers["X-GitHub-Delivery"], "event": headers["X-GitHub-Event"]}
        delivery |= {"action": json.loads(body).get("action"), "status_code": status, "delivered_at": stamp(-ago)}
        self._sent[delivery["id"]] = webhook
        self.deliveries.append(delivery)
        return delivery

    @route("POST", "/settings/apps/new")
    def register_for_user(self, request):
        """Stands for the page, and for the person who presses its button."""
        self.manifest = json.loads(request.form["manifest"])
        if "url" not in self.manifest or "url" not in self.manifest.get("hook_attributes", {"url": ""}):
            raise RefusalError(422, '"url" wasn\'t supplied.')
        for event in self.manifest["default_events"]:
            if EVENT_NEEDS.get(event, "checks") not in self.manifest["default_permissions"]:
                raise RefusalError(422, f"Default events are not supported by permissions: {event}")
        self.app |= {"permissions": self.manifest["default_permissions"], "events": self.manifest["default_events"]}
        self._code = uuid.uuid4().hex
        return redirect(f"{self.manifest['redirect_url']}?{urlencode(request.args.to_dict() | {'code': self._code})}")

    @route("POST", "/organizations/<owner>/settings/apps/new")
    def register_for_organization(self, request, owner):
        return self.register_for_user(request)

    @route("POST", "/app-manifests/<code>/conversions")
    def convert(self, request, code):
        if "Authorization" in request.headers:
            self._token(request)
        if code != self._code:
            raise RefusalError(404, "Not Found")
        self._code = None
        secrets = {"pem": pem(), "webhook_secret": self.WEBHOOK_SECRET, "client_secret": self.CLIENT_SECRET}
        secrets["client_id"] = self.CLIENT_ID
        return reply(self._described_app() | secrets, 201)

    @route("GET", "/app")
    def get_app(self, request):
        self._require_app(request)
        return reply(self._described_app())

    @route("GET", "/app/installations")
    def list_installations(self, request):
        self._require_app(request)
        return self._page(request, [self._installation()] if self.installed else [])

    @route("GET", "/repos/<owner>/<name>/installation")
    def get_installation(self, request, owner, name):
        self._require_app(request)
        if not self.installed or f"{owner}/{name}" != self.repository:
            raise RefusalError(404, "Not Found")
        return reply(self._installation())

    @route("POST", "/app/installations/<int:id>/access_tokens")
    def create_token(self, request, id):
        self._require_app(request)
        if not self.installed or id != 555:
            raise RefusalError(404, "Not Found")
        if set((request.get_json(silent=True) or {}).get("repositories", [])) - {self.repository.partition("/")[2]}:
            raise RefusalError(422, "There is at least one repository that does not exist or is not accessible.")
        token, granted = f"ghs_99_{uuid.uuid4().hex}.{uuid.uuid4().hex}", dict(self.app["permissions"])
        resolves, expires = granted.get("contents") == "write", time.time() + self.token_life
        self.tokens[token] = Token(f"{self.app['slug']}[bot]", True, True, resolves, granted, expires)
        return reply({"token": token, "expires_at": stamp(self.token_life), "permissions": granted}, 201)

    @route("GET", "/app/hook/deliveries")
    def list_deliveries(self, request):
        self._require_app(request)
        size, start = min(request.args.get("per_page", 30, int), 100), request.args.get("cursor", 0, int)
        following = f'<{self.url}{request.path}?per_page={size}&cursor={start + size}>; rel="next"'
        headers = {"Link": following} if start + size < len(self.deliveries) else {}
        return reply(self.deliveries[::-1][start : start + size], headers=headers)

    @route("POST", "/app/hook/deliveries/<int:id>/attempts")
    def redeliver(self, request, id):
        self._require_app(request)
        if id not in self._sent:
            raise RefusalError(404, "Not Found")
        if self.hook_url:
            threading.Thread(target=self._deliver, args=(self._sent[id],), daemon=True).start()
        return reply({}, 202)

    def _deliver(self, webhook):
        try:
            status = requests.post(self.hook_url, headers=webhook[0], data=webhook[1], timeout=10).status_code
        except requests.RequestException:
            status = 0
        self.delivered(webhook, status)

    def _described_app(self):
        return self.app | {"html_url": f"{self.url}/apps/{self.app['slug']}"}

    def _installation(self):
        return {"id": 555, "account": {"login": self.repository.partition("/")[0]}}

    def _require_app(self, request):
        scheme, _, token = request.headers.get("Authorization", "").partition(" ")
        try:
            claims = jwt.decode(token, issuer.key("app").public_key(), ["RS256"], {"require": ["exp", "iat", "iss"]})
        except jwt.PyJWTError:
            raise RefusalError(401, "A JSON web token could not be decoded") from None
        if scheme != "Bearer" or claims["iss"] != str(self.app["id"]) or claims["exp"] > time.time() + 600:
            raise RefusalError(401, "The JSON web token's claims are not valid")
