"""What the walk and its sources say to each other: references, and the facts that answer them."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, Protocol

from checks.text.redact import Redact

Kind = Literal["failure", "run", "commit", "change", "task", "error", "page", "frame", "repository"]


@dataclass(frozen=True)
class Reference:
    """Something that can be asked about. Equal references have the same answer, whoever asks."""

    kind: Kind
    id: str  # a sha, a number, a key or a test's name, in the one spelling that its provider uses
    label: str = field(compare=False)  # as a person would type it, and never with a tracker's words
    repository: str | None = None
    provider: str | None = None  # set when no other may answer, as for a link
    by: Kind | None = None  # when `id` is that of another kind: the changes of a commit, the runs of a change
    onward: bool = False  # effects are wanted too: a ticket's changes, a change's failing checks
    why: str = field(default="", compare=False)  # "named in the branch", "blame of cart.py:12"
    url: str | None = field(default=None, compare=False)  # a tracker's id-only link, for those who may not ask it
    path: str | None = None  # a file or folder to show, with no `..` in it. Empty for the top folder


@dataclass(frozen=True)
class Fact:
    """Text is plain, as the provider gave it. It is redacted and escaped on the way out."""

    id: str  # `jira:SHOP-42`, `gitlab:acme/shop!31`
    provider: str
    kind: Kind
    label: str  # an id or a key, and never anyone's words
    title: str
    url: str | None = None  # made of ids alone, on the configured host
    meta: Sequence[str] = ()
    repository: str | None = None  # None for a tracker's
    private: bool = True  # False only where the provider says that anyone may read it
    references: Sequence[Reference] = ()
    texts: Mapping[str, str] = field(default_factory=dict)  # to be searched for references: {"the branch": "shop-42"}
    restricted: bool = False  # even some who may see its repository may not read it, as with a confidential issue


@dataclass(frozen=True)
class Detail:
    """A fact in full, or one part of it."""

    fact: Fact
    text: str
    parts: Sequence[str] = ()  # that can be asked for: diff, discussions, jobs, log
    excerpt: Callable[[Redact], str] | None = None  # in place of `text`, where it must be redacted before it is cut


class Source(Protocol):
    """One provider's answers. Safe to share between threads. Whatever makes a request may raise ProviderError.

    A tracker answers only within the projects that the operator lists. `here` is the current repository.
    """

    name: str
    tracker: bool  # its facts belong to no repository
    forms: Sequence[str]  # an example of each way to name its things

    def parse(self, typed: str, here: str | None) -> Iterable[Reference]:
        """What a whole argument may mean. Makes no request."""

    def find(self, text: str, here: str | None) -> Iterable[Reference]:
        """Its keys, and links to its configured host, in free text. Makes no request, and takes linear time."""

    def answers(self, reference: Reference) -> bool: ...

    def resolve(self, reference: Reference) -> Sequence[Fact]:
        """Empty if it knows nothing of that, as after a 404. One round trip where the service allows it."""

    def show(self, reference: Reference, part: str | None = None) -> Detail | None: ...

    def search(self, words: str, repositories: Sequence[str]) -> Sequence[Fact]:
        """For plain words, never a query. A forge looks only in these repositories.

        With no words, a forge gives its open changes.
        """


@dataclass(frozen=True)
class Audience:
    """Who will read an answer."""

    covers: Callable[[str], bool]  # a repository. Nothing is asked about the others
    trackers: bool  # without it, a tracker's things are a key and an id-only link, and no tracker is asked
    public: bool = False  # or may be: nothing of trackers but those keys, no errors, nothing private
    repositories: Sequence[str] = ()  # where to search, if it covers only these
    closed: Sequence[str] = ()  # forges that are not asked: a repository of the same name there is somebody else's
    doubted: Sequence[str] = ()  # forges where it may be somebody else's, so that a public is told only what is public
