"""What a single setting may be. A refusal never shows the value."""

import re
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, ConfigDict
from sqlalchemy import URL, make_url
from sqlalchemy.exc import ArgumentError

from bot.providers import HOSTS, TRACKERS
from bot.providers.connection import words

STRICT = ConfigDict(extra="forbid", frozen=True, str_strip_whitespace=True, hide_input_in_errors=True)


def owner(name: str) -> str:
    if not re.fullmatch(r"[\w.-]+(/[\w.-]+)*", name := name.removeprefix("@").strip("/")):
        raise ValueError("must be names of owners or groups, such as acme or acme/platform, and no address or pattern")
    return name


def project_key(key: str) -> str:
    if not re.fullmatch(r"[A-Za-z]\w*", key):
        raise ValueError("must be Jira project keys, such as SHOP")
    return key.upper()


def accounts(given: dict[str, str]) -> dict[str, str]:
    found = {provider.lower(): account.removeprefix("@") for provider, account in given.items()}
    if found.keys() - {*HOSTS, *TRACKERS}:
        raise ValueError(f"must give each person's accounts under the keys {', '.join((*HOSTS, *TRACKERS))}")
    return {provider: account for provider, account in found.items() if account}


def address(url: str) -> str:
    if not re.fullmatch(r"(?i)https?://([\w.-]+|\[[\da-f:.]+\])(:\d{1,5})?(/[^\s?#]*)?", url):
        raise ValueError("must be an address such as https://example.com, with no user, password or query in it")
    return urlsplit(url).geturl().rstrip("/")


def sentry_dsn(dsn: str) -> str:
    if not re.fullmatch(r"https?://[^\s@/]+@[^\s@/]+(/\S+)?/\d+", dsn):
        raise ValueError("must be the project's DSN as Sentry shows it: https://KEY@HOST/NUMBER")
    return dsn


def database(text: str) -> str:
    try:
        url = make_url(text)
    except (ArgumentError, ValueError):
        url = URL.create("unreadable")
    if "@" in (url.host or ""):
        raise ValueError("has an @ in its password. Write it as %40")
    if url.drivername.lower() in ("postgres", "postgresql", "postgresql+psycopg"):
        return url.set(drivername="postgresql+psycopg").render_as_string(hide_password=False)
    if url.drivername == "sqlite" and url.database not in (None, "", ":memory:"):
        return text
    raise ValueError("must be postgresql://USER:PASSWORD@HOST/NAME or sqlite:///FILE. Leave it out for SQLite")


def repository(name: str) -> str:
    if not re.fullmatch(r"[\w.-]+(/[\w.-]+)+", name := name.strip("/")):
        raise ValueError("must be full names of repositories, such as acme/shop, and no owner, address or pattern")
    return name


Repositories = Annotated[list[Annotated[str, AfterValidator(repository)]], BeforeValidator(words)]
