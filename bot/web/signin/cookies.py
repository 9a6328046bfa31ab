"""The browser's secrets, and the proof that a form came from one of our pages."""

import hmac
import secrets
from dataclasses import dataclass
from datetime import timedelta

from flask import Response, abort, after_this_request, g, request
from markupsafe import Markup

from bot.settings import Settings

SESSION = "session"
FORM = "form"
FLOW = "flow"  # a sign-in that has gone to a forge


@dataclass(frozen=True)
class Cookies:
    settings: Settings

    def get(self, name: str) -> str:
        return request.cookies.get(self._full(name), "")

    def set(self, name: str, value: str, life: timedelta | None = None) -> None:
        """An empty value removes it."""

        @after_this_request
        def send(response: Response) -> Response:
            age = life if value else 0
            response.set_cookie(self._full(name), value, age, secure=self._secure, httponly=True, samesite="Lax")
            return response

    def csrf_field(self) -> Markup:
        if not (secret := self._form_secret or g.get("form_secret")):
            secret = g.form_secret = secrets.token_hex(32)
            self.set(FORM, secret)
        return Markup('<input type="hidden" name="csrf" value="{}">').format(derived(secret, "csrf"))

    def check_form(self) -> None:
        # A neighbouring port or subdomain can plant a cookie, but cannot make the browser misname the sender.
        ours = request.headers.get("Sec-Fetch-Site", "none") in ("same-origin", "none")
        if not (ours and proves(request.form.get("csrf", ""), self._form_secret, "csrf")):
            abort(403, "The form is out of date, or came from another site. Reload its page and try again.")

    @property
    def _form_secret(self) -> str:
        return self.get(SESSION) or self.get(FORM)

    @property
    def _secure(self) -> bool:
        return (self.settings.url or "").startswith("https://")

    def _full(self, name: str) -> str:
        return f"{'__Host-' if self._secure else ''}whyred_{name}"


def derived(secret: str, purpose: str) -> str:
    """Can be shown without giving the secret away."""
    return hmac.new(secret.encode(errors="replace"), purpose.encode(), "sha256").hexdigest()


def proves(given: str, secret: str, purpose: str) -> bool:
    return bool(secret) and hmac.compare_digest(given.encode(errors="replace"), derived(secret, purpose).encode())
