"""What makes two failures the same one, wherever and whenever they happen."""

import re
from collections import Counter
from collections.abc import Hashable
from functools import lru_cache
from hashlib import sha256
from typing import NamedTuple

from checks.fingerprint.masks import mask_line_numbers, mask_volatile_values
from checks.report import MAX_FAILURES, Check, Failure

_PLACE = re.compile(r"\.[a-z]+:\d+")
# In a traceback, the statement that failed and what pytest adds to explain it.
_TELLING = re.compile(r"^(?:E|>|\s*> \d+ \|)[ \t]+(\S.*)", re.MULTILINE)


class Signature(NamedTuple):
    subject: str  # the test, or else the file
    rule: str
    text: str


def signature(failure: Failure, file: str | None = None) -> Signature:
    """`file` is what the failure's file is called now, if it was renamed."""
    subject = failure.test or failure.file or ""
    text = _text(failure.message, failure.detail) if failure.test else _text(mask_line_numbers(failure.message), None)
    if file and failure.file:
        subject, text = subject.replace(failure.file, file), text.replace(failure.file, file)
    return Signature(subject, failure.rule or "", text)


def get_fingerprint(failure: Failure) -> str:
    """The stored fingerprint, or else one computed from the stored message and detail."""
    return failure.fingerprint or _compute_from_stored_text(failure)[0]


def is_truncated(failure: Failure) -> bool:
    """Whether an equal fingerprint could hide a difference. Without a stored one, shortened text counts too."""
    if failure.fingerprint or failure.truncated:
        return bool(failure.truncated)
    is_shortened = "…" in failure.message or "…" in (failure.detail or "")
    return is_shortened or _compute_from_stored_text(failure)[1]


def _compute_from_stored_text(failure: Failure) -> tuple[str, bool]:
    return _compute_cached(failure.message, failure.detail or "", failure.file, bool(failure.test))


@lru_cache(4 * MAX_FAILURES)
def _compute_cached(message: str, detail: str, file: str | None, is_test: bool) -> tuple[str, bool]:
    from checks.fingerprint.hashing import compute_fingerprint  # a green run does not compile its patterns

    return compute_fingerprint(message, [detail], file=file, is_test=is_test)


def printed(output: str | None) -> dict[Hashable, str]:
    """The lines of an excerpt, keyed by what stays the same from run to run. A place may be all that names a fault."""
    lines = (output or "").split("\n")
    return {(_text(line, None), *_PLACE.findall(line), lines[:at].count(line)): line for at, line in enumerate(lines)}


def identify(check: Check) -> None:
    """Gives each failure an id that later runs and other shards give it too. Copies of one failure are numbered."""
    copies: Counter[Signature] = Counter()
    for failure in check.failures:
        key = signature(failure)
        copies[key] += 1
        scope = "" if failure.specific else check.name
        failure.id = sha256(repr((scope, *key, copies[key])).encode()).hexdigest()[:10]


@lru_cache(4 * MAX_FAILURES)
def _text(message: str, trace: str | None) -> str:
    lines = [*message.split("\n"), *_TELLING.findall(trace or "")]
    text = "\n".join(dict.fromkeys(" ".join(line.split()) for line in lines))
    return mask_volatile_values(text)
