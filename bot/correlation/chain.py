"""The answers of correlation, as they leave it: filtered for their audience, and redacted."""

from typing import Literal
from uuid import uuid4

from pydantic import Field

from bot.correlation.facts import Kind
from checks.report import Model, Omittable

Stop = Literal["missing", "empty", "refused", "auth", "limit"]

DEPTH = 4
FACTS = 40
SECONDS = 15.0


class Hop(Model):
    """One fact, and the link that led to it."""

    id: str
    provider: str
    kind: Kind
    label: str
    title: str = Field(description="Empty where the reader may know only the key.")
    url: Omittable[str] = None
    meta: Omittable[str] = None
    repository: Omittable[str] = None
    depth: int = 0
    parent: Omittable[str] = None
    why: Omittable[str] = Field(default=None, description="Why the link from its parent holds.")


class Break(Model):
    """A reference that led no further."""

    kind: Kind
    label: str
    reason: str
    cause: Stop
    depth: int = 0
    parent: Omittable[str] = None
    why: Omittable[str] = None


class Limits(Model):
    depth: int = DEPTH
    facts: int = FACTS


class Coverage(Model):
    """Who was asked about a kind of reference, and who answered first."""

    kind: Kind
    providers: list[str]
    answered_by: Omittable[str] = None


class Chain(Model):
    """What a walk or a search found. A hop comes after its parent."""

    call_id: str = Field(default_factory=lambda: uuid4().hex)
    title: str
    provider: str = Field(default="", description="The one that answered the start.")
    hops: list[Hop] = Field(default_factory=list)
    breaks: list[Break] = Field(default_factory=list)
    limits: Limits = Field(default_factory=Limits)
    coverage: list[Coverage] = Field(default_factory=list)


class Shown(Model):
    """One fact in full, or why there is none."""

    hop: Hop | None = None
    text: str = ""
    parts: list[str] = Field(default=[], description="What else can be asked for.")
    breaks: list[Break] = Field(default_factory=list)
