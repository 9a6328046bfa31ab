"""Figma's answers about the frames that people link to."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

from bot.correlation.facts import Detail, Fact, Reference
from bot.errors import ProviderError
from bot.providers.figma.api import Api
from bot.providers.figma.layers import Frame
from bot.providers.figma.links import Links
from bot.providers.figma.settings import Settings
from bot.providers.host import Diagnosis

PARTS = ("structure", "picture", "variables", "code")


def connect(connection: Settings) -> "Figma":
    return Figma(connection)


class Figma:
    name = "figma"
    tracker = True
    forms: Sequence[str] = ("figma:FILE/1:2", "a link to a Figma frame")

    def __init__(self, settings: Settings) -> None:
        self._files, self._links, self._api = settings.files, Links(settings), Api(settings)

    def parse(self, typed: str, here: str | None) -> Iterable[Reference]:
        return map(self._reference, self._links.typed(typed))

    def find(self, text: str, here: str | None) -> Iterable[Reference]:
        return map(self._reference, dict.fromkeys(self._links.within(text)))

    def answers(self, reference: Reference) -> bool:
        return reference.kind == "frame" and reference.provider in (None, self.name)

    def resolve(self, reference: Reference) -> Sequence[Fact]:
        return [found[0]] if (found := self._read(reference)) else []

    def show(self, reference: Reference, part: str | None = None) -> Detail | None:
        """The structure came with the name. Each other part costs a request, so it is read only when asked for."""
        if part not in (None, *PARTS):
            raise ProviderError("rejected", f"A frame has no such part. Choose from: {', '.join(PARTS)}.")
        if not (found := self._read(reference)):
            return None
        (fact, frame), (key, _, node) = found, reference.id.partition("/")
        if not (frame and node):
            return Detail(fact, "" if frame else fact.meta[0])
        parts: dict[str, Callable[[], Iterable[str | None]]] = {
            "structure": lambda: frame.outline,
            "picture": lambda: [self._api.picture(key, node)],
            "variables": lambda: map(self._api.variables(key).get, frame.variables) if frame.variables else (),
            "code": lambda: self._api.code_links(key, frame.nodes),
        }
        try:
            text = "\n".join(filter(None, parts[part or "structure"]())) or "Figma has none for this frame."
        except ProviderError as error:
            plan = "Variables need a full seat on an Enterprise plan. " * (part == "variables")
            text = f"{plan if error.cause == 'forbidden' else ''}{error}"
        return Detail(fact, text, PARTS)

    def search(self, words: str, repositories: Sequence[str]) -> Sequence[Fact]:
        """Figma's API has no search."""
        return []

    def diagnose(self) -> Iterator[Diagnosis]:
        """Spends no call of the top tier."""
        try:
            yield Diagnosis(True, f"signed in as {self._api.account()}")
        except ProviderError as error:
            yield Diagnosis(False, str(error))
            return
        for key in self._files:
            try:
                self._api.frame(key, "")
                yield Diagnosis(True, f"can read the file {key}")
            except ProviderError as error:
                yield Diagnosis(False, f"cannot read the file {key}. {error}")

    def _reference(self, id_: str) -> Reference:
        return Reference("frame", id_, f"figma:{id_}", provider=self.name, url=self._links.url(id_))

    def _read(self, reference: Reference) -> tuple[Fact, Frame | None] | None:
        """Under a rate limit, the bare link and no frame."""
        key, _, node = reference.id.partition("/")
        if not (key in self._files if self._files else reference.why):
            raise ProviderError("forbidden", f"The Figma file {key} is not listed. Add it to `files` under [figma].")
        label = f"figma:{reference.id}"
        bare = Fact(label, self.name, "frame", label, "", self._links.url(reference.id))
        try:
            frame = self._api.frame(key, node)
        except ProviderError as error:
            if error.cause == "limited":
                return replace(bare, meta=[str(error)]), None
            if error.cause == "missing":
                return None
            raise
        if frame is None:
            return None
        meta = [f"{frame.type} in {frame.file}" if node else frame.type, f"edited {frame.edited}"]
        return replace(bare, title=frame.name, meta=meta), frame
