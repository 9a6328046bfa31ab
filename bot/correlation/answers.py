"""Puts references to the sources that answer them, and makes one answer of what they say."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from bot.correlation.asking import together
from bot.correlation.chain import Stop
from bot.correlation.facts import Fact, Reference, Source
from bot.correlation.screen import Screen
from bot.errors import ProviderError


@dataclass
class Answer:
    reference: Reference
    facts: dict[str, Fact] = field(default_factory=dict)  # by identity
    stops: list[tuple[Stop, str]] = field(default_factory=list)
    asked: list[str] = field(default_factory=list)
    source: Source | None = None  # the first that knew it

    def add(self, fact: Fact) -> None:
        """Of two accounts of one thing the first stands, with the leads of both."""
        if first := self.facts.get(identity(fact)):
            texts = {**first.texts, **{where: text for where, text in fact.texts.items() if where not in first.texts}}
            fact = replace(first, references=[*first.references, *fact.references], texts=texts)
        self.facts[identity(fact)] = fact


def identity(fact: Fact) -> str:
    """The same for git and for a forge."""
    return f"{fact.kind}:{fact.id.partition(':')[2]}".lower()


@dataclass(frozen=True)
class Inquiry:
    """The questions of one caller. `places` are the owners and repositories in which it may search."""

    sources: Sequence[Source]
    resolve: Callable[[Source, Reference], Sequence[Fact]]
    screen: Screen
    places: Sequence[str]
    deadline: float

    def ask(self, references: Sequence[Reference]) -> list[Answer]:
        answers = [Answer(reference) for reference in references]
        questions = [(answer, *question) for answer in answers for question in self._questions(answer)]
        replies = together([partial(self.resolve, source, aimed) for _, source, aimed in questions], self.deadline)
        for (answer, source, aimed), reply in zip(questions, replies, strict=True):
            self.take(answer, source, aimed, reply)
        for answer in answers:
            stops = [stop for stop in dict.fromkeys(answer.stops) if stop[0] != "empty"]
            answer.stops = stops if stops or answer.facts else [("empty", "")]
        return answers

    def take(self, answer: Answer, source: Source, aimed: Reference, reply: Sequence[Fact] | ProviderError) -> None:
        if isinstance(reply, ProviderError):
            answer.stops.append(self.screen.failure(source, aimed, reply))
            return
        for fact in filter(self.screen.shows, reply):
            answer.add(fact)
            answer.source = answer.source or source

    def _questions(self, answer: Answer) -> list[tuple[Source, Reference]]:
        reference, audience = answer.reference, self.screen.audience
        everywhere = reference.by == "task" and not reference.repository
        aims = [replace(reference, repository=place) for place in self.places] if everywhere else [reference]
        able = [
            (source, aimed)
            for source in self.sources
            for aimed in aims
            if aimed.provider in (None, source.name) and source.answers(aimed)
        ]
        answer.asked = list(dict.fromkeys(source.name for source, _ in able))
        if aims and not able:
            answer.stops.append(("missing", ""))
        if reference.repository and not audience.covers(reference.repository):
            return []
        for source, _ in able:
            if not self.screen.may_ask(source) and (fact := self.screen.key_only(source, reference)):
                answer.add(fact)
                if not audience.public:
                    answer.stops.append(("auth", "Only a token with the trackers scope is told more."))
        return [(source, aimed) for source, aimed in able if self.screen.may_ask(source)]
