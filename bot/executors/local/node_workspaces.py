"""Provides the build output of the workspace packages that node_modules links to."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from bot.executors.local.layout import Layout, copy_path
from bot.executors.reproducibility.changed_files import is_documentation
from bot.executors.reproducibility.manifests import read_manifest
from checks.detect.project import table

_ENTRY_POINT_KEYS = ("main", "module", "types", "typings", "exports", "bin")
_DEPENDENCY_KEYS = ("dependencies", "devDependencies", "peerDependencies", "optionalDependencies")


class NodeWorkspaces:
    """A package is identified by its directory in the rerun's checkout."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._manifests = {file.parent: read_manifest(file) for file in layout.find_files("package.json")}
        self._by_name = {str(manifest.get("name")): package for package, manifest in self._manifests.items()}
        self._changed_packages = set()
        for name in layout.changed:
            if not is_documentation(name):
                owners = (parent for parent in (layout.checkout / name).parents if parent in self._manifests)
                self._changed_packages.add(next(owners, layout.checkout))

    def provide_outputs(self, packages: Iterable[Path], run_build: Callable[[Path], bool]) -> Iterator[str]:
        """Copies output that the change cannot have affected, and builds the rest. Yields a doubt for each failure."""
        root = self._layout.checkout
        for package in self._sort_dependencies_first(sorted(packages), set()):
            missing = [name for name in self._list_outputs(package) if not (root / name).exists()]
            if not missing:
                continue
            if self._changed_packages.isdisjoint([root, *self._sort_dependencies_first([package], set())]):
                for name in missing:
                    copy_path(self._layout.original / name, root / name)
                continue
            builders = [owner for owner in (package, root) if "build" in table(self._manifests.get(owner), "scripts")]
            if not (builders and run_build(builders[0])):
                yield f"{missing[0]} could not be built there; give a `setup` that builds it"

    def _sort_dependencies_first(self, packages: list[Path], visited: set[Path]) -> Iterator[Path]:
        for package in packages:
            if package not in visited:
                visited.add(package)
                names = [name for key in _DEPENDENCY_KEYS for name in table(self._manifests.get(package), key)]
                dependencies = [self._by_name[name] for name in names if name in self._by_name]
                yield from self._sort_dependencies_first(dependencies, visited)
                yield package

    def _list_outputs(self, package: Path) -> list[str]:
        """Returns the user's unversioned paths that hold an entry point of the package."""
        entry_json = json.dumps([self._manifests.get(package, {}).get(key) for key in _ENTRY_POINT_KEYS])
        entry_points = [package / path for path in re.findall(r'"([^"]+)"', entry_json)]
        return [
            name
            for name in self._layout.unversioned
            if not name.endswith("node_modules")
            and any(entry_point.is_relative_to(self._layout.checkout / name) for entry_point in entry_points)
        ]
