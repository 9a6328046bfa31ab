"""What the API and the pages have one of between them."""

from dataclasses import dataclass, field

from flask import current_app

from bot.jobs.queue import Queue
from bot.web.answers.digests import Previews
from bot.web.answers.operating import Doctor
from bot.web.turns import Turns


@dataclass(frozen=True)
class Shared:
    queue: Queue
    turns: Turns = field(default_factory=Turns)
    previews: Previews = field(default_factory=Previews)
    doctor: Doctor = field(default_factory=Doctor)


def shared() -> Shared:
    found: Shared = current_app.extensions["shared"]
    return found
