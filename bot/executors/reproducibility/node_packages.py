"""Tells the files that a package manager put in node_modules from those that were generated or copied there."""

import re
from functools import cache
from pathlib import Path

from bot.executors.local.layout import Layout
from bot.executors.reproducibility.manifests import INSTALL_HOOK, read_manifest
from checks.detect.project import table

_PACKAGE_FILE = re.compile(r"(.*?/node_modules/(?:\.pnpm/(?:[^/]+/)?node_modules/)?)((?:@[^/]+/)?[^/]+)/.*")
# npm, pnpm and the two Yarns list what they installed in these.
_INSTALL_RECORDS = (".package-lock.json", ".pnpm/lock.yaml", ".yarn-integrity", ".yarn-state.yml")
_PACKAGE_MANAGER_DIRECTORIES = (".bin", ".pnpm")
_INSTALL_DURATION_SECONDS = 2
# These install git hooks, apply versioned patches, or only check the package manager.
_HARMLESS_HOOK = re.compile(
    r"((npx (-y )?)?(husky|simple-git-hooks|lefthook|patch-package|only-allow|is-ci|echo|true|exit 0)[^;&|]*[;&| ]*)+"
)
_REMEDY = "give a `setup` that installs the packages, as the job does"


class NodePackages:
    def __init__(self, layout: Layout) -> None:
        self._project_names = {read_manifest(file).get("name") for file in layout.find_files("package.json")}
        self._read_install_record = cache(_read_install_record)

    def find_doubt(self, path: str) -> str | None:
        """`path` is in a node_modules directory."""
        match = _PACKAGE_FILE.fullmatch(path)
        if not match or match[2] in _PACKAGE_MANAGER_DIRECTORIES:
            return None
        directory, package = match.groups()
        if package in self._project_names:
            return f"node_modules holds a copy of the project's package {package}; {_REMEDY}"
        manifest = Path(directory, package, "package.json")
        record, recorded_at = self._read_install_record(directory)
        if not package.startswith(".") and manifest.is_file() and (not record or package in record):
            installed_at = max(recorded_at, manifest.stat().st_mtime)
            if Path(path).stat().st_mtime <= installed_at + _INSTALL_DURATION_SECONDS:
                return None
        return f"node_modules/{package} may be generated from the change; give a `setup` that generates it"


def find_install_hook_doubt(layout: Layout) -> str | None:
    """A hook of the project ran with the change's code when the borrowed packages were installed."""
    for file in layout.find_files("package.json"):
        if {"fixtures", "__fixtures__", "examples"}.isdisjoint(file.relative_to(layout.checkout).parts):
            for name, command in table(read_manifest(file), "scripts").items():
                if INSTALL_HOOK.fullmatch(name) and not _HARMLESS_HOOK.fullmatch(str(command)):
                    return f"the {name} script may have built node_modules from the change; {_REMEDY}"
    return None


def _read_install_record(directory: str) -> tuple[str, float]:
    """Returns the text and modification time of the nearest record. A workspace has one, at its root."""
    for parent in Path(directory).parents:
        for name in _INSTALL_RECORDS:
            record = parent / "node_modules" / name
            if record.is_file():
                return record.read_text(encoding="utf-8", errors="replace"), record.stat().st_mtime
    return "", 0
