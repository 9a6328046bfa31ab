"""Posts a digest as a comment on a forge's issue, where it can be read back."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from hashlib import sha256

from bot.errors import ProviderError
from bot.providers.host import Diagnosis, Host
from bot.review.change import MARK
from digest import render
from digest.model import Digest, Item

MAX_BODY = 60_000
LOOK_BACK = timedelta(days=40)  # a period lasts a week at most, and GitHub runs a job again for 30 days


@dataclass
class IssueComments:
    name: str
    host: Host
    repository: str
    number: int

    def public(self) -> bool:
        return not self.host.home(self.repository).private

    def has(self, mark: str) -> bool:
        with self._advising():
            ours = self.host.issue(self.repository, self.number).comments(datetime.now(UTC) - LOOK_BACK)
            return any(body.startswith(_hidden(mark)) for body in ours)

    def send(self, digest: Digest, mark: str) -> None:
        issue = self.host.issue(self.repository, self.number)

        def quiet(items: Iterable[Item]) -> list[Item]:
            return list(map(issue.quiet, items))

        sections = [section.model_copy(update={"items": quiet(section.items)}) for section in digest.sections]
        body = render.markdown(digest.model_copy(update={"sections": sections}), MAX_BODY)
        with self._advising():
            issue.comment(f"{_hidden(mark)}\n\n{body}")

    def diagnose(self) -> Diagnosis:
        with self._advising():
            self.host.issue(self.repository, self.number).check()
        audience = "It may be public, so it gets nothing private" if self.public() else "It is private"
        return Diagnosis(True, f"{self.repository}#{self.number} can be read. {audience}. Nothing was posted.")

    @contextmanager
    def _advising(self) -> Iterator[None]:
        try:
            yield
        except ProviderError as error:
            if error.cause not in ("missing", "forbidden"):
                raise
            advice = f"Check that the issue {self.repository}#{self.number} exists, and that whyred may comment on it."
            raise ProviderError(error.cause, f"{error} {advice}") from error


def _hidden(mark: str) -> str:
    return f"{MARK}digest {sha256(mark.encode()).hexdigest()[:32]} -->"
