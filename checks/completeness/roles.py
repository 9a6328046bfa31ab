"""Classifies the steps that are not known tools."""

import re
from enum import Enum, auto

from checks.commands.tree import UNKNOWN_PATHS, Step
from checks.commands.words import ASSIGNMENT

_CHECKS_NOTHING = re.compile(
    r"(?:true|:|echo|printf|pwd|ls|date|env|printenv|sleep|kill|trap|exec|umask|ulimit|clear"
    r"|mkdir|touch|rm|rmdir|rimraf|cp|mv|ln|chmod|tee|cat|go-junit-report|tap-(?:spec|dot|junit|xunit)"
    r"|\S+ --version$|go version|find (?!.*-exec).*-delete$|docker[ -]compose down"
    r"|coverage (?:erase|combine)|go tool cover"
    r"|(?:pip3?|uv pip|poetry|pdm|pipenv|bundle|composer|playwright|npm|pnpm|yarn|bun) install|(?:uv|pdm) sync"
    r"|npm (?:ci|i)|pnpm i|yarn$|uv venv|venv|go mod download|cargo fetch|dotnet restore)(?: |$)"
)
_VERIFIES = re.compile(r" --(?:check|dry-run)\b")
_FILE_OPERATOR = re.compile(r"-[bcdefghkprsuwxLS]|-(?:nt|ot|ef)")


class Role(Enum):
    NO_CHECK = auto()  # it does not matter whether the step ran
    VARIABLE_TEST = auto()  # `[ $status -ne 0 ]`, which only directs the control flow
    SYSTEM_TEST = auto()  # `[ -f x ]`, which is either a guard or a check of its own
    FLAG = auto()  # a conditional `status=1`, which may record a failure
    CHECK = auto()  # anything else


def classify_step(step: Step) -> Role:
    if not step.arguments:
        return Role.FLAG if _sets_flag(step) else Role.NO_CHECK
    program, *arguments = step.arguments
    if program in ("[", "[[", "test"):
        reads_system = any(_FILE_OPERATOR.fullmatch(word) or UNKNOWN_PATHS in word for word in arguments)
        return Role.SYSTEM_TEST if reads_system else Role.VARIABLE_TEST
    if program in ("which", "type", "hash") or step.arguments[:2] == ["command", "-v"]:
        return Role.SYSTEM_TEST
    line = " ".join(step.arguments)
    return Role.NO_CHECK if _CHECKS_NOTHING.match(line) and not _VERIFIES.search(line) else Role.CHECK


def _sets_flag(step: Step) -> bool:
    values = [assignment[3] for assignment in map(ASSIGNMENT.match, step.words) if assignment]
    is_local = step.words[:1] != ["export"]
    return step.is_conditional and is_local and any(value not in ("", "0") and "/" not in value for value in values)
