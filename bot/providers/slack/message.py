"""A digest as a webhook's payload. Slack shows its `blocks`, and the other chats its `text`."""

import json
import re
from collections.abc import Iterator
from html import escape
from urllib.parse import quote

from checks.text.cut import clip
from checks.text.markdown import BREAK
from digest import render
from digest.model import Digest, Item

MAX_TEXT = 4_000  # beyond it Slack splits a message
MAX_DISCORD_TEXT = 2_000
MAX_BLOCKS = 12_000  # as JSON, and so far fewer than the 50 blocks that Slack takes
MAX_SECTION = 3_000
MAX_WORDS = 150  # of one value. With MAX_URL, a row fits a section however much of it is escaped
MAX_URL = 600

# Slack's markup has no escape, so its signs give way to ones that look the same.
_LOOKALIKES = str.maketrans(
    "*`~|\\", "\N{ASTERISK OPERATOR}\N{MODIFIER LETTER GRAVE ACCENT}\N{TILDE OPERATOR}\N{DIVIDES}\N{SET MINUS}"
)
_EMPHASIS = re.compile(r"(?<![^\W_])_|_(?![^\W_])")
# Mentions, channels, emoji, addresses and Markdown's links.
_ACTIVE = re.compile(r"[@#:$](?=\S)|\.(?=[^\W\d])|\](?=\()")


def message(digest: Digest, most: int) -> dict[str, object]:
    """`most` is how long the text may be."""
    in_text = render.fit(digest, lambda each: _length(_text(each)) <= most)
    in_blocks = render.fit(digest, lambda each: _length(json.dumps(_blocks(each), ensure_ascii=False)) <= MAX_BLOCKS)
    return {"text": _text(in_text), "blocks": _blocks(in_blocks), "unfurl_links": False, "unfurl_media": False}


def _text(digest: Digest) -> str:
    return "\n".join(_lines(digest))


def _blocks(digest: Digest) -> list[dict[str, object]]:
    parts = [""]
    for line in _lines(digest):
        if _length(parts[-1] + line) >= MAX_SECTION:
            parts.append("")
        parts[-1] += f"{line}\n"
    texts = filter(None, map(str.strip, parts))
    return [{"type": "section", "text": {"type": "mrkdwn", "text": text, "verbatim": True}} for text in texts]


def _lines(digest: Digest) -> Iterator[str]:
    yield f"*{_inert(digest.title)}*"
    yield render.window(digest)
    empty = []
    for section in digest.sections:
        cause = [f"Unavailable: {_inert(section.unavailable, 500)}"] if section.unavailable else []
        if lines := list(filter(None, [*cause, *map(_row, section.items), render.more(section)])):
            yield from ("", f"*{_inert(section.title)}*", *lines)
        else:
            empty.append(section.title)
    if empty:
        yield from ("", f"Nothing in: {_inert('; '.join(empty), 500)}.")
    yield from (f"Note: {_inert(note, 500)}" for note in digest.notes)


def _row(item: Item) -> str:
    name, url = _inert(item.id), escape(quote(item.url or "", safe=":/?#=&%", errors="replace"))
    if url.startswith(("https://", "http://")) and len(url) <= MAX_URL:
        name = f"<{url}|{name}>"
    return f"• {name} {_inert(item.title)}" + (f" · {_inert(item.meta)}" if item.meta else "")


def _inert(value: str, most: int = MAX_WORDS) -> str:
    line = " ".join("".join(each if each.isprintable() else " " for each in value[: most * 4]).split())
    line = _EMPHASIS.sub("\N{FULLWIDTH LOW LINE}", clip(line, most).translate(_LOOKALIKES))
    return escape(_ACTIVE.sub(rf"\g<0>{BREAK}", line), quote=False)


def _length(text: str) -> int:
    """As JavaScript counts."""
    return len(text.encode("utf-16-le")) // 2
