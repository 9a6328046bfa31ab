"""Tells the files of third-party Python distributions from those that were installed from the project."""

import csv
import os
import re
from functools import cache, lru_cache
from pathlib import Path

from bot.executors.local.layout import Layout, read_small_file
from bot.executors.reproducibility.manifests import read_manifest
from checks.detect.project import table

_SITE_DIRECTORY = re.compile(r".*?/(site|dist)-packages(?=/|$)")
_BYTECODE = re.compile(r"__pycache__/([^./]+)\.[^/]*$")
# Installers write these to make a package importable. They hold paths, and none of the project's code.
_IMPORT_HOOK = re.compile(r"[^/]*\.(pth|egg-link)|(_virtualenv|__editable__[^/]*|_+editable[^/]*)\.py")
_COMPUTED_REQUIREMENTS = re.compile(
    r"(install_requires|extras_require) *= *[\w(]|\*\*\w+|^(dependencies|optional-[\w.-]+) *= *\{ *file", re.MULTILINE
)
_SCRIPT_ROW = re.compile(r"(\.\./)+(bin|Scripts)/[^/]+,")
_METADATA_DIRECTORY = re.compile(r"[^/]+?-([^-/]+)(-py[\d.]+)?\.(dist|egg)-info(?=/|$)")


class PythonPackages:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._list_third_party_files = cache(self._read_third_party_files)
        self._changed_suffixes = {
            name.split("/", depth)[-1] for name in layout.changed for depth in range(name.count("/") + 1)
        }

    def find_doubt(self, path: str) -> str | None:
        """`path` is in a site-packages directory."""
        site_directory = get_site_directory(path) or ""
        name = _BYTECODE.sub(r"\1.py", path.removeprefix(f"{site_directory}/"))
        if _IMPORT_HOOK.fullmatch(name):
            return None
        is_third_party = f"{site_directory}/{name}" in self._list_third_party_files(site_directory)
        if is_third_party and name not in self._changed_suffixes:
            return None
        if metadata := _METADATA_DIRECTORY.match(name):
            if name.endswith(("METADATA", "PKG-INFO")) and is_version_from_change(metadata[1], self._layout):
                return f"it read the change's version from {metadata[0]}; give a `setup` that installs the project"
            return None
        if site_directory.startswith("/usr/lib/"):  # the distribution's packages have no RECORD
            return None
        return f"it used an installed copy of the project's {name}; give a `setup` that installs the project"

    def is_package_program(self, path: str) -> bool:
        """Whether `path` is a program that a third-party distribution put in its environment's bin directory."""
        site_directories = Path(path).parent.parent.glob("lib/python*/site-packages")
        return any(path in self._list_third_party_files(str(directory)) for directory in site_directories)

    def _read_third_party_files(self, site_directory: str) -> set[str]:
        files: set[str] = set()
        for metadata_directory in Path(site_directory).glob("*.dist-info"):
            if not is_project_distribution(metadata_directory, self._layout):
                files.update(list_distribution_files(metadata_directory))
        return files


def find_changed_requirements_source(layout: Layout) -> str | None:
    """Returns a changed file from which a manifest computes its requirements."""
    for basename in ("setup.py", "setup.cfg", "pyproject.toml"):
        for manifest in layout.find_files(basename):
            text = read_small_file(manifest)
            if not _COMPUTED_REQUIREMENTS.search(text):
                continue
            words = set(re.findall(r"[\w-]+", text))
            for name in sorted(layout.changed):
                path = Path(name)
                module = path.parent.name if path.stem == "__init__" else path.stem
                if module in words and path.suffix in (".py", ".txt", ".in", ".json"):
                    return name
    return None


def is_version_from_change(version: str, layout: Layout) -> bool:
    pattern = re.compile(rf"(?<![\w.]){re.escape(version)}(?![\w.])")
    for name in layout.changed:
        old_text, new_text = read_small_file(layout.checkout / name), read_small_file(layout.original / name)
        if len(pattern.findall(new_text)) > len(pattern.findall(old_text)) and "version" in (name + new_text).lower():
            return True
    return False


def get_site_directory(path: str) -> str | None:
    match = _SITE_DIRECTORY.match(path)
    return match[0] if match else None


def list_distribution_files(metadata_directory: Path, *, only_scripts: bool = False) -> list[str]:
    record = metadata_directory / "RECORD"
    lines = record.read_text(encoding="utf-8", errors="replace").splitlines() if record.is_file() else []
    if only_scripts:
        lines = list(filter(_SCRIPT_ROW.match, lines))
    return [os.path.normpath(f"{metadata_directory.parent}/{row[0]}") for row in csv.reader(lines) if row]


def is_project_distribution(metadata_directory: Path, layout: Layout) -> bool:
    origin = str(read_manifest(metadata_directory / "direct_url.json").get("url"))
    if f"{origin}/".startswith(f"{layout.original.as_uri()}/"):
        return True
    return _normalize_name(metadata_directory.name.partition("-")[0]) in _list_project_names(layout)


@lru_cache(maxsize=1)
def _list_project_names(layout: Layout) -> set[str]:
    names = set()
    for manifest in map(read_manifest, layout.find_files("pyproject.toml")):
        names.add(str(table(manifest, "project").get("name") or table(manifest, "tool", "poetry").get("name")))
    for file in (*layout.find_files("setup.py"), *layout.find_files("setup.cfg")):
        names.update(re.findall(r"\bname *= *[\"']?([\w.-]+)", file.read_text(encoding="utf-8", errors="replace")))
    return set(map(_normalize_name, names))


def _normalize_name(name: str) -> str:
    return re.sub(r"[-_.]+", "_", name).lower()
