"""Parses a subset of the POSIX shell grammar. Anything outside it raises UnsupportedError."""

from collections import deque
from dataclasses import dataclass

from checks.commands.tokens import OPERATORS, REDIRECTION, remove_redirections, split_tokens
from checks.commands.tree import UnsupportedError

_UNSUPPORTED_KEYWORDS = frozenset({"while", "until", "case", "select", "coproc"})
_TERMINATORS = frozenset({"", "then", "elif", "else", "fi", "do", "done", "}", ")"})


@dataclass(frozen=True)
class Command:
    words: list[str]


@dataclass(frozen=True)
class Block:
    statements: list["Statement"]


@dataclass(frozen=True)
class Subshell:
    body: "Statement"
    is_background: bool = False


@dataclass(frozen=True)
class AndOr:
    left: "Statement"
    operator: str
    right: "Statement"


@dataclass(frozen=True)
class Pipeline:
    parts: list["Statement"]


@dataclass(frozen=True)
class Negation:
    body: "Statement"


@dataclass(frozen=True)
class If:
    condition: Block
    on_success: Block
    on_failure: "Statement"


@dataclass(frozen=True)
class For:
    variable: str
    words: list[str]
    body: Block


@dataclass(frozen=True)
class Function:
    name: str
    body: "Statement"


Statement = Command | Block | Subshell | AndOr | Pipeline | Negation | If | For | Function


def parse_script(source: str) -> Block:
    tokens = split_tokens(source)
    if any(REDIRECTION.fullmatch(token) and token.endswith(("<<", "<<-")) for token in tokens):
        raise UnsupportedError("a here-document")
    return _Parser(tokens).parse_block("")


class _Parser:
    """Recursive descent. The empty string is the token at the end of the source."""

    def __init__(self, tokens: list[str]) -> None:
        self._tokens = deque(tokens)

    def parse_block(self, terminator: str) -> Block:
        block = self._parse_statements()
        self._expect(terminator)
        return block

    def _parse_statements(self) -> Block:
        statements = []
        self._skip_newlines()
        while self._peek() not in _TERMINATORS:
            statement = self._parse_and_or()
            if self._accept("&"):
                statement = Subshell(statement, is_background=True)
            statements.append(statement)
            self._accept(";")
            self._skip_newlines()
        return Block(statements)

    def _parse_and_or(self) -> Statement:
        statement = self._parse_pipeline()
        while self._peek() in ("&&", "||"):
            operator = self._pop()
            self._skip_newlines()
            statement = AndOr(statement, operator, self._parse_pipeline())
        return statement

    def _parse_pipeline(self) -> Statement:
        if self._accept("!"):
            return Negation(self._parse_pipeline())
        parts = [self._parse_command()]
        while self._accept("|") or self._accept("|&"):
            self._skip_newlines()
            parts.append(self._parse_command())
        return Pipeline(parts) if len(parts) > 1 else parts[0]

    def _parse_command(self) -> Statement:
        if self._peek() in _UNSUPPORTED_KEYWORDS:
            raise UnsupportedError(f"`{self._peek()}`")
        compound = self._parse_compound()
        if compound:
            if self._parse_words():
                raise UnsupportedError("words after a compound command")
            return compound
        if self._peek() in OPERATORS or not self._peek():
            raise UnsupportedError("an operator without a command")
        words = self._parse_words()
        if len(words) == 1 and self._peek() == "(":
            return self._parse_function(words[0])
        return Command(words)

    def _parse_compound(self) -> Statement | None:
        if self._accept("("):
            if self._peek() == "(":
                raise UnsupportedError("`((`")
            return Subshell(self.parse_block(")"))
        if self._accept("{"):
            return self.parse_block("}")
        if self._accept("if"):
            return self._parse_if()
        if self._accept("for"):
            return self._parse_for()
        if self._accept("function"):
            return self._parse_function(self._pop())
        return None

    def _parse_if(self) -> If:
        condition = self.parse_block("then")
        on_success = self._parse_statements()
        if self._accept("elif"):
            return If(condition, on_success, self._parse_if())
        self._accept("else")
        return If(condition, on_success, self.parse_block("fi"))

    def _parse_for(self) -> For:
        variable = self._pop()
        self._expect("in")
        words = self._parse_words()
        self._accept(";")
        self._skip_newlines()
        self._expect("do")
        return For(variable, words, self.parse_block("done"))

    def _parse_function(self, name: str) -> Function:
        if name.endswith("="):
            raise UnsupportedError("an array")
        if self._accept("("):
            self._expect(")")
        self._skip_newlines()
        return Function(name, self._parse_command())

    def _parse_words(self) -> list[str]:
        tokens = []
        while self._peek() and self._peek() not in OPERATORS:
            tokens.append(self._pop())
        return remove_redirections(tokens)

    def _peek(self) -> str:
        return self._tokens[0] if self._tokens else ""

    def _pop(self) -> str:
        return self._tokens.popleft() if self._tokens else ""

    def _accept(self, token: str) -> bool:
        if self._peek() != token:
            return False
        self._pop()
        return True

    def _expect(self, token: str) -> None:
        if not self._accept(token):
            raise UnsupportedError(f"the shell syntax at `{self._peek().strip() or 'the end of a line'}`")

    def _skip_newlines(self) -> None:
        while self._accept("\n"):
            pass
