"""One comment and its one answer, which is stored before it is posted."""

import threading
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cached_property

from bot.commands.command import Asking
from bot.providers.desk import Commented, Desk
from bot.providers.host import Pushed
from bot.review.change import MARK
from bot.review.marks import digest
from bot.service import Service
from bot.store import audit, drafts
from bot.store.audit import Entry, Outcome
from checks.errors import InputError

FRESH_MINUTES = 15


def is_fresh(moment: datetime) -> bool:
    return datetime.now(UTC) - moment <= timedelta(minutes=FRESH_MINUTES)


@dataclass
class Exchange:
    service: Service
    provider: str
    comment: Commented
    cancel: threading.Event
    commit: str | None = None  # the head, once it is known
    stranger: bool = False
    begun: bool = False  # an earlier attempt may have written something

    @cached_property
    def desk(self) -> Desk:
        return self.service.hosts[self.provider].desk(self.comment.repository)

    @property
    def key(self) -> str:
        comment = self.comment
        return digest(self.provider, comment.repository.lower(), str(comment.number), comment.comment, comment.author)

    def asking(self) -> Asking:
        comment = self.comment
        head = self.service.hosts[self.provider].head(Pushed(repository=comment.repository, number=comment.number))
        if head is None:
            raise InputError("This change is not open. Commands work on open changes.")
        self.commit = head.commit
        return Asking(self.service, self.provider, comment, self.desk, head, self.cancel)

    def entry(self, outcome: Outcome, detail: str, *, last: bool = True) -> Entry:
        comment = self.comment
        return Entry(
            provider=self.provider,
            repository=comment.repository,
            number=comment.number,
            command=comment.body,
            outcome=outcome,
            detail=detail,
            author=comment.author,
            login=comment.login,
            commit=self.commit,
            key=self.key if last else None,
            stranger=self.stranger,
            owed=last and outcome != "ignored",
        )

    def settled(self) -> bool:
        """Whether it has had its last word. An answer that a crash or an outage held up is posted now."""
        with self.service.database.read() as c:
            entry = audit.find(c, self.key)
        if entry and entry.owed:
            self._post(entry, there=self.desk.answered(self.comment, self._mark))
        return entry is not None

    def settle(self, outcome: Outcome, text: str, draft: drafts.Kept | None = None) -> None:
        entry = self.entry(outcome, text)
        with self.service.database.write() as c:
            audit.add(c, entry)
            if draft:
                drafts.add(c, draft)
        if entry.owed:
            self._post(entry, there=False)

    @property
    def _mark(self) -> str:
        return f"{MARK}answer {self.key} -->"

    def _post(self, entry: Entry, there: bool) -> None:
        if not there:
            self.desk.answer(self.comment, f"{self._mark}\n{entry.detail}")
        with self.service.database.write() as c:
            audit.paid(c, self.key)
