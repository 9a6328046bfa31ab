"""The ways in, and the way out."""

import re
import secrets
from datetime import timedelta
from urllib.parse import quote, unquote

from flask import Blueprint, Response, abort, redirect, render_template, request
from flask.typing import ResponseReturnValue

from bot.errors import ProviderError
from bot.providers import connect_sign_in
from bot.providers.signin import SignIn
from bot.service import Service
from bot.store import sessions, tokens
from bot.store.sessions import Person
from bot.store.tokens import Token
from bot.web.signin.cookies import FLOW, SESSION, Cookies, derived, proves

COOKIELESS = ("/api/", "/webhooks/")  # these take a token or a signature, which a browser never adds by itself
MAX_FORM_BYTES = 16_384
FLOW_LIFE = timedelta(minutes=10)


def blueprint(service: Service) -> Blueprint:
    routes, door = Blueprint("signin", __name__, template_folder="templates"), _Door(service)
    routes.add_url_rule("/sign-in", "form", door.form)
    routes.add_url_rule("/sign-in", "token", door.token, methods=["POST"])
    routes.add_url_rule("/sign-in/link", "link", door.link, methods=["GET", "POST"])
    routes.add_url_rule("/sign-in/<forge>", "leave", door.leave)
    routes.add_url_rule("/sign-in/<forge>/callback", "back", door.back)
    routes.add_url_rule("/sign-out", "out", door.out, methods=["POST"])
    routes.add_app_template_global(door.cookies.csrf_field)
    routes.before_app_request(door.check_form)
    routes.after_request(_unkept)
    return routes


class _Door:
    def __init__(self, service: Service) -> None:
        self._service = service
        self.cookies = Cookies(service.settings)
        forges = {name: connect_sign_in(name, each) for name, each in service.settings.providers.items()}
        self._forges = {name: forge for name, forge in forges.items() if forge}

    def check_form(self) -> None:
        writes = request.method not in ("GET", "HEAD", "OPTIONS")
        if writes and request.url_rule and not request.path.startswith(COOKIELESS):
            request.max_content_length = MAX_FORM_BYTES
            self.cookies.check_form()

    def form(self, problem: str = "", status: int = 200, code: str = "") -> ResponseReturnValue:
        return render_template("sign_in.html", forges=self._forges, problem=problem, code=code, next=_next()), status

    def token(self) -> ResponseReturnValue:
        with self._service.database.read() as c:
            token = tokens.find(c, request.form.get("token", "").strip())
        if not token:
            return self.form("The token is unknown or revoked. Ask the bot's operator for a new one.", 401)
        if not token.may("read"):
            return self.form("The token lacks the read scope. Ask the bot's operator for one that has it.", 403)
        return self._admit(token, _next())

    def link(self) -> ResponseReturnValue:
        """Asks first where another site sent the browser, which could else sign it in as somebody else."""
        code = request.values.get("token", "")
        if request.method == "HEAD" or request.headers.get("Sec-Fetch-Site", "none") not in ("none", "same-origin"):
            return self.form(code=code)
        with self._service.database.write() as c:
            token = sessions.redeem(c, code)
        if not token:
            return self.form("The link was used, or has expired. `whyred token link NAME` prints a new one.", 401)
        return self._admit(token, _next())

    def leave(self, forge: str) -> ResponseReturnValue:
        """The state and the verifier both follow from a cookie, so nothing is stored for a stranger."""
        secret = secrets.token_hex(32)
        state, verifier = derived(secret, f"state {forge}"), derived(secret, "verifier")
        address = self._forge(forge).address(self._callback(forge), state, verifier)
        self.cookies.set(FLOW, secret + quote(_next()), FLOW_LIFE)
        return redirect(address, 303)

    def back(self, forge: str) -> ResponseReturnValue:
        asked, settings = self._forge(forge), self._service.settings
        secret, slash, to = self.cookies.get(FLOW).partition("/")
        if not proves(request.args.get("state", ""), secret, f"state {forge}"):
            return self.form("This sign-in has expired, or did not start in this browser. Try again.", 400)
        self.cookies.set(FLOW, "")
        if not (code := request.args.get("code")):
            return self.form(f"{asked.title} did not grant the sign-in. Try again, and allow it there.", 403)
        try:
            account = asked.account(self._callback(forge), code, derived(secret, "verifier"))
        except ProviderError as error:
            return self.form(str(error), 502)
        if not account.belongs(settings.owners):
            problem = f"{account.login} is not a member of an owner that this bot serves. Ask its operator for a token."
            return self.form(problem, 403)
        readable = [name.lower() for name in account.repositories if settings.serves(name)]
        return self._admit(Person(forge, account.login, readable), _local(unquote(slash + to)))

    def out(self) -> ResponseReturnValue:
        with self._service.database.write() as c:
            sessions.end(c, self.cookies.get(SESSION))
        self.cookies.set(SESSION, "")
        return redirect("/sign-in", 303)

    def _forge(self, name: str) -> SignIn:
        return self._forges.get(name) or abort(404)

    def _callback(self, forge: str) -> str:
        """A forge takes only the address that is registered there, so a false Host header gains nothing."""
        return f"{self._service.settings.url or request.url_root.rstrip('/')}/sign-in/{forge}/callback"

    def _admit(self, who: Token | Person, to: str) -> ResponseReturnValue:
        with self._service.database.write() as c:
            sessions.end(c, self.cookies.get(SESSION))
            self.cookies.set(SESSION, sessions.start(c, who))
        return redirect(to, 303)


def _next() -> str:
    return _local(request.values.get("next", ""))


def _local(path: str) -> str:
    """Browsers read a backslash as a slash, and drop tabs and line ends."""
    return path if re.fullmatch(r"/(?!/)[^\\\x00-\x1f\x7f]{0,2000}", path) else "/"


def _unkept(response: Response) -> Response:
    response.headers["Cache-Control"] = "no-store"
    return response
