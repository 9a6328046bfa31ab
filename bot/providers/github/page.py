"""What a GitHub Actions job can show with no token: its summary page, and annotations."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from bot.errors import ProviderError
from bot.providers.forge import Page
from bot.review.wording import short_name
from checks.report import Check, Failure
from checks.text.workflow import command

MAX_ANNOTATIONS = 10  # of one level, in one step
MAX_TITLE = 255
MAX_MESSAGE = 4_000


def connect(environ: Mapping[str, str]) -> Page:
    return ActionsPage(environ.get("GITHUB_STEP_SUMMARY"))


@dataclass(frozen=True)
class ActionsPage:
    step_summary: str | None

    def show(self, markdown: str) -> None:
        if not self.step_summary:
            return
        try:
            with Path(self.step_summary).open("a", encoding="utf-8", newline="\n") as page:
                page.write(f"{markdown}\n\n")
        except OSError as error:
            raise ProviderError("unavailable", f"GITHUB_STEP_SUMMARY: {error}.") from error

    def annotate(self, failures: Sequence[tuple[Check, Failure, str, int]]) -> int:
        levels: Counter[str] = Counter()
        for check, failure, path, line in failures:
            levels[failure.severity] += 1
            if levels[failure.severity] <= MAX_ANNOTATIONS:
                print(annotation(check, failure, path, line))
        return sum(max(count - MAX_ANNOTATIONS, 0) for count in levels.values())


def annotation(check: Check, failure: Failure, path: str, line: int) -> str:
    title = ": ".join(filter(None, (check.name, short_name(failure))))[:MAX_TITLE]
    return command(failure.severity, failure.message[:MAX_MESSAGE], file=path, line=line, title=title)
