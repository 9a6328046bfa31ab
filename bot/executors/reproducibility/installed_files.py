"""The installed files that a rerun used. One that was built or copied from the change would bring the change along."""

import re
from collections.abc import Collection, Iterator
from pathlib import Path

from bot.executors.local.layout import Layout
from bot.executors.local.node_modules import CACHE_DIRECTORY
from bot.executors.local.toolchains import Toolchains
from bot.executors.reproducibility.node_packages import NodePackages
from bot.executors.reproducibility.python_packages import PythonPackages, get_site_directory

_SYSTEM_FILE = re.compile(r"/(usr/(?!local/)|lib|s?bin/|etc/|proc/|sys/|dev/|run/|var/|nix/|snap/)")
_STANDARD_LIBRARY = re.compile(r"/lib/(lib)?python\d|/pyvenv\.cfg$")


class InstalledFiles:
    def __init__(self, layout: Layout, toolchains: Toolchains, change_started_at: float) -> None:
        self._layout = layout
        self._toolchains = toolchains
        self._change_started_at = change_started_at
        self._python = PythonPackages(layout)
        self._node = NodePackages(layout)

    def find_doubts(self, read_paths: Collection[str]) -> Iterator[str]:
        for path in read_paths:
            installed_path = self._get_installed_path(path)
            if installed_path and self._may_postdate_change(installed_path):
                doubt = self._find_doubt(installed_path)
                if doubt:
                    yield doubt

    def _get_installed_path(self, path: str) -> str | None:
        """Returns where the user has the file, or None if it is the rerun's own."""
        if not path.startswith(f"{self._layout.scratch}/"):
            return path
        name = self._layout.get_checkout_name(path) or ""
        is_borrowed = name.startswith(tuple(f"{directory}/" for directory in self._layout.borrowed_node_modules))
        if is_borrowed and not CACHE_DIRECTORY.search(path):
            return str(self._layout.original / name)
        return None

    def _may_postdate_change(self, path: str) -> bool:
        return Path(path).is_file() and Path(path).stat().st_ctime >= self._change_started_at

    def _find_doubt(self, path: str) -> str | None:
        if get_site_directory(path):
            return self._python.find_doubt(path)
        if self._toolchains.is_managed_file(path):
            return None
        if "/node_modules/" in path:
            return self._node.find_doubt(path)
        is_system_file = _SYSTEM_FILE.match(path) and not path.startswith(f"{self._layout.original}/")
        if is_system_file or _STANDARD_LIBRARY.search(path) or self._toolchains.is_toolchain_file(path):
            return None
        if self._python.is_package_program(path):
            return None
        return f"it used the installed {Path(path).name}, which may be built from the change; have `setup` install it"
