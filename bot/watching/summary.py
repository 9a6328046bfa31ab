"""The bot's one review of a change. It is made afresh from the store each time, so events may come in any order."""

import logging
import re
from dataclasses import replace

from bot import chaining, publishing
from bot.providers.forge import Forge
from bot.review.marks import BOT_JOB, BOT_KEY, SummaryMark
from bot.review.plan import Writer
from bot.store import runs, tables
from bot.store.runs import Stored
from bot.watching import production
from bot.watching.gathering import gathered
from bot.watching.watch import Watch

WRITER = Writer(BOT_JOB, gathers=True)
MAX_EARLIER_RUNS = 30

logger = logging.getLogger(__name__)


def post(watch: Watch) -> None:
    run = watch.run
    if not run.change or watch.on_default_branch:  # whose verdicts are about its last push, not about a change
        return
    here = [each for each in watch.at_commit(run.commit) if belongs(each, watch)]
    if not (report := gathered(here, _earlier(run.change, watch))):
        return
    forge, problems = watch.forge(run.change), list[str]()
    if not report.ok and watch.host.has_step_summary(run.repository, run.change) and not _posted(forge):
        return
    # The bot's own Reports were looked up before they were stored.
    lookups = chaining.MAX_LOOKUPS if any(each.source == "uploaded" for each in here) else 0
    reach = chaining.Reach(watch.service.correlator, run.private, run.description, lookups)
    chains = chaining.trace(report, forge, reach, problems)
    writer = WRITER if report.ok else replace(WRITER, appendix=production.appendix(watch))
    try:
        publishing.review(report, writer, forge, problems, lambda line: logger.info("%s", line), chains, insist=True)
    finally:
        for problem in problems:
            logger.warning("%s: %s", run.change, problem)


def belongs(stored: Stored, watch: Watch) -> bool:
    """Anyone can open another change from the same commit. A push may have run before the change was opened."""
    report, run = stored.report, watch.run
    return report.change == run.change or (not report.change and stored.evidence and report.branch == run.branch)


def _earlier(change: str, watch: Watch) -> list[Stored]:
    columns, run = tables.runs.c, watch.run
    query = runs.newest(
        runs.of(run.repository),
        columns.provider == watch.provider,
        columns.change == re.split("[#!]", change)[-1],
        columns.commit != run.commit,
    )
    with watch.service.database.read() as c:
        return list(runs.load(c, query.limit(MAX_EARLIER_RUNS)))


def _posted(forge: Forge) -> bool:
    """A summary of ours is kept true, even once the CI step has its own."""
    marks = (SummaryMark.read(comment.body) for comment in forge.comments())
    return any(mark and mark.key == BOT_KEY for mark in marks)
