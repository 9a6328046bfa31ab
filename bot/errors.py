"""The few ways in which a provider fails."""

from typing import Literal

Cause = Literal["unavailable", "limited", "unauthorized", "forbidden", "missing", "rejected"]


class ProviderError(Exception):
    """A provider is down or refuses. It costs that part of the answer, never the build.

    `landed` says that a write may have taken effect, which "unavailable" implies unless it is known that nothing was
    sent. `wait` is the seconds that a rate limit asks for.
    """

    def __init__(self, cause: Cause, message: str, wait: float | None = None, *, landed: bool | None = None) -> None:
        super().__init__(message)
        self.cause = cause
        self.wait = wait
        self.landed = cause == "unavailable" if landed is None else landed
