"""The publish flow: trace suspects to their changes, plan the review, write it, and fill the job's own page."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from bot.chaining import trace
from bot.errors import ProviderError
from bot.providers.ci import Job
from bot.providers.delivery import Delivery
from bot.providers.forge import Forge, Page
from bot.review import findings, render
from bot.review.chains import Chains
from bot.review.change import Change, Dialect
from bot.review.diff import FileDiff
from bot.review.findings import Place
from bot.review.links import Links
from bot.review.plan import MAX_SUMMARY_BYTES, Planner, Writer
from bot.review.wording import plural
from bot.review.writes import ReviewWrite, SummaryWrite, Write
from checks.report import Report

MAX_PAGE_BYTES = 500_000

Say = Callable[[str], None]


def publish(report: Report, job: Job, forge: Forge, page: Page, say: Say, notify: bool = False) -> None:
    """Posts what has changed. Whatever the forge refuses is said, in the log and on the job's page."""
    problems: list[str] = []
    chains = _complete(report, job, forge, problems)
    if job.change:
        uncommented = review(report, Writer(job.name, job.run, notify), forge, problems, say, chains)
    else:
        uncommented = list(findings.places(report).values())
        say("No comment: this job does not belong to a pull request or merge request.")
    with _costing("Could not annotate the failures.", problems):
        if left := page.annotate(uncommented):
            problems.append(f"No room to mark {plural(left, 'more failure')} inline.")
    with _costing("Could not write the job summary.", problems):
        noted = report.model_copy(update={"notes": problems + report.notes})
        page.show(render.summary(noted, forge.links, MAX_PAGE_BYTES, chains))
    for problem in problems:
        say(problem)


def review(
    report: Report, writer: Writer, forge: Forge, problems: list[str], say: Say, chains: Chains, *, insist: bool = False
) -> list[Place]:
    """Brings the forge's change up to date, with or without a CI job. Gives the findings that have no comment.

    A caller that can try again may `insist`: an error is then raised once the rest is done, unless the forge only
    rejected what the summary says as well, such as an inline comment.
    """
    planner = Planner(report, writer, forge.links, forge.dialect, chains)
    delivery, change, writes = Delivery(forge, problems), Change(None), list[Write]()
    with _costing("Could not read the change, so nothing was posted.", problems, delivery.errors):
        change = _read(report, forge, problems, delivery.errors)
        delivery.send(writes := _plan(planner, change, say))
    if any(isinstance(write, SummaryWrite) and not write.replaces for write in delivery.done):
        with _costing("Could not check that the summary is there only once.", problems, delivery.errors):
            _converge(planner, change, delivery)
    for write in delivery.done:
        say(f"Done: {write}.")
    unsaid = any(isinstance(write, SummaryWrite) and write not in delivery.done for write in writes)
    if insist and (errors := [error for error in delivery.errors if unsaid or error.cause != "rejected"]):
        raise max(errors, key=may_pass)
    return findings.uncommented(report, change, delivery.done)


def may_pass(error: ProviderError) -> bool:
    """Whether it is worth trying again later."""
    return error.cause in ("unavailable", "limited")


def rehearse(report: Report, job: Job, forge: Forge, say: Say, notify: bool = False) -> None:
    """Reads as `publish` does, and says what it would write."""
    problems: list[str] = []
    writes: list[Write] = []
    chains = _complete(report, job, forge, problems)
    if job.change:
        planner = Planner(report, Writer(job.name, job.run, notify), forge.links, forge.dialect, chains)
        with _costing("Could not read the change.", problems):
            writes = _plan(planner, _read(report, forge, problems), say)
    _describe(report, forge.links, writes, say, chains)
    for problem in problems:
        say(problem)


def preview(report: Report, say: Say) -> None:
    """Says what a change with no comments yet would get, if its diff showed every line."""
    lines: dict[str, dict[int, None]] = {}
    for place in findings.places(report).values():
        lines.setdefault(place.path, {})[place.line] = None
    change = Change(report.commit, diff={path: FileDiff(path, [hunk]) for path, hunk in lines.items()})
    _describe(report, Links(), Planner(report, Writer(), Links(), Dialect()).plan(change), say)
    say("This is not a CI job, so neither the diff nor earlier comments were read.")


def _complete(report: Report, job: Job, forge: Forge, problems: list[str]) -> Chains:
    report.commit = report.commit or job.head
    if not report.base_branch and job.change and report.base == job.base:
        report.base_branch = job.base_branch
    if unplaced := findings.unplaced(report):
        problems.append(
            f"Could not mark {plural(unplaced, 'failure')} inline: CI tested a merge, and the Report gives no"
            " matching line in the head (headLine). The findings are in the summary."
        )
    return trace(report, forge, problems=problems)


def _read(report: Report, forge: Forge, problems: list[str], errors: list[ProviderError] | None = None) -> Change:
    change, inline = Change(None, forge.comments()), bool(findings.places(report))
    with _costing("Could not place inline comments. The findings are in the summary.", problems, errors):
        if inline or change.comments:  # no thread of ours is there without a summary
            change = replace(change, threads=forge.threads())
        if inline:
            change = replace(change, diff=forge.diff())
    # The head is read last: if it is still ours, so was the diff, and a newer run has the least time to slip in.
    return replace(change, head=forge.head())


def _plan(planner: Planner, change: Change, say: Say) -> list[Write]:
    writes = planner.plan(change)
    if reason := planner.superseded(change):
        say(f"No comment: {reason}.")
    elif not writes:
        say("Nothing new to post.")
    return writes


def _converge(planner: Planner, before: Change, delivery: Delivery) -> None:
    """Comments have no compare-and-swap. Of two runs that both created a summary, at least one sees the other's."""
    forge = delivery.forge
    comments = forge.comments()
    if len({each.id for each in comments} - {each.id for each in before.comments}) > 1:
        threads = forge.threads()
        delivery.send(planner.summary(Change(forge.head(), comments)) + findings.repeats(threads))


def _describe(report: Report, links: Links, writes: list[Write], say: Say, chains: Chains | None = None) -> None:
    say(f"{render.summary(report, links, MAX_SUMMARY_BYTES, chains)}\n")
    for write in writes:
        say(f"Would {write}.")
        for finding in write.findings if isinstance(write, ReviewWrite) else ():
            say(f"  {finding.path}:{finding.line}")


@contextmanager
def _costing(loss: str, problems: list[str], errors: list[ProviderError] | None = None) -> Iterator[None]:
    try:
        yield
    except ProviderError as error:
        problems.append(f"{loss} {error}")
        if errors is not None:
            errors.append(error)
