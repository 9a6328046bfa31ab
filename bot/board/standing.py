"""Where a task stands, given all that was heard of its runs, in whatever order."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from bot.providers.board import State

WORST_FIRST: tuple[State, ...] = ("failed", "running", "cancelled", "passed", "skipped")


@dataclass(frozen=True)
class Heard:
    source: str
    series: str  # the workflow, or the uploading job's leg
    run: str
    attempt: int
    commit: str
    started: datetime
    state: State

    @property
    def on_a_forge(self) -> bool:
        return self.source in ("watched", "uploaded")


def is_news(new: Heard, earlier: Sequence[Heard]) -> bool:
    same = [each.state for each in earlier if _attempt(each) == _attempt(new)]
    if new.on_a_forge and new.state == "running":  # the job for its end may have overtaken the one for its start
        return not same
    return same[-1:] != [new.state]


def head(heard: Sequence[Heard]) -> str:
    """A forge numbers its runs in order, and a rerun keeps its number, though it starts anew."""
    rivals = [each for each in heard if not each.on_a_forge]
    if numbered := [each for each in heard if each.on_a_forge]:
        last = max(map(_number, numbered))
        rivals.append(min((each for each in numbered if _number(each) == last), key=lambda each: each.started))
    return max(rivals, key=lambda each: each.started).commit


def standing(heard: Sequence[Heard]) -> State:
    """The worst of the latest runs of each series at the newest head. `heard` is in the order of hearing."""
    commit = head(heard)
    here = [each for each in heard if each.commit == commit]
    here.sort(key=lambda each: (_number(each) if each.on_a_forge else (0, ""), each.on_a_forge and each.attempt))
    attempts = {each.run: each.attempt for each in here if each.source == "watched"}
    latest = {(each.source, each.series): each for each in here if each.attempt >= attempts.get(each.run, 0)}
    return min((each.state for each in latest.values()), key=WORST_FIRST.index)


def _attempt(heard: Heard) -> tuple[str, str, str, int, str]:
    return heard.source, heard.series, heard.run, heard.attempt, heard.commit


def _number(heard: Heard) -> tuple[int, str]:
    return len(heard.run), heard.run
