"""Makes virtual environments from requirements/*.txt with uv. Runs on Python 3.8 and newer."""

from __future__ import annotations

import hashlib
import os
import re
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
REQUIREMENTS = ROOT / "requirements"
BIN = "Scripts" if os.name == "nt" else "bin"
STAMP = ".whyred-stamp"

# pip's and uv's settings on how to reach an index apply to us. Those on what to install, and where, are the project's.
INSTALLER_SETTING = re.compile("(PIP|UV)_|(VIRTUAL_ENV|CONDA_PREFIX|PYTHONPATH|PYTHONHOME)$")
NETWORK_SETTING = re.compile("INDEX|FIND_LINKS|MIRROR|PROXY|CERT|TLS|HOST|KEYRING|TIMEOUT|RETRIES|OFFLINE|DOWNLOADS")


def call(*command: str | Path, cwd: Path, env: dict[str, str] | None = None) -> None:
    """Runs a step of set-up, with its output on standard error. A failure ends the script."""
    environ = {k: v for k, v in os.environ.items() if not INSTALLER_SETTING.match(k) or NETWORK_SETTING.search(k)}
    if subprocess.call(command, cwd=cwd, env={**environ, **(env or {})}, stdout=sys.stderr):
        sys.exit(f"Set-up stopped, because this command failed: {' '.join(map(str, command))}")


def works(*command: str | Path, cwd: Path) -> bool:
    try:
        return subprocess.run(command, cwd=cwd, capture_output=True).returncode == 0
    except OSError:
        return False


def python_in(venv: Path) -> Path:
    return venv / BIN / ("python.exe" if os.name == "nt" else "python")


def fingerprint(*inputs: str | Path) -> str:
    """A digest of these strings and of what these files hold."""
    parts = (each.read_bytes() if isinstance(each, Path) else each.encode() for each in inputs)
    return hashlib.sha256(b"\0".join(parts)).hexdigest()[:24]


def is_current(folder: Path, stamp: str) -> bool:
    return (folder / STAMP).exists() and (folder / STAMP).read_text() == stamp


def mark_current(folder: Path, stamp: str) -> None:
    (folder / STAMP).write_text(stamp)


def find_uv(scratch: Path) -> Path:
    """The machine's uv, else the pinned one, which pip puts under `scratch`."""
    scratch.mkdir(parents=True, exist_ok=True)
    pinned = REQUIREMENTS / "uv.txt"
    target = scratch / f"uv-{fingerprint(pinned)}"
    own = os.pathsep.join(str(target / name) for name in ("bin", "Scripts"))
    for found in (shutil.which("uv"), shutil.which("uv", path=own)):
        if found and works(found, "--version", cwd=scratch):  # a version manager's shim may lead nowhere
            return Path(found)
    python = Path(sys.executable)
    if not find_spec("pip"):
        call(python, "-I", "-m", "venv", scratch / "pip", cwd=scratch)
        python = python_in(scratch / "pip")
    options = ["--quiet", "--no-cache-dir", "--disable-pip-version-check", "--no-compile", "--require-hashes"]
    quiet = {"PIP_ROOT_USER_ACTION": "ignore", "PIP_USER": "0"}
    call(python, "-I", "-m", "pip", "install", *options, "--target", target, "-r", pinned, cwd=scratch, env=quiet)
    return Path(shutil.which("uv", path=own) or sys.exit(f"pip left no uv program in {target}"))


def for_recipes(folder: Path, usual: str) -> str:
    """The packages that the recipes of `folder` need. Playwright is large, so only those that browse get it."""
    files = [each / "dsh-checks.json" for each in (folder, *folder.parents)]
    recipes = next((file.read_bytes() for file in files if file.is_file()), b"")
    return "browsing" if re.search(rb"\bbrowse\b", recipes) else usual


def sync(venv: Path, name: str, scratch: Path, env: dict[str, str] | None = None) -> bool:
    """Makes `venv` hold just requirements/NAME.txt, and says whether there was anything to do.

    uv runs in `scratch`, so it finds no uv.toml, pyproject.toml or .python-version of the project under test.
    """
    requirements, python = REQUIREMENTS / f"{name}.txt", python_in(venv)
    stamp, usable = fingerprint(requirements), works(python, "-I", "-S", "-c", "", cwd=ROOT)
    if usable and is_current(venv, stamp):
        return False
    print(f"Installing requirements/{name}.txt into {venv}", file=sys.stderr)
    uv = find_uv(scratch)
    if not usable:
        shutil.rmtree(venv, ignore_errors=True)
        wanted = sys.executable if sys.version_info >= (3, 11) else ">=3.11"
        call(uv, "venv", "--quiet", "--no-project", "--python", wanted, venv, cwd=scratch, env=env)
    call(uv, "pip", "sync", "--quiet", "--require-hashes", "--python", python, requirements, cwd=scratch, env=env)
    mark_current(venv, stamp)
    return True
