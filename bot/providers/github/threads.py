"""Whether review threads are resolved, which only GraphQL reads and sets."""

from collections.abc import Sequence

from pydantic import AliasPath, BaseModel, Field

from bot.errors import ProviderError
from bot.providers.github.api import Api

_THREADS = ("data", "repository", "pullRequest", "reviewThreads")
_QUERY = """query($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) {
    pullRequest(number: $number) {
      reviewThreads(first: 100, after: $after) {
        nodes { id isResolved resolvedBy { login } comments(first: 1) { nodes { id author { login } } } }
        pageInfo { hasNextPage endCursor }
      }
    }
  }
}"""


class State(BaseModel):
    id: str = ""
    resolved: bool = Field(default=False, validation_alias="isResolved")
    resolver: str = Field(default="", validation_alias=AliasPath("resolvedBy", "login"))
    comment: str = Field(default="", validation_alias=AliasPath("comments", "nodes", 0, "id"))
    opener: str = Field(default="", validation_alias=AliasPath("comments", "nodes", 0, "author", "login"))

    @property
    def resolved_by_opener(self) -> bool:
        """`resolvedBy` can only hold a user, so an App may be missing there."""
        return self.resolved and self.resolver.removesuffix("[bot]") in ("", self.opener.removesuffix("[bot]"))


class _Page(BaseModel):
    states: list[State] = Field(validation_alias=AliasPath(*_THREADS, "nodes"))
    more: bool = Field(default=False, validation_alias=AliasPath(*_THREADS, "pageInfo", "hasNextPage"))
    cursor: str | None = Field(default=None, validation_alias=AliasPath(*_THREADS, "pageInfo", "endCursor"))


def states(api: Api, repository: str, number: int | None) -> dict[str, State]:
    """Each thread by the node id of its first comment. Empty where GraphQL is not to be had: comments do without it."""
    owner, _, name = repository.partition("/")
    found: dict[str, State] = {}
    cursor = None
    while True:
        try:
            page = api.graphql(_QUERY, {"owner": owner, "name": name, "number": number, "after": cursor}, _Page)
        except ProviderError as error:
            if error.cause == "limited":
                raise
            return {}
        found |= {state.comment: state for state in page.states}
        if not page.more:
            return found
        cursor = page.cursor


def resolve(api: Api, ids: Sequence[str], resolved: bool) -> None:
    if not all(ids):
        raise ProviderError("forbidden", "GitHub's GraphQL API did not list the threads.")
    action = "resolveReviewThread" if resolved else "unresolveReviewThread"
    variables = {f"t{number}": id for number, id in enumerate(ids)}
    declared = ", ".join(f"${name}: ID!" for name in variables)
    fields = " ".join(f"{name}: {action}(input: {{threadId: ${name}}}) {{ thread {{ id }} }}" for name in variables)
    api.graphql(f"mutation({declared}) {{ {fields} }}", variables, object)
