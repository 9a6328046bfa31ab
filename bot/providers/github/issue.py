"""One issue on GitHub, as a place to post to."""

import re
from dataclasses import dataclass
from datetime import datetime

from bot.errors import ProviderError
from bot.providers.github.api import Api
from bot.providers.github.forge import GitHubForge
from digest.model import Item

_ADVICE = "To comment on an issue, the token or the App needs `issues: write`, and the issue must not be locked."


@dataclass(frozen=True)
class GitHubIssue:
    api: Api
    conversation: GitHubForge  # a pull request's comments are an issue's
    site: str
    path: str

    def comments(self, since: datetime) -> list[str]:
        return [comment.body for comment in self.conversation.comments(since=f"{since:%Y-%m-%dT%H:%M:%SZ}")]

    def comment(self, body: str) -> None:
        try:
            self.api.send("POST", f"{self.path}/comments", {"body": body})
        except ProviderError as error:
            if error.cause == "forbidden":
                raise ProviderError("forbidden", f"GitHub answered 403. {_ADVICE}") from error
            raise

    def check(self) -> None:
        self.api.get(self.path, dict[str, object])

    def quiet(self, item: Item) -> Item:
        """A link through redirect.github.com leaves no trace. Enterprise Server has no such host."""
        if not (item.url and re.match(rf"{re.escape(self.site)}/[^/]+/[^/]+/(pull|issues)/\d", item.url)):
            return item
        url, redirected = re.subn(r"^https://(?=github\.com/)", "https://redirect.", item.url)
        return item.model_copy(update={"url": url if redirected else None})
