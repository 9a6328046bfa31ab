"""Replaces the user's Python environments with overlays, which see their packages and take every install."""

import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Iterable, Mapping
from pathlib import Path

from bot.executors.local.layout import Layout
from bot.executors.reproducibility.python_packages import is_project_distribution, list_distribution_files

_BIN = "Scripts" if os.name == "nt" else "bin"
_QUERY_TIMEOUT_SECONDS = 120
_PRINT_PATHS = "import sys; print(sys.executable, sys.base_prefix, *filter(None, sys.path), sep='\\n')"
_SHEBANG = re.compile(rb"\A#!(?:[^\r\n]*python[^\r\n]*|/bin/sh\n'''exec'.*\n' ''')")
_PROGRAM_PATH = re.compile(r"(?<![\w./}-])((?:~|\$HOME|\$\{HOME\}|\.\.)?(?:/[\w.@+-]+)*/bin)/([\w.-]+)")
# Each of these would send an install past the overlay.
_BYPASS_VARIABLE = re.compile(r"PIP_(USER|TARGET|PREFIX|PYTHON)|UV_(PYTHON|SYSTEM_PYTHON|PROJECT_ENVIRONMENT)")
_BYPASS_OPTION = re.compile(r"(\bpip3? (?:install|sync)\b[^;&|\n]*?) --(?:system|user)(?![\w-])")


def remove_bypass_options(command: str) -> str:
    """Removes the options that install outside the active environment."""
    return _BYPASS_OPTION.sub(r"\1", command)


def list_environments(root: Path, unversioned: Iterable[str]) -> list[str]:
    return [name for name in unversioned if (root / name / "pyvenv.cfg").is_file()]


