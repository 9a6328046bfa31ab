"""Who is looking at a page, and what they may see."""

from dataclasses import dataclass
from datetime import UTC, datetime
from urllib.parse import quote

from flask import abort, g, redirect, request, url_for

from bot.service import Service
from bot.settings import Settings
from bot.store import sessions
from bot.store.sessions import Person
from bot.store.tokens import Scope, Token
from bot.web.auth import Grant, reading
from bot.web.signin.cookies import SESSION, Cookies

NOTHING = "-"  # no repository's name. A token that lists none covers them all


@dataclass(frozen=True)
class Viewer:
    name: str
    grant: Grant
    operator: bool
    digests: bool = True


def viewer(service: Service) -> Viewer:
    """Also sets `g.viewer`. Sends a browser that is not signed in to do so, and back here."""
    if not (found := _signed_in(service)):
        query = request.query_string.decode(errors="replace")
        here = quote(request.path) + (f"?{query}" if query else "")
        abort(redirect(url_for("signin.form", next=here if request.method == "GET" and here != "/" else None), 303))
    g.viewer = found
    return found


def _signed_in(service: Service) -> Viewer | None:
    settings = service.settings
    with service.database.read() as c:
        who = sessions.find(c, Cookies(settings).get(SESSION))
        if isinstance(who, Token):
            return Viewer(who.name, reading(c, who, settings), who.may("operator"))
        if who and who.forge in service.hosts:
            return _of_person(who, sessions.visible(c, who, only_forge=len(service.hosts) == 1), settings)
    return None


def _of_person(person: Person, repositories: list[str], settings: Settings) -> Viewer:
    account, pages = f"{person.forge}:{person.login}".lower(), settings.pages
    operator = account in pages.operators
    scope: Scope = "operator" if operator else "trackers" if account in pages.trackers else "read"
    token = Token(account, [scope], repositories or [NOTHING], datetime.now(UTC))
    others = tuple(name for name in settings.providers if name != person.forge)
    return Viewer(person.login, Grant(token, settings, others), operator, operator or account in pages.digests)
