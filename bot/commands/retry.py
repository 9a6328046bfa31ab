"""`retry`: runs the failed CI jobs of the head again."""

from collections.abc import Sequence

from bot.commands.command import Asking, Command
from bot.providers.host import CiRun
from bot.watching import retrying
from checks.errors import InputError
from checks.text import markdown


def draft(asking: Asking, words: Sequence[str]) -> str:
    if words:
        raise InputError("retry takes no arguments. Write /whyred retry alone.")
    head, comment = asking.head, asking.comment

    def failed() -> list[CiRun]:
        return [asking.host.run(head.repository, id) for id in asking.desk.failed_runs(comment.number, head.commit)]

    occasion = f"comment {comment.number} {comment.thread or ''} {comment.comment}"
    if not (ids := retrying.once(asking.watch, occasion, failed, comment)):
        return f"No CI run of {markdown.code(head.commit[:7])} has ended with failed jobs, so nothing was retried."
    return f"Retried the failed jobs of run{'s' if ids[1:] else ''} {', '.join(map(markdown.code, ids))}."


COMMAND = Command("retry", "", "runs the failed CI jobs again", draft, slow=True)
