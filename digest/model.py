"""A digest, the blocks that fill it, and the destinations that take it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Protocol, TypeVar

from pydantic import Field

from checks.report import Model, Omittable

_T = TypeVar("_T")
Unshown = Annotated[_T, Field(exclude=True)]


class Item(Model):
    """One row. Its text is plain, and is escaped by whatever renders it."""

    id: str  # a key or a reference, and never anyone's words: `SHOP-42`, `acme/shop#31`
    title: str
    url: Omittable[str] = None  # made of ids alone
    meta: Omittable[str] = None
    repository: Unshown[str | None] = None  # None for a tracker's
    private: Unshown[bool] = True  # False only where the provider says that anyone may read it


class Section(Model):
    block: str
    title: str
    provider: str
    items: list[Item] = Field(default_factory=list)
    truncated: Omittable[bool] = None
    total: Omittable[int] = Field(default=None, description="How many rows there were at least, when some were cut.")
    unavailable: Omittable[str] = None
    counted: Unshown[bool] = False  # `total` is exact
    news: Unshown[bool] = True


class Offer(Model):
    id: str
    title: str
    provider: str
    on: bool


class Digest(Model):
    call_id: str
    name: str
    title: str
    generated_at: datetime
    time_zone: str
    since: datetime
    until: datetime
    offered: list[Offer]
    sections: list[Section]
    notes: list[str] = Field(default_factory=list)


@dataclass(frozen=True)
class Ask:
    """What a block is to load: events from `since` up to, and without, `until`, and whatever stands open now."""

    since: datetime
    until: datetime
    limit: int
    scope: Sequence[str]  # owners, groups and repositories
    # The person's account at each provider. Empty for a team. None where the token is the reader's own.
    accounts: Mapping[str, str] | None


@dataclass(frozen=True)
class Rows:
    items: Sequence[Item]  # the most pressing first; one more than the limit shows that there are more
    total: int | None = None  # where the provider counts them


@dataclass(frozen=True)
class Block:
    id: str
    title: str
    provider: str
    rank: int  # what needs action comes first: 10 red branches, 30 reviews and tickets in hand, 90 figures
    load: Callable[[Ask], Rows]  # may raise; the error's text is shown as the cause
    on: bool = True  # by default
    personal: bool = False  # it is about "me", so a team's digest leaves it out
    news: bool = True  # without it, its rows alone are no reason to post


class Destination(Protocol):
    """`mark` names one period of one digest. Any method may raise; ProviderError says if a post may have landed."""

    name: str  # for people and the record of deliveries; never a secret

    def public(self) -> bool:
        """Whether its readers may be anyone."""

    def has(self, mark: str) -> bool | None:
        """Whether that period is posted. None where nothing can be read back."""

    def send(self, digest: Digest, mark: str) -> None: ...
