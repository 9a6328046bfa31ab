"""`whyred app`."""

import os
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

import click

from bot.errors import ProviderError
from bot.providers.github import manifest
from bot.providers.github.settings import Settings
from checks.errors import InputError


def _address(_: click.Context, __: click.Parameter, text: str) -> str:
    if not text.startswith(("https://", "http://")):
        raise click.BadParameter("Give an address that starts with https://.")
    return text


@click.group("app")
def command() -> None:
    """Set up the bot's GitHub App."""


@command.command()
@click.option(
    "--url", metavar="URL", required=True, envvar="WHYRED_URL", callback=_address, help="Where GitHub reaches the bot."
)
@click.option("--organization", metavar="OWNER", help="The organization that owns the App. Default: your account.")
@click.option(
    "--name", metavar="NAME", help="The App's name, which its comments bear. You can change it on GitHub's page."
)
@click.option("--public", is_flag=True, help="Let accounts other than its owner install it.")
@click.option(
    "--write",
    "writes",
    multiple=True,
    type=click.Choice(["actions", "contents", "issues"]),
    help="Also let it write this, for comment commands: to retry jobs, to push, or to open issues. May be repeated.",
)
@click.option(
    "--api-url",
    metavar="URL",
    default=Settings().url,
    envvar="WHYRED_GITHUB_URL",
    callback=_address,
    help="For Enterprise Server: https://HOST/api/v3.",
)
@click.option(
    "--ca-bundle",
    envvar="WHYRED_GITHUB_CA_BUNDLE",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="The certificates of a private CA.",
)
@click.option(
    "--to",
    metavar="DIR",
    default=".",
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder for its secrets. Default: this one.",
)
@click.option(
    "--port", metavar="PORT", default=0, type=click.IntRange(0, 65535), help="The loopback port. Default: any free one."
)
def create(
    url: str,
    organization: str | None,
    name: str | None,
    public: bool,
    writes: tuple[str, ...],
    api_url: str,
    ca_bundle: Path | None,
    to: Path,
    port: int,
) -> None:
    """Register a GitHub App through your browser, and save its key and settings."""
    settings = Settings(url=api_url, ca_bundle=ca_bundle)
    wanted = manifest.describe(name or "-".join(filter(None, (organization, "whyred"))), url, public, writes)
    key_path, variables_path = to.resolve() / "github-app.pem", to.resolve() / "github-app.env"
    # GitHub gives the key once, so its file is made first.
    with _secret_file(key_path) as key, _secret_file(variables_path) as variables:
        code = manifest.confirm(settings, organization, wanted, port, lambda page: click.echo(f"Open {page}"))
        try:
            app = manifest.redeem(settings, code)
        except ProviderError as error:
            raise InputError(f"{error} Delete the App in GitHub's settings, and run this command again.") from None
        key.write(app.pem.get_secret_value())
        values = {
            "URL": api_url,
            "APP_ID": app.id,
            "PRIVATE_KEY_FILE": key_path,
            "CA_BUNDLE": ca_bundle and ca_bundle.resolve(),
        }
        values["WEBHOOK_SECRET"] = app.webhook_secret.get_secret_value()
        values |= {"CLIENT_ID": app.client_id, "CLIENT_SECRET": app.client_secret.get_secret_value()}
        variables.writelines(
            f"WHYRED_GITHUB_{name}={shlex.quote(str(value))}\n" for name, value in values.items() if value
        )
    click.echo(
        f"Made the App {app.slug}. Its key is in {key_path}. Keep both files out of git.\n"
        f"1. Install it: {app.html_url}/installations/new\n"
        f"2. Give the bot the variables in {variables_path}\n"
        "3. Run `whyred doctor`."
    )


@contextmanager
def _secret_file(path: Path) -> Iterator[TextIO]:
    """A new file that only its owner can read. It is removed if nothing is written."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    except OSError as error:
        raise InputError(f"{path} cannot be made: {error.strerror}. Give another folder with --to.") from None
    try:
        with os.fdopen(descriptor, "w", encoding="utf-8", newline="\n") as file:
            yield file
    finally:
        if not path.stat().st_size:
            path.unlink()
