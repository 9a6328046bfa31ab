"""The three questions of correlation: what is behind this, what does it say, and what has these words."""

import time
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from bot.correlation.answers import Answer, Inquiry
from bot.correlation.asking import Cache, together
from bot.correlation.chain import DEPTH, FACTS, SECONDS, Chain, Limits, Shown
from bot.correlation.facts import Audience, Detail, Fact, Kind, Reference, Source
from bot.correlation.screen import Screen
from bot.correlation.walk import Walk, key
from bot.errors import ProviderError
from checks.errors import InputError
from checks.text.redact import Redact

MAX_TYPED = 2_000
MAX_WORDS = 200  # characters

_OF_FORGES: set[Kind] = {"change", "task", "commit", "run", "failure"}
_WITH_FILES: set[Kind] = {"repository", "commit", "change"}
_OF_TRACKERS: set[Kind] = {"task", "error", "page", "frame"}


@dataclass(frozen=True)
class Correlator:
    """Safe to share between threads. Raises InputError for what a caller typed, and never ProviderError.

    `scope` is the owners and repositories that are searched. `local` sources make no request: they are not cached, and
    a provider's account of the same thing outranks theirs. Nobody is told of a repository that `serves` refuses.
    """

    sources: Sequence[Source]
    scope: Sequence[str]
    redact: Redact
    cache: Cache = field(default_factory=Cache)
    local: Sequence[Source] = ()
    serves: Callable[[str], bool] = lambda repository: True

    def walk(
        self,
        start: str | Reference | Sequence[Reference],
        here: str | None,
        audience: Audience,
        depth: int = DEPTH,
        facts: int = FACTS,
        seconds: float = SECONDS,
    ) -> Chain:
        """What is typed leads onward too. References are taken as they are."""
        inquiry = self._inquiry(here, audience, seconds)
        if isinstance(start, str):
            answers = _meaning(start, inquiry, onward=True)
        else:
            answers = inquiry.ask([start] if isinstance(start, Reference) else start)
        title = inquiry.screen.line(", ".join(dict.fromkeys(answer.reference.label for answer in answers)))
        return Walk(inquiry, Chain(title=title, limits=Limits(depth=depth, facts=facts))).run(answers)

    def show(
        self,
        typed: str,
        here: str | None,
        audience: Audience,
        part: str | None = None,
        seconds: float = SECONDS,
        *,
        path: str | None = None,
    ) -> Shown:
        """`path` is a file or folder of a repository, of a commit, or of a change's head."""
        if part and path:
            raise InputError("Give a part or a path, not both.")
        path = _inside(path) if path else None
        inquiry = self._inquiry(here, audience, seconds)
        screen, answers = inquiry.screen, _meaning(typed, inquiry, onward=False)
        shown = Shown(breaks=[screen.stop(each.reference, *stop) for each in answers for stop in each.stops])
        reference, source = answers[0].reference, answers[0].source
        shown.hop = next(map(screen.hop, answers[0].facts.values()), None)
        if source:
            if path is not None and shown.hop and shown.hop.kind not in _WITH_FILES:
                raise InputError("A path goes with owner/repo, owner/repo@branch, a commit or a change.")
            [detail] = together([partial(self._detail, source, replace(reference, path=path), part)], inquiry.deadline)
            if isinstance(detail, ProviderError):
                shown.breaks.append(screen.stop(reference, *screen.failure(source, reference, detail)))
            elif detail and screen.shows(detail.fact):
                shown.hop, shown.text, shown.parts = screen.hop(detail.fact), screen.text(detail.text), [*detail.parts]
            else:
                shown.breaks.append(screen.stop(reference, "empty"))
        return shown

    def search(self, words: str, kinds: Collection[Kind], audience: Audience, seconds: float = SECONDS) -> Chain:
        """No kinds means all. Sources take turns, so that none crowds out the others. No words lists open changes."""
        if not (words := " ".join(words.split())) and (not kinds or "change" in kinds):
            kinds = ["change"]
        elif not 0 < len(words) <= MAX_WORDS:
            raise InputError(f"Give some words to search for, in at most {MAX_WORDS} characters.")
        inquiry = self._inquiry(None, audience, seconds)
        screen, wanted = inquiry.screen, [*kinds] or sorted(_OF_FORGES | _OF_TRACKERS)
        sources = [
            source
            for source in filter(screen.may_ask, inquiry.sources)
            if (_OF_TRACKERS if source.tracker else _OF_FORGES if inquiry.places else set()).intersection(wanted)
        ]
        replies = together([partial(source.search, words, inquiry.places) for source in sources], inquiry.deadline)
        title = words or "open changes"
        chain, asked = Chain(title=screen.line(title)), Reference(wanted[0], title, title)
        ranked: list[tuple[int, Fact]] = []
        for source, reply in zip(sources, replies, strict=True):
            inquiry.take(answer := Answer(asked), source, asked, reply)
            chain.breaks += [screen.stop(asked, *stop) for stop in answer.stops if stop[0] != "empty"]
            ranked += enumerate(fact for fact in answer.facts.values() if fact.kind in wanted)
        chain.hops = [screen.hop(fact) for _, fact in sorted(ranked, key=lambda each: each[0])[:FACTS]]
        if ranked[FACTS:]:
            chain.breaks.append(screen.stop(asked, "limit", f"More than {FACTS} were found. Add a word."))
        return chain

    def _detail(self, source: Source, reference: Reference, part: str | None) -> Detail | None:
        detail = source.show(reference, part)
        return replace(detail, text=detail.excerpt(self.redact)) if detail and detail.excerpt else detail

    def _inquiry(self, here: str | None, audience: Audience, seconds: float) -> Inquiry:
        def covers(repository: str) -> bool:
            return self.serves(repository) and audience.covers(repository)

        places = list(filter(covers, audience.repositories or self.scope))
        if here and covers(here) and not any(f"{here}/".lower().startswith(f"{each}/".lower()) for each in places):
            places.append(here)
        screen = Screen(replace(audience, covers=covers), here, self.redact)
        sources = [source for source in self.sources if source.name not in audience.closed]
        return Inquiry([*sources, *self.local], self._resolve, screen, places, time.monotonic() + seconds)

    def _resolve(self, source: Source, reference: Reference) -> Sequence[Fact]:
        if any(source is each for each in self.local):
            return source.resolve(reference)
        # A source may allow what a fact links to, and refuse the same when a caller types it.
        return self.cache.get((source.name, reference, bool(reference.why)), partial(source.resolve, reference))


