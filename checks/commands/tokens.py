"""Splits shell source into operators and words. A word keeps its quotes and substitutions."""

import re

OPERATORS = frozenset({"&&", "||", "|&", ";;", ";", "&", "|", "(", ")", "\n"})
REDIRECTION = re.compile(r"\d*(?:<<<|<<-?|>>|>&|<&|>\||<>|>|<)|&>>?")

_IGNORED = re.compile(r"(?:[ \t\r]|\\\n|#.*)*+")
_OPERATOR = re.compile(rf"{REDIRECTION.pattern}|&&|\|\||\|&|;;|[;&|()\n]")
_CLOSERS = {"$(": ")", "${": "}", '"': '"', "`": "`", "'": "'", "(": ")"}
_KEYWORDS = frozenset({"if", "then", "elif", "else", "fi", "while", "until", "do", "done", "esac", "{", "}", "!"})


def split_tokens(source: str) -> list[str]:
    tokens: list[str] = []
    index = 0
    while True:
        ignored = _IGNORED.match(source, index)
        start = ignored.end() if ignored else index
        if start >= len(source):
            return tokens
        operator = _OPERATOR.match(source, start)
        index = operator.end() if operator else _find_word_end(source, start)
        tokens.append(source[start:index])


def split_commands(source: str) -> list[list[str]]:
    """The words of each simple command, whatever the syntax around it."""
    commands: list[list[str]] = [[]]
    for token in split_tokens(source):
        if token in OPERATORS:
            commands.append([])
        elif commands[-1] or token not in _KEYWORDS:
            commands[-1].append(token)
    return [remove_redirections(command) for command in commands if command]


def remove_redirections(tokens: list[str]) -> list[str]:
    words = []
    remaining = iter(tokens)
    for token in remaining:
        if REDIRECTION.fullmatch(token):
            next(remaining, None)
        else:
            words.append(token)
    return words


def find_unit_end(source: str, start: int) -> int:
    """The index after the character, escape, quotation or substitution at `start`."""
    closers: list[str] = []
    index = start
    while index < len(source):
        closer = closers[-1] if closers else ""
        opener = source[index : index + 2] if source.startswith(("$(", "${"), index) else source[index]
        if source[index] == closer:
            closers.pop()
            index += 1
        elif source[index] == "\\" and closer != "'":
            index += 2
        elif _is_opener(opener, closer):
            closers.append(_CLOSERS[opener])
            index += len(opener)
        else:
            index += 1
        if not closers:
            break
    return min(index, len(source))


def _is_opener(text: str, expected_closer: str) -> bool:
    if expected_closer in ("'", "`"):
        return False
    if text == "(":
        return expected_closer == ")"
    if text == "'":
        return expected_closer != '"'
    return text in _CLOSERS


def _find_word_end(source: str, index: int) -> int:
    while index < len(source) and source[index] not in " \t\r\n;&|()<>":
        index = find_unit_end(source, index)
    return index
