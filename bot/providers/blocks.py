"""What the providers' digest blocks share: whose they are, where they may look, and how a forge's rows read."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import Literal, Protocol, runtime_checkable

from bot.errors import ProviderError
from bot.review.wording import plural
from digest.model import Ask, Block, Item, Rows

Role = Literal["author", "reviewer"]

MAX_CHANGES = 200  # of one person's, that are looked through
MAX_REMARKED = 25  # of the changes that were updated in the window, the latest
MAX_TITLE = 160


@runtime_checkable
class OffersBlocks(Protocol):
    def blocks(self) -> Sequence[Block]:
        """For digests. Makes no request."""


class UnmappedError(ProviderError):
    def __init__(self, provider: str, what: str = "This person has no") -> None:
        fix = f'Set `{provider} = "ACCOUNT"` under [people.NAME], and name that table as the digest\'s `person`.'
        super().__init__("missing", f"{what} {provider} account. {fix}")


def account(ask: Ask, provider: str, pattern: str) -> str | None:
    """None for the token's own user."""
    if ask.accounts is None:
        return None
    if not (name := ask.accounts.get(provider, "").strip().removeprefix("@")):
        raise UnmappedError(provider)
    if not re.fullmatch(pattern, name):
        raise ProviderError("rejected", f"`{provider}` under [people.NAME] is not an account's name. Correct it.")
    return name


def not_a_person(provider: str) -> UnmappedError:
    return UnmappedError(provider, "The token is a bot's, and this block needs a person's")


def covers(ask: Ask, repository: str) -> bool:
    """With no scope, a reader's own token decides what is seen."""
    if not ask.scope:
        return ask.accounts is None
    return any(f"{repository}/".lower().startswith(f"{each}/".lower()) for each in ask.scope)


def too_many() -> ProviderError:
    said = f"The account has over {MAX_CHANGES} open changes, and few of the latest are in this digest's repositories."
    return ProviderError("rejected", said)


@dataclass(frozen=True)
class Remark:
    author: str
    body: str
    at: datetime
    anchor: str
    resolved: bool = False


@dataclass(frozen=True)
class OpenChange:
    id: str
    title: str
    url: str
    repository: str
    private: bool
    author: str
    draft: bool
    troubles: Sequence[str] = ()  # what waits for its author
    states: Sequence[str] = ()
    remarks: Sequence[Remark] = ()


class Changes(Protocol):
    """One person's open changes within the scope, the last updated first."""

    def open(self, ask: Ask, role: Role) -> Sequence[OpenChange]: ...

    def remarked(self, ask: Ask) -> Sequence[OpenChange]:
        """Their own that were updated in the window, with the remarks that every reader of the change can see."""


def forge_blocks(provider: str, noun: str, changes: Changes) -> list[Block]:
    review, mine, remarks = (partial(_load, changes, each) for each in (_review, _mine, _coderabbit))
    return [
        Block(f"{provider}-review", f"{noun.capitalize()} to review", provider, 30, review, personal=True),
        Block(f"{provider}-mine", f"My {noun}", provider, 40, mine, personal=True),
        Block("coderabbit", "CodeRabbit's comments", provider, 50, remarks, on=False, personal=True),
    ]


def unresolved(count: int) -> list[str]:
    return [plural(count, "unresolved thread")] if count else []


def _load(changes: Changes, select: Callable[[Changes, Ask], list[Item]], ask: Ask) -> Rows:
    if not ask.scope and ask.accounts is not None:
        raise ProviderError("forbidden", "No repository is served. Name their owners in WHYRED_OWNERS.")
    items = select(changes, ask)
    return Rows(items[: ask.limit + 1], len(items))


def _review(changes: Changes, ask: Ask) -> list[Item]:
    ready_first = sorted(changes.open(ask, "reviewer"), key=lambda each: (each.draft, bool(each.troubles)))
    return [_row(each, each.author and f"by {each.author}") for each in ready_first]


def _mine(changes: Changes, ask: Ask) -> list[Item]:
    return list(map(_row, sorted(changes.open(ask, "author"), key=lambda each: (not each.troubles, each.draft))))


def _coderabbit(changes: Changes, ask: Ask) -> list[Item]:
    found = [
        (change, remark, title)
        for change in changes.remarked(ask)
        for remark in change.remarks
        if "coderabbit" in re.sub("[^a-z]", "", remark.author.lower()) and ask.since <= remark.at < ask.until
        if (title := _first_line(remark.body))
    ]
    found.sort(key=lambda each: (each[1].resolved, -each[1].at.timestamp()))
    return [
        _item(change, title, f"{change.url}#{remark.anchor}", [change.title, "resolved" if remark.resolved else ""])
        for change, remark, title in found
    ]


def _row(change: OpenChange, *more: str) -> Item:
    meta = ["draft" if change.draft else "", *change.troubles, *change.states, *more]
    return _item(change, change.title, change.url, meta)


def _item(change: OpenChange, title: str, url: str, meta: Sequence[str]) -> Item:
    said = " · ".join(filter(None, meta)) or None
    return Item(id=change.id, title=title, url=url, meta=said, repository=change.repository, private=change.private)


def _first_line(body: str) -> str:
    """A finding opens with its grade in italics, and then says what it is in bold. A cut never splits a word."""
    text = re.sub(r"(?s)<!--.*?(?:-->|$)|</?(?:details|summary|blockquote|sub|b)>", "", body)
    lines = [line for line in map(str.strip, text.splitlines()) if re.search(r"[^\W_]", line)]
    line = next((each for each in lines if not re.fullmatch(r"_.*_|> \[!\w+\]", each)), next(iter(lines), ""))
    line = line.replace("**", "").lstrip("#> ")
    return line if len(line) <= MAX_TITLE else f"{line[:MAX_TITLE].rpartition(' ')[0]}…"
