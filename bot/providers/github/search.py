"""Searches pull requests and issues. Over GraphQL, since a REST hit has neither its branch nor its visibility."""

from collections.abc import Sequence

from pydantic import AliasPath, BaseModel, Field

from bot.providers.github.api import Api
from bot.providers.lookup.records import Item, Numbered, Place

_SHARED = "number title body author { login } repository { nameWithOwner isPrivate }"
_FIELDS = {
    "change": f"... on PullRequest {{ {_SHARED} state headRefName headRefOid }}",
    "task": f"... on Issue {{ {_SHARED} state }}",
}


class _Hit(BaseModel):
    number: int
    title: str
    body: str
    state: str
    login: str = Field(default="", validation_alias=AliasPath("author", "login"))
    name: str = Field(validation_alias=AliasPath("repository", "nameWithOwner"))
    private: bool = Field(validation_alias=AliasPath("repository", "isPrivate"))
    branch: str = Field(default="", validation_alias="headRefName")
    head: str = Field(default="", validation_alias="headRefOid")


class _Answer(BaseModel):
    hits: list[_Hit | None] = Field(validation_alias=AliasPath("data", "search", "nodes"))


def place(repository: str, private: bool) -> Place:
    return (
        Place(repository)
        if private
        else Place(repository, frozenset({"commit", "change", "task", "run", "repository"}))
    )


def items(api: Api, scope: str, kind: Numbered, words: Sequence[str], only_open: bool) -> list[tuple[Place, Item]]:
    terms = [f"{'repo' if '/' in scope else 'user'}:{scope}", "is:pr" if kind == "change" else "is:issue"]
    terms += ["is:open"] if only_open else []
    terms += [f'"{word}"' for word in words] or ["sort:updated-desc"]  # in quotes, OR and NOT are words
    found = f"search(query: $terms, type: ISSUE, first: {30 if words else 100}) {{ nodes {{ {_FIELDS[kind]} }} }}"
    answer = api.graphql(f"query($terms: String!) {{ {found} }}", {"terms": " ".join(terms)}, _Answer)
    return [
        (
            place(it.name, it.private),
            Item(kind, it.number, it.title, it.body, it.state.lower(), it.login, it.name, it.branch, it.head),
        )
        for it in answer.hits
        if it
    ]
