"""A digest for a terminal or a job's log."""

import sys

import click
from rich.console import Console
from rich.text import Text

from checks.text.clean import clean
from checks.text.workflow import inert
from digest import render
from digest.model import Digest


def say(text: str, err: bool = True) -> None:
    click.echo(inert(clean(text)), err=err)


def show(digest: Digest, *, in_log: bool) -> None:
    headings = {digest.title, *(section.title for section in digest.sections)}
    # In a log, a wrapped line could open with a workflow command.
    console = Console(soft_wrap=in_log or not sys.stdout.isatty())
    for line in render.text(digest).splitlines():
        text = Text(line, style="bold" if line in headings else "")
        text.highlight_regex(r"https?://\S+", "dim")
        console.print(text)
