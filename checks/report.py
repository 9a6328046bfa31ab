"""The Report: the one model that parsers, triage, reviews and agents all speak."""

from base64 import b64decode
from collections.abc import Iterator
from typing import Annotated, Literal, Self, TypeVar
from uuid import uuid4

from pydantic import BaseModel, ConfigDict, Field, model_validator
from pydantic.alias_generators import to_camel
from pydantic.json_schema import SkipJsonSchema

Status = Literal["passed", "failed", "timedout", "cancelled", "errored", "skipped"]
Severity = Literal["error", "warning"]
Verdict = Literal["new", "preexisting", "flaky", "infrastructure", "unknown"]
Confidence = Literal["proven", "likely", "possible"]

MAX_FAILURES = 5_000
MAX_ATTACHMENTS = 10
MAX_ATTACHMENT_CHARS = 1_000_000
EXCUSES: frozenset[Verdict] = frozenset({"preexisting", "flaky", "infrastructure"})

_T = TypeVar("_T")
Omittable = Annotated[_T | None, Field(exclude_if=lambda value: value is None)]


class Model(BaseModel):
    """snake_case in Python, camelCase in JSON. Unknown keys are ignored."""

    model_config = ConfigDict(
        alias_generator=to_camel,
        validate_by_name=True,
        serialize_by_alias=True,
        defer_build=True,
    )


class Suspect(Model):
    """A commit that may have caused a failure. Without a sha, it is the uncommitted edits."""

    sha: str | None
    subject: str
    confidence: Confidence
    reason: str
    change: str | None = None
    tickets: list[str] = []


class Evidence(Model):
    """Why a verdict holds, or what would settle an unknown one."""

    reason: str
    url: str | None = None


class Fix(Model):
    """A tool's own repair: `text` replaces the whole lines from `line` to `end_line` of the failure's file."""

    line: int
    end_line: int
    text: str = Field(description="Each line ends in a line feed. Empty, it deletes the lines.")


class Failure(Model):
    """One failed test or one diagnostic. `file` is relative to the repository root, and positions count from 1."""

    id: str = ""
    severity: Severity = "error"
    file: Omittable[str] = None
    line: Omittable[int] = None
    column: Omittable[int] = None
    head_line: Omittable[int] = Field(default=None, description="`line` in the change's head, when a merge was tested.")
    rule: Omittable[str] = None
    test: Omittable[str] = None
    message: str
    detail: Omittable[str] = Field(default=None, description="The traceback or other text that the tool gave with it.")
    fingerprint: Omittable[str] = Field(
        default=None, description="A hash of everything that the tool reported about it, before any text was shortened."
    )
    truncated: Omittable[bool] = Field(
        default=None, description="The tool omitted part of its report, so equal fingerprints do not prove equality."
    )
    fix: Omittable[Fix] = None
    verdict: Omittable[Verdict] = None
    evidence: Omittable[Evidence] = None
    suspects: list[Suspect] = []

    @property
    def specific(self) -> bool:
        """An exit code, or a line picked from a log, could stand for any number of faults."""
        return bool(self.test or self.file or self.rule)


class Summary(Model):
    """Each diagnostic and each test counts once."""

    errors: int = 0
    warnings: int = 0
    tests_passed: int = 0
    tests_failed: int = 0
    tests_skipped: int = 0
    tests_flaky: int = 0


class Attachment(Model):
    """Something to look at: a screenshot, or a page's accessibility tree."""

    name: str = Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]{0,99}$")
    media_type: Literal["image/png", "text/plain"]
    data: str = Field(max_length=MAX_ATTACHMENT_CHARS, description="A PNG in base64, or the text itself.")

    @property
    def content(self) -> bytes:
        return b64decode(self.data, validate=True) if self.media_type == "image/png" else self.data.encode()

    @model_validator(mode="after")
    def _is_what_it_says(self) -> Self:
        if self.media_type == "image/png" and not self.content.startswith(b"\x89PNG\r\n\x1a\n"):
            raise ValueError("data is not a PNG in base64")
        return self


class Check(Model):
    """The result of one recipe."""

    name: str
    variant: str = ""
    command: str = ""
    prepared: Omittable[bool] = Field(
        default=None, description="Its recipe has `env`, `cwd` or `needs`, so the command alone may act differently."
    )
    parser: str = "generic"
    status: Status
    exit_code: int | None = None
    started_at: SkipJsonSchema[float | None] = Field(default=None, exclude=True)  # Unix time; not stored
    duration_ms: int = 0
    complete: bool = Field(
        default=False, description="A parser read the whole output, and the tool's own totals agree."
    )
    incomplete_reason: Omittable[str] = Field(
        default=None, description="Why `complete` is false for a failed check, and what to change."
    )
    summary: Summary = Field(default_factory=Summary)
    failures: list[Failure] = []
    failure_total: Omittable[int] = Field(default=None, description="How many there were, when `failures` was cut.")
    output: Omittable[str] = Field(
        default=None, description="An excerpt, when the failures alone do not explain the status."
    )
    skip_reason: Omittable[str] = None
    blocked_by: Omittable[list[str]] = Field(default=None, description="The needs that kept it from running.")
    edited: Omittable[bool] = Field(
        default=None, description="CI had edited tracked files before it ran, so it is no evidence about the commit."
    )
    attachments: list[Attachment] = Field(default=[], max_length=MAX_ATTACHMENTS, exclude_if=lambda value: not value)

    @property
    def failed(self) -> bool:
        return self.status not in ("passed", "skipped")


class Run(Model):
    """The CI run that made a Report."""

    id: str
    attempt: int = 1
    url: str | None = None


class Report(Model):
    """What one run of a repository's checks found."""

    version: Literal[1] = 1
    call_id: str = Field(default_factory=lambda: uuid4().hex)
    ok: bool = Field(description="No check failed, whatever the verdicts say.")
    project: Omittable[str] = Field(default=None, description="The folder of the recipes, from the repository root.")
    repository: str | None = None
    branch: str | None = None
    change: str | None = Field(default=None, description="The pull or merge request: `acme/shop#31`, `acme/shop!31`.")
    commit: str | None = Field(default=None, description="The head of the branch or change.")
    tested_commit: str | None = Field(default=None, description="What was checked out: the head, or a merge of it.")
    base: str | None = None
    base_branch: str | None = None
    run: Run | None = None
    job: Omittable[str] = Field(default=None, description="The CI job within the run, by a name that reruns keep.")
    ticket_projects: list[str] = Field(default=[], description="The Jira projects whose keys count as tickets.")
    notes: list[str] = Field(default=[], description="What a reader should know about how this Report came about.")
    checks: list[Check] = Field(min_length=1)

    def without_attachments(self) -> Self:
        return self.model_copy(update={"checks": [each.model_copy(update={"attachments": []}) for each in self.checks]})

    def failures(self) -> Iterator[tuple[Check, Failure]]:
        """The failures of the checks that failed. A passing check's warnings are not among them."""
        return ((check, failure) for check in self.checks if check.failed for failure in check.failures)
