from datetime import UTC, datetime

from bot.review import agents
from bot.review.answers import StoredReport
from tests.bot.review.samples import check, failure, report


def test_agent_answer_gives_the_reason_that_a_check_is_incomplete():
    reason = "The command runs `mypy .` only if `pytest` passes. Give each step its own recipe."
    incomplete = report(check(failure("preexisting"), complete=False, incomplete_reason=reason))
    stored = StoredReport(
        **dict(incomplete), id=1, provider="github", name="CI", source="uploaded", started=datetime.now(UTC)
    )
    assert f"Incomplete check test: {reason}\n" in agents.report([stored])
