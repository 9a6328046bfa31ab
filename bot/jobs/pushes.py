"""Runs the recipes of a head, for as long as it is the head."""

import json
import logging
import threading
from datetime import UTC, datetime, timedelta

from sqlalchemy.exc import SQLAlchemyError

from bot.commands import work as commands
from bot.errors import ProviderError
from bot.providers.host import Pushed
from bot.running import work
from bot.service import Service
from bot.store import deliveries

LOOK_SECONDS = 0.5
LOOK_AFTER_A_FAULT = 10
CLOCKS_DIFFER = timedelta(minutes=1)

log = logging.getLogger(__name__)


def handle(service: Service, provider: str, pushed: Pushed, cancel: threading.Event) -> work.Prove | None:
    lookout = _Lookout(service, provider, pushed, cancel)
    try:
        return work.handle(service, provider, pushed, cancel, lookout.begin)
    finally:
        lookout.ended.set()


def command(service: Service, provider: str, asked: commands.Sandboxed, cancel: threading.Event) -> None:
    lookout = _Lookout(service, provider, Pushed(repository=asked.repository, number=asked.comment.number), cancel)
    lookout.begin(asked.commit or "")
    try:
        commands.carry_on(service, provider, asked, cancel)
    except Exception:
        if not lookout.moved:
            raise
    finally:
        lookout.ended.set()
    if lookout.moved:  # it was cut short with no answer, and now finds that the head has changed
        commands.carry_on(service, provider, asked, threading.Event())


class _Lookout:
    """Any process may have stored a later push. That only prompts a question to the forge, as it may be a late one."""

    def __init__(self, service: Service, provider: str, pushed: Pushed, cancel: threading.Event) -> None:
        self._service, self._provider, self._pushed, self._cancel = service, provider, pushed, cancel
        self._since = datetime.now(UTC) - CLOCKS_DIFFER
        self._seen = self._pushes()
        self.ended = threading.Event()
        self.moved = False

    def begin(self, commit: str) -> None:
        threading.Thread(target=self._watch, args=(commit,), daemon=True).start()

    def _watch(self, commit: str) -> None:
        while not self.ended.wait(LOOK_SECONDS):
            try:
                if self._superseded(commit):
                    self.moved = True
                    self._cancel.set()
                    return
            except (ProviderError, SQLAlchemyError) as error:
                about = {"repository": self._pushed.repository, "error": str(error)}
                log.warning("Could not look for a newer push", extra={"fields": about})
                self.ended.wait(LOOK_AFTER_A_FAULT)

    def _superseded(self, commit: str) -> bool:
        if (pushes := self._pushes()) <= self._seen:
            return False
        head = self._service.hosts[self._provider].head(self._pushed)
        self._seen = pushes
        return head is None or head.commit != commit

    def _pushes(self) -> set[str]:
        with self._service.database.read() as c:
            found = deliveries.since(c, self._provider, self._pushed.repository, self._since)
        return {each.key for each in found if json.loads(each.payload)["type"] == Pushed.__name__}
