"""`whyred doctor`: tests what the bot needs. It changes nothing, so it is safe beside a running bot."""

import json
from collections.abc import Iterator
from pathlib import Path

import click

from bot import diagnosing
from bot.cli import config
from bot.providers.host import Diagnosis
from bot.settings import load
from checks.errors import InputError


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print the results as JSON.")
@config.option
def command(as_json: bool, config: Path | None) -> None:
    """Test the bot's settings and each connection, and name the fix. Exits 2 if any needs one."""
    checks = []
    for name, (ok, text) in _examine(config):
        checks.append({"name": name, "ok": ok, "text": text})
        if not as_json:
            click.echo(f"{click.style('ok  ', fg='green') if ok else click.style('FAIL', fg='red')}  {name}: {text}")
    healthy = all(check["ok"] for check in checks)
    if as_json:
        click.echo(json.dumps({"ok": healthy, "checks": checks}, indent=2))
    raise SystemExit(0 if healthy else 2)


def _examine(config: Path | None) -> Iterator[tuple[str, Diagnosis]]:
    try:
        settings = load(config)
    except InputError as error:
        yield "settings", Diagnosis(False, str(error))
        return
    for name, diagnoses in diagnosing.parts(settings).items():
        for diagnosis in diagnoses:
            yield name, diagnosis
