"""What a GitLab job can show with no token: its log."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import click

from bot.providers.forge import Page
from checks.report import Check, Failure
from checks.text.redact import redactor
from checks.text.workflow import inert


def connect(environ: Mapping[str, str]) -> Page:
    return LogPage(redactor(environ))


@dataclass(frozen=True)
class LogPage:
    redact: Callable[[str], str]

    def show(self, markdown: str) -> None:
        click.echo(f"\n{inert(self.redact(markdown))}\n")

    def annotate(self, failures: Sequence[tuple[Check, Failure, str, int]]) -> int:
        """A log cannot mark a line. On GitLab the Code Quality artifact does, and it has room for them all."""
        return 0
