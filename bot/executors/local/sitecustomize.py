"""Makes a Python process of a rerun import the project from the rerun's checkout, however it was installed.

This file is copied onto the path of the project's own interpreter, which may be as old as 3.8, beside a `config.json`.
"""

from __future__ import annotations

import importlib.util
import json
import os
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

HOOK_DIRECTORY = os.path.dirname(__file__)

with open(os.path.join(HOOK_DIRECTORY, "config.json"), encoding="utf-8") as file:
    CONFIG = json.load(file)


def is_within(path: str, directory: str) -> bool:
    return (path + os.sep).startswith(directory + os.sep)


def is_installed(path: str) -> bool:
    return not {"site-packages", "dist-packages"}.isdisjoint(path.split(os.sep))


def is_original(path: str) -> bool:
    """Whether `path` is part of the user's checkout, and not of an environment inside it."""
    if not is_within(path, CONFIG["original"]) or is_installed(path):
        return False
    excluded = [CONFIG["scratch"], sys.prefix, sys.base_prefix, *CONFIG["environments"]]
    return not any(is_within(path, directory) for directory in excluded)


def to_rerun(entry: str) -> str:
    path = os.path.realpath(entry)
    return CONFIG["checkout"] + path[len(CONFIG["original"]) :] if is_original(path) else entry


def is_imported_from_outside(module_name: str) -> bool:
    """Whether importing the module would load a copy of the project from outside the rerun."""
    spec = None if module_name in sys.modules else importlib.util.find_spec(module_name)
    if not spec:
        return False
    paths = map(os.path.realpath, spec.submodule_search_locations or [spec.origin or ""])
    return any(is_original(path) or (is_installed(path) and not is_within(path, CONFIG["scratch"])) for path in paths)


def list_editable_finders() -> list[Any]:
    return [finder for finder in sys.meta_path if "editable" in getattr(finder, "__module__", "")]


class RedirectingFinder:
    """An editable install can bring its own finder, which returns the user's checkout regardless of sys.path."""

    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None = None, target: ModuleType | None = None) -> ModuleSpec | None:
        for finder in list_editable_finders():
            spec = finder.find_spec(name, path, target) if hasattr(finder, "find_spec") else None
            if not spec or not spec.origin:
                continue
            origin = to_rerun(spec.origin)
            if origin != spec.origin and os.path.isfile(origin):
                return PathFinder.find_spec(name, path) or importlib.util.spec_from_file_location(name, origin)
        return None


def redirect_imports() -> None:
    sys.path[:] = [to_rerun(entry) for entry in sys.path if entry != HOOK_DIRECTORY]
    for directory, module_names in CONFIG["sources"].items():
        if any(map(is_imported_from_outside, module_names)):
            first_site_index = next((index for index, entry in enumerate(sys.path) if is_installed(entry)), 0)
            sys.path.insert(first_site_index, directory)
    if list_editable_finders():
        sys.meta_path.insert(0, RedirectingFinder)


def run_shadowed_sitecustomize() -> None:
    spec = PathFinder.find_spec("sitecustomize")
    if spec and spec.loader:
        spec.loader.exec_module(importlib.util.module_from_spec(spec))


if __name__ == "sitecustomize":
    redirect_imports()
    run_shadowed_sitecustomize()
