"""Makes a rerun's Python processes import the rerun's own copy of the project."""

import json
import os
import re
import shutil
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

from bot.executors.local.layout import Layout, copy_path, read_small_file
from bot.executors.local.python_environments import PythonEnvironments, list_environments
from bot.executors.reproducibility.changed_files import is_documentation
from bot.executors.reproducibility.python_packages import is_version_from_change

_PROJECT_FILES = ("pyproject.toml", "setup.py", "setup.cfg")
_SOURCE_LAYOUTS = ("", "src", "lib", "python")
_GENERATED_METADATA = re.compile(r"_{0,2}version_{0,2}\.py|.*\.egg-info")
_EXTENSION_MODULE = re.compile(r".*\.(so|pyd)")
_VERSION = re.compile(r"^_*version[\w =:]*[\"' ](\d[\w.+-]*)", re.IGNORECASE | re.MULTILINE)
_BORROWED_MTIME = 1_000_000_000  # old enough for any build to replace the file, which then shows


class PythonProject:
    def __init__(self, layout: Layout, original_environ: Mapping[str, str], *, borrow_packages: bool) -> None:
        self._layout = layout
        self._borrow_packages = borrow_packages
        self._hook_directory = layout.scratch / "hook"
        self._borrowed_extensions: list[Path] = []
        self._borrowed_metadata: list[Path] = []
        self.environments = PythonEnvironments(
            layout, original_environ, self._hook_directory, borrow_packages=borrow_packages
        )

    def redirect_imports(self, commands: str, environ: Mapping[str, str]) -> dict[str, str]:
        """Creates the overlays and the import hook. Returns `environ` for them."""
        layout = self._layout
        variables = self.environments.create_overlays(commands, environ)
        sources = dict(self._list_sources())
        self._copy_build_outputs(sources)
        self._hook_directory.mkdir()
        shutil.copy(Path(__file__).with_name("sitecustomize.py"), self._hook_directory)
        environments = list_environments(layout.original, layout.unversioned)
        config = {
            "original": str(layout.original),
            "checkout": str(layout.checkout),
            "scratch": str(layout.scratch),
            "environments": [str(layout.original / name) for name in environments],
            "sources": sources,
        }
        (self._hook_directory / "config.json").write_text(json.dumps(config))
        search_path = filter(None, [str(self._hook_directory), variables.get("PYTHONPATH")])
        return variables | {"PYTHONPATH": os.pathsep.join(search_path)}

    def find_doubts(self, read_paths: Collection[str]) -> Iterator[str]:
        """Covers the build outputs that were copied from the change's checkout."""
        for extension in self._borrowed_extensions:
            if str(extension) not in read_paths or not extension.exists():
                continue
            if extension.stat().st_mtime != _BORROWED_MTIME:
                continue
            for name in sorted(self._layout.changed):
                if _may_be_compiled_into(name, extension):
                    yield f"{extension.name} may be compiled from the change's {name}; give a `setup` that builds it"
        for file in self._borrowed_metadata:
            versions = _VERSION.findall(read_small_file(file)) if str(file) in read_paths else []
            if any(is_version_from_change(version, self._layout) for version in versions):
                yield f"it read the change's version from {file.name}; give a `setup` that installs the project"

    def _list_sources(self) -> Iterator[tuple[str, list[str]]]:
        """Yields each directory that an installed copy of the project may come from, with its module names."""
        layout = self._layout
        projects = {layout.checkout, *(file.parent for name in _PROJECT_FILES for file in layout.find_files(name))}
        for directory in sorted(project / source for project in projects for source in _SOURCE_LAYOUTS):
            entries = [entry for entry in directory.glob("[!_.]*") if entry.stem.isidentifier()]
            module_names = [entry.stem for entry in entries if entry.suffix == ".py" or any(entry.glob("**/*.py"))]
            if module_names:
                yield str(directory), module_names

    def _copy_build_outputs(self, sources: Mapping[str, list[str]]) -> None:
        """Copies version files, metadata and extension modules from the user's checkout or installed copy."""
        layout = self._layout
        copies = [(layout.original / name, layout.checkout / name) for name in layout.unversioned]
        for site_directory in self.environments.site_directories if self._borrow_packages else ():
            for directory, module_names in sources.items():
                installed = [file for name in module_names for file in (site_directory / name).rglob("*.*")]
                copies += [(file, directory / file.relative_to(site_directory)) for file in installed]
        for source, target in copies:
            is_extension = _EXTENSION_MODULE.fullmatch(source.name)
            if not (is_extension or _GENERATED_METADATA.fullmatch(source.name)):
                continue
            is_changed = layout.get_checkout_name(str(target)) in layout.changed
            if source.exists() and target.parent.is_dir() and not target.exists() and not is_changed:
                copy_path(source, target)
                if is_extension:
                    os.utime(target, (_BORROWED_MTIME, _BORROWED_MTIME))
                    self._borrowed_extensions.append(target)
                else:
                    self._borrowed_metadata.append(target / "PKG-INFO" if target.is_dir() else target)


def _may_be_compiled_into(name: str, extension: Path) -> bool:
    """Cython and mypyc compile a Python module into an extension of the same name."""
    if name.endswith((".py", ".pyi")):
        return Path(name).stem in ("setup", "build", extension.name.partition(".")[0])
    return not is_documentation(name)
