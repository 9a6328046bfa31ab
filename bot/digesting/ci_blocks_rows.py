"""The words of our four blocks."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime

from bot.review.answers import FlakyTest
from bot.review.marks import digest
from bot.review.wording import duration, plural
from bot.triage.past import PastRun, Streak, Tally
from checks.report import Report, Verdict
from digest.model import Ask, Item, Rows

_EXCUSES: dict[Verdict, str] = {
    "preexisting": "already failing",
    "flaky": "flaky",
    "infrastructure": "from infrastructure",
}


def red_branch(streaks: Sequence[Streak], cause: Sequence[str], url: str | None) -> Item:
    first, _, whole = streaks[0]
    names = ", ".join(dict.fromkeys(streak.last.name for streak in streaks if streak.last.name))
    since = f"since {'' if whole else 'at least '}{first.started:%F %H:%M} UTC"
    title = f"{first.branch} is red{names and ': '}{names}"
    return _item(f"{first.repository}@{first.commit[:7]}", first.repository, first.private, title, [since, *cause], url)


def suspected(report: Report) -> list[str]:
    """The surest suspect of a branch's first red run, with its change and tickets."""
    suspects = [failure.suspects[0] for _, failure in report.failures() if failure.suspects]
    for confidence, words in (("proven", "caused by"), ("likely", "likely from"), ("possible", "possibly from")):
        for each in suspects:
            if each.confidence == confidence and each.sha:
                return [f"{words} {each.sha[:7]} {each.subject}", each.change or "", *each.tickets]
    return []


def flaky_test(repository: str, private: bool, test: FlakyTest, url: str | None) -> Item:
    lost = f"{duration(test.lost_ms)} of CI time lost" if test.lost_ms else ""
    turned = f"turned {test.red_runs} red" if test.red_runs else ""
    meta = [repository, f"flaked in {plural(test.runs, 'run')}", turned, lost]
    # An upload may put any words in a failure's id.
    id = test.failure if re.fullmatch("[0-9a-f]{6,64}", test.failure) else digest(test.test)
    return _item(id, repository, private, test.test, meta, url)


def blocked_change(run: PastRun, report: Report, url: str | None) -> Item:
    verdicts = Counter(failure.verdict for _, failure in report.failures())
    causes = ", ".join(f"{verdicts[verdict]} {words}" for verdict, words in _EXCUSES.items() if verdicts[verdict])
    meta = [causes, f"open when {run.commit[:7]} ran, {run.started:%F %H:%M} UTC"]
    return _item(report.change or "", run.repository, run.private, report.branch or run.commit[:7], meta, url)


def unread(name: str, error: Exception) -> Item:
    return _item(name, name, True, "Its runs could not be read", [str(error)])


def period_before(ask: Ask) -> datetime:
    """Where it starts."""
    return ask.since - (ask.until - ask.since)


def pass_rates(
    private: Mapping[str, bool],
    tally: Callable[[str, datetime, datetime], Tally],
    ask: Ask,
    notes: Mapping[str, str] = {},
) -> Rows:
    """A row for each repository that had runs, the lowest rate first."""
    ran = {name: now for name in private if (now := tally(name, ask.since, ask.until)).runs}
    shown = sorted(ran, key=lambda name: (ran[name].passed / ran[name].runs, name))[: ask.limit + 1]
    before = {name: tally(name, period_before(ask), ask.since) for name in shown}
    return Rows(
        [_pass_rate(name, private[name], ran[name], before[name], notes.get(name, "")) for name in shown], len(ran)
    )


def _pass_rate(repository: str, private: bool, now: Tally, before: Tally, note: str) -> Item:
    rate = f"{_share(before)} the period before" if before.runs else "no runs the period before"
    took = "durations are not known" if now.passed else ""
    if now.mean_ms:
        took = f"a passing run took {duration(now.mean_ms)} on average"
        took += f", {duration(before.mean_ms)} before" if before.mean_ms else ""
    title = f"{_share(now)} of {plural(now.runs, 'run')} passed"
    return _item(repository, repository, private, title, [rate, took, note])


def _share(tally: Tally) -> str:
    """Rounded down, so that 100% means all."""
    return f"{tally.passed * 100 // tally.runs}%"


def _item(id: str, repository: str, private: bool, title: str, meta: Sequence[str], url: str | None = None) -> Item:
    joined = " · ".join(filter(None, meta))
    return Item(id=id, title=title, url=url, meta=joined, repository=repository, private=private)
