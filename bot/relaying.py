"""Posts on behalf of a change's own run, whose token could not write."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol

from bot.errors import ProviderError
from bot.providers.ci import Job
from bot.providers.forge import Page
from bot.publishing import Say
from bot.review import render
from bot.review.links import Links
from bot.review.plan import MAX_SUMMARY_BYTES
from bot.review.untrusted import Origin
from bot.review.wording import headline
from checks.report import Check, Failure, Report


class Relay(Protocol):
    """What a forge offers if its jobs can have an Origin."""

    links: Links

    def open_change(self, owner: str, branch: str, sha: str) -> int | None: ...

    def neutral_check(self, name: str, sha: str, run: str, title: str, summary: str) -> None: ...


@dataclass(frozen=True)
class Unannotated:
    """The page of a job that is attached to another commit than the Report's."""

    page: Page

    def show(self, markdown: str) -> None:
        self.page.show(markdown)

    def annotate(self, failures: Sequence[tuple[Check, Failure, str, int]]) -> int:
        return 0


def on_behalf(job: Job, origin: Origin, relay: Relay, say: Say) -> Job:
    """`job` as if it were the origin's run. It has no change unless an open one has that very head."""
    job = replace(job, run=origin.run, head=origin.head, base_branch=None)
    owner = origin.repository.partition("/")[0]
    try:
        number = relay.open_change(owner, origin.branch, origin.head) if owner else None
    except ProviderError as error:
        say(f"Could not look for the change. {error}")
        return job
    if not number:
        say(f"No open change has {origin.head[:7]} of {owner}:{origin.branch} as its head.")
    return replace(job, change=f"{job.repository}#{number}") if number else job


def conclude(report: Report, origin: Origin, relay: Relay, say: Say) -> None:
    """The check is neutral, or a forged Report could satisfy a rule that guards a branch."""
    try:
        summary = render.summary(report, relay.links, MAX_SUMMARY_BYTES)
        relay.neutral_check("whyred", origin.head, origin.run.id, headline(report), summary)
    except ProviderError as error:
        say(f"Could not create the check. {error}")
