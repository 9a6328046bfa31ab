"""The role of a CI system that keeps what earlier runs of a job reported."""

from typing import Protocol

from checks.report import Report


class Archive(Protocol):
    def reports(self, branch: str, sha: str) -> list[Report]:
        """What this job reported when `branch` itself ran it on exactly that commit. May raise ProviderError."""
