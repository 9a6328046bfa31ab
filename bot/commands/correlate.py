"""`/whyred correlate`: what is behind a reference, as far as this repository's readers may know it."""

from collections.abc import Sequence

from bot.commands.command import Asking, Command
from bot.correlation.chain import Break, Hop
from bot.correlation.facts import Audience
from bot.correlation.render import outline
from checks.errors import InputError
from checks.text import markdown

MOST_LINES = 60


def _correlate(asking: Asking, words: Sequence[str]) -> str:
    if not words:
        raise InputError("Say what to follow: a test, run, commit, change, ticket, error or link.")
    service, here = asking.service, asking.head.repository
    audience = Audience(
        lambda name: name.lower() == here.lower(),
        trackers=True,
        public=not asking.head.private,
        repositories=[here],
        closed=[name for name in service.hosts if name != asking.provider],
    )
    chain = service.correlator.walk(" ".join(words), here, audience)
    lines = [f"{'  ' * level}- {_entry(each)}" for level, each in outline(chain)]
    rest = [f"- and {len(lines) - MOST_LINES} more"] if lines[MOST_LINES:] else []
    return "\n".join([*lines[:MOST_LINES], *rest]) or "Nothing was found."


def _entry(each: Hop | Break) -> str:
    if isinstance(each, Break):
        return f"{each.kind} {markdown.code(each.label)}: {markdown.text(each.reason)}"
    told = " · ".join(markdown.text(part) for part in (each.title, each.meta, each.why) if part)
    return f"{each.kind} {markdown.link(markdown.code(each.label), each.url)} {told}".rstrip()


COMMAND = Command("correlate", "REF", "shows what is behind a test, commit, ticket or error", _correlate, slow=True)
