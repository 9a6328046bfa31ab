"""What the bot asks of a task board."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, Protocol

from pydantic import BaseModel, ConfigDict, FilePath, SecretStr

from bot.errors import ProviderError
from bot.providers.host import Diagnosis

State = Literal["running", "passed", "failed", "cancelled", "skipped"]


class BoardSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, str_strip_whitespace=True, hide_input_in_errors=True)

    url: str = ""  # without it, the board is off
    token: SecretStr | None = None
    ca_bundle: FilePath | None = None
    dry_run: bool = False


class RefusedError(ProviderError):
    """The board works, and will never take this one update."""


@dataclass(frozen=True)
class Update:
    """News of one run. Its text is redacted, on one line."""

    task: str  # lower-case letters, digits and hyphens
    title: str
    state: State  # the run's
    standing: State  # the task's, over all the runs of its newest head
    reopens: datetime | None  # a task that a person closed before this moment is opened again
    line: str


class Board(Protocol):
    """Whatever makes a request may raise ProviderError."""

    def send(self, update: Update, *, again: bool) -> None:
        """`again` if an earlier try may have landed. Raises RefusedError."""

    def diagnose(self) -> Iterator[Diagnosis]: ...
