"""What a command is, and what it is given."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from bot.providers.desk import Commented, Desk
from bot.providers.host import CiRun, Host
from bot.service import Service
from bot.watching.watch import Watch

Plan = dict[str, Any]  # stored as JSON


@dataclass(frozen=True)
class Asking:
    service: Service
    provider: str
    comment: Commented  # in `do`, the one that confirms
    desk: Desk
    head: CiRun  # the change's, as of now
    cancel: threading.Event

    @property
    def host(self) -> Host:
        return self.service.hosts[self.provider]

    @cached_property
    def watch(self) -> Watch:
        return Watch(self.service, self.provider, self.head)


@dataclass(frozen=True)
class Draft:
    text: str  # exactly what would be done, as inert Markdown; how to confirm it is added
    plan: Plan


@dataclass(frozen=True)
class Command:
    """`draft` and `do` give inert Markdown. An InputError from either is plain text, and is answered as the reason.

    Both may be called again after a crash at any point, so `do` looks before it writes.
    """

    name: str
    usage: str  # what follows the name: "[NAME] [SHA]"
    about: str
    draft: Callable[[Asking, Sequence[str]], str | Draft]  # takes the words after the name; a text is the last word
    do: Callable[[Asking, Plan], str] | None = None
    writes: Literal["code", "trackers"] | None = None  # "trackers": which project may be written to, it checks itself
    sandbox: bool = False  # `draft` runs the change's code
    slow: bool = False  # `draft` may take more than a few requests
