"""What a failure offers as evidence: its places, its test and its words."""

import posixpath
import re
from collections import Counter, defaultdict
from dataclasses import dataclass

from bot.triage.codebase import Codebase
from bot.triage.outline import TEST_FILE, Definition
from bot.triage.terms import IDENTIFIER, names, terms
from checks.parsers.frames import frames as trace
from checks.paths import is_library, normalise
from checks.report import Failure

MAX_TEXT = 20_000
MAX_PLACES = 12

_PLACE = re.compile(r'(?<![\w./\\@-])([\w./\\@-]++)(?::|", line |\()(\d{1,9})')
_PARAMETERS = re.compile(r"\[.*")


@dataclass(frozen=True)
class Scene:
    places: list[tuple[str, int]]  # the failing line, then the frames
    frames: list[Definition]  # what holds those places
    origin: Definition | None  # the one that raised the error, if that is not the test
    tests: tuple[Definition, ...]
    words: Counter[str]  # a term counts once for each part of the failure that shows it
    quoted: set[str]  # the whole names and literals of the message
    title: str
    text: str


class Scenes:
    def __init__(self, code: Codebase) -> None:
        self._code = code
        self._paths = defaultdict(list)
        for path in code.sizes:
            self._paths[posixpath.basename(path)].append(path)

    def of(self, failure: Failure) -> Scene:
        message, detail = failure.message[:MAX_TEXT], (failure.detail or "")[-MAX_TEXT:]
        printed = dict.fromkeys(_PLACE.findall(f"{message}\n{detail}"))
        places = [(failure.file, failure.line)] if failure.file and failure.line else []
        places += [(path, int(line)) for name, line in printed if (path := self._tracked(name, failure.file))]
        deepest = [
            (path, place.line or 0)
            for place in trace(detail.splitlines())
            if (path := self._tracked(place.file, failure.file))
        ]
        places = list(dict.fromkeys([*places[:1], *deepest, *places]))[:MAX_PLACES]
        frames = [outline.at(line) for path, line in places if (outline := self._code.outline(path))]
        tests = self._tests(failure, frames)
        title = " ".join(test.name for test in tests) or failure.test or ""
        source = "\n".join(test.text for test in tests)[:MAX_TEXT]
        # A traceback quotes the functions that it passes through, which would then match themselves.
        echoed = {line.strip() for frame in frames if frame not in tests for line in frame.text.split("\n")}
        detail = "\n".join(line for line in detail.split("\n") if line.strip() not in echoed)
        parts = (title, title, f"{failure.test or ''} {message}", f"{source}\n{detail}")
        words = Counter(term for part in parts for term in terms(part))
        origin = next((outline.at(line) for path, line in deepest[:1] if (outline := self._code.outline(path))), None)
        origin = None if origin in tests else origin
        return Scene(places, frames, origin, tests, words, names(message), failure.test or title, "\n".join(parts))

    def _tracked(self, printed: str, own: str | None) -> str | None:
        """The one file whose path ends as the printed one does, or the other way round."""
        name = "/" + normalise(printed)
        namesakes = [] if is_library(printed) else self._paths.get(posixpath.basename(name), [])
        if whole := [path for path in namesakes if name.endswith(f"/{path}")]:
            return max(whole, key=len)
        partial = [path for path in namesakes if path.endswith(name)]
        return partial[0] if len(partial) == 1 else own if own in partial else None

    def _tests(self, failure: Failure, frames: list[Definition]) -> tuple[Definition, ...]:
        """The failing test, by its place, else by its name."""
        held = [each for each in frames if TEST_FILE.search(each.path) or (failure.test and each.path == failure.file)]
        if held:
            return tuple(dict.fromkeys(held))
        if failure.file:
            self._code.outline(failure.file)
        title = _PARAMETERS.sub("", failure.test or "")
        titles = [title.rpartition(" > ")[2], *IDENTIFIER.findall(title)[-1:]] if title else []
        titles = titles or re.findall(r"\b[Tt]est\w+", f"{failure.message} {failure.detail}"[:MAX_TEXT])
        for name in titles:
            if found := [each for each in self._code.named(name) if failure.file in (None, each.path)]:
                return tuple(found[:1])
        return ()
