"""The one audience filter: what may be asked, and what may be told. Every Hop and Break is made here."""

from dataclasses import dataclass

from bot.correlation.chain import Break, Hop, Stop
from bot.correlation.facts import Audience, Fact, Kind, Reference, Source
from bot.errors import Cause, ProviderError
from checks.text.clean import clean
from checks.text.cut import clip
from checks.text.redact import Redact

WIDTH = 300

_STOPS: dict[Cause, Stop] = {"unauthorized": "auth", "forbidden": "auth", "limited": "limit", "missing": "empty"}
_REASONS: dict[Stop, str] = {
    "missing": "No connected provider answers for it.",
    "empty": "Nothing was found.",
    "refused": "The provider refused or failed.",
    "auth": "The provider did not allow it.",
    "limit": "The provider is slow, or limits requests.",
}
_NONE: dict[Kind, str] = {"change": "No change is known for it.", "run": "No failing check is known for it."}


@dataclass(frozen=True)
class Screen:
    """`here` is where the answer appears. Whoever can read it there can read that repository too."""

    audience: Audience
    here: str | None
    redact: Redact

    @property
    def tells_trackers(self) -> bool:
        return self.audience.trackers and not self.audience.public

    def may_ask(self, source: Source) -> bool:
        return not source.tracker or self.tells_trackers

    def shows(self, fact: Fact) -> bool:
        if fact.repository and not self.audience.covers(fact.repository):
            return False
        if fact.restricted and fact.kind == "task" and not self.audience.trackers:
            return False
        hidden = fact.restricted or (fact.private and not self._is_here(fact.provider, fact.repository))
        return not (self.audience.public and hidden)

    def key_only(self, source: Source, reference: Reference) -> Fact | None:
        """What stands in for the answer of a tracker that may not be asked."""
        if reference.by or (self.audience.public and reference.kind == "error"):
            return None
        key = reference.label.removeprefix(
            f"{source.name}:"
        )  # the id of a page that is linked by title holds that title
        return Fact(f"{source.name}:{key}", source.name, reference.kind, reference.label, "", reference.url)

    def failure(self, source: Source, reference: Reference, error: ProviderError) -> tuple[Stop, str]:
        cause = _STOPS.get(error.cause, "refused")
        if self.audience.public and not self._is_here(source.name, reference.repository):
            return "empty", ""  # a refusal would tell that a private repository exists
        return cause, "" if self.audience.public or cause == "empty" else f"{source.name}: {error}"

    def hop(self, fact: Fact, depth: int = 0, parent: str | None = None, why: str = "") -> Hop:
        return Hop(
            id=self.redact(fact.id),
            provider=fact.provider,
            kind=fact.kind,
            label=self.line(fact.label),
            title=self.line(fact.title),
            url=fact.url and self.redact(fact.url),
            meta=self.line(" · ".join(filter(None, fact.meta))) or None,
            repository=fact.repository,
            depth=depth,
            parent=parent,
            why=self.line(why) or None,
        )

    def stop(
        self, reference: Reference, cause: Stop, reason: str = "", depth: int = 0, parent: str | None = None
    ) -> Break:
        closed = reference.repository and not self.audience.covers(reference.repository)
        if cause == "empty" and reference.by:
            reason = _NONE.get(reference.kind, "")
        return Break(
            kind=reference.kind,
            label=self.line(reference.label),
            reason=self.line(reason) or _REASONS[cause],
            cause=cause,
            depth=depth,
            parent=parent,
            why=None if closed else self.line(reference.why) or None,  # it may name files and functions
        )

    def text(self, text: str) -> str:
        return self.redact(clean(text))

    def line(self, text: str) -> str:
        return clip(" ".join(self.text(text).split()), WIDTH)

    def _is_here(self, provider: str, repository: str | None) -> bool:
        named = bool(repository and self.here and repository.lower() == self.here.lower())
        return named and provider not in self.audience.doubted
