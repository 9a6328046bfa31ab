"""What the bot asks of a forge's server: its webhooks, its CI runs, and who is calling."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Literal, NamedTuple, Protocol

from pydantic import BaseModel

from bot.correlation.facts import Source
from bot.git.fetch import Login
from bot.providers.desk import Desk
from bot.providers.forge import Forge
from bot.review.links import Links
from bot.triage.past import Listing
from checks.report import Run, Status
from digest.model import Block, Item

STANDING_NAME = "whyred recipes"  # of the check run or status, as a branch's rules name it


class ForgedError(Exception):
    """A webhook or an identity token does not prove where it came from."""


class MalformedError(Exception):
    """A webhook is genuine, and cannot be read."""


class RunEnded(BaseModel):
    """A CI run has ended. A payload says no more than where to look, as it may be late or out of order."""

    repository: str
    run: str


class RunStarted(BaseModel):
    """A CI run is under way, or was."""

    repository: str
    run: str


class Pushed(BaseModel):
    """A branch or an open change may have a new head. It names one of the two, and the forge is asked for the rest."""

    repository: str
    branch: str | None = None
    number: int | None = None  # the change's
    again: bool = False  # someone asked for a head to be run once more


@dataclass(frozen=True)
class Webhook:
    id: str  # the same on a redelivery
    kind: str  # the provider's own word, for people
    event: BaseModel | None  # None when there is nothing to do, as for what the bot itself caused


@dataclass(frozen=True)
class CiRun:
    """A workflow run or a pipeline, by the forge's own record, at its latest attempt."""

    repository: str
    run: Run
    name: str  # what tells it from the commit's other runs, and is the same on every branch; may be empty
    commit: str  # the head of the branch or change
    branch: str | None
    default_branch: str
    started: datetime
    ended: bool
    own_code: bool  # a push or a schedule on a branch of the repository itself, so its result is evidence
    clone_url: str  # on the configured server
    private: bool
    tested_commit: str | None = None  # where the forge says that a merge was tested
    change: str | None = None  # the open change whose head branch this is: `acme/shop#31`, `acme/shop!31`
    description: str = ""  # that change's title and text
    base: str | None = None  # where that change left its target, or the target's tip that it was merged with
    base_branch: str | None = None
    fork: bool = False
    public: bool = False  # anyone may read its runs; an internal repository is neither this nor private


class Home(NamedTuple):
    """A repository, by the forge's own record."""

    repository: str
    default_branch: str
    clone_url: str
    private: bool


@dataclass(frozen=True)
class CiJob:
    id: str
    name: str  # with its matrix values, as the forge shows it
    status: Status  # a job that was allowed to fail has passed
    duration_ms: int
    url: str | None = None
    lost: str | None = None  # the forge's own words, when it says that the runner failed and not the script


@dataclass(frozen=True)
class Standing:
    """Where the bot's own run of a commit's recipes stands."""

    state: Literal["running", "passed", "failed", "cancelled", "skipped"]
    title: str  # one line of plain text
    summary: str = ""  # Markdown, already inert
    url: str | None = None  # the bot's page of the result


class Diagnosis(NamedTuple):
    ok: bool
    text: str  # what was tried and what came of it; if it failed, what to do


class Issue(Protocol):
    """An issue that digests are posted on. Whatever makes a request may raise ProviderError."""

    def comments(self, since: datetime) -> Iterable[str]:
        """What our own account wrote under one of our marks since then, and perhaps more of what it wrote."""

    def comment(self, body: str) -> None: ...

    def check(self) -> None:
        """Raises unless it can be read."""

    def quiet(self, item: Item) -> Item:
        """The row, such that what it names gains no "mentioned in" line. Makes no request."""


class Host(Protocol):
    """One forge server. Safe to share between threads. Whatever makes a request may raise ProviderError."""

    def webhook(self, headers: Mapping[str, str], body: bytes) -> Webhook:
        """Makes no request. Header names are in lower case. Raises ForgedError or MalformedError."""

    def ask_for_missed(self, since: datetime) -> int:
        """Has deliveries that failed since then sent again, where the forge can. Gives how many."""

    def identify(self, token: str, audience: str) -> CiRun | None:
        """The run that a CI identity token was made for. None if another issuer made it. Raises ForgedError."""

    def run(self, repository: str, run: str) -> CiRun: ...

    def jobs(self, run: CiRun) -> Sequence[CiJob]:
        """The latest attempt of each."""

    def log(self, run: CiRun, job: CiJob, to: Path) -> None: ...

    def reports(self, run: CiRun, jobs: Sequence[CiJob], to: Path) -> Iterator[tuple[CiJob, Path]]:
        """The test report files that these jobs kept, saved under `to`. None whose job cannot be told."""

    def head(self, pushed: Pushed) -> CiRun | None:
        """The head as of now, as a run for the bot to make. None once the branch is gone or the change is closed.

        A branch other than the default one that has an open change gives that change. The caller sets `run` and `name`.
        """

    def show(self, run: CiRun, standing: Standing) -> None:
        """Shows it on the commit, if the forge can without it posing as the CI's result. Safe to repeat."""

    def home(self, repository: str) -> Home: ...

    def run_history(self, repositories: Sequence[str], since: datetime) -> Listing:
        """The runs since then, and some earlier ones. Only the default branch's name their branch.

        An owner or a group stands for its repositories.
        """

    def login(self, repository: str) -> Login | None:
        """For git."""

    def forge(self, repository: str, change: str | None, run: Run | None = None) -> Forge: ...

    def desk(self, repository: str) -> Desk:
        """For one thread, and one command."""

    def links(self, repository: str) -> Links:
        """Asks the forge nothing."""

    def issue(self, repository: str, number: int) -> Issue: ...

    def has_step_summary(self, repository: str, change: str) -> bool:
        """Whether whyred's CI step has posted on the change, under the CI system's own account."""

    def source(self) -> Source:
        """For correlation. Makes no request, and needs no more than an address and a token."""

    def blocks(self) -> Sequence[Block]:
        """For digests. Makes no request."""

    def diagnose(self) -> Iterator[Diagnosis]: ...
