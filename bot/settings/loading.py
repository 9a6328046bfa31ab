"""Puts the settings together, and checks them against each other."""

import os
from collections.abc import Iterator
from pathlib import Path

from sqlalchemy import make_url

from bot.providers import HOSTS, INHERITED, TRACKERS, host_settings
from bot.providers.connection import words
from bot.settings.given import Given, tables_of
from bot.settings.model import Settings
from checks.errors import InputError

DIGEST_COMMANDS = ("show", "status", "on", "off", "schedule", "blocks", "reset")


def load(config: Path | None = None) -> Settings:
    """Raises InputError with every problem. It names settings and never shows a value."""
    named = os.environ.get("WHYRED_CONFIG", "").strip()
    hosts = {name: host_settings(name) for name in (*HOSTS, *TRACKERS)}
    single, several = tables_of(Settings)
    given = Given(config or (Path(named) if named else None), os.environ, {**hosts, **single, **several})
    own = given.section("", Settings)
    sections = {name: given.section(name, model) for name, model in {**hosts, **single}.items()}
    own |= {name: tables for name, model in several.items() if (tables := given.named(name, model))}
    given.check_unknown_variables()

    own["providers"], own["trackers"] = {}, {}
    for name, kind in hosts.items():
        inherited = {key: own[top] for key, top in INHERITED.get(name, {}).items() if top in own}
        if sections[name] and (each := given.validate(name, kind, inherited | sections[name])) and each.configured:
            own["trackers" if name in TRACKERS else "providers"][name] = each
    for name, model in single.items():
        if sections[name] and (table := given.validate(name, model, sections[name])):
            own[name] = table
    settings = given.validate("", Settings, own)
    if any("webhook_secret" in sections[name] for name in hosts) and not words(own.get("owners")):
        given.problems.append(
            "A webhook secret is set and no owners are listed, so every webhook would be ignored. "
            "Set WHYRED_OWNERS, or `owners` in the file, to the owners and groups to serve."
        )
    if settings:
        given.problems += _conflicts(settings, given)
    if given.problems or settings is None:
        raise InputError("\n  ".join(["The settings cannot be used:", *dict.fromkeys(given.problems)]))
    return settings


def _conflicts(settings: Settings, given: Given) -> Iterator[str]:
    if not all(map(settings.serves, settings.run_recipes)):
        yield f"{given.place('', 'run_recipes')} names a repository that is not served. Add its owner to `owners`."
    for name in (name for name in settings.digests if name.lower() in DIGEST_COMMANDS):
        yield f"{given.file}: digests.{name} has the name of the command `whyred digest {name.lower()}`. Rename it."
    for name, destination in settings.destinations.items():
        if destination.email and not settings.email:
            yield f"{given.place(f'destinations.{name}', 'email')} has no server. Give host and sender under [email]."
        if destination.forge not in (None, *HOSTS):
            yield f"{given.place(f'destinations.{name}', 'forge')} must be {' or '.join(HOSTS)}."
    database = make_url(settings.database_url)
    private = {
        "the data folder": settings.data_dir,
        "the settings file": given.file,
        "the database": Path(database.database or "") if database.drivername == "sqlite" else None,
    }
    for name, table in settings.tables().items():
        private |= {f"{name}.{key}": file for key, file in table if key.endswith("_file")}
    for what, path in private.items():
        if path and settings.sandbox.shows(path):
            yield f"{given.place('sandbox', 'toolchains')} would show {what} to recipes. Name a folder apart from it."
