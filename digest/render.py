"""Turns a Digest into Markdown, plain text or HTML. The words are in templates/, and limits are in bytes."""

import re
from bisect import bisect_left
from collections.abc import Callable
from functools import partial
from zoneinfo import ZoneInfo

from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape

from checks.text import markdown as escaping
from checks.text import workflow
from checks.text.clean import clean
from digest.model import Digest, Section

LONGEST_URL = 2_000


def markdown(digest: Digest, limit: int | None = None) -> str:
    return _fitted("md", digest, limit)


def text(digest: Digest, limit: int | None = None) -> str:
    """Safe for a terminal and a job log."""
    return _fitted("txt", digest, limit)


def html(digest: Digest, limit: int | None = None) -> str:
    return _fitted("html", digest, limit)


def fit(digest: Digest, fits: Callable[[Digest], bool]) -> Digest:
    """As much as `fits` allows, or the least there can be. The longest sections lose rows first, then the last go."""

    def most(size: int, cut: Callable[[int], Digest]) -> Digest:
        return cut(max(bisect_left(range(size + 1), True, key=lambda kept: not fits(cut(kept))) - 1, 0))

    if fits(digest):
        return digest
    if fits(bare := _with_rows(digest, 0)):
        return most(max(len(section.items) for section in digest.sections), partial(_with_rows, digest))
    return most(len(bare.sections), partial(_with_sections, bare))


def window(digest: Digest) -> str:
    since, until = (moment.astimezone(ZoneInfo(digest.time_zone)) for moment in (digest.since, digest.until))
    return f"{since:%a %d %b %H:%M} to {until:%a %d %b %H:%M}, {digest.time_zone}"


def more(section: Section) -> str:
    """What stands for a section's cut rows."""
    if not section.truncated:
        return ""
    if (cut := (section.total or 0) - len(section.items)) <= 0:
        return "There may be more."
    return f"{'' if section.counted else 'At least '}{cut} {'more' if section.items else 'not shown'}."


def _with_rows(digest: Digest, rows: int) -> Digest:
    def cut(section: Section) -> Section:
        if len(section.items) <= rows:
            return section
        whole = {} if section.truncated else {"truncated": True, "total": len(section.items), "counted": True}
        return section.model_copy(update={"items": section.items[:rows], **whole})

    return digest.model_copy(update={"sections": list(map(cut, digest.sections))})


def _with_sections(digest: Digest, kept: int) -> Digest:
    gone = digest.sections[kept:]
    rows = sum(section.total or 0 for section in gone)
    note = f"Cut for length: sections {len(gone)}, rows {rows}, notes {len(digest.notes)}."
    return digest.model_copy(update={"sections": digest.sections[:kept], "notes": [note]})


def _fitted(kind: str, digest: Digest, limit: int | None) -> str:
    def fill(digest: Digest) -> bytes:
        filled = [each for each in digest.sections if each.items or each.truncated or each.unavailable]
        empty = [each.title for each in digest.sections if each not in filled]
        page = _TEMPLATES.get_template(f"digest.{kind}.jinja").render(digest=digest, filled=filled, empty=empty)
        return page.strip().encode(errors="replace")

    shown = digest if limit is None else fit(digest, lambda each: len(fill(each)) <= limit)
    page = fill(shown)
    return (page if limit is None or len(page) <= limit else page[: max(limit, 0)].rpartition(b"\n")[0]).decode()


def _plain(value: str) -> str:
    return workflow.inert(" ".join(clean(value.replace("\r", "\n")).split()))


def _address(url: str | None) -> str | None:
    return url if url and len(url) <= LONGEST_URL and url.isprintable() and re.match(r"https?://\S+$", url) else None


# Every value passes through a filter that makes it inert.
_TEMPLATES = Environment(
    loader=PackageLoader("digest"),
    autoescape=select_autoescape(["html.jinja"]),
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters |= {
    "text": escaping.text,
    "link": escaping.link,
    "plain": _plain,
    "address": _address,
    "window": window,
    "more": more,
}
