"""Our four blocks with no server, from what the forges list of their runs."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from functools import partial
from threading import Lock
from typing import NamedTuple

from bot.correlation import tickets
from bot.digesting import ci_blocks_rows as rows
from bot.errors import ProviderError
from bot.providers.host import Host
from bot.triage import past
from bot.triage.past import PastRun
from checks.threads import at_once, start
from digest.model import Ask, Item, Rows

AT_ONCE = 8


class _Read(NamedTuple):
    runs: dict[PastRun, Host]
    covers: dict[str, str]  # by repository
    unread: list[Item]


class History:
    def __init__(self, hosts: Mapping[str, Host], projects: Sequence[str]) -> None:
        self._hosts, self._projects = hosts, projects
        self._lock = Lock()
        self._readings: dict[object, Future[_Read]] = {}

    def red_branches(self, ask: Ask) -> Rows:
        runs, _, unread = self._runs(ask)
        red = past.red_branches(runs)
        shown = [partial(self._red_branch, runs[streaks[0].first], streaks) for streaks in red[: ask.limit + 1]]
        return Rows([each.result() for each in at_once(shown, AT_ONCE)] + unread, len(red) + len(unread))

    def blocked_changes(self, ask: Ask) -> Rows:
        raise ProviderError("missing", "A forge's run history does not say whose a failure is. The bot knows.")

    def flaky_tests(self, ask: Ask) -> Rows:
        raise ProviderError("missing", "A forge's run history does not name tests. The bot keeps them.")

    def pass_rate(self, ask: Ask) -> Rows:
        runs = defaultdict(list)
        read = self._runs(ask)
        for run in read.runs:
            runs[run.repository].append(run)
        private = {name: any(run.private for run in ours) for name, ours in runs.items()}
        rates = rows.pass_rates(private, lambda name, *span: past.tally(runs[name], *span), ask, read.covers)
        return Rows([*read.unread, *rates.items], len(read.unread) + (rates.total or 0))

    def _red_branch(self, host: Host, streaks: Sequence[past.Streak]) -> Item:
        """The change that brought the first red commit is a fact. Whether it is the cause, the history cannot tell."""
        first, cause = streaks[0].first, []
        try:
            if streaks[0].whole and (change := host.forge(first.repository, None).merged_change(first.commit)):
                cause = [f"which came with {change.name}", *tickets.keys(self._projects, change.description)]
        except ProviderError:
            cause = ["its change could not be looked up"]
        return rows.red_branch(streaks, cause, first.url)

    def _runs(self, ask: Ask) -> _Read:
        key = (ask.since, ask.until, *ask.scope)
        with self._lock:
            if key not in self._readings:
                self._readings[key] = start(self._read, ask)
        return self._readings[key].result()

    def _read(self, ask: Ask) -> _Read:
        if not ask.scope:
            raise ProviderError("missing", "No repository is named. Set the digest's `repositories`, or WHYRED_OWNERS.")
        hosts = list(self._hosts.values())
        calls = [partial(host.run_history, ask.scope, rows.period_before(ask)) for host in hosts]
        listings = [call.result() for call in at_once(calls, AT_ONCE)]
        runs = {run: host for host, listing in zip(hosts, listings, strict=True) for run in listing.runs}
        # A name does not say which forge it is on, so only one of them has to know it.
        unread = {
            name: error
            for listing in listings
            for name, error in listing.unread.items()
            if error.cause != "missing" or all(name in each.unread for each in listings)
        }
        if unread and not runs:
            name, error = next(iter(unread.items()))
            raise ProviderError(error.cause, f"{name}: {error}")
        covers = {run.repository: listing.covers for listing in listings for run in listing.runs}
        return _Read(runs, covers, [rows.unread(*each) for each in unread.items()])
