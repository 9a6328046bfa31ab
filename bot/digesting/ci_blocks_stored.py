"""Our four blocks, from the runs that the bot has stored."""

from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import Connection

from bot.digesting import ci_blocks_rows as rows
from bot.service import Service
from bot.store import history, runs, trends
from bot.triage import past
from bot.watching.gathering import gathered
from checks.report import Report
from digest.model import Ask, Rows

REMEMBERED = timedelta(days=30)  # a workflow that was deleted while red does not keep its branch red for good
STILL_OPEN = timedelta(days=3)  # the store does not learn that a change was closed


@dataclass(frozen=True)
class Store:
    service: Service

    def red_branches(self, ask: Ask) -> Rows:
        """The default branch for as long as it is red. Another may be gone, so only when it failed in the window."""
        since = min(ask.since, ask.until - REMEMBERED)
        with self.service.database.read() as c:
            red = past.red_branches(
                run
                for place in self._places(c, ask)
                for branch in {place.default_branch, *trends.failing_branches(c, place, ask.since)}
                if branch
                for run in trends.of_branch(c, place, branch, since)
            )
            items = []
            for streaks in red[: ask.limit + 1]:
                first = _stored(c, streaks[0].first.id)
                items.append(rows.red_branch(streaks, rows.suspected(first.report), self._page(first)))
        return Rows(items, len(red))

    def blocked_changes(self, ask: Ask) -> Rows:
        since = min(ask.since, ask.until - STILL_OPEN)
        with self.service.database.read() as c:
            places = self._places(c, ask)
            heads = past.excused_heads(run for it in places for run in trends.of_excused_changes(c, it, since))
            items = [
                rows.blocked_change(run, report, self.service.addresses.change(report.change or "") or _url(report))
                for run in heads
                if (report := _of_head(c, run)) and past.outcome(report) == "excused"
            ]
        return Rows(items[: ask.limit + 1], len(items))

    def flaky_tests(self, ask: Ask) -> Rows:
        with self.service.database.read() as c:
            found = [
                (place, test)
                for place in self._places(c, ask)
                for test in history.flaky(c, place.name, 0, None, (ask.since, ask.until))
            ]
            found.sort(key=lambda pair: (pair[1].lost_ms, pair[1].runs), reverse=True)
            items = [
                rows.flaky_test(place.name, place.private, test, self._page(_stored(c, test.report)))
                for place, test in found[: ask.limit + 1]
            ]
        return Rows(items, len(found))

    def pass_rate(self, ask: Ask) -> Rows:
        with self.service.database.read() as c:
            places = self._places(c, ask)
            rates = rows.pass_rates(
                {place.name: place.private for place in places}, lambda *span: trends.tally(c, *span), ask
            )
        for item in rates.items:
            item.url = self.service.addresses.repository(item.id)
        return rates

    def _page(self, stored: runs.Stored) -> str | None:
        return self.service.addresses.run(stored.id) or _url(stored.report)

    def _places(self, c: Connection, ask: Ask) -> list[trends.Place]:
        scope = tuple(f"{each.lower()}/" for each in ask.scope)
        return [
            place
            for place in trends.places(c)
            if f"{place.name.lower()}/".startswith(scope or "") and self.service.serves(place.name)
        ]


def _stored(c: Connection, id: int) -> runs.Stored:
    if (stored := runs.get(c, id)) is None:
        raise LookupError("Old runs were pruned while they were being read.")
    return stored


def _of_head(c: Connection, run: past.PastRun) -> Report | None:
    """Every workflow and upload of that commit as one, as the change's comment has them."""
    one = _stored(c, run.id)
    here = runs.at_commit(c, one.provider, run.repository, run.commit)
    whole = gathered([each for each in here if each.report.change in (one.report.change, None)])
    return whole and whole.model_copy(update={"change": one.report.change})


def _url(report: Report) -> str | None:
    return report.run.url if report.run else None
