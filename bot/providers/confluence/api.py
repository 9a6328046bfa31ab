"""Reads Confluence's pages. Cloud has them in version 2 of its API, which knows a space only by its id."""

from typing import Generic, TypeVar

from pydantic import AliasPath, Field

from bot.providers.atlassian.api import Api, Record
from bot.providers.confluence.settings import Settings
from checks.threads import start

_EXPAND = "space,body.storage"
_STORAGE = {"body-format": "storage"}
_T = TypeVar("_T")


class Page(Record):
    id: str = Field(pattern=r"^[0-9]+$")
    title: str
    status: str = "current"
    storage: str = Field("", validation_alias=AliasPath("body", "storage", "value"))
    space: str = Field("", validation_alias=AliasPath("space", "key"))  # on Cloud, empty unless the space is listed
    space_id: str = ""


class _Space(Record):
    id: str
    key: str


class _Results(Record, Generic[_T]):
    results: list[_T]


class Confluence(Api):
    def __init__(self, settings: Settings) -> None:
        super().__init__("Confluence", settings, "rest/api/user/current")
        self._listed = settings.spaces
        self._known: dict[str, str] = {}

    def page(self, id: str) -> Page | None:
        if not self._account.cloud:
            return self.find(f"rest/api/content/{id}", Page, expand=_EXPAND)
        spaces = start(self._spaces)
        page = self.find(f"api/v2/pages/{id}", Page, **_STORAGE)
        return page.model_copy(update={"space": spaces.result().get(page.space_id, "")}) if page else None

    def titled(self, space: str, title: str) -> list[Page]:
        if not self._account.cloud:
            return self._all("rest/api/content", Page, spaceKey=space, title=title, expand=_EXPAND)
        ids = [id for id, key in self._spaces().items() if key.lower() == space.lower()]
        found = self._all("api/v2/pages", Page, title=title, **_STORAGE, **{"space-id": ids[0]}) if ids else []
        return [page.model_copy(update={"space": space}) for page in found if page.space_id in ids]

    def search(self, cql: str, limit: int) -> list[Page]:
        return self._all("rest/api/content/search", Page, cql=cql, limit=str(limit), expand=_EXPAND)

    def _spaces(self) -> dict[str, str]:
        """The keys of the listed spaces, by id. Asked for until all are known, as an id never changes."""
        if len(self._known) < len(self._listed):
            found = self._all("api/v2/spaces", _Space, keys=",".join(self._listed), limit="250")
            self._known = {space.id: space.key for space in found}
        return self._known

    def _all(self, path: str, shape: type[_T], **query: str) -> list[_T]:
        found = self.find(path, _Results[shape], **query)  # type: ignore[valid-type]
        if found and not found.results:
            self.confirm()
        return found.results if found else []
