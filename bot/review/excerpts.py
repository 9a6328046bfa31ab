"""The log text that a Report holds, a page at a time."""

from collections.abc import Iterator, Sequence

from bot.review.answers import Excerpt
from checks.report import Check, Report

PAGE_CHARACTERS = 6_000
PAGE_LINES = 200


def log(checks: Sequence[Check], failure: str | None = None) -> str:
    """The checks' output and their failures' details, or the details of one failure."""
    return "".join(f"== {title} ==\n{text.rstrip()}\n" for check in checks for title, text in _parts(check, failure))


def page(id: int, report: Report, text: str, offset: int) -> Excerpt:
    """Ends with a whole line, unless one line fills the page."""
    lines = text[offset : offset + PAGE_CHARACTERS].splitlines(keepends=True)
    if len(lines) > 1 and not lines[-1].endswith("\n"):
        lines.pop()
    shown = "".join(lines[:PAGE_LINES])
    end = offset + len(shown)
    more = str(end) if end < len(text) else None
    return Excerpt(report=id, commit=report.commit, text=shown, offset=offset, total=len(text), next=more)


def title(name: str, variant: str) -> str:
    return f"{name} ({variant})" if variant else name


def _parts(check: Check, failure: str | None) -> Iterator[tuple[str, str]]:
    name = title(check.name, check.variant)
    if check.output and not failure:
        yield name, check.output
    for each in check.failures:
        if failure in (None, each.id):
            detail = each.detail or ""
            text = detail if each.message in detail else f"{each.message}\n{detail}"
            yield f"{name}: {each.test or each.file or 'failure'}", text
