"""Whether a step that is not a known tool may be the source of a known tool's output."""

import re
from collections.abc import Collection
from dataclasses import replace

from checks.commands.tree import Step, Unsupported, walk_tree
from checks.detect.project import Project
from checks.errors import InputError

# These compile or generate code, even if their arguments mention tests.
_BUILDS = re.compile(
    r"(?:cc|c\+\+|gcc|g\+\+|clang\S*|javac|protoc|esbuild|rollup|webpack|tsup|babel|swc|compileall"
    r"|cmake(?!.*(?:--target|-t) (?:test|check)\b)|(?:go|cargo|dotnet|vite) build|go generate)(?: |$)"
)
_RUNS_TASKS = re.compile(
    r"(?:tox|nox|hatch|just|task|invoke|inv|poe|rake|mage|mise|pixi|turbo|nx|lerna|rush|wireit|gulp|grunt|bazel|ninja"
    r"|pre-commit|pdm|pipenv|composer|npm|pnpm|yarn|bun|sh|bash|xargs|parallel|find|ssh|sudo|command|dotenv"
    r"|docker(?!.* up )|docker-compose(?!.* up ))(?: |$)"
)
_NAMES_A_CHECK = re.compile(r"test|spec\b|check|lint|verify|\b(?:ci|qa|e2e|unit|suite)\b")
_STARTS_PROCESSES = re.compile(r"subprocess|child_process|os\.system|execa|os/exec|\bsystem\(")
_GENERIC_FORMATS = ("diagnostics", "diff")


def may_write_format(node: Step | Unsupported, format: str, tool_names: Collection[str], project: Project) -> bool:
    """If so, output in `format` does not show that a later run of one of `tool_names` was reached."""
    if format in _GENERIC_FORMATS:
        return True
    tool_name = re.compile(rf"\b(?:{'|'.join(map(re.escape, [*tool_names, format]))})\b|<testsuite")
    for each in walk_tree(node):
        step = each.step if isinstance(each, Unsupported) else each
        if isinstance(step, Step) and _may_run_tool(step, tool_name, project):
            return True
    return False


def _may_run_tool(step: Step, tool_name: re.Pattern[str], project: Project) -> bool:
    line = " ".join(step.arguments)
    if _BUILDS.match(line):
        return False
    if _RUNS_TASKS.match(line) or tool_name.search(line):
        return True
    try:
        source = "".join(map(replace(project, folder=step.directory).text, step.arguments[:2]))
    except InputError:  # too large to be a script
        source = ""
    if tool_name.search(source):
        return True
    # A script that can be read and starts no process is known not to run the tool, whatever it is called.
    return bool(_NAMES_A_CHECK.search(line)) and (not source or bool(_STARTS_PROCESSES.search(source)))
