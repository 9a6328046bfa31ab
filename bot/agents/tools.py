"""The tools that read the bot. `python -m bot.agents.tools` prints plugin/tools.json."""

import json
from collections.abc import Mapping
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from checks.errors import InputError

MAX_ID = 2**63 - 1

_REPOSITORY = "Such as acme/shop. By default, that of your folder."
_CURSOR = "Where to go on, as the page before says."


class Arguments(BaseModel):
    """A tool's docstring is what the model is told of it."""

    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True, str_max_length=2_000, defer_build=True)

    @classmethod
    def read(cls, given: Mapping[str, str]) -> Self:
        """An empty argument is as good as none."""
        try:
            return cls.model_validate({name: value for name, value in given.items() if value.strip()})
        except ValidationError as error:
            faults = [f"Argument {each['loc'][0]!r:.40}: {each['msg']}." for each in error.errors()[:5]]
            names = [name + " (required)" * field.is_required() for name, field in cls.model_fields.items()]
            raise InputError(f"{' '.join(faults)} The arguments are: {', '.join(names)}.") from None


class CiReport(Arguments):
    """Why is CI red? Call this first, instead of reading logs. Gives each failure's verdict (from this change,
    already failing, flaky), place, message, suspect commit and the command that reproduces it.
    Needs no argument in a checkout."""

    repository: str | None = Field(None, description=_REPOSITORY)
    ref: str | None = Field(None, description="A branch, a commit, or a change such as #31. By default, your branch.")
    offset: int = Field(0, ge=0, le=MAX_ID, description="How many failures to pass over.")


class CiFailure(Arguments):
    """One failure from ci_report in full: its traceback and suspects, the runs that have it, or its check's log."""

    id: str = Field(description="The failure's id, from ci_report.")
    repository: str | None = Field(None, description=_REPOSITORY)
    report: int | None = Field(None, ge=0, le=MAX_ID, description="Its report's number. By default, the newest.")
    part: Literal["detail", "history", "log"] = Field("detail", description="By default, detail.")
    cursor: int | None = Field(None, ge=0, le=MAX_ID, description=_CURSOR)


class CiCorrelate(Arguments):
    """What is behind something: follows links between failures, runs, commits, changes (pull and merge requests),
    tickets, production errors, pages and design frames, and says why each link holds."""

    ref: str = Field(description="A failure's id, a test, a sha, a change such as #31, a ticket's key, or a link.")
    repository: str | None = Field(None, description=_REPOSITORY)


class CiDigest(Arguments):
    """What needs attention now: red branches, flaky tests, waiting reviews, tickets and errors. Posts nothing."""

    name: str | None = Field(None, description="Which digest, where the bot has several.")


class CiSearch(Arguments):
    """Finds changes (pull and merge requests), tickets, production errors and pages by their words.
    With no query, lists the repository's open changes."""

    query: str | None = Field(None, description="Plain words, with no query language.")
    kind: Literal["change", "task", "error", "page"] | None = Field(None, description="A ticket is a task.")
    repository: str | None = Field(None, description=_REPOSITORY)


class CiShow(Arguments):
    """Reads one change, ticket, production error, page, design frame, commit or run in full, or a repository's
    facts and files."""

    ref: str = Field(description="Such as #31, SHOP-42, a link, or a repository such as acme/shop.")
    part: str | None = Field(None, description="For a change: diff, discussions or jobs. Each answer lists its parts.")
    path: str | None = Field(None, description="A file or folder of that repository, commit or change.")
    cursor: int | None = Field(None, ge=0, le=MAX_ID, description=_CURSOR)
    repository: str | None = Field(None, description=_REPOSITORY)


TOOLS: dict[str, type[Arguments]] = {
    "ci_report": CiReport,
    "ci_failure": CiFailure,
    "ci_correlate": CiCorrelate,
    "ci_digest": CiDigest,
    "ci_search": CiSearch,
    "ci_show": CiShow,
}
NO_SUCH_TOOL = f"There is no such tool. The tools are: {', '.join(TOOLS)}."


def described() -> list[dict[str, Any]]:
    return [
        {"name": name, "description": " ".join((tool.__doc__ or "").split()), "parameters": _schema(tool)}
        for name, tool in TOOLS.items()
    ]


def _schema(tool: type[Arguments]) -> dict[str, Any]:
    """Only the keywords that every model's API takes."""
    schema = tool.model_json_schema()
    fields = {name: field | field.get("anyOf", [{}])[0] for name, field in schema["properties"].items()}
    properties = {
        name: {key: field[key] for key in ("type", "enum", "description") if key in field}
        for name, field in fields.items()
    }
    required = schema.get("required", [])
    return {"type": "object", "properties": properties, "required": required, "additionalProperties": False}


if __name__ == "__main__":
    print(json.dumps(described(), indent=2))
