"""What the read API answers. Its OpenAPI description is made from these."""

from datetime import date, datetime
from typing import Annotated, Literal

from pydantic import Field

from bot.triage.past import Outcome
from checks.report import Failure, Model, Report, Verdict

Source = Literal["watched", "ran", "uploaded", "outside"]
Next = Annotated[str | None, Field(description="The `cursor` of the next page, or null on the last.")]


class StoredReport(Report):
    """A Report, and how the bot came by it."""

    id: int
    provider: str
    source: Source = Field(description="Read from a run's logs, uploaded from CI, or uploaded from elsewhere.")
    name: str = Field(description="The workflow, or the uploading job.")
    started: datetime


class Reports(Model):
    reports: list[StoredReport]
    next: Next


class RunSummary(Model):
    id: int = Field(description="That of its Report.")
    name: str
    source: Source
    attempt: int
    branch: str | None
    change: str | None = Field(description="Its number.")
    commit: str | None
    started: datetime
    outcome: Outcome = Field(description="`excused`: no failure is its own. `void`: cancelled or skipped.")
    duration_ms: int | None = Field(description="Of all its checks, added up.")
    verdicts: dict[Verdict, int] = Field(description="How many of its listed failures have each verdict.")


class Runs(Model):
    repository: str
    runs: list[RunSummary]
    next: Next


class Occurrence(Model):
    """A failure in one check of one run."""

    report: int
    source: Source
    started: datetime
    branch: str | None
    commit: str | None
    check: str
    variant: str
    verdict: Verdict | None


class FailureHistory(Model):
    """`failure` is as `report` has it. Its verdict holds for that commit alone."""

    repository: str
    report: int
    commit: str | None
    check: str
    variant: str
    failure: Failure
    runs: int = Field(description="How many stored runs have this failure.")
    first_seen: datetime
    last_seen: datetime
    history: list[Occurrence]
    next: Next


class Excerpt(Model):
    """A page of what the tools printed."""

    report: int
    commit: str | None
    text: str = Field(description="Untrusted: whoever wrote the code under test chose it.")
    offset: int
    total: int = Field(description="Characters, over all pages.")
    next: Next


class FlakyTest(Model):
    test: str
    runs: int = Field(description="In how many stored runs it flaked.")
    red_runs: int = Field(description="How many of these were red through flaky tests alone.")
    lost_ms: int = Field(description="The CI time of those runs, shared equally between their failures.")
    last_seen: datetime
    report: int = Field(description="The last of these.")
    failure: str = Field(description="The id of its failure there.")


class FlakyTests(Model):
    repository: str
    tests: list[FlakyTest]
    next: Next


class TestHistory(FailureHistory):
    """The runs that failed one test, in any way. Runs that passed it are not listed."""

    test: str
    flaky: FlakyTest | None = Field(description="Its cost, if it has flaked.")


class Workflow(Model):
    """A workflow, or a leg of an uploading job, at the newest commit that it ran on."""

    name: str
    ok: bool
    report: int
    commit: str | None
    started: datetime
    red_since: str | None = Field(description="The first commit of its unbroken row of red ones.")
    last_green: str | None


class BranchHealth(Model):
    repository: str
    branch: str
    ok: bool = Field(description="No workflow is red, on any page.")
    runs: int = Field(description="How many runs this rests on.")
    failed_runs: int
    workflows: list[Workflow]
    next: Next


class Branches(Model):
    repository: str
    branches: list[BranchHealth]
    next: Next


class Tallied(Model):
    runs: int = Field(description="Those of CI that passed or failed.")
    passed: int
    mean_ms: float | None = Field(description="Of those that passed.")


class Day(Tallied):
    day: date = Field(description="In UTC.")


class Trends(Model):
    repository: str
    days: list[Day]


class KnownRepository(Model):
    name: str
    last_run: datetime


class Repositories(Model):
    repositories: list[KnownRepository]
    next: Next


class Standing(KnownRepository, Tallied):
    """A repository, with its runs of the last seven days."""

    health: BranchHealth | None = Field(description="Of its default branch or, until a forge names it, its busiest.")


class Standings(Model):
    repositories: list[Standing]
    next: Next


class Problem(Model):
    error: str = Field(description="What is wrong, and what to do.")
