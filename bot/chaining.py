"""The trace in a review: the walk, from each suspect to its change, its tickets, and their pages and frames."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from threading import Lock

from bot.correlation import tickets
from bot.correlation.chain import Chain
from bot.correlation.correlator import Correlator
from bot.correlation.facts import Audience, Detail, Fact, Reference
from bot.correlation.keys import KeySource
from bot.correlation.render import review_line
from bot.errors import ProviderError
from bot.providers.forge import Forge
from bot.review.chains import Chains
from bot.review.links import is_sha
from checks.report import Report, Suspect
from checks.threads import at_once

MAX_LOOKUPS = 10
MAX_LINES = 10
DEPTH = 3

_LINK = re.compile(r"https?://\S+")


@dataclass(frozen=True)
class Reach:
    """How far a trace may go. By default, to the keys of tickets."""

    correlator: Correlator = field(default_factory=lambda: Correlator([], [], str))  # whose trackers may be asked
    private: bool = False  # the repository is known to be
    description: str = ""  # of the change under review
    lookups: int = MAX_LOOKUPS


def trace(report: Report, forge: Forge, reach: Reach | None = None, problems: list[str] | None = None) -> Chains:
    """The Report gains the suspects' changes and ticket keys. What trackers say is only in the result."""
    reach, here = reach or Reach(), forge.links.repository
    source = _Suspects(report, forge, reach)
    trackers = [each for each in reach.correlator.sources if each.tracker]
    correlator = replace(reach.correlator, sources=trackers, local=[source, KeySource(report.ticket_projects)])
    audience = Audience(lambda name: name.lower() == here.lower(), trackers=True, public=not reach.private)

    def walk(sha: str) -> Chain:  # one each, as a walk would show a shared ticket under one suspect only
        return correlator.walk(Reference("commit", sha, sha[:7], here), here, audience, DEPTH)

    shown = list(source.suspects)[:MAX_LINES]
    walks = [partial(walk, sha) for sha in dict.fromkeys([*shown, *source.untraced])]
    chains = [each.result() for each in at_once(walks, MAX_LINES + MAX_LOOKUPS)][: len(shown)]
    if (error := source.close()) and problems is not None:
        problems.append(f"Could not look up the suspects' changes. {error}")
    own = (report.change or "").removeprefix(here)
    lines = [review_line(chain) for chain in chains if _tells(chain, own)]
    return Chains(lines, _losses(chains) if reach.private else ())  # elsewhere no tracker was asked


def _tells(chain: Chain, own: str) -> bool:
    """That a commit is part of the change under review is no news."""
    return any(hop.label != own for hop in chain.hops[1:]) or any(stop.kind == "task" for stop in chain.breaks)


def _losses(chains: Sequence[Chain]) -> list[str]:
    stops = [stop for chain in chains for stop in chain.breaks if stop.kind not in ("commit", "change")]
    lost = {stop.kind: stop for stop in stops if stop.cause not in ("missing", "empty") and stop.depth <= DEPTH}
    return [f"Could not read {stop.label}. {stop.reason}" for stop in lost.values()]


class _Suspects:
    """A source that knows what the Report does, and asks the forge for no more than a change that it lacks."""

    name, tracker = "report", False
    forms: Sequence[str] = ()

    def __init__(self, report: Report, forge: Forge, reach: Reach) -> None:
        self._report, self._forge = report, forge
        self.suspects: dict[str, list[Suspect]] = {}  # each failure's best comes first
        ranked = [pair for _, failure in report.failures() for pair in enumerate(failure.suspects)]
        for _, suspect in sorted(ranked, key=lambda pair: pair[0]):
            if suspect.sha and is_sha(suspect.sha):
                self.suspects.setdefault(suspect.sha, []).append(suspect)
        lacking = (sha for sha, alike in self.suspects.items() if not all(each.change for each in alike))
        self.untraced = list(lacking)[: reach.lookups]
        self._descriptions = {report.change: reach.description}
        self._turn = Lock()  # a Forge is for one thread
        self._error: ProviderError | None = None

    def parse(self, typed: str, here: str | None) -> Iterable[Reference]:
        return ()

    def find(self, text: str, here: str | None) -> Iterable[Reference]:
        return ()

    def answers(self, reference: Reference) -> bool:
        return reference.id in self.suspects and reference.kind in ("commit", "change")

    def resolve(self, reference: Reference) -> Sequence[Fact]:
        sha, links = reference.id, self._forge.links
        suspect, here = self.suspects[sha][0], links.repository
        if reference.kind == "commit":
            self._look_up(sha)
            fact = Fact(f"report:{sha}", self.name, "commit", sha[:7], "", links.commit(sha), repository=here)
            if suspect.change:
                return [replace(fact, references=[Reference("change", sha, sha[:7], here, by="commit")])]
            return [replace(fact, texts={"the commit message": " ".join(suspect.tickets)})]
        change = suspect.change or ""
        description = self._descriptions.get(change, "")
        # Bare keys are left out of the description, since the repository may count fewer projects than a tracker.
        texts = {"the change": " ".join([*suspect.tickets, *_LINK.findall(description)])}
        label, url = change.removeprefix(here), links.change(change)
        return [Fact(f"report:{change}", self.name, "change", label, "", url, repository=here, texts=texts)]

    def show(self, reference: Reference, part: str | None = None) -> Detail | None:
        return None

    def search(self, words: str, repositories: Sequence[str]) -> Sequence[Fact]:
        return ()

    def close(self) -> ProviderError | None:
        """Waits for a request that the walk left behind, and starts no other. Gives what cost a look-up."""
        with self._turn:
            if self.untraced:
                self._error = self._error or ProviderError("limited", "The forge was too slow.")
            return self._error

    def _look_up(self, sha: str) -> None:
        if sha not in self.untraced:
            return
        with self._turn:
            self.untraced.remove(sha)
            try:
                change = None if self._error else self._forge.merged_change(sha)
            except ProviderError as error:
                self._error, change = error, None
            if not change:
                return
            keys = tickets.keys(self._report.ticket_projects, change.description)
            for suspect in (each for each in self.suspects[sha] if not each.change):
                suspect.change, suspect.tickets = change.name, list(dict.fromkeys(suspect.tickets + keys))
            self._descriptions[change.name] = change.description
