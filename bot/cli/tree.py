"""A Chain as a tree for a terminal or a job's log."""

from rich.text import Text
from rich.tree import Tree

from bot.correlation.chain import Break, Chain, Hop
from bot.correlation.render import outline
from checks.text.workflow import inert


def tree(chain: Chain) -> Tree:
    path = [Tree("", hide_root=True, guide_style="dim")]
    for level, each in outline(chain):
        path[level + 1 :] = [path[level].add(_entry(each))]
    return path[0]


def _entry(each: Hop | Break) -> Text:
    why = f" ({each.why})" if each.why else ""
    if isinstance(each, Break):
        parts = [(f"{each.cause}: ", "yellow"), (f"{each.kind} {each.label}{why}. {each.reason}", "dim")]
    else:
        parts = [(f"{each.kind} ", "dim"), (each.label, "bold cyan"), (f" {each.title}".rstrip(), ""), (why, "green")]
        parts += [(f"\n· {line}", "dim") for line in (each.meta, each.url) if line]
    return Text.assemble(*((inert(text), style) for text, style in parts))
