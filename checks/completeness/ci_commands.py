"""Extracts shell commands and variables from CI configuration, line by line, whatever its schema."""

import re

_COMMENT = re.compile(r"(?:^|(?<=\s))#.*", re.MULTILINE)
_EXPRESSION = re.compile(r"\$\{\{.*?\}\}|\$\[\[.*?\]\]")
_CONTINUATION = re.compile(r"\\\n *+|\n *+(?=--?\w)")
_FOLDED_HEADER = re.compile(r"(?P<margin> *+(?:- ++)?)(?P<key>[\w-]++: ++)?>[-+]?(?P<rest>(?: .*)?)")
_ENTRY = re.compile(r"\s*+(?:- ++)*+(?:(?P<key>[\w.-]++)(?::| =)(?: ++|$))?(?P<value>.*)")
_ASSIGNMENT = re.compile(r"""\b([A-Z][A-Z_]++)=("[^"\n]*+"|'[^'\n]*+'|[^"'\n>;&]*+)""")
_DESCRIPTIVE_KEYS = ("name", "description")


def extract_commands(config: str) -> list[str]:
    """Every value that may be a command. Most are not one, and name no known tool."""
    commands = []
    for key, value in _list_entries(config):
        if key in _DESCRIPTIVE_KEYS:
            continue
        if value.startswith("[") and not value.startswith(("[ ", "[[")):
            commands += [_remove_quotes(item.strip()) for item in value.strip("[]").split(",")]
        else:
            commands.append(value)
    return list(dict.fromkeys(commands))


def extract_variables(config: str) -> dict[str, str]:
    """The upper-case variables that `config` sets anywhere. The values of one name are joined with spaces."""
    variables: dict[str, str] = {}
    for key, value in _list_entries(config):
        assignments = [(key, value)] if key.isupper() else _ASSIGNMENT.findall(value)
        for name, text in assignments:
            variables[name] = f"{variables.get(name, '')} {_remove_quotes(text)}".strip()
    return variables


def _list_entries(config: str) -> list[tuple[str, str]]:
    text = _EXPRESSION.sub("EXPRESSION", _COMMENT.sub("", config))
    entries = []
    for line in _join_folded_lines(_CONTINUATION.sub(" ", text).splitlines()):
        entry = _ENTRY.match(line)
        if entry and entry["value"].strip():
            entries.append((entry["key"] or "", _remove_quotes(entry["value"].strip())))
    return entries


def _join_folded_lines(lines: list[str]) -> list[str]:
    """Puts each YAML folded scalar on the line of its key."""
    joined: list[str] = []
    scalar_indent = None
    for line in lines:
        indent = len(line) - len(line.lstrip())
        if scalar_indent is not None and indent > scalar_indent:
            joined[-1] += f" {line.strip()}"
            continue
        header = _FOLDED_HEADER.fullmatch(line)
        scalar_indent = None
        if header:
            scalar_indent = len(header["margin"]) if header["key"] else indent
            line = f"{header['key'] or ''} {header['rest']}"
        joined.append(line)
    return joined


def _remove_quotes(text: str) -> str:
    is_quoted = len(text) > 1 and text[0] in "'\"" and text[-1] == text[0]
    return text[1:-1] if is_quoted else text
