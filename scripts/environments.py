"""The environments that the scripts work in. Each function installs one if need be, and says where it is."""

import os
import shutil
import sys
from pathlib import Path

import system_packages
import venvs
from venvs import BIN, REQUIREMENTS, ROOT

try:
    import tomllib
except ImportError:
    sys.exit(f"whyred needs Python 3.11 or newer, and {sys.executable} is {sys.version.split()[0]}.")

CACHE = ROOT / ".cache"
LISTS = tomllib.loads((REQUIREMENTS / "environments.toml").read_text())
NODE_MODULES = CACHE / "npm" / "node_modules"
GITHUB_OPENAPI = NODE_MODULES / "@octokit/openapi/generated/api.github.com.json"
PROGRAM_FOLDERS = [
    CACHE / "python/tools" / BIN,
    NODE_MODULES / ".bin",
    CACHE / "conda/programs/bin",
    CACHE / "conda/toolchains/bin",
]


def path_with(*folders: Path) -> str:
    return os.pathsep.join([*map(str, folders), os.environ["PATH"]])


def python(name: str) -> Path:
    """The interpreter of an environment that holds requirements/NAME.txt."""
    venv = CACHE / "python" / name
    venvs.sync(venv, name, CACHE)
    return venvs.python_in(venv)


def development() -> Path:
    """The programs of .venv: the development tools, and whyred itself, editable."""
    venv = ROOT / ".venv"
    if venvs.sync(venv, "dev", CACHE) or not shutil.which("whyred", path=venv / BIN):
        options = ["--quiet", "--no-deps", "--no-build-isolation", "--python", str(venvs.python_in(venv))]
        venvs.call(venvs.find_uv(CACHE), "pip", "install", *options, "--editable", ROOT, cwd=CACHE)
    return venv / BIN


def conda(name: str) -> Path:
    prefix, specs = CACHE / "conda" / name, LISTS["conda"][name]
    stamp = venvs.fingerprint(str(prefix), *specs)
    if not venvs.is_current(prefix, stamp):
        print(f"Installing {', '.join(specs)} into {prefix}", file=sys.stderr)
        installer = [python("rattler"), ROOT / "scripts/conda_install.py"]
        venvs.call(*installer, prefix, *specs, cwd=CACHE, env={"RATTLER_CACHE_DIR": str(CACHE / "conda-packages")})
        venvs.mark_current(prefix, stamp)
    return prefix


def npm(*arguments: str, cwd: Path) -> None:
    options = ["--ignore-scripts", "--no-audit", "--no-fund", "--no-update-notifier"]
    venvs.call("npm", *arguments, *options, cwd=cwd, env={"PATH": path_with(conda("programs") / "bin")})


def programs() -> None:
    """Everything that tests/e2e runs."""
    python("tools")
    python("dsh")
    system_packages.install()
    for name in LISTS["conda"]:
        conda(name)
    stamp = venvs.fingerprint(REQUIREMENTS / "npm/package-lock.json")
    if not venvs.is_current(NODE_MODULES, stamp):
        shutil.copytree(REQUIREMENTS / "npm", NODE_MODULES.parent, dirs_exist_ok=True)
        npm("ci", cwd=NODE_MODULES.parent)
        venvs.mark_current(NODE_MODULES, stamp)