def _inside(path: str) -> str:
    names = [name for name in path.strip().replace("\\", "/").split("/") if name not in ("", ".")]
    if ".." in names or len(path) > MAX_TYPED or not "".join(names).isprintable():
        raise InputError("Give a path from the top of the repository, such as src/cart.py, with no `..` in it.")
    return "/".join(names)


def _meaning(typed: str, inquiry: Inquiry, *, onward: bool) -> list[Answer]:
    """Tries every reading at once. Gives the one that exists, if any does, and then those that could not be tried."""
    screen, typed = inquiry.screen, typed.strip()
    readings: dict[object, Reference] = {}
    for source in inquiry.sources if 0 < len(typed) <= MAX_TYPED else ():
        for reference in source.parse(typed, screen.here):
            if not (onward and reference.kind == "repository"):  # no walk leads on from one
                readings.setdefault(key(reference), replace(reference, onward=onward, why=""))
    answers = inquiry.ask(list(readings.values()))
    found: list[Answer] = []
    for answer in answers:
        if answer.facts and not any(answer.facts.keys() & other.facts.keys() for other in found):
            found.append(answer)
    if found[1:]:
        hops = [screen.hop(next(iter(answer.facts.values()))) for answer in found]
        rows = [f"{hop.provider} {hop.kind} {hop.label} {hop.url or ''}".strip() for hop in hops]
        raise InputError("\n  ".join([f"{screen.line(typed)!r} is ambiguous. Give the link or full name of:", *rows]))
    failed = [each for each in answers if not each.facts and each.stops[0][0] not in ("empty", "missing")]
    # Any words may be the name of a test, so that reading counts only if there is such a failure.
    plain = [each for each in answers if each.reference.kind != "failure"]
    if chosen := found + failed or sorted(plain, key=lambda each: each.stops[0][0] != "empty")[:1]:
        return chosen
    forms = dict.fromkeys(form for source in inquiry.sources for form in source.forms)
    forms |= {} if onward else dict.fromkeys(["a repository: owner/repo or owner/repo@branch"])
    if not forms:
        raise InputError("There is nowhere to look. Run this in a git checkout, or connect a forge or a tracker.")
    advice = "" if screen.here else " A test, a bare sha or a bare number also needs a repository."
    raise InputError("\n  ".join([f"{screen.line(typed)!r} is no known reference.{advice} The forms are:", *forms]))
