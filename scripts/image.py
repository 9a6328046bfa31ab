"""What building the image takes on a machine with no Docker and no registry: buildah, a base, and the wheels.

It needs root on Debian or Ubuntu, because it runs debootstrap.
"""

import platform
import re
import subprocess
import tempfile
from pathlib import Path

import environments
import venvs
from venvs import REQUIREMENTS

FOLDER = environments.CACHE / "image"
BASE_PACKAGES = "ca-certificates,python3,python3-venv"  # what the official Python image has


def base() -> Path:
    """A tar file of this machine's own release, with Python in it."""
    release = platform.freedesktop_os_release()
    suite, components = release["VERSION_CODENAME"], "main,universe" if release["ID"] == "ubuntu" else "main"
    folder, stamp = FOLDER / "base", venvs.fingerprint(suite, BASE_PACKAGES)
    if not venvs.is_current(folder, stamp):
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=FOLDER) as scratch:
            options = ["--variant=minbase", f"--components={components}", f"--include={BASE_PACKAGES}"]
            venvs.call("debootstrap", *options, suite, f"{scratch}/root", _mirror(suite), cwd=FOLDER)
            unused = [f"--exclude=./{path}/*" for path in ("dev", "var/cache/apt", "usr/share/doc", "usr/share/locale")]
            venvs.call("tar", "--create", "--file=base.tar", *unused, f"--directory={scratch}/root", ".", cwd=folder)
        venvs.mark_current(folder, stamp)
    return folder / "base.tar"


def wheels(python_version: str) -> Path:
    """Downloaded out here, where pip knows the machine's index and certificates."""
    lists = [REQUIREMENTS / "build.txt", REQUIREMENTS / "runtime.txt"]
    folder, stamp = FOLDER / "wheels", venvs.fingerprint(python_version, *lists)
    if not venvs.is_current(folder, stamp):
        # pip would choose between two pins by its own Python's version, so uv chooses first.
        version, chosen = f"--python-version={python_version}", FOLDER / "wheels.txt"
        uv = [venvs.find_uv(environments.CACHE), "pip", "compile", "--quiet", "--no-deps", version]
        venvs.call(*uv, f"--output-file={chosen}", *lists, cwd=FOLDER)
        pip = [environments.python("pip"), "-m", "pip", "download", "--quiet", "--no-deps", version]
        venvs.call(*pip, "--only-binary=:all:", f"--dest={folder}", f"--requirement={chosen}", cwd=FOLDER)
        venvs.mark_current(folder, stamp)
    return folder


def _mirror(suite: str) -> str:
    """Where this machine's apt gets the release from."""
    query = ["apt-get", "indextargets", "--no-release-info", "--format", "$(REPO_URI)"]
    found = subprocess.check_output([*query, f"Release: {suite}", "Component: main"], text=True).split()[0]
    if listed := re.fullmatch(r"mirror\+file:(.+?)/?", found):
        return re.findall(r"(?m)^https?://\S+", Path(listed[1]).read_text())[0]
    return found
