"""How much a sandboxed command may use."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Limits:
    """Each is for all of a command's processes together. Threads count as processes, as they do for the kernel."""

    seconds: float = 1800
    memory_mb: int = 4096
    processes: int = 1024
    disk_mb: int = 10240
    output_mb: int = 64
