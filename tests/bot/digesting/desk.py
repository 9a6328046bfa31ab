"""A bot's real ledger and posting, with blocks and destinations that a test steers."""

from contextlib import contextmanager
from datetime import datetime

from freezegun import freeze_time
from sqlalchemy import event

from bot.digesting import overrides
from bot.digesting.delivery import deliver
from bot.service import Service
from bot.settings import Settings
from bot.store.database import Database
from digest.model import Block, Item, Rows


class Inbox:
    """`faults` are raised by the next sends, each as (error, whether the message arrives first)."""

    def __init__(self, name, readable=False, public=False):
        self.name, self.readable, self.is_public = name, readable, public
        self.marks, self.digests, self.faults = [], [], []

    def public(self):
        return self.is_public

    def has(self, mark):
        return mark in self.marks if self.readable else None

    def send(self, digest, mark):
        error, arrives = self.faults.pop(0) if self.faults else (None, True)
        if arrives:
            self.marks.append(mark)
            self.digests.append(digest)
        if error:
            raise error

    @property
    def rows(self):
        return [[item.id for section in digest.sections for item in section.items] for digest in self.digests]


class Events:
    """A block whose rows are the moments in its window."""

    def __init__(self, id, *moments):
        self.id, self.moments, self.down, self.asks = id, moments, False, []

    def load(self, ask):
        self.asks.append(ask)
        if self.down:
            raise OSError("down")
        found = [each for each in self.moments if ask.since <= utc(each) < ask.until]
        return Rows([Item(id=f"{self.id} {each}", title="", repository="acme/shop") for each in found])

    @property
    def block(self):
        return Block(self.id, self.id, "github", 10, self.load)


class Desk:
    def __init__(self, service, clock, inboxes, blocks):
        self.service, self.clock, self.blocks = service, clock, blocks
        self.inboxes = {each.name: each for each in inboxes}

    def look(self, *moments):
        for moment in moments:
            self.clock.move_to(moment)
            deliver(self.service, "team", self.blocks, self.inboxes.__getitem__)

    @property
    def states(self):
        return [(post.destination, post.state) for post in reversed(overrides.status(self.service)[0].posts)]


def utc(text):
    return datetime.fromisoformat(f"{text}Z")


@contextmanager
def desk(url, start, inboxes, blocks, people=None, **digest):
    """The bot has first looked at `start`."""
    database = Database(url)
    if database.file:
        event.listen(database.engine, "connect", lambda it, _: it.execute("PRAGMA synchronous = OFF"))
    database.migrate()
    digests = {"team": {"to": [each.name for each in inboxes]} | digest}
    service = Service(Settings(owners=["acme"], digests=digests, people=people or {}), database, {}, str)
    with freeze_time(start, ignore=["_pytest"]) as clock:
        made = Desk(service, clock, inboxes, blocks)
        made.look(start)
        yield made
    database.engine.dispose()
