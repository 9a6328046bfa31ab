"""The parameters that each route of the read API takes. They are checked and described from here."""

from typing import Literal, Self

from flask import request
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from bot.agents.tools import MAX_ID
from bot.review.agents import ROWS_A_PAGE
from checks.errors import InputError

MAX_LIMIT = 100


class Parameters(BaseModel):
    model_config = ConfigDict(str_strip_whitespace=True, str_max_length=4_000)

    @classmethod
    def read(cls, **fixed: object) -> Self:
        """From the request, apart from those that are `fixed`. An empty parameter is as good as none."""
        given = {name: value for name, value in request.args.items() if value.strip()} | fixed
        if request.accept_mimetypes.best_match(["application/json", "text/plain"]) == "text/plain":
            given.setdefault("format", "text")
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            raise InputError(" ".join(f"Parameter {e['loc'][0]}: {e['msg']}." for e in error.errors())) from None


class Folder(Parameters):
    """Where the caller of a tool works."""

    here: str | None = Field(None, description="The repository of the caller's folder, such as `acme/shop`.")
    branch: str | None = Field(None, description="The branch that is checked out there.")
    head: str | None = Field(None, description="The commit that is checked out there.")


class Query(Parameters):
    format: Literal["json", "text"] = Field(
        default="json", description="`text`, or `Accept: text/plain`, is for agents."
    )


class Continued(Query):
    cursor: int | None = Field(None, ge=0, le=MAX_ID, description="`next` of the page before.")


class Paged(Continued):
    limit: int = Field(20, ge=1, description=f"At most {MAX_LIMIT} are given, and as text {ROWS_A_PAGE}.")

    @property
    def size(self) -> int:
        return min(self.limit, ROWS_A_PAGE if self.format == "text" else MAX_LIMIT)

    @property
    def start(self) -> int:
        return self.cursor or 0


class InRepository(Paged):
    repository: str = Field(description="Such as `acme/shop`, in any letter case.")


class OfRef(InRepository):
    ref: str | None = Field(None, description="A branch, a commit or its prefix, or a change such as `31`.")


class OneTest(InRepository):
    name: str = Field(description="The test's whole name, as a Report has it.")


class Days(Parameters):
    repository: str = Field(description="Such as `acme/shop`, in any letter case.")
    days: int = Field(30, ge=1, le=90, description="How many, up to and including today.")


class OneReport(Query):
    offset: int = Field(0, ge=0, description="As text: how many failures to pass over.")
    head: str | None = Field(None, description="As text: your commit. A Report of another is marked as stale.")


class ByRef(Paged, OneReport):
    repository: str | None = Field(None, description="Such as `acme/shop`. Not needed when `ref` names it.")
    ref: str | None = Field(None, description="A branch, a commit or its prefix, or `acme/shop#31`, `#31` or `31`.")


class Log(Continued):
    check: str | None = Field(None, description="Only the checks of this name. By default, all that failed.")
    variant: str | None = Field(None, description="Only the checks of this variant.")
    failure: str | None = Field(None, description="Only the failure with this id.")


class OneFailure(InRepository):
    report: int | None = Field(None, ge=0, le=MAX_ID, description="Whose verdict to give. By default, the newest's.")


class Branch(InRepository):
    branch: str = Field(description="Such as `main`.")


class Asking(Query):
    repository: str | None = Field(None, description="Where a test, a bare sha or a bare number is looked for.")


class Correlate(Asking):
    ref: str = Field(description="A failure, test, run, commit, change, ticket, error, page or frame, or its link.")


class Show(Correlate, Continued):
    part: str | None = Field(
        None, description="One of the answer's `parts`, such as `diff`, `discussions`, `jobs` or `log`."
    )
    path: str | None = Field(None, description="A file or folder of the repository, commit or change in `ref`.")


class Search(Asking):
    repository: str | None = Field(None, description="The only one to search. Trackers are searched all the same.")
    q: str = Field("", description="Plain words. No query language is read. With none, open changes are listed.")
    kind: Literal["change", "task", "error", "page"] | None = Field(None, description="By default, all of them.")
