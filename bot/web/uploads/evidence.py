"""Chooses the Reports that a CI step gets as evidence about its base."""

from bot.providers.whyred import MAX_BYTES, BranchEvidence
from bot.service import Service
from bot.store import runs

MAX_EVIDENCE = 150  # leaves room in a checkout's history for its own runs


def of_branch(service: Service, providers: list[str], repository: str, branch: str, commit: str) -> BranchEvidence:
    """The commit's own runs come first: on a busy branch they may be older than all the rest."""
    with service.database.read() as connection:
        found = [stored for each in providers for stored in runs.at_commit(connection, each, repository, commit)]
        found += [stored for each in providers for stored in runs.evidence(connection, each, repository, branch)]
    chosen, size = [], 0
    for stored in {stored.id: stored for stored in found}.values():
        # A job that the bot only watched is not a recipe, whatever its name.
        if stored.evidence and stored.source == "uploaded" and stored.report.branch == branch:
            size += len(stored.report.model_dump_json())
            if size > MAX_BYTES:
                break
            chosen.append(stored)
    newest = sorted(chosen[:MAX_EVIDENCE], key=lambda stored: (stored.started, stored.id), reverse=True)
    return BranchEvidence(reports=[stored.report for stored in newest])
