"""The programs of tests/e2e that come from the system's packages. Installing them takes root on Debian or Ubuntu."""

from __future__ import annotations

import os
import platform
import shutil
import sys

import venvs

IMAGE_TOOLS = ["buildah", "debootstrap"]
BROWSERS = ["chromium", "chromium-browser", "google-chrome"]
NO_BROWSER = f"The browser tests need one of {', '.join(BROWSERS)} on PATH. On Debian: sudo apt-get install chromium"


def is_usable() -> bool:
    return bool(shutil.which("apt-get")) and os.geteuid() == 0


def browser() -> str | None:
    return next(filter(None, map(shutil.which, BROWSERS)), None)


def install() -> None:
    """All in one call, before any test starts: apt lets one process in at a time."""
    if is_usable():
        missing = [name for name in IMAGE_TOOLS if not shutil.which(name)]
        if not browser() and platform.freedesktop_os_release()["ID"] == "debian":  # Ubuntu's is a snap
            missing.append("chromium")
        if missing:
            quietly = {"DEBIAN_FRONTEND": "noninteractive"}
            venvs.call("apt-get", "update", "-qq", cwd=venvs.ROOT)
            venvs.call("apt-get", "install", "-qq", "--no-install-recommends", *missing, cwd=venvs.ROOT, env=quietly)
    if not browser():
        print(NO_BROWSER, file=sys.stderr)
