"""Shell word expansion: quotes, parameters, and the command substitutions that only compute a value."""

import os
import re
from dataclasses import dataclass, replace
from pathlib import Path

from checks.commands.tokens import find_unit_end, split_commands
from checks.commands.tree import UNKNOWN_OUTPUT, UNKNOWN_PATHS, UNKNOWN_VALUE, UnsupportedError, has_unknown_text

ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)(\+?)=(.*)", re.DOTALL)

_FIELD_SEPARATOR = "\0"
_MAX_CHARACTERS = 50_000
_PARAMETER = re.compile(r"\$([A-Za-z_]\w*|[\d@*?$!#-])")
_BRACED_PARAMETER = re.compile(r"(\w+|[@*])(?:\[0\])?(?:(:?[-+?])(.*))?", re.DOTALL)
_LISTS_PATHS = re.compile(r"(?:go list|git ls-files|find(?!.* -exec)|ls|mktemp|nproc|getconf|date|id|uname)(?: |$)")
_FILTERS_LINES = re.compile(r"(?:grep|sort|uniq|head|tail|tr|cut)(?: |$)")
_PRINTS_VALUE = re.compile(r"(?:cat|echo|basename|which|command -v|go env|git (?:rev-parse|describe))(?: |$)")


@dataclass(frozen=True)
class WordContext:
    variables: dict[str, str]
    parameters: list[str]  # $0, $1, ...
    directory: Path
    repository_root: Path


def expand_words(raw_words: list[str], context: WordContext) -> list[str]:
    """The fields of `raw_words`. Globs stay as they are written."""
    fields = []
    for raw_word in raw_words:
        text = _expand_text(raw_word, context, splits_fields=not ASSIGNMENT.match(raw_word))
        if text:
            fields += [field for field in text.split(_FIELD_SEPARATOR) if field]
        elif raw_word.startswith(("'", '"')) and "@" not in raw_word:
            fields.append("")
    return fields


def resolve_path(directory: Path, path: str) -> Path:
    if has_unknown_text(path):
        return Path(UNKNOWN_VALUE)
    return Path(os.path.normpath(directory / path))


def _expand_text(text: str, context: WordContext, *, splits_fields: bool, is_quoted: bool = False) -> str:
    expanded = ""
    index = 0
    while index < len(text):
        parameter = _PARAMETER.match(text, index)
        if parameter:
            end = parameter.end()
        elif is_quoted and text[index] == "'":
            end = index + 1
        else:
            end = find_unit_end(text, index)
        unit = text[index:end]
        value = _expand_unit(unit, context, is_quoted=is_quoted)
        if splits_fields and unit.startswith(("$", "`")):
            value = re.sub(r"\s+", _FIELD_SEPARATOR, value)
        expanded += value
        if len(expanded) > _MAX_CHARACTERS:
            raise UnsupportedError(f"a word of more than {_MAX_CHARACTERS:,} characters")
        index = end
    return expanded


def _expand_unit(unit: str, context: WordContext, *, is_quoted: bool) -> str:
    if len(unit) == 1:
        return unit
    if unit == "\\\n":
        return ""
    if unit[0] == "\\":
        return unit if is_quoted and unit[1] not in '$`"\\' else unit[1]
    if unit[0] == "'":
        return unit[1:-1]
    if unit[0] == '"':
        return _expand_text(unit[1:-1], context, splits_fields=False, is_quoted=True)
    if unit.startswith("$(("):
        return UNKNOWN_VALUE
    if unit.startswith(("$(", "`")):
        return _substitute_command(unit.removeprefix("$")[1:-1], context)
    if unit.startswith("${"):
        return _expand_braces(unit[2:-1], context)
    return _get_parameter(unit[1:], context) or ""


def _expand_braces(expression: str, context: WordContext) -> str:
    match = _BRACED_PARAMETER.fullmatch(expression)
    if not match:
        if "=" in expression:
            raise UnsupportedError(f"`${{{expression}}}`")
        return UNKNOWN_VALUE
    name, operator, operand = match.groups(default="")
    value = _get_parameter(name, context)
    if value and has_unknown_text(value):
        return UNKNOWN_VALUE
    is_set = bool(value) or (value is not None and not operator.startswith(":"))
    if operator.endswith("+" if is_set else "-"):
        return _expand_text(operand, context, splits_fields=False)
    return value or ""


def _get_parameter(name: str, context: WordContext) -> str | None:
    if name in ("@", "*"):
        return _FIELD_SEPARATOR.join(context.parameters[1:])
    if name == "BASH_SOURCE":
        name = "0"
    if name.isdecimal():
        return dict(enumerate(context.parameters)).get(int(name))
    if name in ("?", "$", "!", "#", "-", "PIPESTATUS"):
        return UNKNOWN_VALUE
    if name == "PWD":
        return str(context.directory)
    return context.variables.get(name)


def _substitute_command(source: str, context: WordContext) -> str:
    output = ""
    for raw_words in split_commands(source):
        words = [word for word in expand_words(raw_words, context) if word != "--"]
        line = " ".join(words)
        match words:
            case ["cd", *_, path]:
                context = replace(context, directory=resolve_path(context.directory, path))
            case ["pwd", *_]:
                output += str(context.directory)
            case ["dirname", path]:
                output += UNKNOWN_VALUE if has_unknown_text(path) else str(Path(path).parent)
            case ["realpath", path] | ["readlink", "-f", path]:
                output += str(resolve_path(context.directory, path))
            case ["git", "rev-parse", "--show-toplevel"]:
                output += str(context.repository_root)
            case _ if _LISTS_PATHS.match(line) or (output == UNKNOWN_PATHS and _FILTERS_LINES.match(line)):
                output = UNKNOWN_PATHS
            case _ if _PRINTS_VALUE.match(line):
                output = UNKNOWN_OUTPUT
            case _:
                raise UnsupportedError(f"the output of `{source.strip()}`")
    return output
