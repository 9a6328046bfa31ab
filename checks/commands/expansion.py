"""Follows a command line through shell scripts, package scripts and make targets."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import count

from checks.commands import syntax
from checks.commands.make_targets import expand_make_call
from checks.commands.package_scripts import expand_package_call
from checks.commands.shell import Shell
from checks.commands.tokens import split_commands
from checks.commands.tree import (
    SUCCESS,
    Node,
    Scope,
    Sequence,
    Step,
    Unsupported,
    UnsupportedError,
    has_unknown_text,
)
from checks.commands.words import WordContext, resolve_path
from checks.commands.wrappers import remove_wrappers
from checks.detect.project import Project
from checks.errors import InputError

_SHELLS = ("sh", "bash", "dash", "zsh", "ksh")
_SHEBANG = re.compile(rf"#! ?(?:\S*/env (?:-S )?|\S*/)(?:{'|'.join(_SHELLS)})\b(.*)")
_MAX_DEPTH = 20


def expand_command(command: str, project: Project, environment: Mapping[str, str]) -> Node:
    """The steps that `command` runs in `project.folder`, given the variables of `environment`."""
    step = Step(command, [], [], project.folder.resolve(), environment)
    return _Expander(project).expand_script(command, step)


class _Expander:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._active_scripts: list[tuple[str, str]] = []
        self._statement_counter = count()

    def expand_script(self, source: str, step: Step) -> Node:
        return self._expand_source(source, step, self._create_shell(step))

    def _create_shell(self, step: Step) -> Shell:
        context = WordContext(dict(step.variables), ["sh"], step.directory, self._project.root.resolve())
        caller = step.caller or (step.text if step.words else "")
        return Shell(context, self._project, self._expand_step, self._statement_counter, caller)

    def _expand_source(self, source: str, step: Step, shell: Shell) -> Node:
        key = (source, str(step.directory))
        if key in self._active_scripts or len(self._active_scripts) >= _MAX_DEPTH:
            return Unsupported(step, "a recursive call", SUCCESS)
        self._active_scripts.append(key)
        try:
            return Scope(replace(shell).expand_statement(syntax.parse_script(source)))
        except (UnsupportedError, InputError) as error:
            return Unsupported(step, _describe_error(error), _expand_each_command(source, shell))
        except RecursionError:
            return Unsupported(step, "too many levels of nesting", SUCCESS)
        finally:
            self._active_scripts.pop()

    def _expand_step(self, step: Step) -> Node:
        try:
            step = remove_wrappers(step, self._project)
            body = self._expand_program(step) if step.arguments else None
        except (UnsupportedError, InputError, OSError, ValueError) as error:
            return Unsupported(step, _describe_error(error), SUCCESS)
        return Scope(body, step) if body else step

    def _expand_program(self, step: Step) -> Node | None:
        program, *arguments = step.arguments
        if has_unknown_text(program + str(step.directory)):
            raise UnsupportedError("a computed program or working directory")
        project = replace(self._project, folder=step.directory)
        if program in ("make", "gmake"):
            return expand_make_call(step, project, self.expand_script)
        if program == "cross-env-shell":
            return self.expand_script(" ".join(arguments), step)
        if program in _SHELLS:
            return self._expand_shell_call(step, arguments)
        if "/" not in program:
            return expand_package_call(step, project, self.expand_script)
        source = project.text(program)
        shebang = _SHEBANG.match(source)
        if shebang:
            return self._expand_shell_call(step, [*shebang[1].split(), program, *arguments])
        if source and not source.startswith("#!") and "\0" not in source:
            return self._expand_shell_call(step, step.arguments)
        return None

    def _expand_shell_call(self, step: Step, arguments: list[str]) -> Node | None:
        shell = self._create_shell(step)
        operands = shell.apply_options(arguments)
        if not operands:
            return None
        if "command" in shell.options:
            source, parameters = operands[0], operands[1:]
        else:
            source, parameters = self._project.text(str(resolve_path(step.directory, operands[0]))), operands
            if not source:
                return None
        shell.context = replace(shell.context, parameters=parameters or ["sh"])
        return self._expand_source(source, step, shell)


def _expand_each_command(source: str, shell: Shell) -> Node:
    """The steps of a script whose control flow is not modelled."""
    nodes = []
    for words in split_commands(source):
        with suppress(UnsupportedError, InputError, RecursionError):
            nodes.append(shell.expand_statement(syntax.Command(words)))
    return Sequence(nodes)


def _describe_error(error: Exception) -> str:
    return str(error) if isinstance(error, UnsupportedError) else "a file that cannot be read or parsed"
