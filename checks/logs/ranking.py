"""Scores each line by what it says, what surrounds it, and where it stands in the job."""

from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence
from functools import cache
from itertools import accumulate
from math import log

from checks.logs import steps
from checks.logs.lines import Line
from checks.logs.signs import WIDTH, Signs, family, names, numberless, signs, template

# Fitted to labelled logs; docs/logs.md says how. An alarm is a line that reports a failure.
WEIGHTS = {
    "named in the summary": 2.1,
    "said before": -0.1,
    "in an alarm's block": 3.0,
    "rare alarm above": 1.5,
    "alarm above": 2.9,
    "alarm just below": 1.5,
    "early alarm above": 3.0,
    "alarms around": 1.4,
    "in a failed step": 3.1,
    "near its end": 2.9,
    "near its end but for noise": 3.4,
    "after the failure": -3.0,
    "the runner's verdict": 1.4,
    "annotation": 3.0,
    "the runner's chatter": -1.5,
    "routine": -1.7,
    "routine around": -1.6,
    "warnings around": -1.8,
    "details around": 1.9,
    "wrapper": -1.1,
    "one of a listing": -0.7,
}
# Not fitted: whatever a passing run printed too comes after nearly everything that it did not.
ALSO_WHEN_PASSING = -8.0
ELSEWHERE = 0.25  # what an alarm is worth in a step that did not fail
SUMMARY_LINES = 25
RARE = 6


def scores(lines: Sequence[Line], failed: Sequence[range], passing: Container[int]) -> list[float]:
    """`passing` holds the positions of the lines that a passing run printed too."""
    totals = [ALSO_WHEN_PASSING * (at in passing) for at in range(len(lines))]
    for name, values in signals(lines, failed, passing).items():
        weight = WEIGHTS[name]
        totals = [total + weight * value for total, value in zip(totals, values, strict=True)]
    return totals


def signals(lines: Sequence[Line], failed: Sequence[range], passing: Container[int]) -> dict[str, Sequence[float]]:
    """Each signal's value for each line."""
    texts = [line.text.strip()[:WIDTH] for line in lines]
    said = list(map(cache(signs), map(numberless, texts)))
    templates = list(map(template, texts))
    families = list(map(family, templates))
    copies, kin = Counter(templates), Counter(families)
    echoed = steps.echoed(lines)
    verdicts = [steps.is_verdict(line.text) for line in lines]
    inside = {at for step in failed for at in step}
    trust = [0 if echoed[at] or at in passing else 1 if at in inside else ELSEWHERE for at in range(len(lines))]
    alarms = [trust[at] * _alarm(line) / copies[templates[at]] ** 0.35 for at, line in enumerate(said)]
    # Noise does not put distance between a failure and the end of its step.
    lengths = [(0.3 if line.routine else 1) / kin[name] ** 0.5 for line, name in zip(said, families, strict=True)]
    near, near_but_for_noise, first = ([0.0] * len(lines) for _ in range(3))
    for step in failed:
        distance = 0.0
        for at in reversed(step):
            near[at] = 1 / (1 + (step.stop - at) / 20)
            near_but_for_noise[at] = 1 / (1 + distance / 20)
            distance += lengths[at]
        earlier = 0.0
        for at in step:
            first[at] = alarms[at] / (1 + earlier / 5)
            earlier += alarms[at] ** 2
    routine = [float(line.routine) for line in said]
    return {
        "named in the summary": _after(_named(texts, alarms, failed), 0.9),
        "said before": [log(count) for count in _occurrences(texts)],
        "in an alarm's block": _blocks(lines, alarms, said),
        "rare alarm above": _after(
            [alarm / kin[name] ** 0.25 for alarm, name in zip(alarms, families, strict=True)], 0.85
        ),
        "alarm above": _after(alarms, 0.95),
        "alarm just below": _after(alarms[::-1], 0.75)[::-1],
        "early alarm above": _after(first, 0.93),
        "alarms around": _around(alarms, 0.85),
        "in a failed step": [at in inside for at in range(len(lines))],
        "near its end": near,
        "near its end but for noise": near_but_for_noise,
        "after the failure": [at >= failed[-1].stop and not verdicts[at] for at in range(len(lines))],
        "the runner's verdict": verdicts,
        "annotation": [text.startswith("##[error]") for text in texts],
        "the runner's chatter": [line.runner or echo for line, echo in zip(said, echoed, strict=True)],
        "routine": routine,
        "routine around": _around(routine, 0.7),
        "warnings around": _around([line.warns for line in said], 0.7),
        "details around": _around([line.place or line.quotes or line.compares for line in said], 0.7),
        "wrapper": [line.wraps for line in said],
        "one of a listing": [log(kin[name] / copies[shape]) for name, shape in zip(families, templates, strict=True)],
    }


def _alarm(line: Signs) -> float:
    """From 0 to 1: how sure it is that the line reports a failure."""
    strength = 0.7 * line.shouts + 0.35 * line.complains + 0.3 * line.compares + 0.25 * (line.place and not line.frame)
    doubts = line.routine + line.warns + line.wraps + line.runner
    return min(1, strength) * 0.35**doubts


def _named(texts: Sequence[str], alarms: Sequence[float], failed: Sequence[range]) -> list[float]:
    """Tools end on a list of what failed. An earlier alarm that shares a rare name with that list is its story."""
    values = [0.0] * len(texts)
    for step in failed:
        summary = {name for at in step[-SUMMARY_LINES:] for name in names(texts[at])}
        shared = {at: names(texts[at]) & summary for at in step[:-SUMMARY_LINES]}
        uses = Counter(name for found in shared.values() for name in found)
        for at, found in shared.items():
            if any(uses[name] <= RARE for name in found):
                values[at] = max(alarms[at : at + 3])
    return values


def _occurrences(texts: Sequence[str]) -> Iterator[int]:
    seen: Counter[str] = Counter()
    for text in texts:
        seen[text] += 1
        yield seen[text]


def _blocks(lines: Sequence[Line], alarms: Sequence[float], said: Sequence[Signs]) -> list[float]:
    """An alarm carries over the indented or detailed lines under it, and ends where routine resumes."""
    values, carried, margin = [], 0.0, 0
    for (_, text, _), alarm, line in zip(lines, alarms, said, strict=True):
        indent = len(text) - len(text.lstrip())
        belongs = indent > margin or line.place or line.quotes or line.frame or line.compares or line.wordless
        carried *= 0.4 if line.runner or (line.routine and not line.place) else 0.985 if belongs else 0.85
        if alarm > carried:
            carried, margin = alarm, indent
        values.append(carried)
    return values


def _after(values: Iterable[float], fade: float) -> list[float]:
    """The strongest value so far, fading with each line."""
    return list(accumulate(values, lambda carried, value: max(carried * fade, value)))


def _around(values: Sequence[float], fade: float) -> list[float]:
    """The mean of the neighbourhood, in which nearer lines count for more."""
    down, up = (list(accumulate(side, lambda total, value: total * fade + value)) for side in (values, values[::-1]))
    return [(above + below) * (1 - fade) / 2 for above, below in zip(down, reversed(up), strict=True)]
