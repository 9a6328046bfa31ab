"""Finds the command that a comment's author typed, and none that they only quote."""

import re

from bot.review.change import MARK

LONGEST_COMMENT = 65_536
LONGEST_LINE = 1_000

_PARTS = re.compile(
    r"""
      ^[ ]{0,3}(?P<command>/whyred(?![^\s])[^\n]*)
    | ^[ \t\d.)*+-]*+(?P<fence>(?P<tick>`)`{2,}+(?![^\n]*`)|~{3,}+)
        .*?(?:^[ ]{0,3}(?P=fence)(?(tick)`|~)*+[ \t]*$|\Z)
    | ^[ ]{0,3}>>>[ \t]*$.*?(?:^[ ]{0,3}>>>[ \t]*$|\Z)  # GitLab's fenced quote
    | ^[ \t\d.)*+-]*+>.*?(?=\n[ \t]*\n|\Z)  # a quote runs on to the end of its paragraph
    | <!--.*?(?:-->|\Z)
    | (?<!`)(?P<span>`++)  # it ends with as many backticks, within its paragraph
        (?:[^`\n]++|\n(?![ \t]*\n|[ ]{0,3}(?:```|~~~))|(?!(?P=span)(?!`))`++)*+(?P=span)
    | <(?P<tag>/?)(?:details|blockquote|pre|code)(?=[\s>])
    """,
    re.VERBOSE | re.MULTILINE | re.DOTALL | re.IGNORECASE,
)


def command_line(body: str) -> str | None:
    """The first one, with single spaces. One that is too long is cut just past the limit."""
    body = re.sub(r"\r\n?", "\n", body.removeprefix("\ufeff"))
    if len(body) > LONGEST_COMMENT or body.lstrip().startswith(MARK):
        return None
    depth = 0
    for part in _PARTS.finditer(body):
        if part["tag"] is not None:
            depth = max(depth - 1, 0) if part["tag"] else depth + 1
        elif part["command"] and not depth:
            return "".join(filter(str.isprintable, " ".join(part["command"].split())))[: LONGEST_LINE + 1]
    return None


def name_and_words(line: str) -> tuple[str, list[str]]:
    name, *words = line.split()[1:] or ["help"]
    return name.lower(), words
