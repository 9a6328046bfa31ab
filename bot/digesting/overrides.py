"""The digests as they now stand: the settings file, under what the operator has changed from the command line."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Connection

from bot.digesting import ledger
from bot.service import Service
from bot.store import digests
from bot.store.digests import Post
from checks.errors import InputError
from digest import schedule
from digest.settings import DigestSettings, named

DEFAULT = "default"
POSTS_SHOWN = 20


@dataclass(frozen=True)
class Status:
    name: str
    settings: DigestSettings  # with the overrides
    overrides: Mapping[str, Any]
    upcoming: datetime | None  # None when it is off, or has no destination
    posts: list[Post]  # newest first


def configured(service: Service) -> Mapping[str, DigestSettings]:
    return service.settings.digests or {DEFAULT: DigestSettings()}


def current(service: Service, c: Connection, name: str) -> DigestSettings:
    settings = configured(service)[name]
    changed = DigestSettings.model_validate(given := digests.overrides(c, name))
    update = {key: getattr(changed, key) for key in given} | {"blocks": settings.blocks | changed.blocks}
    return settings.model_copy(update=update)


def change(service: Service, name: str, **changes: Any) -> Status:
    """Takes `enabled`, `time`, `days` and `time_zone` as they are typed, and `blocks={id: on}`."""
    name = _known(service, name)
    if warnings := DigestSettings.model_validate(changes).warnings:
        raise InputError(f"{warnings[0].rpartition(', so ')[0]}. Nothing was changed.")
    with ledger.writing(service.database, name) as c:
        before = digests.overrides(c, name)
        if "blocks" in changes:
            changes["blocks"] = before.get("blocks", {}) | DigestSettings(blocks=changes["blocks"]).blocks
        return _save(service, c, name, before | changes)


def reset(service: Service, name: str) -> Status:
    """Goes back to the settings file."""
    name = _known(service, name)
    with ledger.writing(service.database, name) as c:
        return _save(service, c, name, {})


def status(service: Service) -> list[Status]:
    with service.database.read() as c:
        return [_status(service, c, name) for name in configured(service)]


def _save(service: Service, c: Connection, name: str, given: Mapping[str, Any]) -> Status:
    digests.save_overrides(c, name, given)
    ledger.arm(c, name, current(service, c, name), datetime.now(UTC))
    return _status(service, c, name)


def _status(service: Service, c: Connection, name: str) -> Status:
    settings = current(service, c, name)
    upcoming = schedule.upcoming(settings, datetime.now(UTC)).due if settings.enabled and settings.to else None
    return Status(name, settings, digests.overrides(c, name), upcoming, digests.posts(c, name, POSTS_SHOWN))


def _known(service: Service, name: str) -> str:
    if found := named(name, configured(service)):
        return found
    raise InputError(f"No digest is named {name}. There are: {', '.join(configured(service))}.")