class PythonEnvironments:
    """Without `borrow_packages`, an overlay starts with pip alone, for `setup` to fill."""

    def __init__(
        self, layout: Layout, original_environ: Mapping[str, str], hook_directory: Path, *, borrow_packages: bool
    ) -> None:
        self.base_prefixes: list[Path] = []
        self.import_paths: list[Path] = []  # of the user's environments, with other projects' editable installs
        self._layout = layout
        self._original_environ = original_environ
        self._hook_directory = hook_directory
        self._borrow_packages = borrow_packages
        self._overlays: dict[Path, Path | None] = {}  # by the directory of the user's interpreter

    @property
    def site_directories(self) -> list[Path]:
        return [path for path in self.import_paths if path.name.endswith("-packages")]

    def create_overlays(self, commands: str, environ: Mapping[str, str]) -> dict[str, str]:
        """Covers the environments in the checkout, in `commands` and on PATH. Returns `environ` for the overlays."""
        layout = self._layout
        in_checkout = list_environments(layout.original, layout.unversioned)
        for name in in_checkout:
            self._get_overlay(layout.original / name / _BIN / "python", layout.checkout / name)
        for directory, program in _PROGRAM_PATH.findall(commands):
            self._replace_program(directory, program)
        variables = {name: value for name, value in environ.items() if not _BYPASS_VARIABLE.fullmatch(name)}
        variables |= {"PIP_REQUIRE_VIRTUALENV": "1", "UV_VENV_CLEAR": "1"}
        if self._borrow_packages and ".venv" in in_checkout:  # `uv run` would install every package again
            variables["UV_NO_SYNC"] = "1"
        interpreter = self._find_default_interpreter()
        overlay = self._get_overlay(Path(interpreter)) if interpreter else None
        if overlay:
            variables["PATH"] = os.pathsep.join([str(overlay / _BIN), variables.get("PATH", os.defpath)])
            if "VIRTUAL_ENV" in environ or not in_checkout:  # otherwise uv, Poetry and PDM find the checkout's own
                variables |= {"VIRTUAL_ENV": str(overlay), "UV_PYTHON": str(overlay / _BIN / "python")}
        return variables

    def _replace_program(self, spelled_directory: str, program: str) -> None:
        directory = self._layout.original / os.path.expandvars(re.sub(r"^~", "$HOME", spelled_directory))
        is_interpreter = re.fullmatch(r"python[\d.]*", program)
        if is_interpreter or program.startswith(("pip", "pytest")) or (directory.parent / "pyvenv.cfg").is_file():
            overlay = self._get_overlay(directory / (program if is_interpreter else "python3"))
            if overlay and (overlay / _BIN / program).exists():
                self._layout.replacements[f"{spelled_directory}/{program}"] = str(overlay / _BIN / program)

    def _find_default_interpreter(self) -> str | None:
        poetry = self._find_program("poetry")
        if poetry and (self._layout.original / "poetry.lock").is_file():
            return next(iter(self._read_output(poetry, "env", "info", "--executable")), None)
        return self._find_program("python") or self._find_program("python3")

    def _get_overlay(self, interpreter: Path, directory: Path | None = None) -> Path | None:
        if interpreter.parent not in self._overlays:
            directory = directory or self._layout.scratch / f"venv{len(self._overlays)}"
            self._overlays[interpreter.parent] = directory if self._create_overlay(interpreter, directory) else None
        return self._overlays[interpreter.parent]

    def _create_overlay(self, interpreter: Path, overlay: Path) -> bool:
        paths = self._read_output(str(interpreter), "-c", _PRINT_PATHS)
        if not paths:
            return False
        executable, base_prefix, *import_paths = paths
        site_directories = [path for path in import_paths if path.endswith("-packages")]
        self.import_paths += map(Path, import_paths)
        self.base_prefixes.append(Path(base_prefix))
        options = ["--without-pip"] if self._borrow_packages else []
        self._read_output(executable, "-I", "-m", "venv", *options, str(overlay))
        overlay_site = next(overlay.glob("[Ll]ib/**/site-packages"), None)
        if not overlay_site:
            return False
        borrowed = site_directories if self._borrow_packages else []
        # Listed first, so that an import in a .pth file does not search the user's checkout, which another one adds.
        lines = [f"import sys; sys.path += {borrowed!a}"]
        lines += [f"import site; site.addsitedir({directory!a})" for directory in borrowed]
        lines.append(f"import sys; sys.path.insert(0, {str(self._hook_directory)!a})")
        (overlay_site / "whyred.pth").write_text("\n".join(lines))
        for directory in borrowed:
            self._copy_programs(Path(directory), overlay)
        for name in ("pip", "pip3"):  # the next one on PATH would install into its own environment
            pip = self._find_program(name)
            if pip and not shutil.which(name, path=overlay / _BIN):
                command = shlex.join([pip, "--python", str(overlay / _BIN / "python")])
                _write_program(overlay / _BIN / name, os.fsencode(f'#!/bin/sh\nexec {command} "$@"\n'))
        return True

    def _copy_programs(self, site_directory: Path, overlay: Path) -> None:
        interpreter = shlex.quote(str(overlay / _BIN / "python"))
        shebang = os.fsencode(f"#!/bin/sh\n'''exec' {interpreter} \"$0\" \"$@\"\n' '''")  # `#!` allows no spaces
        for metadata_directory in site_directory.glob("*.dist-info"):
            for program in map(Path, list_distribution_files(metadata_directory, only_scripts=True)):
                copy = overlay / _BIN / program.name
                if copy.exists() or not program.is_file():
                    continue
                if self._holds_project_code(program, metadata_directory):
                    copy.symlink_to(program)  # so that running it is recorded as the use of an installed file
                else:
                    _write_program(copy, _SHEBANG.sub(lambda _: shebang, program.read_bytes()))

    def _holds_project_code(self, program: Path, metadata_directory: Path) -> bool:
        """The script of an entry point only imports its function."""
        if not is_project_distribution(metadata_directory, self._layout):
            return False
        entry_points = metadata_directory / "entry_points.txt"
        declared = entry_points.read_text(encoding="utf-8") if entry_points.is_file() else ""
        return not re.search(rf"^{re.escape(program.name)} *=", declared, re.MULTILINE)

    def _find_program(self, name: str) -> str | None:
        return shutil.which(name, path=self._original_environ.get("PATH"))

    def _read_output(self, *command: str) -> list[str]:
        """Returns no lines on an error: a recipe that needs a broken environment fails, and proves nothing."""
        try:
            output = subprocess.check_output(
                command,
                cwd=self._layout.original,
                env=self._original_environ,
                input=b"",
                stderr=subprocess.DEVNULL,
                timeout=_QUERY_TIMEOUT_SECONDS,
            )
        except (OSError, subprocess.SubprocessError):
            return []
        return os.fsdecode(output).splitlines()


def _write_program(file: Path, content: bytes) -> None:
    file.write_bytes(content)
    file.chmod(0o755)
