"""Turns the statements of one shell process into control flow, tracking its variables, directory and options."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace

from checks.commands import syntax
from checks.commands.tree import (
    FAILURE,
    SUCCESS,
    UNKNOWN_OUTPUT,
    UNKNOWN_VALUE,
    Branch,
    Node,
    Parallel,
    Scope,
    Sequence,
    Status,
    Step,
    UnsupportedError,
    exit_on_failure,
    has_unknown_text,
)
from checks.commands.words import ASSIGNMENT, WordContext, expand_words, resolve_path
from checks.detect.project import Project

_DECLARATIONS = ("export", "readonly", "local", "declare")
_UNSUPPORTED_BUILTINS = ("eval", "alias", "break", "continue", "read", "getopts", "shopt", "let")
_TESTS = ("[", "[[", "test", "command", "which", "type", "hash")
_CAPTURE = re.compile(r'(\w+)="?\$\((.*)\)"?', re.DOTALL)
_MAX_STATEMENTS = 5_000


@dataclass
class Shell:
    """`expand_step` expands each command that is not a builtin or a function. Shells share `statement_counter`."""

    context: WordContext
    project: Project
    expand_step: Callable[[Step], Node]
    statement_counter: Iterator[int]
    caller: str = ""
    options: frozenset[str] = frozenset()
    functions: dict[str, syntax.Statement] = field(default_factory=dict)
    directory_stack: tuple[str, ...] = ()
    is_conditional: bool = False

    def expand_statement(self, statement: syntax.Statement, *, is_tested: bool = False) -> Node:
        """`is_tested` is true within a condition, where errexit does not apply."""
        if next(self.statement_counter) > _MAX_STATEMENTS:
            raise UnsupportedError(f"more than {_MAX_STATEMENTS:,} statements")
        match statement:
            case syntax.Block(statements):
                return Sequence([self.expand_statement(each, is_tested=is_tested) for each in statements])
            case syntax.AndOr():
                return self._expand_and_or(statement, is_tested)
            case syntax.If(condition, on_success, on_failure):
                test = self.expand_statement(condition, is_tested=True)
                return Branch(test, *self._expand_alternatives([on_success, on_failure], is_tested))
            case syntax.For():
                return self._expand_for(statement, is_tested)
            case syntax.Negation(body):
                return Branch(self.expand_statement(body, is_tested=True), FAILURE, SUCCESS)
            case syntax.Function(name, body):
                if self.is_conditional:
                    raise UnsupportedError(f"a conditional definition of `{name}`")
                self.functions = {**self.functions, name: body}
                return SUCCESS
            case syntax.Subshell(body, is_background):
                node: Node = Scope(replace(self).expand_statement(body, is_tested=is_tested))
                if is_background:
                    node = Sequence([node, SUCCESS])
            case syntax.Pipeline(parts):
                nodes = [replace(self).expand_statement(syntax.Subshell(part), is_tested=True) for part in parts]
                node = Parallel(nodes) if "pipefail" in self.options else Sequence(nodes)
            case syntax.Command(words):
                node = self._expand_command(words, is_tested)
        return exit_on_failure(node) if "errexit" in self.options and not is_tested else node

    def apply_options(self, words: list[str]) -> list[str]:
        """Applies the leading options of `set` or of a shell's command line, and returns the remaining words."""
        while words and re.fullmatch(r"[-+][A-Za-z]+|--\w+", words[0]):
            option, *words = words
            if option.startswith("--"):
                continue
            names = {"errexit"} if "e" in option else set()
            if "o" in option and words:
                names.add(words[0])
                words = words[1:]
            if "c" in option:
                names.add("command")
            self.options = self.options | names if option[0] == "-" else self.options - names
        return words

    def _expand_and_or(self, statement: syntax.AndOr, is_tested: bool) -> Node:
        left = self.expand_statement(statement.left, is_tested=True)
        if statement.operator == "&&" and not _contains_test(statement.left):
            return Branch(left, on_success=self.expand_statement(statement.right, is_tested=is_tested))
        right, _ = self._expand_alternatives([statement.right, syntax.Block([])], is_tested)
        return Branch(left, on_success=right) if statement.operator == "&&" else Branch(left, on_failure=right)

    def _expand_alternatives(self, statements: list[syntax.Statement], is_tested: bool) -> list[Node]:
        """Expands two statements of which one runs. State on which they differ becomes unknown."""
        first, second = replace(self, is_conditional=True), replace(self, is_conditional=True)
        nodes = [first.expand_statement(statements[0], is_tested=is_tested)]
        nodes.append(second.expand_statement(statements[1], is_tested=is_tested))
        if first.options != second.options or first.context.parameters != second.context.parameters:
            raise UnsupportedError("a conditional `set` or `shift`")
        self.options, self.context = first.options, first.context
        if first.context.directory != second.context.directory:
            self._change_directory(UNKNOWN_VALUE)
        for name in first.context.variables.keys() | second.context.variables.keys():
            values = {shell.context.variables.get(name, "") for shell in (first, second)}
            is_program_prefix = all(not value or value.endswith("bin/") for value in values)
            self._set_variable(name, max(values) if len(values) == 1 or is_program_prefix else UNKNOWN_VALUE)
        return nodes

    def _expand_for(self, loop: syntax.For, is_tested: bool) -> Node:
        iterations = []
        for value in expand_words(loop.words, self.context):
            if has_unknown_text(value) or re.search(r"[*?\[{]", value):
                raise UnsupportedError("a `for` loop over a computed list")
            self._set_variable(loop.variable, value)
            iterations.append(self.expand_statement(loop.body, is_tested=is_tested))
        return Sequence(iterations)

    def _expand_command(self, raw_words: list[str], is_tested: bool) -> Node:
        try:
            words = expand_words(raw_words, self.context)
        except UnsupportedError:
            capture = _CAPTURE.fullmatch(raw_words[0])
            if not capture or len(raw_words) > 1:
                raise
            # An assignment has the status of its command substitution.
            node = self.expand_statement(syntax.Subshell(syntax.parse_script(capture[2])), is_tested=True)
            self._set_variable(capture[1], UNKNOWN_OUTPUT)
            return node
        text = " ".join(words if raw_words[:1] == ['"$@"'] else raw_words)
        directory, variables = self.context.directory, self.context.variables
        step = Step(text, words, words, directory, variables, self.caller, self.is_conditional)
        if all(map(ASSIGNMENT.match, words)) or words[0] in _DECLARATIONS:
            for assignment in filter(None, map(ASSIGNMENT.match, words)):
                name, appends, value = assignment.groups()
                self._set_variable(name, variables.get(name, "") + value if appends else value)
            return replace(step, arguments=[])
        if words[0] in self.functions:
            return self._expand_function(words, is_tested)
        return self._expand_builtin(step, is_tested) or self.expand_step(step)

    def _expand_function(self, words: list[str], is_tested: bool) -> Node:
        parameters, functions = self.context.parameters, self.functions
        self.context = replace(self.context, parameters=[*parameters[:1], *words[1:]])
        # A recursive call finds no definition, and so is an unknown program.
        self.functions = {name: body for name, body in functions.items() if name != words[0]}
        body = self.expand_statement(functions[words[0]], is_tested=is_tested)
        self.context, self.functions = replace(self.context, parameters=parameters), functions
        return Scope(body, kind="function")

    def _expand_builtin(self, step: Step, is_tested: bool) -> Node | None:
        match step.words:
            case [name, *_] if name in _UNSUPPORTED_BUILTINS:
                raise UnsupportedError(f"`{name}`")
            case ["exit" | "return" as name, *code]:
                return replace(_parse_status(code), leaves="process" if name == "exit" else "function")
            case ["false"]:
                return FAILURE
            case ["wait", *_]:
                return Status("unknown")
            case ["exec", *words] if words:
                command = self.expand_step(replace(step, arguments=words))
                return Sequence([command, Status("unchanged", leaves="process")])
            case ["source" | ".", path, *_]:
                return self._expand_source(path, is_tested)
            case ["trap", action, *_] if action != "-":
                return self.expand_statement(syntax.Subshell(syntax.parse_script(action), is_background=True))
            case ["set", *words]:
                if self.apply_options(words):
                    raise UnsupportedError("`set` with positional parameters")
            case ["shift"]:
                parameters = self.context.parameters
                self.context = replace(self.context, parameters=[*parameters[:1], *parameters[2:]])
            case ["unset", *names]:
                for name in names:
                    self._set_variable(name, "")
            case ["cd" | "pushd" as name, *_, path]:
                if name == "pushd":
                    self.directory_stack += (str(self.context.directory),)
                self._change_directory(self.context.variables.get("OLDPWD", UNKNOWN_VALUE) if path == "-" else path)
            case ["popd"] if self.directory_stack:
                self._change_directory(self.directory_stack[-1])
                self.directory_stack = self.directory_stack[:-1]
            case _:
                return None
        return SUCCESS

    def _expand_source(self, path: str, is_tested: bool) -> Node:
        if path.endswith("/activate"):
            return SUCCESS
        source = self.project.text(str(resolve_path(self.context.directory, path)))
        if not source and not self.is_conditional:
            raise UnsupportedError(f"the missing file `{path}`")
        return Scope(self.expand_statement(syntax.parse_script(source), is_tested=is_tested), kind="function")

    def _set_variable(self, name: str, value: str) -> None:
        self.context = replace(self.context, variables={**self.context.variables, name: value})

    def _change_directory(self, path: str) -> None:
        self._set_variable("OLDPWD", str(self.context.directory))
        self.context = replace(self.context, directory=resolve_path(self.context.directory, path))


def _parse_status(code: list[str]) -> Status:
    if not code:
        return Status("unchanged")
    if not code[0].isdecimal():
        return Status("unknown")
    return SUCCESS if code[0] == "0" else FAILURE


def _contains_test(statement: syntax.Statement) -> bool:
    """Whether `statement` may fail in a normal run, so that what follows its `&&` is conditional."""
    if isinstance(statement, syntax.AndOr):
        return _contains_test(statement.left) or _contains_test(statement.right)
    return not isinstance(statement, syntax.Command) or "".join(statement.words[:1]) in _TESTS
