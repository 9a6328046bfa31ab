"""The JSON documents that whyred and the launcher exchange."""

from typing import Literal, TypedDict

# "cache" is readable by every process, and writable only by a package manager.
FileAccess = Literal["none", "read", "cache", "write"]
# Each level includes the previous one: package managers only, HTTPS downloads by any process, everything.
NetworkAccess = Literal["packages", "downloads", "services"]


class Policy(TypedDict):
    paths: dict[str, FileAccess]  # by resolved path; the longest matching prefix applies
    network: NetworkAccess


class AccessLog(TypedDict):
    """All paths are resolved."""

    unconfined_reason: str | None
    denied_paths: list[str]
    denied_services: list[str]
    closed_ports: list[int]  # local ports that it connected to, and that no process had opened
    read_paths: list[str]  # files and directories that were opened or executed
    missing_paths: list[str]  # opened for their content before they existed


def create_access_log(unconfined_reason: str | None = None) -> AccessLog:
    return AccessLog(
        unconfined_reason=unconfined_reason,
        denied_paths=[],
        denied_services=[],
        closed_ports=[],
        read_paths=[],
        missing_paths=[],
    )
