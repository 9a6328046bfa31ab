"""Finds the steps that failed, from what each CI system's runner prints between them."""

import re
from collections.abc import Sequence

from checks.logs.lines import Line

_OPENS = re.compile(
    r"##\[group\]Run |Post job cleanup|Cleaning up orphan processes"  # Actions
    r"|\[[^\]]{1,80}\] \$ "  # Jenkins
    r'|(?:The command )?".*exited with 0\.$'  # Travis
)
_FAILED = re.compile(
    r"##\[error\]Process completed"
    r"|Build step .* (?:marked build as failure|changed build result)|Build timed out"
    r'|(?=The command "|.{0,200}" ).{0,2200}(?:exited with [1-9]\d*\.$|failed and exited with [1-9]\d* during)'
    r"|No output has been received in the last|The job exceeded the maximum"
)
_AFTERMATH = re.compile(
    r"Running after.script|Uploading artifacts for failed job|Cleaning up (?:project directory|file based)"  # GitLab
    r"|ERROR: Job failed"
    r'|\[Pipeline\] \{ \(Declarative: Post Actions|Stage ".*" skipped due to earlier failure|Failed in branch '
    r"|\[Pipeline\] End of Pipeline|Done\. Your build exited"
)
_PIPELINE_SCRIPTS = ("[Pipeline] sh", "[Pipeline] bat", "[Pipeline] powershell")
_GITLAB_SCRIPTS = ("get_sources", "step_script", "build_script")
_GITLAB_AFTERMATH = (
    "after_script",
    "archive_cache_on_failure",
    "upload_artifacts_on_failure",
    "cleanup_file_variables",
)
_VERDICT = re.compile(r"##\[error\]|ERROR: Job failed|ERROR: script returned exit code")


def is_verdict(text: str) -> bool:
    """Whether the runner itself reports a failure here."""
    return bool(_VERDICT.match(text) or _FAILED.match(text))


def failed_steps(lines: Sequence[Line]) -> list[range]:
    """Ranges of `lines`, in order. Where no runner marks a failure, it is all that comes before the clean-up."""
    steps: list[range] = []
    start = script = stage = 0
    annotated = None  # an action that fails ends on an annotation, with no exit code
    end = len(lines)
    for at, (_, text, section) in enumerate(lines):
        if section in _GITLAB_AFTERMATH or _AFTERMATH.match(text):
            end = at
            break
        if _FAILED.match(text):
            steps.append(range(_command(lines, range(start, at)), at + 1))
            start, annotated = at + 1, None
        elif text.startswith("##[error]"):
            annotated = at
        elif section in _GITLAB_SCRIPTS:
            start = script = at
        elif text.startswith("[Pipeline] { ("):
            stage = at
        elif text in _PIPELINE_SCRIPTS:  # a stage that is skipped opens too, but runs nothing
            start = script = stage
        elif _OPENS.match(text):
            if annotated is not None:
                steps.append(range(start, annotated + 1))
            start, annotated = at, None
    if annotated is not None:
        steps.append(range(start, annotated + 1))
    return steps or [range(script, end) or range(len(lines))]


def _command(lines: Sequence[Line], since: range) -> int:
    """Travis echoes each command, and quotes it again when it fails."""
    verdict = lines[since.stop].text
    if not verdict.startswith('The command "'):
        return since.start
    echo = "$ " + verdict.split('"')[1][:40]
    return next((at for at in reversed(since) if lines[at].text.startswith(echo)), since.start)


def echoed(lines: Sequence[Line]) -> list[bool]:
    """Which lines are a step's script and settings, as Actions prints them before it runs the step."""
    marks, inside = [], False
    for line in lines:
        inside &= not line.text.startswith(("##[endgroup]", "##[error]"))
        marks.append(inside)
        inside |= line.text.startswith("##[group]Run ")
    return marks
