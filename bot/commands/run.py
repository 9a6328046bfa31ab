"""`run [NAME] [SHA]`: runs the head's recipes in the sandbox, and updates the review."""

import re
from collections.abc import Sequence

from bot.commands.command import Asking, Command
from bot.review import wording
from bot.running import work
from checks.errors import InputError
from checks.text import markdown

MAX_LISTED = 30

_FULL_SHA = re.compile(r"[0-9a-fA-F]{40}|[0-9a-fA-F]{64}")


def draft(asking: Asking, words: Sequence[str]) -> str:
    head, names = asking.head, list(words)
    sha = names.pop().lower() if names and _FULL_SHA.fullmatch(names[-1]) else None
    if names[1:]:
        raise InputError("Give at most one recipe's name, and then a full sha: /whyred run [NAME] [SHA].")
    if sha and sha != head.commit:
        raise InputError(f"{sha[:7]} is not the head of this change, so nothing ran. The head is {head.commit[:7]}.")
    if head.fork and not sha:
        raise InputError(
            "This change comes from a fork. Read its code, then give the full sha of the head that you read: "
            "/whyred run [NAME] SHA."
        )
    report = work.run_asked(asking.service, asking.provider, head, names, asking.cancel)
    checks = sorted(report.checks, key=lambda check: (check.name not in names, not check.failed))
    lines = [
        f"- {markdown.code(check.name)}: {markdown.text(check.skip_reason or check.status)}"
        for check in checks[:MAX_LISTED]
    ]
    return "\n".join([f"**{wording.headline(report)}** on {markdown.code(head.commit[:7])}", "", *lines])


COMMAND = Command("run", "[NAME] [SHA]", "runs the recipes, or one; a fork needs its full sha", draft, sandbox=True)
