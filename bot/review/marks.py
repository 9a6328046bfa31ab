"""The hidden first line of each comment, which is all that one run remembers for the next."""

import re
from dataclasses import dataclass
from hashlib import sha256
from typing import Self
from urllib.parse import quote

from bot.review.change import MARK
from checks.report import Check, Failure, Report, Run

BOT_JOB = "whyred bot"


@dataclass(frozen=True)
class SummaryMark:
    key: str
    red: bool
    commit: str
    run: int
    attempt: int

    @classmethod
    def of(cls, report: Report, key: str, run: Run) -> Self:
        number = int(run.id) if re.fullmatch("[0-9]{1,20}", run.id) else 0
        return cls(key, any(check.failed for check in report.checks), digest(report.commit), number, run.attempt)

    @classmethod
    def read(cls, body: str) -> Self | None:
        found = re.match(rf"{MARK}summary (\w+) (red|green) (\w+) (\d{{1,20}})\.(\d{{1,9}}) -->", body)
        return cls(found[1], found[2] == "red", found[3], int(found[4]), int(found[5])) if found else None

    def __str__(self) -> str:
        return f"{MARK}summary {self.key} {'red' if self.red else 'green'} {self.commit} {self.run}.{self.attempt} -->"

    def outranks(self, other: "SummaryMark") -> bool:
        """Whether it is a later word on the same commit. A rerun of an earlier run may well be the latest."""
        if self.commit != other.commit:
            return False
        return self.attempt > other.attempt if self.run == other.run else self.run > other.run and other.attempt == 1


@dataclass(frozen=True)
class FindingMark:
    failure: str
    key: str  # of the summary that it belongs to
    check: str
    fixed: bool = False  # said in the comment, because its thread could not be resolved

    @classmethod
    def read(cls, body: str) -> Self | None:
        found = re.match(rf"{MARK}finding (\S+) (\w+) (\w+)( fixed)? -->", body)
        return cls(found[1], found[2], found[3], bool(found[4])) if found else None

    def __str__(self) -> str:
        return f"{MARK}finding {self.failure} {self.key} {self.check}{' fixed' if self.fixed else ''} -->"


def summary_key(report: Report, job: str) -> str:
    """Each matrix leg has its own summary. A job that gathers legs has one, whichever of them arrived."""
    variants = {check.variant for check in report.checks}
    return digest(job, report.project, variants.pop() if len(variants) == 1 else "")


def check_key(check: Check) -> str:
    return digest(check.name, check.variant)


def fingerprint(failure: Failure) -> str:
    return quote(failure.id[:100]) or digest(failure.file, failure.test, failure.rule, failure.message)


def digest(*parts: str | None) -> str:
    return sha256(repr(parts).encode()).hexdigest()[:16]


BOT_KEY = digest(BOT_JOB, None, "")
"""Of the bot's one summary, which holds every project and variant."""
