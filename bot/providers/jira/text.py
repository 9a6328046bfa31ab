"""Jira's rich text as plain text: Cloud's documents and Data Center's wiki markup. Every link keeps its target."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

Rich = str | dict[str, Any] | None

_LINES = {"paragraph", "heading", "codeBlock", "blockCard", "embedCard", "taskItem", "decisionItem", "hardBreak"}
_LINK_END = "\0"  # becomes a space where the next word would join the address
_MARKUP = [
    (r"\[~(?:accountid:)?([^\[\]\n]+)\]", r"@\1"),
    (r"\[(https?://[^\[\]|\s]+)(?:\|\1)?(?:\|smart-\w+)?\]", r"\1"),
    (r"\[([^\[\]|\n]*)\|(https?://[^\[\]|\s]+)(?:\|[^\[\]\n]*)?\]", r"\1 (\2)"),
    (r"\{(?:color|panel|quote|anchor)(?::[^{}\n]*)?\}", ""),
    (r"\{\{([^{}\n]+)\}\}", r"\1"),
    (r"(?m)^(?:h[1-6]|bq)\. ", ""),
    (r"(?m)^[*#]+ ", "- "),
    (r"(?<![\w*])\*(?=\S)([^*\n]+)(?<=\S)\*(?![\w*])", r"\1"),
]


def plain(rich: Rich) -> str:
    if not isinstance(rich, dict):
        return _wiki(rich or "").strip()
    return re.sub(rf"{_LINK_END}(?=\w)", " ", _node(rich)).replace(_LINK_END, "").strip()


def _wiki(markup: str) -> str:
    parts = re.split(r"\{(?:code|noformat)(?::[^{}\n]*)?\}", markup.replace("\r\n", "\n"))
    for pattern, replacement in _MARKUP:
        parts[::2] = [re.sub(pattern, replacement, prose) for prose in parts[::2]]
    return "".join(parts)


def _node(node: Mapping[str, Any]) -> str:
    kind, attrs = node.get("type"), node.get("attrs") or {}
    children = [_node(child) for child in node.get("content") or []]
    text: str = node.get("text") or attrs.get("text") or attrs.get("shortName") or "".join(children)
    if kind == "tableRow":
        return " | ".join(cell.strip() for cell in children) + "\n"
    if kind in ("listItem", "taskItem"):
        text = f"- {text}"
    elif kind in ("expand", "nestedExpand") and attrs.get("title"):
        text = f"{attrs['title']}\n{text}"
    elif kind == "date" and re.fullmatch(r"[0-9]{1,14}", stamp := str(attrs.get("timestamp"))):
        text = datetime.fromtimestamp(int(stamp) / 1000, UTC).date().isoformat()
    marked = ((mark.get("attrs") or {}).get("href") for mark in node.get("marks") or [])
    if target := attrs.get("url") or (attrs.get("data") or {}).get("url") or next(filter(None, marked), None):
        text = target if text in ("", target) else f"{text} ({target})"
        text += _LINK_END
    return f"{text}\n" if kind in _LINES else text
