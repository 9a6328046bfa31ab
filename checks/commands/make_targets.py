"""Expands a call of make into the recipes of its goals and their prerequisites."""

import re
import shlex
from dataclasses import replace

from checks.commands.makefile import Makefile, Rule
from checks.commands.tree import (
    SUCCESS,
    UNKNOWN_VALUE,
    Branch,
    Node,
    Parallel,
    Scope,
    ScriptExpander,
    Sequence,
    Step,
    Unsupported,
    UnsupportedError,
    has_unknown_text,
    join_with_and,
)
from checks.commands.words import ASSIGNMENT, resolve_path
from checks.detect.project import Project

_PATH_OPTION = re.compile(r"(-C|-f|--directory|--file|--makefile)=?(.*)")
_CONTINUES = re.compile(r"-?[sBrRw]*[kj][\dsBrRwk]*|--keep-going|--jobs(?:=\d+)?|-j.")
_HAS_NO_EFFECT = re.compile(r"-?[sBrRwS]+|\d+|-O\w*|--(?:silent|quiet|always-make|no-[\w-]+|warn-[\w-]+|output-sync.*)")


def expand_make_call(step: Step, project: Project, expand_script: ScriptExpander) -> Node:
    file_name = ""
    goals: list[str] = []
    options: list[str] = []
    overrides: dict[str, str] = {}
    words = iter(step.arguments[1:])
    for word in words:
        path_option = _PATH_OPTION.fullmatch(word)
        assignment = ASSIGNMENT.match(word)
        if path_option and path_option[1] in ("-C", "--directory"):
            project = replace(project, folder=resolve_path(project.folder, path_option[2] or next(words, "")))
        elif path_option:
            file_name = path_option[2] or next(words, "")
        elif assignment:
            overrides[assignment[1]] = assignment[3]
        elif word.startswith("-") or word.isdecimal():
            options.append(word)
        else:
            goals.append(word)

    # A parent make passes its options and overrides in MAKEFLAGS.
    for word in shlex.split(step.variables.get("MAKEFLAGS", "")):
        if assignment := ASSIGNMENT.match(word):
            overrides.setdefault(assignment[1], assignment[3])
    makefile = Makefile(project, file_name, step.variables, overrides)
    flags = shlex.split(makefile.expand_variables("$(MAKEFLAGS)", makefile.variables))
    options += [flag for flag in flags if not ASSIGNMENT.match(flag)]
    makefile.variables["MAKEFLAGS"] = shlex.join([*options, *map("=".join, overrides.items())])

    continues = any(map(_CONTINUES.fullmatch, options))
    expander = _TargetExpander(makefile, replace(step, directory=project.folder), expand_script, continues=continues)
    body = expander.expand_targets(goals or [_get_default_goal(makefile)], makefile.variables)
    unknown = [f"`{word}`" for word in options if not _CONTINUES.fullmatch(word) and not _HAS_NO_EFFECT.fullmatch(word)]
    unknown += [f"`{name}`" for name in (".IGNORE", ".SECONDEXPANSION") if name in makefile.rules]
    if makefile.unsupported or unknown:
        return Unsupported(step, makefile.unsupported or unknown[0], body)
    return body


def _get_default_goal(makefile: Makefile) -> str:
    explicit = makefile.expand_variables("$(.DEFAULT_GOAL)", makefile.variables).strip()
    targets = [name for name in makefile.rules if not name.startswith(".") and "%" not in name]
    if not explicit and not targets:
        raise UnsupportedError("a Makefile that is missing or has no target")
    return explicit or targets[0]


class _TargetExpander:
    """With `continues`, for -k and -j, a failed target does not keep the targets beside it from running."""

    def __init__(self, makefile: Makefile, step: Step, expand_script: ScriptExpander, *, continues: bool) -> None:
        self._makefile = makefile
        self._step = step
        self._expand_script = expand_script
        self._continues = continues
        self._visited: set[str] = set()

    def expand_targets(self, targets: list[str], variables: dict[str, str]) -> Node:
        nodes = [self._expand_target(target, variables) for target in targets]
        return Parallel(nodes) if self._continues else join_with_and(nodes)

    def _expand_target(self, target: str, variables: dict[str, str]) -> Node:
        if target in self._visited and not has_unknown_text(target):
            return SUCCESS
        self._visited.add(target)
        step = replace(self._step, text=f"make {target}", words=["make", target], arguments=["make", target])
        rule, stem = self._find_rule(target)
        if has_unknown_text(target):
            return Unsupported(step, "a computed target name", self._expand_pattern_rules(variables))
        if not rule:
            is_source_file = (step.directory / target).exists() or "*" in target
            return SUCCESS if is_source_file else Unsupported(step, "an implicit rule", SUCCESS)

        variables = dict(variables)
        for assignment in rule.assignments:
            self._makefile.assign_variable(assignment, variables)
        prerequisites = self.expand_targets(rule.prerequisites, variables)
        variables |= {"@": target, "*": stem, "<": "".join(rule.prerequisites[:1]), "^": " ".join(rule.prerequisites)}
        body = Branch(prerequisites, on_success=self._expand_recipe(rule, variables))
        if rule.is_uncertain:
            return Unsupported(step, "a conditional or static pattern rule", body)
        return Scope(body, step)

    def _find_rule(self, target: str) -> tuple[Rule | None, str]:
        """The rule for `target`, and the stem if its recipe comes from a pattern rule."""
        explicit = self._makefile.rules.get(target)
        if explicit and (explicit.recipe or target in self._makefile.rules.get(".PHONY", Rule()).prerequisites):
            return explicit, ""
        for pattern, rule in self._makefile.rules.items():
            match = re.fullmatch(re.escape(pattern).replace("%", "(.+)", 1), target)
            if "%" in pattern and rule.recipe and match:
                prerequisites = [name.replace("%", match[1]) for name in rule.prerequisites]
                prerequisites += explicit.prerequisites if explicit else []
                return replace(rule, prerequisites=prerequisites), match[1]
        return explicit, ""

    def _expand_pattern_rules(self, variables: dict[str, str]) -> Node:
        rules = [rule for name, rule in self._makefile.rules.items() if "%" in name or has_unknown_text(name)]
        return Sequence([self._expand_recipe(rule, variables | {"*": UNKNOWN_VALUE}) for rule in rules])

    def _expand_recipe(self, rule: Rule, variables: dict[str, str]) -> Node:
        if not rule.recipe:
            return SUCCESS
        environment = {name: self._makefile.expand_variables(value, variables) for name, value in variables.items()}
        step = replace(self._step, variables=environment)
        lines = [self._expand_line(line, variables) for line in rule.recipe]
        commands = [line.lstrip("\t @+-") for line in lines]
        if ".ONESHELL" in self._makefile.rules:
            commands = ["\n".join(commands)]
        shell = f"{environment.get('SHELL', 'sh')} {environment.get('.SHELLFLAGS', '-c')}"
        nodes = []
        for line, command in zip(lines, commands, strict=False):
            source = command if shell == "sh -c" else f"{shell} {shlex.quote(command)}"
            node = self._expand_script(source, step)
            ignores_errors = re.match(r"[\t @+]*-", line)
            nodes.append(Sequence([node, SUCCESS]) if ignores_errors else node)
        return join_with_and(nodes)

    def _expand_line(self, line: str, variables: dict[str, str]) -> str:
        program = re.match(r"[\t @+-]*\$[({](\w+)[)}] ", line)
        if program and program[1] not in variables:  # an undefined `$(BLACK)` most likely runs black
            variables = variables | {program[1]: program[1].lower()}
        return self._makefile.expand_variables(line, variables)
