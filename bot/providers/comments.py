"""What both forges' desks share: which comments may hold a command, and the text of answers and tickets."""

import re
from collections.abc import Sequence

from bot.review.change import MARK
from checks.text import markdown
from checks.text.markdown import BREAK

MAX_TITLE = 250
MAX_FACTS = 30
MAX_FACT = 500
MAX_LOG = 20_000

_SLASH = re.compile(r"(?m)^(?=/(?!whyred\b)\w+(?:\s|$))")  # our own is left fit to be copied
_CODE_OR_MENTION = re.compile(
    r"(?P<kept>^(?P<fence>`{3,})[^`\n]*\n(?s:.*?)(?:^(?P=fence)`* *$|\Z)"
    r"|\\[\\`]|(?<!`)(?P<ticks>`++)[^\n]*?(?<!`)(?P=ticks)(?!`)|\]\(https?://[^\s()]*\))"
    r"|@(?=\w)",
    re.MULTILINE,
)
_REFERENCE = re.compile(r"[@#!](?=\w)")


def may_command(body: str) -> bool:
    """The bot may write with a person's token, and then only its mark tells its comments from theirs."""
    return "/whyred" in body.lower() and MARK not in body


def harmless(body: str) -> str:
    """A last guard on Markdown that should be inert already: no line is a quick action, and nobody is mentioned."""
    body = _SLASH.sub(BREAK, body.replace("\r", ""))
    return _CODE_OR_MENTION.sub(lambda found: found["kept"] or f"@{BREAK}", body)


def plain_title(title: str) -> str:
    """A title is not Markdown, but it is searched for mentions and references."""
    return _REFERENCE.sub(rf"\g<0>{BREAK}", " ".join(title.split()))[:MAX_TITLE]


def ticket_mark(mark: str) -> str:
    return f"{MARK}ticket {mark} -->"


def ticket_body(mark: str, facts: Sequence[tuple[str, str]], log: str) -> str:
    rows = (f"- **{markdown.text(name)}:** {markdown.code(value[:MAX_FACT])}" for name, value in facts[:MAX_FACTS])
    return "\n\n".join(filter(None, [ticket_mark(mark), "\n".join(rows), log and markdown.block(log[-MAX_LOG:])]))
