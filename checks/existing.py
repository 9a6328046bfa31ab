"""A Check from the report files of a command that someone else ran."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from checks import globs, parsers
from checks.detect.project import Project
from checks.errors import InputError
from checks.incomplete import UNCONFIRMED_END, mark_incomplete
from checks.paths import Paths
from checks.report import Check, Failure, Status
from checks.runner import Workspace

Outcome = Literal["success", "failure", "cancelled", "skipped"]

_MANIFESTS = ("package.json", "pyproject.toml", "pytest.ini", "setup.cfg", "tox.ini", ".rspec", "phpunit.xml*")
_STATUS: dict[Outcome, Status] = {
    "success": "passed",
    "failure": "failed",
    "cancelled": "cancelled",
    "skipped": "errored",
}


@dataclass(frozen=True)
class Produced:
    """The files that a CI step wrote, and how it ended, if that is known."""

    name: str
    patterns: Sequence[str]
    outcome: Outcome | None


def assess(
    produced: Produced, workspace: Workspace, read_ci_config: Callable[[], str] = str
) -> tuple[Check, list[str]]:
    """The Check, whose status is the step's outcome, and what a reader should know of it.

    `read_ci_config` returns the text of the job's CI configuration. It is called only if a test failed.
    """
    paths = Paths(str(workspace.root.resolve()), workspace.folder, workspace.files)
    files = _matches(produced.patterns, workspace.root / workspace.folder)
    check, faults, unknown = parsers.examine(files, paths, redact=workspace.redact)
    unread = [*faults, *(f"{file.name} {parsers.UNKNOWN}." for file in unknown)]
    explained = any(failure.severity == "error" for failure in check.failures)
    check.name, check.output = workspace.redact(produced.name), None
    check.status = _STATUS[produced.outcome] if produced.outcome else "failed" if explained else "passed"
    if unread and not check.failed:
        check.status = "errored"
    check.complete &= not unread and produced.outcome == ("failure" if explained else "success")
    if not check.failed:
        check.incomplete_reason = None
    elif not check.complete:
        mark_incomplete(check, workspace.redact(_get_incomplete_reason(produced.outcome, unread, explained)))
    elif check.summary.tests_failed:
        from checks.completeness import assess_report_completeness  # a green run does not import it

        projects = _list_projects(files, workspace)
        assess_report_completeness(check, projects, read_ci_config(), workspace.environ, workspace.redact)

    if check.failed and not explained and not unread:
        unread.append(f"The step's outcome is {produced.outcome}, but its reports show no error. See its log.")
    known = {failure.message for failure in check.failures}
    check.failures += [Failure(message=text) for text in map(workspace.redact, unread[:1]) if text not in known]
    if not produced.outcome:
        return check, [f"{check.name}: the outcome of the step that wrote it was not given, so nothing is excused."]
    return check, [f"{check.name} lists errors, but its step succeeded."] if explained and not check.failed else []


def _list_projects(reports: Sequence[Path], workspace: Workspace) -> list[Project]:
    """The working directory, and each directory above a report that has a runner's configuration."""
    root = workspace.root.resolve()
    directories = {root / workspace.folder: None}
    parents = {parent for report in reports for parent in report.resolve().parents}
    for parent in sorted(parents):
        if parent.is_relative_to(root) and Project(parent, root).has(*_MANIFESTS):
            directories[parent] = None
    return [Project(directory, root, workspace.sandboxed) for directory in directories]


def _get_incomplete_reason(outcome: Outcome | None, unread: list[str], has_errors: bool) -> str:
    if unread:
        return f"{unread[0]} Make `reports` match only complete reports."
    if not outcome:
        return "The outcome of the step that wrote the reports is unknown. Pass it as `outcome`."
    if outcome != "failure":
        return f"The step's outcome is {outcome}, so it did not run to its end. Run it again."
    if not has_errors:
        return "The step failed for a reason that is not in its reports. Give each tool its own step and report."
    return UNCONFIRMED_END


def _matches(patterns: Sequence[str], folder: Path) -> list[Path]:
    left_out = [pattern for pattern in patterns if pattern.startswith("!")]
    wanted = [pattern for pattern in patterns if pattern not in left_out]
    if not wanted:
        raise InputError("--reports needs a file or a glob, such as 'reports/*.xml'.")
    files: dict[Path, object] = {}
    for pattern in wanted:
        if not (found := globs.stamps([pattern, *left_out], folder)):
            raise InputError(f"No file in {folder} matches {pattern}. Did the step that writes it get that far?")
        files |= found
    return list(files)
