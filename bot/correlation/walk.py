"""The walk: breadth first, with all the references of a level asked at once."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from bot.correlation.answers import Answer, Inquiry, identity
from bot.correlation.chain import Chain, Coverage, Stop
from bot.correlation.facts import Fact, Reference

MAX_TEXT = 100_000  # of each text that is searched for references
MAX_CUTS = 10  # references that are named one by one as past a limit

Lead = tuple[Reference, str | None]  # with the id of the hop that names it


def key(reference: Reference) -> Hashable:
    """The same for a ticket's key and its link."""
    repository = (reference.repository or "").lower()
    return reference.kind, reference.id, repository, reference.by, repository and reference.provider


@dataclass
class Walk:
    inquiry: Inquiry
    chain: Chain
    _seen: set[Hashable] = field(default_factory=set)
    _cut: list[tuple[Lead, int, str]] = field(default_factory=list)

    def run(self, start: Sequence[Answer]) -> Chain:
        limits, depth = self.chain.limits, 0
        self._seen.update(key(answer.reference) for answer in start)
        found = [each for answer in start for each in self._admit(answer, None, 0)]
        while leads := self._leads(found):
            depth += 1
            if depth > limits.depth:
                room, reason = 0, f"It lies beyond depth {limits.depth}."
            else:
                room, reason = limits.facts if len(self.chain.hops) < limits.facts else 0, self._full
            self._cut += [(lead, depth, reason) for lead in leads[room:]]
            answers = self.inquiry.ask([reference for reference, _ in leads[:room]])
            level = zip(answers, leads, strict=False)
            found = [each for answer, (_, parent) in level for each in self._admit(answer, parent, depth)]
        for number, (lead, depth, reason) in enumerate(self._cut[:MAX_CUTS], 1):
            rest = len(self._cut) - MAX_CUTS if number == MAX_CUTS else 0
            self._stop(lead, depth, "limit", f"{reason} {rest:,} more were left out." if rest else reason)
        self.chain.provider = self.chain.hops[0].provider if self.chain.hops else ""
        return self.chain

    @property
    def _full(self) -> str:
        return f"The limit of {self.chain.limits.facts} facts is reached."

    def _admit(self, answer: Answer, parent: str | None, depth: int) -> Iterator[tuple[Fact, str]]:
        reference, hops = answer.reference, self.chain.hops
        self._cover(answer)
        fresh = [fact for fact in answer.facts.values() if identity(fact) not in self._seen]
        room = self.chain.limits.facts - len(hops)
        for fact in fresh[:room]:
            self._seen.update([identity(fact), (fact.kind, fact.label.lower())])
            hops.append(self.inquiry.screen.hop(fact, depth, parent, reference.why))
            yield fact, hops[-1].id
        if fresh[room:]:
            self._cut.append(((reference, parent), depth, self._full))
        for cause, reason in answer.stops:
            self._stop((reference, parent), depth, cause, reason)

    def _leads(self, found: Sequence[tuple[Fact, str]]) -> list[Lead]:
        leads: list[Lead] = []
        for fact, parent in found:
            for reference in (*fact.references, *self._named(fact)):
                known = not reference.by and (reference.kind, reference.label.lower()) in self._seen
                hidden = reference.kind == "error" and self.inquiry.screen.audience.public
                if not (known or hidden or key(reference) in self._seen):
                    self._seen.add(key(reference))
                    leads.append((reference, parent))
        return leads

    def _named(self, fact: Fact) -> Iterator[Reference]:
        for where, text in fact.texts.items():
            for source in self.inquiry.sources:
                for reference in source.find(text[:MAX_TEXT], fact.repository):
                    yield replace(reference, why=f"named in {where}", onward=False)

    def _stop(self, lead: Lead, depth: int, cause: Stop, reason: str) -> None:
        stop = self.inquiry.screen.stop(lead[0], cause, reason, depth, lead[1])
        if stop not in self.chain.breaks:
            self.chain.breaks.append(stop)

    def _cover(self, answer: Answer) -> None:
        kind = answer.reference.kind
        if not (entry := next((each for each in self.chain.coverage if each.kind == kind), None)):
            self.chain.coverage.append(entry := Coverage(kind=kind, providers=[]))
        entry.providers = list(dict.fromkeys([*entry.providers, *answer.asked]))
        entry.answered_by = entry.answered_by or (answer.source.name if answer.source else None)
