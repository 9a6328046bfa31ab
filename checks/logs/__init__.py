"""Cuts a raw job log down to the lines that explain its failure."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from heapq import nlargest
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory

from checks import parsers
from checks.errors import InputError
from checks.logs import lines as reading
from checks.logs import ranking, steps
from checks.logs.lines import Line
from checks.logs.signs import WIDTH, signs, template
from checks.paths import Paths
from checks.report import Failure
from checks.text.redact import Redact

LINES = 50
SHOWN_WIDTH = 500

_SAY_NOTHING = ("", "##[endgroup]")
_ANNOTATION = re.compile(r"^##\[(?:error|warning)\]")


@dataclass(frozen=True)
class Explanation:
    """All of it is redacted. A block's lines follow each other in the log, blank lines aside."""

    blocks: list[list[Line]]
    headline: str | None
    failures: list[Failure]

    @property
    def lines(self) -> list[Line]:
        return [line for block in self.blocks for line in block]

    @property
    def text(self) -> str:
        return "\n…\n".join("\n".join(line.text for line in block) for block in self.blocks)


def explain(
    log: Path, redact: Redact, *, passing: Path | None = None, budget: int = LINES, paths: Paths | None = None
) -> Explanation:
    """At most `budget` lines. `passing` is a green log of the same job. With `paths`, failed steps are parsed too."""
    everything = reading.read(log)
    lines = [line for line in everything if line.text or line.section]
    if not lines:
        return Explanation([], None, [])
    failed = steps.failed_steps(lines)
    scores = ranking.scores(lines, failed, _also_in(passing, lines) if passing else ())
    best = nlargest(
        budget, (at for at, line in enumerate(lines) if line.text not in _SAY_NOTHING), key=lambda at: (scores[at], at)
    )
    shown = {at: Line(lines[at].number, _shorten(redact(lines[at].text))) for at in best}
    runs = groupby(enumerate(sorted(best)), key=lambda pair: pair[1] - pair[0])
    spans = [(lines[step[0]].number, lines[step[-1]].number) for step in failed]
    return Explanation(
        blocks=[[shown[at] for _, at in run] for _, run in runs],
        headline=headline([line.text for line in shown.values()]),
        failures=_parse(everything, spans, paths, redact) if paths else [],
    )


def _also_in(passing: Path, lines: Sequence[Line]) -> set[int]:
    templates = [template(line.text) for line in lines]
    unseen = set(templates)
    for text in reading.texts(passing):
        unseen.difference_update(map(template, set(text.split("\n"))))
    return {at for at, name in enumerate(templates) if name not in unseen}


def _shorten(text: str) -> str:
    return text if len(text) <= SHOWN_WIDTH else f"{text[: SHOWN_WIDTH - 103]} … {text[-100:]}"


def headline(best_first: Sequence[str]) -> str | None:
    """The line that says most on its own, if any speaks of a failure."""

    def telling(text: str) -> int:
        line = signs(text[:WIDTH])
        if line.wraps or line.runner or line.frame or text.startswith("Traceback "):
            return 0
        worth = 2 * (line.shouts + line.complains + line.compares) + line.place - 2 * (line.routine + line.warns)
        return worth and worth + any(map(str.isalpha, text.partition(": ")[2]))  # a reason, not a count

    text = max((_ANNOTATION.sub("", text).strip() for text in best_first), key=telling, default="")
    return text if telling(text) > 1 else None


def _parse(lines: Sequence[Line], spans: Sequence[tuple[int, int]], paths: Paths, redact: Redact) -> list[Failure]:
    by_number = {line.number: at for at, line in enumerate(lines)}
    printed = (line.text for first, last in spans for line in lines[by_number[first] : by_number[last] + 1])
    with TemporaryDirectory() as folder:
        copy = Path(folder, "failed-steps")
        copy.write_text("".join(_ANNOTATION.sub("", text) + "\n" for text in printed), encoding="utf-8")
        try:
            return parsers.read([copy], paths, redact=redact).failures
        except InputError:  # the lines still explain it
            return []
