"""What the commands that change code share: showing a diff, and moving a branch."""

import re
import unicodedata

from bot.commands.command import Asking
from bot.errors import ProviderError
from bot.git import GitError
from checks.errors import InputError
from checks.text import markdown

MAX_SHOWN_BYTES = 40_000  # leaves room in a comment of either forge


def shown(patch: bytes) -> str | None:
    """A block in which no character is invisible. None if it is binary, or too large for a comment."""
    if b"\0" in patch or len(patch) > MAX_SHOWN_BYTES:
        return None
    block = markdown.block(re.sub(r"[^\t\n -~]", _visible, patch.decode(errors="backslashreplace")))
    return block.replace("text", "diff", 1) if len(block.encode()) <= MAX_SHOWN_BYTES else None


def _visible(found: re.Match[str]) -> str:
    if found[0] == "\r":
        return "\N{SYMBOL FOR CARRIAGE RETURN}"
    return f"<U+{ord(found[0]):04X}>" if unicodedata.category(found[0])[0] in "CZ" else found[0]


def linked(asking: Asking, sha: str) -> str:
    return markdown.link(markdown.code(sha[:7]), asking.host.links(asking.head.repository).commit(sha))


def asker(asking: Asking) -> str:
    """For a commit's message."""
    return f"Asked for by {plain(asking.comment.login)} in {asking.head.change}."


def plain(name: str) -> str:
    """One word that neither mentions, closes nor skips anything."""
    return re.sub(r"[^\w.-]", "_", name)


def tip(asking: Asking, branch: str) -> str | None:
    try:
        return asking.watch.mirror().remote_tip(branch)
    except GitError as error:
        raise ProviderError("unavailable", f"Could not reach {asking.head.repository}: {error}") from error


def push(asking: Asking, branch: str, old: str | None, new: str | None) -> None:
    """As `Mirror.push`. Raises InputError if it is refused, and ProviderError while it cannot be told."""
    try:
        asking.watch.mirror().push(branch, old, new)
    except GitError as error:
        if (now := tip(asking, branch)) == new:  # only the answer was lost
            return
        why = asking.service.redact(str(error)) if now == old else "someone else has moved it"
        raise InputError(f"The push to {branch} was refused: {why}") from error
