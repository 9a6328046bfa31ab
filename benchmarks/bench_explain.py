"""`whyred explain` on large logs, beside a plain pass that searches each line for `error|fail`."""

import subprocess
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.measure import WHYRED, compare, measure

TIME = "2026-08-22T10:00:00.1234567Z "
CAUSE = "src/cart.c:3:7: error: no total"
PLAIN = """
import collections, re, sys
lines = open(sys.argv[1], errors="replace")
print(*collections.deque(filter(re.compile("error|fail", re.I).search, lines), 50))
"""


def write(log: Path, megabytes: int, *, cause_after: int, separator: str = "\n") -> Path:
    with log.open("w") as file:
        for megabyte in range(1, megabytes + 1):
            tests = range(megabyte * 10_000, (megabyte + 1) * 10_000)
            file.writelines(
                f"{TIME}tests/test_errors.py::test_case_{test} PASSED".ljust(99) + separator for test in tests
            )
            if megabyte == cause_after:
                file.write(f"\n{TIME}{CAUSE}\n")
        file.write(f"{TIME}##[error]Process completed with exit code 1.\n")
    return log


with TemporaryDirectory() as name:
    folder = Path(name)
    logs = {
        "100 MB": write(folder / "large", 100, cause_after=100),
        "10 MB": write(folder / "small", 10, cause_after=10),
        "100 MB, the cause 90 MB from the end": write(folder / "far", 100, cause_after=10),
        "one line of 10 MB": write(folder / "line", 10, cause_after=10, separator=" "),
    }
    cases = {"A plain search, 100 MB": partial(measure, sys.executable, "-c", PLAIN, logs["100 MB"], cwd=folder)}
    for title, log in logs.items():
        command = (*WHYRED, "explain", log, "--json")
        if CAUSE not in subprocess.check_output(command, cwd=folder, text=True):
            sys.exit(f"{title}: the cause was not found")
        cases[f"`whyred explain`, {title}"] = partial(measure, *command, cwd=folder)
    _, large, small, *_ = compare(cases, rounds=3).values()
    print(f"\n100 MB takes {large.wall:.1f} s (target 5) and {large.mib:.0f} MiB (target 150).")
    print(f"Ten times the input takes {large.wall / small.wall:.1f} times as long (target 10).")
