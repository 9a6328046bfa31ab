"""Every kind of work: its queue, what it must take turns with, and who does it."""

import json
import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel

from bot.board import recording, sending
from bot.commands import work as commands
from bot.jobs import pushes
from bot.providers.desk import Commented
from bot.providers.host import Pushed, RunEnded, RunStarted
from bot.providers.monitor import ErrorRaised
from bot.running.work import Prove, prove
from bot.service import Service
from bot.store.deliveries import Delivery
from bot.watching import production
from bot.watching import work as watching

# Each queue has slots of its own in a worker, so that slow work never keeps quick work waiting.
DELIVERIES, RECIPES, COMMENTS, COMMANDS = "deliveries", "recipes", "comments", "commands"
SLOTS = {DELIVERIES: 4, COMMENTS: 4, COMMANDS: 2}  # those for RECIPES are the operator's to set
BOARD, BOARD_SLOTS = "board", 2  # served only where there is a board


@dataclass(frozen=True)
class Kind:
    queue: str
    partition: Callable[[Any], str]  # a queue runs one job at a time for each, across all workers
    # Takes the provider, the work, and an event that tells it to give up. Gives the work that follows, if any.
    handle: Callable[[Service, str, Any, threading.Event], BaseModel | None]
    spare: bool = False  # it gives way to the queue's other work


def _repository(work: Any) -> str:
    return str(work.repository).lower()


def _line(work: Pushed) -> str:
    return f"{_repository(work)}:{work.branch or ''}:{work.number or ''}"


def _author(work: Commented) -> str:
    return f"{_repository(work)}:{work.author}"


def _change(work: commands.Accepted) -> str:
    return f"{_repository(work)}:commands:{work.comment.number}"


def _watch(service: Service, provider: str, work: RunEnded | watching.Uploaded, _cancel: threading.Event) -> None:
    watching.handle(service, provider, work)


def _follow(service: Service, provider: str, work: ErrorRaised, _cancel: threading.Event) -> None:
    production.handle(service, provider, work)


def _begin(service: Service, provider: str, work: RunStarted, _cancel: threading.Event) -> None:
    recording.started(service, provider, work)


def _update_board(service: Service, _provider: str, _work: sending.SendUpdates, _cancel: threading.Event) -> None:
    sending.send(service)


# Stored deliveries refer to the names of these types.
KINDS: dict[type[BaseModel], Kind] = {
    RunEnded: Kind(DELIVERIES, _repository, _watch),
    watching.Uploaded: Kind(DELIVERIES, _repository, _watch),
    ErrorRaised: Kind(DELIVERIES, lambda _: "errors", _follow),  # a flood of them takes one slot
    RunStarted: Kind(DELIVERIES, _repository, _begin),  # in turn with its end, so neither overwrites the other
    sending.SendUpdates: Kind(BOARD, lambda _: "updates", _update_board),
    Pushed: Kind(RECIPES, _line, pushes.handle),
    Prove: Kind(RECIPES, _repository, prove, spare=True),
    Commented: Kind(COMMENTS, _author, commands.receive),  # one person's flood takes one slot
    commands.Accepted: Kind(COMMANDS, _repository, commands.carry_on),
    commands.Sandboxed: Kind(RECIPES, _change, pushes.command),
}


def payload_of(work: BaseModel) -> str:
    return json.dumps({"type": type(work).__name__, "work": work.model_dump(mode="json")})


def work_of(delivery: Delivery) -> BaseModel:
    payload = json.loads(delivery.payload)
    return {kind.__name__: kind for kind in KINDS}[payload["type"]].model_validate(payload["work"])
