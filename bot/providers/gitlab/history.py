"""The pipelines that GitLab lists, read over GraphQL for several projects at a time."""

import json
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from typing import NamedTuple
from urllib.parse import quote

from pydantic import AliasPath, AwareDatetime, BaseModel, Field

from bot.errors import ProviderError
from bot.providers.gitlab.api import Api
from bot.providers.gitlab.ci import runs_own_code
from bot.providers.gitlab.records import Project
from bot.providers.paging import AT_ONCE, in_rounds
from bot.triage.past import Listing, Outcome, PastRun
from checks.threads import at_once

BATCH = 6  # a page has a complexity of about 32, and a query may have 250
MAX_PAGES = 50
COVERS = "pipelines of every branch, each by its last attempt"

_OUTCOMES: dict[str, Outcome] = {"SUCCESS": "passed", "FAILED": "failed"}
_FIELDS = "pageInfo { hasNextPage endCursor } nodes { id sha ref source status createdAt duration }"


class _Pipeline(BaseModel):
    id: str = Field(pattern="/[0-9]+$")
    sha: str | None
    ref: str | None
    source: str | None
    status: str
    created: AwareDatetime = Field(alias="createdAt")
    duration: int | None


class _Found(BaseModel):
    pipelines: list[_Pipeline | None] | None = Field(None, validation_alias=AliasPath("pipelines", "nodes"))
    more: bool = Field(False, validation_alias=AliasPath("pipelines", "pageInfo", "hasNextPage"))
    cursor: str | None = Field(None, validation_alias=AliasPath("pipelines", "pageInfo", "endCursor"))


class _Answer(BaseModel):
    data: dict[str, _Found | None] | None = None
    error: str = Field("The token cannot read its pipelines", validation_alias=AliasPath("errors", 0, "message"))


class _Page(NamedTuple):
    name: str
    filter: str
    after: str | None = None

    def field(self) -> str:
        pipelines = f"pipelines({self.filter}, first: 100, after: {json.dumps(self.after)})"
        return f"project(fullPath: {json.dumps(self.name)}) {{ {pipelines} {{ {_FIELDS} }} }}"


def read(api: Callable[[str], Api], server: str, names: Sequence[str], since: datetime) -> Listing:
    unread: dict[str, ProviderError] = {}
    projects = {each.path_with_namespace: each for each in _projects(api, names, unread)}
    runs: dict[tuple[str, str], PastRun] = {}
    recent = f'updatedAfter: "{since.astimezone(UTC):%FT%TZ}"'
    pages = [_Page(name, recent) for name in projects]
    pages += [
        _Page(name, f"ref: {json.dumps(it.default_branch or '', ensure_ascii=False)}") for name, it in projects.items()
    ]

    def following(page: _Page, found: _Found) -> list[_Page]:
        return [page._replace(after=found.cursor)] if found.more and page.filter == recent else []

    for page, found in in_rounds(pages, _batches, lambda batch: _ask(api(""), batch), following, MAX_PAGES):
        if isinstance(found, ProviderError):
            unread[page.name] = found
        else:
            ran = (it for it in found.pipelines or [] if it and it.source != "external")  # those are commit statuses
            runs |= {(page.name, it.id): _past(it, server, projects[page.name]) for it in ran}
    return Listing([run for run in runs.values() if run.repository not in unread], unread, COVERS)


def _projects(api: Callable[[str], Api], names: Sequence[str], unread: dict[str, ProviderError]) -> Iterator[Project]:
    """Over REST, which says who may read the pipelines. Several projects of one group are found in its list."""
    known: dict[str, Project] = {}
    for group, count in Counter(name.rpartition("/")[0] for name in names).items():
        if group and count > 2:
            with suppress(ProviderError):  # a user's namespace is no group
                known |= {each.path_with_namespace.lower(): each for each in _of_group(api(group), group, "false")}
    yield from (known[name.lower()] for name in names if name.lower() in known)
    rest = [name for name in names if name.lower() not in known]
    for name, call in zip(rest, at_once([partial(_named, api(name), name) for name in rest], AT_ONCE), strict=True):
        try:
            yield from call.result()
        except ProviderError as error:
            unread[name] = error


def _named(api: Api, name: str) -> list[Project]:
    if "/" in name and (project := api.find(api.project, Project)):
        return [project]
    return _of_group(api, name, "true")


def _of_group(api: Api, name: str, subgroups: str) -> list[Project]:
    filters = {"include_subgroups": subgroups, "with_shared": "false", "archived": "false"}
    listed = api.get_all(f"/groups/{quote(name, safe='')}/projects", list[Project], **filters)
    return [each for each in listed if each.default_branch and each.builds_access_level != "disabled"]


def _batches(pages: Sequence[_Page]) -> list[Sequence[_Page]]:
    return [pages[at : at + BATCH] for at in range(0, len(pages), BATCH)]


def _ask(api: Api, pages: Sequence[_Page]) -> list[tuple[_Page, _Found | ProviderError]]:
    fields = " ".join(f"p{at}: {page.field()}" for at, page in enumerate(pages))
    try:
        answer = api.query(f"query {{ {fields} }}", _Answer)
    except ProviderError as error:
        return [(page, error) for page in pages]
    refused = ProviderError("forbidden", f"GitLab listed nothing: {answer.error.rstrip('.')}.")
    found = [(answer.data or {}).get(f"p{at}") for at in range(len(pages))]
    return [(page, it if it and it.pipelines is not None else refused) for page, it in zip(pages, found, strict=True)]


def _past(it: _Pipeline, server: str, project: Project) -> PastRun:
    id, name = int(it.id.rpartition("/")[2]), project.path_with_namespace
    return PastRun(
        id=id,
        repository=name,
        private=not project.public,
        series=f"gitlab {it.source}",  # a schedule, such as a digest's own, may run other jobs than a push
        name="scheduled pipeline" if it.source == "schedule" else "",
        commit=it.sha or "",
        started=it.created.astimezone(UTC),
        outcome=_OUTCOMES.get(it.status, "void"),
        branch=it.ref if runs_own_code(it.source) and it.ref == project.default_branch else None,
        duration_ms=it.duration and it.duration * 1000,
        url=f"{server}/{name}/-/pipelines/{id}",
    )
