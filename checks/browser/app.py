"""The app under test, from its start to the end of everything that it started."""

import socket
import time
from collections.abc import Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager
from math import inf
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event

from checks import process
from checks.browser.plan import Plan, address
from checks.spool import Spool
from checks.text.redact import Redact


class AppError(Exception):
    def __init__(self, reason: str, output: str = "") -> None:
        super().__init__(reason)
        self.output = output


@contextmanager
def running(plan: Plan, environ: Mapping[str, str], interrupted: Event, redact: Redact) -> Iterator[None]:
    """Enters when the app listens at each address. Raises AppError if it never does, or if it exits."""
    if not plan.start:
        yield
        return
    addresses = list(dict.fromkeys(map(address, plan.urls)))
    for host, port in filter(_listens, addresses):
        raise AppError(f"Something else already listens on {host}:{port}. Stop it, or give the app another port.")
    stop = Event()
    with TemporaryDirectory(prefix="whyred-") as scratch:
        with closing(Spool(Path(scratch, "output"))) as spool, ThreadPoolExecutor(1) as pool:
            app = pool.submit(
                process.run,
                plan.start,
                Path.cwd(),
                environ,
                write=spool.write,
                timeout=inf,
                interrupted=stop,
                sweep=True,
            )
            try:
                if not (fault := _await(app, addresses, plan.start_timeout, interrupted)):
                    yield
                    fault = f"The app {_ended(app.result())} while its pages were open." if app.done() else ""
            finally:
                stop.set()
        if fault:
            raise AppError(fault, spool.excerpt(redact).text)


def _await(app: Future[process.Ending], addresses: list[tuple[str, int]], seconds: float, interrupted: Event) -> str:
    deadline = time.monotonic() + seconds
    for host, port in addresses:
        while not _listens((host, port)):
            if app.done():
                return f"The app {_ended(app.result())} before it listened on {host}:{port}. --start must keep running."
            if interrupted.wait(process.POLL_SECONDS) or time.monotonic() > deadline:
                return f"The app did not listen on {host}:{port} in {seconds:g} s. Check the port and --start-timeout."
    return ""


def _ended(ending: process.Ending) -> str:
    return f"was ended by signal {ending.signal}" if ending.signal else f"exited with code {ending.exit_code}"


def _listens(where: tuple[str, int]) -> bool:
    try:
        socket.create_connection(where, timeout=1).close()
    except OSError:
        return False
    return True
