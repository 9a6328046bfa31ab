"""Finds a sign that the runner behind existing reports stops at a failure, which its reports do not show."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from checks.commands.expansion import expand_command
from checks.commands.tree import Step, has_unknown_text, walk_tree
from checks.completeness.ci_commands import extract_commands, extract_variables
from checks.completeness.evidence import Evidence
from checks.completeness.invocation import Invocation
from checks.completeness.limitations import is_default_stop, is_stop_option
from checks.completeness.roles import Role, classify_step
from checks.completeness.tools import Tool, find_tool, list_test_runners
from checks.detect.project import Project
from checks.report import Check

# Build tools also have goals that run no test.
_TEST_GOAL = re.compile(r"(?:\S*:)?(?:\w*[tT]est|t|verify|check|build|package|install)")


def find_early_stop(
    check: Check, projects: Sequence[Project], ci_config: str, environ: Mapping[str, str]
) -> str | None:
    """Why `check` is incomplete, or None. `projects` are the directories in which the runner may have run."""
    evidence = Evidence(check, Path(os.devnull), set(check.parser.split("+")))
    variables = {**environ, **extract_variables(ci_config)}
    for project in projects:
        for step in _list_ci_steps(ci_config, project, variables):
            reason = _find_command_stop(step, project, evidence)
            if reason:
                return reason
        for tool in list_test_runners():
            step = Step(tool.name, [tool.name], [tool.name], project.folder, variables)
            limitation = next(filter(is_stop_option, _list_limitations(tool, step, project, evidence)), None)
            if limitation:
                return f"The reports may come from {tool.name}, which {limitation}"
    return None


def _list_ci_steps(ci_config: str, project: Project, variables: Mapping[str, str]) -> Iterator[Step]:
    commands = extract_commands(ci_config)
    if re.search(r"\btox\b", ci_config):
        commands += extract_commands(project.text("tox.ini"))
    for command in commands:
        for node in walk_tree(expand_command(command, project, variables)):
            if isinstance(node, Step) and classify_step(node) is Role.CHECK:
                yield node


def _find_command_stop(step: Step, project: Project, evidence: Evidence) -> str | None:
    """The runner may follow an unknown launcher, as in `docker run app pytest -x`."""
    arguments = [word for word in step.arguments if not has_unknown_text(word)]
    runs_tests = any(map(_TEST_GOAL.fullmatch, arguments[1:]))
    for index in range(len(arguments)):
        runner_step = replace(step, arguments=arguments[index:])
        tool = find_tool(runner_step)
        if not tool or not tool.runs_tests:
            continue
        for limitation in _list_limitations(tool, runner_step, project, evidence):
            if is_stop_option(limitation) or (runs_tests and is_default_stop(limitation)):
                return f"The CI configuration runs `{step.text}`, which {limitation}"
    return None


def _list_limitations(tool: Tool, step: Step, project: Project, evidence: Evidence) -> list[str]:
    """It is empty if `tool` cannot have written the reports."""
    if not evidence.formats.intersection(tool.list_formats(step)):
        return []
    return list(tool.iterate_limitations(Invocation(step, replace(project, folder=step.directory), evidence)))
