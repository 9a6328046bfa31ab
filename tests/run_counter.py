"""Counts how often a project's test ran on each side, and lets that test read the count.

A confined rerun cannot write outside its directories. So the project reports each run by a signal, the handler appends
to a file, and the next run reads that file's size.
"""

import os
import signal
from contextlib import contextmanager

# The module luck.py of a project. LUCK_MAIN and LUCK_CHANGE give each side's successive runs; "x" is an unlucky one.
LUCK = """\
import os, signal

def unlucky():
    side = "change" if os.path.exists("CHANGELOG") else "main"
    run_index = os.stat(os.path.join(os.environ["COUNTER_DIRECTORY"], side)).st_size
    os.kill(int(os.environ["COUNTER_PID"]), signal.SIGUSR1 if side == "main" else signal.SIGUSR2)
    return os.environ.get("LUCK_" + side.upper(), "")[run_index : run_index + 1] == "x"
"""


@contextmanager
def count_runs(directory, monkeypatch):
    """Yields a function that returns the count of "main" or "change"."""
    files = {signal.SIGUSR1: directory / "main", signal.SIGUSR2: directory / "change"}

    def count_run(number, _frame):
        with files[number].open("a") as file:
            file.write(".")

    for file in files.values():
        file.touch()
    monkeypatch.setenv("COUNTER_DIRECTORY", str(directory))
    monkeypatch.setenv("COUNTER_PID", str(os.getpid()))
    previous_handlers = {number: signal.signal(number, count_run) for number in files}
    try:
        yield lambda side: (directory / side).stat().st_size
    finally:
        for number, handler in previous_handlers.items():
            signal.signal(number, handler)
