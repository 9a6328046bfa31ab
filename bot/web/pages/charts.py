"""What the bar charts show, one bar a day."""

from collections.abc import Sequence
from datetime import date
from math import ceil
from typing import NamedTuple

from bot.review.answers import Day
from bot.web.pages.wording import duration, percent


class Bar(NamedTuple):
    day: date
    height: float | None  # from 0 to 1, or None on a day with nothing to show
    text: str


class Chart(NamedTuple):
    bars: list[Bar]
    ticks: list[str]  # from the top of the scale to its foot


def pass_rate(days: Sequence[Day]) -> Chart:
    bars = [
        Bar(it.day, it.passed / it.runs, f"{percent(it.passed, it.runs)}, {it.passed:,} of {it.runs:,}")
        if it.runs
        else Bar(it.day, None, "No runs")
        for it in days
    ]
    return Chart(bars, ["100%", "50%", "0"])


def durations(days: Sequence[Day]) -> Chart:
    longest = max(it.mean_ms or 1 for it in days)
    unit, ms = ("h", 3_600_000) if longest > 7_200_000 else ("min", 60_000) if longest > 90_000 else ("s", 1_000)
    half = ceil(longest / ms / 2)
    bars = [
        Bar(it.day, it.mean_ms / (2 * half * ms), duration(it.mean_ms)) if it.mean_ms else Bar(it.day, None, "No time")
        for it in days
    ]
    return Chart(bars, [f"{2 * half} {unit}", f"{half} {unit}", "0"])
