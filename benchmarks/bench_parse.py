"""What `whyred parse` costs on large JUnit reports, beside the least that Python can do and beside junitparser."""

import json
import subprocess
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.measure import ROOT, WHYRED, Cost, compare, measure

TESTS = 500_000
ROUNDS = 3
EXPAT = """
import sys
from xml.parsers import expat
counts = dict.fromkeys(("testcase", "failure", "error", "skipped"), 0)
def start(tag, attributes):
    if tag in counts:
        counts[tag] += 1
for name in sys.argv[1:]:
    parser = expat.ParserCreate()
    parser.StartElementHandler, parser.EndElementHandler = start, lambda tag: None
    with open(name, "rb") as file:
        parser.ParseFile(file)
print(counts)
"""
JUNITPARSER = """
import sys
from junitparser import JUnitXml
print(sum(not case.is_passed for name in sys.argv[1:] for suite in JUnitXml.fromfile(name) for case in suite))
"""


def costs(tests: int, files: int) -> dict[str, Cost]:
    print(f"\n{tests:,} tests in {files:,} file{'s' * (files > 1)}\n")
    with TemporaryDirectory() as folder:
        generate = [sys.executable, ROOT / "benchmarks/gen_reports.py", folder, f"--tests={tests}", f"--files={files}"]
        written = json.loads(subprocess.check_output(generate))
        names = sorted(file.name for file in Path(folder).iterdir())
        counts = subprocess.check_output([*WHYRED, "parse", *names], cwd=folder, text=True).splitlines()[-1]
        passed = tests - written["failed"] - written["skipped"]
        if counts != f"junit: {passed} passed, {written['failed']} failed, {written['skipped']} skipped":
            sys.exit(f"whyred read {counts} from {written}")
        commands = {
            "expat, counting": (sys.executable, "-c", EXPAT),
            "junitparser": (sys.executable, "-c", JUNITPARSER),
            "whyred": (*WHYRED, "parse", "--json"),
        }
        cases = {name: partial(measure, *command, *names, cwd=Path(folder)) for name, command in commands.items()}
        return compare(cases, ROUNDS)


small = costs(TESTS // 10, 1)["whyred"]
for files in (1, 2_500):
    expat, _, whyred = costs(TESTS, files).values()
    print(f"\n{whyred.cpu / expat.cpu:.2f} times expat's CPU (target 3) and {whyred.mib:.0f} MiB (target 100).")
    if files == 1:
        print(f"Ten times the tests take {whyred.cpu / small.cpu:.1f} times the CPU (target 10).")
