"""Computes a failure's fingerprint from its message and its records."""

import re
from collections.abc import Callable, Sequence
from hashlib import sha256
from typing import NamedTuple

from checks.fingerprint.exit_status import reports_exit_status, shows_child_output
from checks.fingerprint.frame_arguments import find_helper_arguments
from checks.fingerprint.normalization import mask_entry, remove_indentation, remove_root, split_entries
from checks.fingerprint.truncation import has_truncated_values
from checks.parsers.excerpt import has_omitted_text

# What a parser removes from a line of a record when it extracts the message.
_LINE_PREFIX = re.compile(r"^[ \t]*+(?:E |[| ]++|[^\s:]+\.go:\d++:)?", re.MULTILINE)


class Fingerprint(NamedTuple):
    digest: str
    truncated: bool  # the test runner omitted part of the compared values, or a failed child process's output


def compute_fingerprint(
    message: str,
    records: Sequence[str],
    *,
    root: str = "",
    file: str | None,
    is_test: bool,
    get_captured_output: Callable[[], str] = str,
    exception_lines: Sequence[str] = (),
    discriminator: str = "",
) -> Fingerprint:
    """`records` are redacted texts, in any order. `root` and `file`, the failure's own, do not affect the digest.

    `get_captured_output` returns the test's redacted stdout and stderr. It is called only for an exit status.
    `exception_lines` are the redacted exceptions that the test logged. Their order and repetition do not count.
    `discriminator` is redacted text that tells the test from others with its id.
    """
    entries: list[str] = []
    for record in records:
        entries += split_entries(remove_root(record, root), is_test=is_test)
    message_entries: list[str] = []
    if not _is_extracted_from(message, "\n".join(records)):
        message_entries = split_entries(remove_root(message, root), is_test=is_test)
    truncated = is_test and has_truncated_values(
        list(map(remove_indentation, message_entries)), list(map(remove_indentation, entries))
    )
    truncated |= any(map(has_omitted_text, exception_lines))

    status_records = [record for record in records if is_test and reports_exit_status(record)]
    if status_records:
        output = get_captured_output()
        entries += split_entries(remove_root(output, root), is_test=True)
        truncated |= has_omitted_text(output)
        truncated |= not all(shows_child_output(record, output) for record in status_records)

    for record in records:
        arguments = find_helper_arguments(remove_root(record, root))
        if arguments:
            entries.append("\n".join(arguments))
    if discriminator:
        entries.append(remove_root(discriminator, root))
    masked = sorted(mask_entry(entry, file, is_test=is_test) for entry in [*message_entries, *entries])
    masked += sorted({mask_entry(f"logged {remove_root(line, root)}", file, is_test=True) for line in exception_lines})
    digest = sha256("\0".join(masked).encode(errors="backslashreplace")).hexdigest()[:32]
    return Fingerprint(digest, truncated)


def _is_extracted_from(message: str, text: str) -> bool:
    """Such a message adds nothing, and which lines it holds can depend on output order and terminal width."""
    if message.endswith("...") and message[:-3] in text:
        return True
    return _get_line_set(message) <= _get_line_set(text) | {""}


def _get_line_set(text: str) -> set[str]:
    return {line.strip() for line in _LINE_PREFIX.sub("", text).split("\n")}
