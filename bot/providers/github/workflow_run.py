"""Reads the event of a workflow that follows another. It has a write token, even when the first ran a fork's code."""

from collections.abc import Mapping
from typing import Any

from bot.review.untrusted import Origin
from checks.report import Run


def origin(followed: Mapping[str, Any], repository: str, server: str) -> Origin | None:
    """The run that is followed, if it was a pull request's. The event names no pull request that can be relied on."""
    source = (followed.get("head_repository") or {}).get("full_name") or ""  # a deleted fork has none
    if source.lower() == repository.lower() and not str(followed.get("event")).startswith("pull_request"):
        return None
    run_id = str(followed.get("id", ""))
    return Origin(
        repository=source,
        branch=followed.get("head_branch") or "",
        head=followed.get("head_sha") or "",
        run=Run(
            id=run_id, attempt=followed.get("run_attempt") or 1, url=f"{server}/{repository}/actions/runs/{run_id}"
        ),
        succeeded=followed.get("conclusion") == "success",
    )
