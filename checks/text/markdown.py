"""Puts other people's text into Markdown so that it reads the same and does nothing."""

import html
import re
from urllib.parse import quote

BREAK = "\N{ZERO WIDTH SPACE}"

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
# Forges find mentions, references and addresses after rendering, so a backslash does not stop them.
_REFERENCE = re.compile(r"[@#!~%&$](?=\S)|:(?=\S)|(?<![a-z])GH-(?=\d)|www(?=\.)", re.IGNORECASE)
_MARKUP = re.compile(r"[\\`*\[\]<>|~&$#]|(?<![^\W_])_|_(?![^\W_])")
# A list, a heading's underline, or a GitLab quick action.
_OPENING = re.compile(r"^(?:\d+(?=[.)])|(?=[-+=/:]))")
# Older GitLab looks for quick actions with patterns that text inside a fence can lead astray.
_QUICK_ACTION = re.compile(r"(?m)^(?=/\w+(?:\s|$))")


def text(value: str) -> str:
    """Prose on one line."""
    unlinked = _REFERENCE.sub(rf"\g<0>{BREAK}", _line(value))
    return _OPENING.sub(r"\g<0>\\", _MARKUP.sub(r"\\\g<0>", unlinked))


def code(value: str) -> str:
    """A code span on one line. Not for tables, where a pipe would still end the cell."""
    value = _line(value)
    ticks, pad = _ticks(value), " " if "`" in value else ""
    return f"{ticks}{pad}{value}{pad}{ticks}" if value else ""


def html_code(value: str) -> str:
    """A code span for places where Markdown is not read, such as a `<summary>`."""
    return f"<code>{html.escape(_line(value))}</code>"


def block(value: str) -> str:
    """A fenced block, to be placed at the start of a line and outside any list."""
    value = _QUICK_ACTION.sub(BREAK, _clean(value).strip("\n"))
    fence = _ticks(value).ljust(3, "`")
    return f"{fence}text\n{value}\n{fence}"


def verbatim(lines: str, label: str) -> str | None:
    """A fenced block that holds exactly `lines`, or None if they could not be left as they are."""
    if _CONTROL.search(lines) or _QUICK_ACTION.search(lines) or "```" in lines:
        return None
    ending = "\n" if lines and not lines.endswith("\n") else ""
    return f"```{label}\n{lines}{ending}```"


def link(label: str, url: str | None) -> str:
    """`label`, which is already Markdown, linked to an address that the caller trusts."""
    if not url or "]:" in label:  # even inside a code span, `[...]:` would define a link reference
        return label
    return f"[{label}]({quote(url, safe=':/?#=&%@')})"


def _clean(value: str) -> str:
    value = _CONTROL.sub(" ", value.replace("\r\n", "\n"))
    return value.replace("`" * 16, "`" * 16 + BREAK)  # GitHub stops counting very long runs of backticks


def _line(value: str) -> str:
    return " ".join(_clean(value).split())


def _ticks(value: str) -> str:
    return "`" * (max(map(len, re.findall("`+", value)), default=0) + 1)
