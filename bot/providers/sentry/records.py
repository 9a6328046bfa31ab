"""Sentry's replies, as far as they are read."""

import re
from typing import Annotated, Any
from urllib.parse import urlsplit

from pydantic import AfterValidator, AliasPath, BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

from bot.providers import monitor
from checks.paths import is_library

SHA = re.compile("[0-9a-f]{7,64}")


class Record(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, coerce_numbers_to_str=True)


class Commit(Record):
    id: str
    name: str | None = Field(default=None, validation_alias=AliasPath("repository", "name"))
    url: str | None = Field(default=None, validation_alias=AliasPath("repository", "url"))

    @property
    def repository(self) -> str | None:
        """For GitLab, the name is one for display: `Acme / Shop`."""
        names = (urlsplit(self.url or "").path.strip("/"), (self.name or "").replace(" / ", "/"))
        return next((name for name in names if re.fullmatch(r"\w[\w.-]*(/\.?[\w-][\w.-]*)+", name)), None)


class Release(Record):
    version: str
    ref: str | None = None
    last_commit: Commit | None = None

    @property
    def head(self) -> str:
        """A release's name is free text, often `shop@1.4.0` or `1.4.0+SHA`."""
        if self.last_commit:
            return self.last_commit.id
        name = self.ref or self.version.rpartition("@")[2]
        return build if SHA.fullmatch(build := name.rpartition("+")[2]) else name


class Activity(Record):
    type: str
    version: str | None = Field(default=None, validation_alias=AliasPath("data", "version"))


class Issue(Record):
    id: str = Field(pattern="^[0-9]{1,20}$")
    short_id: str = Field(pattern=r"^[\w-]{1,150}$")
    project: Annotated[str, AfterValidator(str.lower)] = Field(validation_alias=AliasPath("project", "slug"))
    title: str = ""
    culprit: str | None = None
    level: str | None = None
    status: str = ""
    substatus: str | None = None
    issue_category: str | None = None
    count: int = 0
    user_count: int = 0
    first_seen: str | None = None
    last_seen: str | None = None
    assignee: str | None = Field(default=None, validation_alias=AliasPath("assignedTo", "name"))
    filename: str | None = Field(default=None, validation_alias=AliasPath("metadata", "filename"))
    first_release: Release | None = None
    activity: list[Activity] = []  # newest first


class Member(Record):
    user: str | None = Field(default=None, validation_alias=AliasPath("user", "id"))  # none while only invited
    name: str = ""
    email: str = ""


class Frame(Record):
    filename: str | None = None
    abs_path: str | None = None
    function: str | None = None
    line_no: int | None = None
    in_app: bool | None = None

    @property
    def paths(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(filter(None, (self.filename, self.abs_path))))


class Raised(Record):
    type: str | None = None
    value: str | None = None
    frames: list[Frame] | None = Field(default=None, validation_alias=AliasPath("stacktrace", "frames"))  # oldest first


class Entry(Record):
    type: str
    data: Any = None


class Tag(Record):
    key: str | None = None
    value: str | None = None


class Event(Record):
    id: str = Field(pattern=r"^\w+$")
    entries: list[Entry] = []
    tags: list[Tag] = []
    release: Release | None = None

    def tag(self, key: str) -> str | None:
        return next((tag.value for tag in self.tags if tag.key == key), None)

    @property
    def raised(self) -> list[Raised]:
        """The last is what ended the program, and the others are its causes."""
        chains = (entry.data.get("values") or () for entry in self.entries if entry.type == "exception" and entry.data)
        return [Raised.model_validate(value) for chain in chains for value in chain if value]

    @property
    def own_frames(self) -> list[monitor.Frame]:
        frames = [frame for raised in reversed(self.raised) for frame in reversed(raised.frames or ()) if frame.paths]
        own = [each for each in frames if each.in_app] or [
            each for each in frames if not any(map(is_library, each.paths))
        ]
        return [monitor.Frame(each.paths, each.line_no, each.function or "") for each in own]
