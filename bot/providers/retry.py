"""When a request is sent again, for every provider."""

import time
from collections.abc import Callable, Mapping
from typing import TypeVar

from bot.errors import Cause, ProviderError

MAX_TRIES = 3
MAX_WAIT_SECONDS = 90
UNSTATED_WAIT_SECONDS = 60

_T = TypeVar("_T")
_CAUSES: dict[int, Cause] = {
    400: "rejected",
    401: "unauthorized",
    403: "forbidden",
    404: "missing",
    422: "rejected",
    429: "limited",
}


class Patience:
    """One client's retries. Its waits for rate limits add up to at most `seconds`."""

    def __init__(self, seconds: float = MAX_WAIT_SECONDS) -> None:
        self._left = seconds

    def call(self, send: Callable[[], _T], *, reads: bool) -> _T:
        """A limited request did nothing, so any may be repeated. After a server error only a read is."""
        for tried in range(1, MAX_TRIES):
            try:
                return send()
            except ProviderError as error:
                if error.wait is not None and error.wait <= self._left:
                    self._left -= error.wait
                    time.sleep(error.wait)
                elif error.cause == "unavailable" and reads:
                    time.sleep(0.3 * tried)
                else:
                    raise
        return send()


def refusal(status: int, headers: Mapping[str, str], message: str, advice: Mapping[Cause, str]) -> ProviderError:
    """The error for an HTTP reply, with the provider's advice for its cause."""
    named = {name.lower().removeprefix("x-"): value for name, value in headers.items()}
    limited = "retry-after" in named or named.get("ratelimit-remaining") == "0" or "rate limit" in message.lower()
    cause = "limited" if status == 403 and limited else _CAUSES.get(status, "unavailable")
    wait = _wait(named) if cause == "limited" else None
    return ProviderError(cause, f"{message} {advice.get(cause, '')}".strip(), wait)


def _wait(headers: Mapping[str, str]) -> float:
    after, reset = headers.get("retry-after", ""), headers.get("ratelimit-reset", "")
    if after.isdecimal():
        return float(after)
    if reset.isdecimal() and headers.get("ratelimit-remaining") == "0":
        return max(float(reset) - time.time(), 0) + 1
    return UNSTATED_WAIT_SECONDS
