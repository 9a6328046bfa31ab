"""The Action's own Plan and Install steps, beside `python -m venv` and `pip install` of the same pins."""

import os
import shutil
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.measure import ROOT, Cost, compare, measure

STEPS = 'for step in plan install; do bash "$GITHUB_ACTION_PATH/scripts/action.sh" $step; done'
PIP = 'python3 -m venv venv; venv/bin/pip install --no-cache-dir -r "$GITHUB_ACTION_PATH/requirements/action.txt"'


def job(script: str, *, folder: Path, has_uv: bool = False) -> Cost:
    """Runs a script as a new job would: with an empty RUNNER_TEMP."""
    temp = folder / "temp"
    shutil.rmtree(temp, ignore_errors=True)
    temp.mkdir()
    environ = os.environ | {
        "PATH": os.environ["PATH"] if has_uv else f"{folder / 'shims'}{os.pathsep}{os.environ['PATH']}",
        "RUNNER_TEMP": str(temp),
        "GITHUB_ACTION_PATH": str(ROOT),
        "GITHUB_OUTPUT": str(temp / "outputs"),
        "GITHUB_WORKSPACE": str(temp),
        "WHYRED_ACTION_MODE": "all",
    }
    return measure("bash", "-ec", script, cwd=temp, env=environ)


with TemporaryDirectory() as name:
    folder = Path(name)
    (folder / "shims").mkdir()
    (folder / "shims/uv").symlink_to(shutil.which("false") or "/bin/false")
    run = partial(job, folder=folder)
    run(f"{STEPS}; tar -czf ../cache.tgz whyred/cached")

    cases = {
        "`venv` and `pip install`": partial(run, PIP),
        "Action, cold": partial(run, STEPS),
        **({"Action, cold, with uv on PATH": partial(run, STEPS, has_uv=True)} if shutil.which("uv") else {}),
        "Action, cached": partial(run, f"tar -xzf ../cache.tgz; {STEPS}; grep -x false outputs"),
    }
    compare(cases, rounds=3)
    print(f"\nThe cached archive is {(folder / 'cache.tgz').stat().st_size / 2**20:.0f} MiB.")
