"""Makes calls at once. The threads are daemons, so a call that hangs never keeps the process from ending."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager, suppress
from functools import partial
from typing import TypeVar

_T = TypeVar("_T")


def start(call: Callable[..., _T], *arguments: object) -> Future[_T]:
    """Returns while the call runs."""
    return _start([partial(call, *arguments)], 1)[0]


@contextmanager
def run_in_background(call: Callable[..., _T], *arguments: object) -> Iterator[Future[_T]]:
    """Runs `call` during the block, and waits for it on exit even if the block raises or ignores the result."""
    future = start(call, *arguments)
    try:
        yield future
    finally:
        wait([future])


def at_once(calls: Iterable[Callable[[], _T]], most: int, deadline: float | None = None) -> list[Future[_T]]:
    """Waits for all, or until `deadline` on the monotonic clock. Then a late call's future is cancelled or not done."""
    futures = _start(calls, most, deadline)
    wait(futures, None if deadline is None else max(deadline - time.monotonic(), 0))
    for future in futures:
        future.cancel()
    return futures


def is_late(future: Future[_T]) -> bool:
    return future.cancelled() or not future.done()


def _start(calls: Iterable[Callable[[], _T]], most: int, deadline: float | None = None) -> list[Future[_T]]:
    waiting = deque((Future[_T](), call) for call in calls)
    futures = [future for future, _ in waiting]

    def work() -> None:
        with suppress(IndexError):
            while deadline is None or time.monotonic() < deadline:
                future, call = waiting.popleft()
                if future.set_running_or_notify_cancel():
                    try:
                        future.set_result(call())
                    except BaseException as error:
                        future.set_exception(error)

    for _ in futures[:most]:
        threading.Thread(target=work, name=__name__, daemon=True).start()
    return futures
