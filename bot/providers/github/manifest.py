"""Registers a GitHub App from a manifest. The operator's browser carries it to GitHub, and a code back to loopback."""

import json
import secrets
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from queue import Empty, Queue
from urllib.parse import parse_qsl, quote, urlsplit

from pydantic import BaseModel, SecretStr

from bot.providers.github.api import Api, Wording
from bot.providers.github.app import PERMISSIONS
from bot.providers.github.settings import Settings
from bot.providers.github.webhooks import EVENTS
from checks.errors import InputError

WAIT_SECONDS = 3600  # as long as GitHub allows

_WORDING = Wording("--api-url", "", "", {"missing": "The code has expired or was used."})
_FORM = """<form method="post" action="{action}">
<p>GitHub will show the App's name, and ask you to confirm.</p>
<input type="hidden" name="manifest" value="{manifest}"><button>Continue to GitHub</button>
</form>"""


class Registered(BaseModel):
    id: int
    slug: str
    html_url: str
    pem: SecretStr
    webhook_secret: SecretStr
    client_id: str
    client_secret: SecretStr


def describe(name: str, bot_url: str, public: bool, writes: Sequence[str] = ()) -> dict[str, object]:
    """`writes` are permissions to raise from read to write."""
    return {
        "name": name,
        "description": "Says what failed in CI, whether the change caused it, and which commit is behind it.",
        "url": bot_url,
        "hook_attributes": {"url": f"{bot_url.rstrip('/')}/webhooks/github"},
        "callback_urls": [f"{bot_url.rstrip('/')}/sign-in/github/callback"],
        "public": public,
        "default_permissions": PERMISSIONS | dict.fromkeys(writes, "write"),
        "default_events": list(EVENTS),
    }


def confirm(
    settings: Settings, organization: str | None, manifest: dict[str, object], port: int, show: Callable[[str], None]
) -> str:
    """Has the operator confirm the App at the address given to `show`. Gives the code for `redeem`."""
    state, codes = secrets.token_urlsafe(), Queue[str]()
    owner = f"/organizations/{quote(organization, safe='')}" if organization else ""

    class Pages(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            query = dict(parse_qsl(urlsplit(self.path).query))
            # Any page in the browser can send it here, with the code of a stranger's App.
            if not secrets.compare_digest(query.get("state", "").encode(), state.encode()):
                self.show(403, "<p>This is not the address that whyred printed.</p>")
            elif code := query.get("code"):
                with suppress(OSError):  # the code is good even if the browser has gone
                    self.show(200, "<p>GitHub has made the App. Go back to the terminal.</p>")
                codes.put(code)
            else:
                action = f"{settings.site}{owner}/settings/apps/new?state={state}"
                sent = json.dumps(manifest | {"redirect_url": here})
                self.show(200, _FORM.format(action=escape(action), manifest=escape(sent)))

        def show(self, status: int, body: str) -> None:
            self.send_response(status)
            self.send_header("Content-Type", "text/html; charset=utf-8")
            self.end_headers()
            self.wfile.write(f'<!doctype html><html lang="en"><title>whyred</title>{body}</html>'.encode())

        def log_message(self, format: str, *args: object) -> None:
            """Says nothing, as the code in an address can be traded for the key."""

    try:
        server = ThreadingHTTPServer(("127.0.0.1", port), Pages)
    except OSError as error:
        raise InputError(f"Port {port} cannot be used: {error.strerror}. Give another --port.") from None
    with server:
        here = f"http://127.0.0.1:{server.server_port}/"
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            show(f"{here}?state={state}")
            return codes.get(timeout=WAIT_SECONDS)
        except Empty:
            raise InputError("The App was not confirmed within an hour. Run the command again.") from None
        finally:
            server.shutdown()


def redeem(settings: Settings, code: str) -> Registered:
    api = Api(settings.url, None, _WORDING, settings.ca_bundle)
    return api.create(f"/app-manifests/{quote(code, safe='')}/conversions", None, Registered)
