"""The dependencies that a rerun borrows from the user's machine, and the ways in which the change could affect them."""

import os
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from pathlib import Path

from bot.executors.local import node_modules
from bot.executors.local.layout import Layout, read_small_file
from bot.executors.local.node_workspaces import NodeWorkspaces
from bot.executors.local.python_project import PythonProject
from bot.executors.reproducibility import manifests
from bot.executors.reproducibility.changed_files import is_documentation
from bot.executors.reproducibility.job_state import find_variable_doubts
from bot.executors.reproducibility.node_packages import find_install_hook_doubt
from bot.executors.reproducibility.python_packages import find_changed_requirements_source
from checks.dotenv_files import parse_dotenv
from checks.report import Check

_DOTENV_FILE = re.compile(r"(.*/)?\.env(\..+)?")
_LOCK_FILE = re.compile(r"(.*/)?((Cargo|uv|poetry|pdm|yarn)\.lock|package-lock\.json|pnpm-lock\.yaml|go\.work\.sum)")
_INSTALLS_NODE_PACKAGES = re.compile(r"\b(npm|pnpm|bun|yarn) (ci|i|install)\b|\byarn *($|[;&]|--)", re.MULTILINE)
_SYNCS_PYTHON_PACKAGES = re.compile(r"\buv (sync|run(?!.* --(no-sync|no-project|active)))")
_NODE_RUNTIME = re.compile(r"/(node|nodejs|bun|deno)$|/node_modules/")
_MISSING_DEPENDENCY = re.compile(
    r"No module named|Cannot find (module|package)|Failed to resolve import|PackageNotFoundError|not found|ENOENT"
    r"|No such file"
)


class Dependencies:
    """Packages are borrowed, unless the change edits their manifests and the recipes install them."""

    def __init__(self, layout: Layout, setup: str | None, commands: str, original_environ: Mapping[str, str]) -> None:
        self._layout = layout
        self._commands = commands
        self._python_manifest = self._find_changed_manifest(manifests.PYTHON_MANIFEST)
        self._python_manifest = self._python_manifest or find_changed_requirements_source(layout)
        self._node_manifest = self._find_changed_manifest(manifests.NODE_MANIFEST)
        installs_python = bool(setup or _SYNCS_PYTHON_PACKAGES.search(commands))
        self.python = PythonProject(
            layout, original_environ, borrow_packages=not (installs_python and self._python_manifest)
        )
        self._dotenv_files: list[Path] = []
        self._linked_packages: set[Path] = set()
        self._workspace_doubts: list[str] = []
        self._setup_installs_node = bool(setup and (self._node_manifest or _INSTALLS_NODE_PACKAGES.search(setup)))

    def borrow_packages(self, environ: Mapping[str, str]) -> dict[str, str]:
        """Returns `environ` for the borrowed packages."""
        self._copy_local_files()
        if not self._setup_installs_node:
            self._linked_packages = node_modules.copy_node_modules(self._layout)
        has_python_sources = any(name.endswith(".py") for name in self._layout.files)
        if has_python_sources or self._python_manifest or "pip" in self._commands:
            return self.python.redirect_imports(self._commands, environ)
        return dict(environ)

    def provide_workspace_outputs(self, run_build: Callable[[Path], bool]) -> None:
        """Runs after `setup`, which may have built them."""
        if self._linked_packages:
            self._workspace_doubts += NodeWorkspaces(self._layout).provide_outputs(self._linked_packages, run_build)

    def find_doubts(self, check: Check, read_paths: Collection[str]) -> Iterator[str]:
        """`read_paths` are those of the recipe and its needs, without `setup`."""
        if self._python_manifest and self._uses_original_python_packages(read_paths):
            yield _describe_borrowed_packages(self._python_manifest)
        yield from self.python.find_doubts(read_paths)
        for file in self._dotenv_files:
            if str(file) in read_paths:
                yield from find_variable_doubts(self._layout, parse_dotenv(read_small_file(file)))
        if any(map(_NODE_RUNTIME.search, read_paths)):
            yield from self._find_node_doubts()
        manifest = self._python_manifest or self._node_manifest
        if manifest and any(_MISSING_DEPENDENCY.search(failure.message) for failure in check.failures):
            yield f"it may lack a package that the change removes from {manifest}; have `setup` install all of them"

    def _find_node_doubts(self) -> Iterator[str]:
        if self._node_manifest and not self._setup_installs_node:
            yield _describe_borrowed_packages(self._node_manifest)
        if self._layout.borrowed_node_modules and not all(map(is_documentation, self._layout.changed)):
            hook_doubt = find_install_hook_doubt(self._layout)
            if hook_doubt:
                yield hook_doubt
        yield from self._workspace_doubts

    def _uses_original_python_packages(self, read_paths: Collection[str]) -> bool:
        """The interpreter itself may be in the same bin directory as the packages' programs."""
        prefixes = []
        for site_directory in self.python.environments.site_directories:
            prefixes.append(str(site_directory.resolve()))
            prefixes.append(os.path.realpath(site_directory / "../../../bin"))
        borrowed = (path for path in read_paths if path.startswith(tuple(prefixes)))
        return any(not _is_runtime_program(path) for path in borrowed)

    def _find_changed_manifest(self, pattern: re.Pattern[str]) -> str | None:
        layout = self._layout
        for name in filter(pattern.fullmatch, sorted(layout.changed)):
            if manifests.classify_manifest_change(layout.checkout / name, layout.original / name) != "harmless":
                return name
        return None

    def _copy_local_files(self) -> None:
        """Copies ignored .env files, and ignored lock files if the manifests are unchanged."""
        layout = self._layout
        has_same_manifests = not (self._python_manifest or self._node_manifest)
        has_same_manifests &= not any(map(manifests.BUILD_MANIFEST.fullmatch, layout.changed))
        for name in layout.unversioned:
            source, target = layout.original / name, layout.checkout / name
            if not (_DOTENV_FILE.fullmatch(name) or (has_same_manifests and _LOCK_FILE.fullmatch(name))):
                continue
            if source.is_file() and target.parent.is_dir() and not target.exists() and name not in layout.changed:
                target.write_bytes(os.fsencode(layout.to_rerun(os.fsdecode(source.read_bytes()))))
                if _DOTENV_FILE.fullmatch(name):
                    self._dotenv_files.append(target)


def _is_runtime_program(path: str) -> bool:
    return path.startswith("/usr/bin/") or bool(re.search(r"/bin/(python[\d.]*|uv|poetry|node|bash|git)$", path))


def _describe_borrowed_packages(manifest: str) -> str:
    return f"it ran with the change's packages, and the change edits {manifest}; give a `setup` that installs them"
