"""The command line. Each command is the `command` of the module of its name, imported only when it is used."""

import gc
import io
import sys
from functools import cache
from importlib import import_module

import click

from checks.errors import InputError

# The overview has its own lines, since importing every command for its help would take seconds.
SECTIONS = {
    "In a checkout": {
        "init": "Draft dsh-checks.json from the project's manifests.",
        "list": "List the recipes.",
        "run": "Run the recipes, and say whose each failure is.",
        "culprit": "Name the commits that may have caused a failure.",
        "browse": "Check pages in Chromium.",
    },
    "Reading output": {
        "parse": "Find the failures in tool output or report files.",
        "explain": "Cut CI job logs down to what explains the failure.",
    },
    "Across forges and trackers": {
        "correlate": "Follow a failure, change or ticket to what is behind it.",
        "digest": "Show, post or schedule a digest.",
        "mcp": "Offer the bot's answers to a coding agent.",
    },
    "In a CI job": {
        "prepare": "Fetch the history and evidence that `run` needs.",
        "publish": "Post Reports as one review, or upload them to the bot.",
        "export": "Convert Reports to JUnit or Code Quality.",
    },
    "The bot": {
        "app": "Set up its GitHub App.",
        "doctor": "Test its settings and connections, and name the fix.",
        "serve": "Run it.",
        "worker": "Run an extra worker.",
        "token": "Manage the tokens of its API and pages.",
        "deliveries": "List or replay its webhooks and uploads.",
        "audit": "List what `/whyred` comments did or were refused.",
        "backup": "Copy its SQLite database to a file.",
        "restore": "Restore its SQLite database from a backup.",
    },
}
COMMANDS = {name: click.Command(name) for section in SECTIONS.values() for name in section}  # for "Did you mean"
EPILOG = """Start with `whyred init --write`, then `whyred run`. Each command has --help.

The exit code is 1 when checks fail or a digest is not delivered, 2 for bad usage, settings or input, and otherwise 0.
"""


@cache
def _load(name: str) -> click.Command:
    """What is imported stays to the end, so the garbage collector need not walk it: now, later or at exit."""
    gc.disable()
    try:
        command: click.Command = import_module(f"{__name__}.{name}").command
    finally:
        gc.freeze()
        gc.enable()
    return command


class Commands(click.Group):
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, COMMANDS))
        for title, section in SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl([(name.ljust(width), line) for name, line in section.items()])

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return _load(cmd_name) if cmd_name in COMMANDS else None

    def invoke(self, ctx: click.Context) -> None:
        try:
            super().invoke(ctx)
        except InputError as error:
            click.echo(f"whyred: {error}", err=True)
            ctx.exit(2)


@click.group(
    cls=Commands,
    commands=COMMANDS,
    epilog=EPILOG,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
)
@click.version_option(package_name="whyred")
def cli() -> None:
    """Says what failed, whether this change caused it, and which commit, pull request and ticket are behind it."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")  # a Windows pipe would default to a code page
