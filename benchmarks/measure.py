"""Measures whole processes, start-up included. Linux and macOS."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from statistics import median
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent
WHYRED = (sys.executable, "-I", ROOT / "whyred.py")
RSS_PER_MIB = 2**20 if sys.platform == "darwin" else 2**10


class Cost(NamedTuple):
    """Seconds for a process and its children, and the peak RSS of the largest among them.

    Linux starts a child's peak at its parent's, so a benchmark that holds much memory inflates what it measures.
    """

    wall: float
    cpu: float
    mib: float


def measure(*command: str | Path, cwd: Path, env: Mapping[str, str] | None = None, status: int = 0) -> Cost:
    """Runs a command once. Another exit code than `status` ends the benchmark: a crash is no result."""
    with tempfile.TemporaryFile("w+", errors="replace") as output:
        start = time.perf_counter()
        process = subprocess.Popen(command, cwd=cwd, env=env, stdin=subprocess.DEVNULL, stdout=output, stderr=output)
        _, ended, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(ended)
        if process.returncode != status:
            output.seek(0)
            sys.exit(f"{output.read()}\n{command} exited with {process.returncode}")
    return Cost(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / RSS_PER_MIB)


def compare(cases: Mapping[str, Callable[[], Cost]], rounds: int) -> dict[str, Cost]:
    """Prints and returns each case's medians. The first case is the peer that ratios refer to.

    Cases take turns, so a busy spell costs them all alike. One more round comes first, and is not counted.
    """
    runs = [{name: case() for name, case in cases.items()} for _ in range(rounds + 1)][1:]
    costs = {name: Cost(*map(median, zip(*(run[name] for run in runs), strict=True))) for name in cases}
    peer = next(iter(costs.values()))
    print(f"| Median of {rounds} | Wall | Range | Ratio | CPU | Peak RSS |\n|---|--:|--:|--:|--:|--:|")
    for name, (wall, cpu, mib) in costs.items():
        walls = [run[name].wall for run in runs]
        spread = f"{min(walls):.2f}-{max(walls):.2f} s"
        print(f"| {name} | {wall:.2f} s | {spread} | {wall / peer.wall:.2f} | {cpu:.2f} s | {mib:.0f} MiB |")
    return costs
