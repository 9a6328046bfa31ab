"""What confinement adds to one rerun: each command, started directly and through the launcher. Linux only."""

import os
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from threading import Event

from benchmarks.measure import ROOT
from bot.executors.confinement.protocol import Policy
from bot.executors.confinement.shell import ConfinedShell
from bot.executors.local.home import create_private_home
from bot.executors.local.layout import Layout
from bot.executors.local.package_caches import get_cache_variables
from bot.executors.local.toolchains import Toolchains
from checks import process

sys.path.append(str(ROOT / "scripts"))

import environments

ROUNDS = 11
FILES = {
    "test_small.py": "def test_total():\n    assert 10 == 10\n",
    "test_large.py": (
        "import pytest\n@pytest.mark.parametrize('index', range(1000))\n"
        "def test_save(index, tmp_path):\n    (tmp_path / 'file').write_text('x')\n"
    ),
    "total.test.js": "test('total', () => expect(10).toBe(10))\n",
    "go.mod": "module example.com/shop\ngo 1.21\n",
    "total_test.go": 'package shop\n\nimport "testing"\n\nfunc TestTotal(t *testing.T) {}\n',
}
COMMANDS = {
    "`true`": "true",
    "pytest, 1 test": "pytest -q test_small.py",
    "vitest, 1 test": "vitest run --globals",
    "go, 1 test": "go test -count=1 ./...",
    "pytest, 1,000 tests that each write a file": "pytest -q test_large.py",
}


def measure_seconds(shell, command, cwd, environ):
    output = []
    started_at = time.perf_counter()
    ending = shell(command, cwd, environ, write=output.append, timeout=300, interrupted=Event())
    if ending.status != "passed":
        sys.exit(b"".join(output).decode())
    return time.perf_counter() - started_at


environments.programs()
with TemporaryDirectory() as directory:
    layout = Layout(Path(directory, "shop"), Path.home(), Path(directory, "scratch").resolve())
    layout.checkout.mkdir(parents=True)
    for name, text in FILES.items():
        (layout.checkout / name).write_text(text)
    environ = os.environ | {"PATH": environments.path_with(*environments.PROGRAM_FOLDERS)}
    rules = Toolchains(layout, environ, "").get_access_rules()
    environ |= create_private_home(layout, environ) | get_cache_variables(environ, Path.home())

    print(f"| Median of {ROUNDS} | Direct | Confined | Added |\n|---|--:|--:|--:|")
    for label, command in COMMANDS.items():
        confined_shell = ConfinedShell(Policy(paths=rules, network="packages"))
        rounds = [
            [measure_seconds(shell, command, layout.checkout, environ) for shell in (process.run, confined_shell)]
            for _ in range(ROUNDS + 1)
        ]
        log = confined_shell.log
        if problem := log["unconfined_reason"] or log["denied_paths"] or log["denied_services"]:
            sys.exit(f"{label} was not confined cleanly: {problem}")
        direct, confined = map(median, zip(*rounds[1:], strict=True))
        print(f"| {label} | {direct:.2f} s | {confined:.2f} s | {confined - direct:.2f} s |")
