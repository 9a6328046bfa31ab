"""What a forge knows of a job that its own schedule started."""

from datetime import datetime
from typing import Protocol


class Timer(Protocol):
    """Either method may raise ProviderError."""

    @property
    def scheduled(self) -> bool: ...

    @property
    def cron(self) -> str | None:
        """The line that started the run, where the forge tells."""

    def created(self) -> datetime:
        """When the run was first asked for. Neither a wait for a runner nor a rerun moves it."""

    def repeats(self, due: datetime) -> bool:
        """Whether this job has run before for that time."""
