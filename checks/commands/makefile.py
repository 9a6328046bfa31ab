"""Reads a Makefile without running make, which would run its `$(shell ...)` calls."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from checks.commands.tree import UNKNOWN_PATHS, UNKNOWN_VALUE, has_unknown_text
from checks.detect.project import Project

_ASSIGNMENT = re.compile(r"(?:export\s+|override\s+)*([\w.-]++)\s*+(:{0,3}|[?+!])=\s*(.*)")
_RULE = re.compile(r"([^:=]++)::?+(?!=)([^;]*+);?(.*)")
_CONDITIONAL = re.compile(r"(else\s+)?if(n?)(eq|def)\b\s*(.*)")
_INCLUDE = re.compile(r"(-|s)?include\s+(.*)")
_DEFINE = re.compile(r"(?:export\s+|override\s+)*define\s+([\w.-]+)")
_REFERENCE = re.compile(r"\$([^({]|[({])")
_LISTS_PATHS = re.compile(r"wildcard |shell (?:go list|find|ls|git ls-files|nproc)\b")
_BUILTIN_VARIABLES = {"MAKE": "make", "CC": "cc", "CXX": "c++", "AR": "ar", "RM": "rm -f"}
_MAX_DEPTH = 8
_MAX_CHARACTERS = 20_000
_MAX_FILES = 50
_MAX_REFERENCES = 100_000


@dataclass
class Rule:
    prerequisites: list[str] = field(default_factory=list)
    recipe: list[str] = field(default_factory=list)
    assignments: list[str] = field(default_factory=list)  # target-specific variables
    is_uncertain: bool = False  # part of it is under a conditional that cannot be evaluated


class Makefile:
    """`overrides` are the variables of the command line. `unsupported` names a construct that may add any rule."""

    def __init__(
        self, project: Project, file_name: str, environment: Mapping[str, str], overrides: Mapping[str, str]
    ) -> None:
        self.rules: dict[str, Rule] = {}
        self.variables = {**_BUILTIN_VARIABLES, **environment, "CURDIR": str(project.folder), **overrides}
        self.variables["PWD"] = str(project.folder)
        self.variables.pop("SHELL", None)
        self.unsupported = ""
        self._project = project
        self._overrides = overrides
        self._file_count = 0
        self._reference_count = 0
        self._conditions: list[list[bool | None]] = []  # the value of each branch of each open conditional
        default_names = ("GNUmakefile", "makefile", "Makefile")
        self._read_text(next(filter(None, map(project.text, [file_name] if file_name else default_names)), ""))

    def expand_variables(self, text: str, variables: Mapping[str, str], depth: int = 0) -> str:
        expanded = ""
        while reference := _REFERENCE.search(text):
            expanded += text[: reference.start()]
            name, end = reference[1], reference.end()
            if name in "({":
                end = _find_reference_end(text, reference.end() - 1)
                name = text[reference.end() : end - 1]
            text = text[end:]
            self._reference_count += 1
            is_too_long = len(expanded) + len(text) > _MAX_CHARACTERS
            if is_too_long or depth > _MAX_DEPTH or self._reference_count > _MAX_REFERENCES:
                return UNKNOWN_VALUE
            expanded += self._expand_reference(name, variables, depth)
        return expanded + text

    def assign_variable(self, line: str, variables: dict[str, str], *, is_certain: bool = True) -> None:
        assignment = _ASSIGNMENT.match(line)
        if not assignment:
            return
        name, operator, value = assignment.groups()
        if name in self._overrides or (operator == "?" and name in variables):
            return
        if operator == "!" or not is_certain:
            value = UNKNOWN_VALUE
        elif operator.startswith(":"):
            value = self.expand_variables(value, variables).replace("$", "$$")
        variables[name] = f"{variables.get(name, '')} {value}" if operator == "+" else value

    def _expand_reference(self, name: str, variables: Mapping[str, str], depth: int) -> str:
        if name == "$":
            return "$"
        if _LISTS_PATHS.match(name):
            return UNKNOWN_PATHS
        if not re.fullmatch(r"[\w.@<^*-]+", name):
            return UNKNOWN_VALUE
        return self.expand_variables(variables.get(name, ""), variables, depth + 1)

    def _read_text(self, text: str) -> None:
        current_rules: list[Rule] = []
        lines = iter(re.sub(r"\\\n\t?", " ", text).split("\n"))
        for line in lines:
            statement = re.sub(r"(?<!\\)#.*", "", line).strip()
            is_recipe = line.startswith("\t") and bool(current_rules)
            if not is_recipe and (not statement or self._read_conditional(statement)):
                continue
            is_active = self._is_active()
            if is_active is False:
                continue
            if is_recipe:
                for rule in current_rules:
                    rule.recipe.append(line)
                    rule.is_uncertain |= is_active is None
            elif definition := _DEFINE.match(statement):
                self.variables[definition[1]] = UNKNOWN_VALUE
                next((line for line in lines if line.strip() == "endef"), None)
            else:
                current_rules = self._read_statement(statement, is_certain=bool(is_active))

    def _read_statement(self, statement: str, *, is_certain: bool) -> list[Rule]:
        """Returns the rules that the following recipe lines belong to."""
        include = _INCLUDE.match(statement)
        rule = _RULE.match(statement)
        if _ASSIGNMENT.match(statement):
            self.assign_variable(statement, self.variables, is_certain=is_certain)
        elif include:
            for name in self.expand_variables(include[2], self.variables).split():
                self._include_file(name, is_optional=bool(include[1]))
        elif rule and not statement.startswith(("$(eval", "$(foreach", "$(info", "$(warning", "$(error")):
            return self._add_rules(rule, is_certain=is_certain)
        elif not statement.startswith(("export", "unexport", "vpath", "$(info", "$(warning", "$(error")):
            self.unsupported = f"`{statement}`"
        return []

    def _include_file(self, name: str, *, is_optional: bool) -> None:
        self._file_count += 1
        if has_unknown_text(name) or "*" in name or self._file_count > _MAX_FILES:
            self.unsupported = "an `include` of computed file names"
            return
        text = self._project.text(name)
        if not text and not is_optional:
            self.unsupported = f"`include {name}`"
        self._read_text(text)

    def _add_rules(self, match: re.Match[str], *, is_certain: bool) -> list[Rule]:
        targets = self.expand_variables(match[1], self.variables).split()
        rules = [self.rules.setdefault(target, Rule()) for target in targets]
        for rule in rules:
            rule.is_uncertain |= not is_certain
            if _ASSIGNMENT.match(match[2].strip()):
                rule.assignments.append(match[2].strip())
                continue
            prerequisites = self.expand_variables(match[2], self.variables)
            rule.is_uncertain |= ":" in prerequisites  # a static pattern rule
            rule.prerequisites += prerequisites.replace("|", " ").split()
            if match[3].strip():
                rule.recipe.append(match[3])
        return rules

    def _read_conditional(self, statement: str) -> bool:
        """Returns whether `statement` is a conditional directive."""
        conditional = _CONDITIONAL.match(statement)
        if conditional and not conditional[1]:
            self._conditions.append([self._evaluate_condition(conditional)])
        elif conditional and self._conditions:
            self._conditions[-1].append(self._evaluate_condition(conditional))
        elif statement == "else" and self._conditions:
            self._conditions[-1].append(True)
        elif statement == "endif" and self._conditions:
            self._conditions.pop()
        else:
            return False
        return True

    def _evaluate_condition(self, conditional: re.Match[str]) -> bool | None:
        _, negation, operator, operands = conditional.groups()
        if operator == "def":
            value = self.variables.get(operands, "")
            return None if has_unknown_text(value) or "$" in operands else bool(value) != bool(negation)
        operands = self.expand_variables(operands, self.variables)
        pair = re.fullmatch(r"\(([^,]*),([^,]*)\)", operands)
        if not pair or has_unknown_text(operands):
            return None
        return (pair[1].strip() == pair[2].strip()) != bool(negation)

    def _is_active(self) -> bool | None:
        """Whether make reads the current line. None if that is unknown."""
        if any(branches[-1] is False or True in branches[:-1] for branches in self._conditions):
            return False
        return None if any(None in branches for branches in self._conditions) else True


def _find_reference_end(text: str, start: int) -> int:
    opener = text[start]
    closer = ")" if opener == "(" else "}"
    depth = 0
    for index in range(start, len(text)):
        depth += (text[index] == opener) - (text[index] == closer)
        if not depth:
            return index + 1
    return len(text)
