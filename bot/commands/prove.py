"""`prove`: runs the failing recipes on other commits, to show which one made them fail."""

from collections.abc import Sequence

from bot.commands.command import Asking, Command
from bot.review import wording
from bot.running import work
from checks.errors import InputError
from checks.report import Check, Failure
from checks.text import markdown

MAX_LISTED = 10
MAX_CHARS = 200


def draft(asking: Asking, words: Sequence[str]) -> str:
    if words:
        raise InputError("prove takes no arguments. Write /whyred prove alone.")
    report = work.prove_asked(asking.service, asking.provider, asking.head, asking.cancel)
    if not (failures := list(report.failures())):
        return f"No recipe fails on {markdown.code(asking.head.commit[:7])}. Only a recipe's failure can be proven."
    lines = [_line(check, failure) for check, failure in failures[:MAX_LISTED]]
    if more := len(failures[MAX_LISTED:]):
        lines.append(f"- and {more:,} more")
    return "\n\n".join(["\n".join(lines), *map(markdown.text, report.notes[:MAX_LISTED])])


def _line(check: Check, failure: Failure) -> str:
    what = markdown.code((failure.test or wording.place(failure) or check.name)[:MAX_CHARS])
    best = next(iter(failure.suspects), None)
    if not (best and best.sha and best.confidence == "proven"):
        return f"- {what} ({failure.verdict or 'unknown'}): no commit is proven to have caused it."
    commit = f"{markdown.code(best.sha[:7])} {markdown.text(best.subject[:MAX_CHARS])}"
    return f"- {what} ({failure.verdict}): proven to come from {commit}. It {markdown.text(best.reason)}."


COMMAND = Command("prove", "", "proves which commit made the recipes fail", draft, sandbox=True)
