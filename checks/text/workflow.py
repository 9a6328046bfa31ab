"""GitHub Actions workflow commands: writing ours, and keeping other people's text from acting as one."""

import re

_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_PROPERTY = _MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})

# The runner ends a line at CR too, and trims any white space before it looks for `::`.
_LINE_OPENING_COLONS = re.compile(r"(?<![^\r\n])((?:[^\S\r\n]|\ufeff)*+):(?=:)")


def command(name: str, message: str = "", **properties: str | int | None) -> str:
    """One line such as `::error file=a.py,line=3::text`. Properties that are None are left out."""
    pairs = [f"{key}={str(value).translate(_PROPERTY)}" for key, value in properties.items() if value is not None]
    head = f"{name} {','.join(pairs)}" if pairs else name
    return f"::{head}::{message.translate(_MESSAGE)}"


def inert(text: str) -> str:
    """`text`, safe to print in a job log: no line opens with `::`, and `##[`, which acts anywhere, is broken up."""
    return _LINE_OPENING_COLONS.sub(r"\1: ", text).replace("##[", "## [")


def inert_json(line: str) -> str:
    """The same JSON value, safe to print in a job log."""
    return line.replace("##[", "#\\u0023[")
