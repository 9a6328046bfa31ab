"""Shows on a commit where the bot's run of it stands."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from bot.board import recording
from bot.errors import ProviderError
from bot.providers.host import Standing
from bot.review import render, wording
from bot.review.plan import MAX_SUMMARY_BYTES
from bot.running import partial
from bot.running.yards import CancelledError
from bot.watching.watch import Watch, unless_refused
from checks.report import Report

FORK = Standing(
    "skipped",
    "Not run: this change comes from a fork",
    "Someone with write access can run it by commenting `/whyred run` with the commit's full sha.",
)

logger = logging.getLogger(__name__)


def show(standing: Standing, watch: Watch) -> None:
    with unless_refused(f"show the run on {watch.run.commit[:7]}"):
        watch.host.show(watch.run, standing)


def of(report: Report, watch: Watch) -> Standing:
    text = render.summary(report, watch.forge().links, MAX_SUMMARY_BYTES)
    if report.ok and not partial.is_whole(report):  # a branch's rules would take "skipped" for a pass
        return Standing("cancelled", "Not every recipe has run", text, watch.page)
    return Standing("passed" if report.ok else "failed", wording.headline(report), text, watch.page)


@contextmanager
def running(watch: Watch) -> Iterator[None]:
    """A run that ends without a result is not left as running."""
    _try(Standing("running", "Running the recipes"), watch)
    try:
        yield
    except CancelledError:
        _try(Standing("cancelled", "Cancelled before it ended"), watch)
        raise
    except Exception:
        _try(Standing("failed", "whyred could not finish this run", "The bot's log says why."), watch)
        raise


def _try(standing: Standing, watch: Watch) -> None:
    recording.note(watch.service, watch.news, standing.state)
    try:
        watch.host.show(watch.run, standing)
    except ProviderError as error:
        logger.warning("Could not show the run on %s. %s", watch.run.commit[:7], error)
