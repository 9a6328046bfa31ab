"""Records why a check is not complete."""

from checks.report import Check

UNCONFIRMED_END = (
    "The output does not show that the tool ran to its end. Remove any option that stops it early or omits its totals."
)


def mark_incomplete(check: Check, reason: str) -> None:
    """An earlier reason, such as a parser's, is kept. `reason` must be redacted."""
    check.complete = False
    check.incomplete_reason = check.incomplete_reason or reason
