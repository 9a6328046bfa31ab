"""The programs, libraries and configuration outside the checkout that a rerun may read."""

import os
import re
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from bot.executors.confinement.protocol import FileAccess
from bot.executors.local import home
from bot.executors.local.layout import Layout, resolve_links
from bot.executors.local.package_caches import list_package_caches

# fmt: off
_SYSTEM_DIRECTORIES = (
    "/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc", "/opt", "/proc", "/sys", "/dev", "/nix", "/snap",
    "/run/systemd", "/var/cache/fontconfig", "/var/lib/dpkg", "/var/lib/alternatives",
)
_WRITABLE_DEVICES = (
    "/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty", "/dev/ptmx", "/dev/pts",
    "/dev/shm",
)
# Each is installed under a prefix that holds the rest of its toolchain.
_RUNTIMES = (
    "python", "python3", "node", "go", "cargo", "rustc", "java", "mvn", "ruby", "php", "perl", "dotnet", "cmake", "gcc",
    "clang", "git", "bash",
)
# fmt: on
_TOOL_NAME = re.compile(
    rf"({'|'.join(_RUNTIMES)}|pip|uvx?|poetry|pdm|np[mx]|pnp[mx]|yarn|bun|deno|gofmt|golangci-lint|gotestsum|rustup"
    r"|rustdoc|rustfmt|cargo-\w+|clippy-driver|ctest|ninja|make|just|ruff|mypy|pytest|biome|chromedriver|pyenv[\w-]*"
    r"|([\w-]+-)?(cc|gcc|g\+\+|ld|ld\.\w+|as|ar))[\d.]*"
)
_CONFIG_VARIABLE = re.compile(
    r"SSL_CERT_(FILE|DIR)|\w+_CA_(BUNDLE|CERTS)|GIT_SSL_CAINFO|GIT_CONFIG_(GLOBAL|SYSTEM)|(PIP|UV)_(CERT|CONFIG_FILE)"
    r"|(PIP|UV)_FIND_LINKS|NPM_CONFIG_(USER|GLOBAL)CONFIG|GOENV|\w+_EVENT_PATH",
    re.IGNORECASE,
)
_TOOLCHAIN_VARIABLE = re.compile(
    r"GOROOT|(JAVA|PNPM|RUSTUP|VOLTA|GEM)_HOME|(PYENV|DOTNET)_ROOT|NVM_DIR|UV_PYTHON_INSTALL_DIR|PLAYWRIGHT_BROWSERS_PATH"
)
_LIBRARY_VARIABLE = re.compile(r"(LD_LIBRARY_|NODE_|PYTHON)PATH|RUNNER_TOOL_CACHE")
_ABSOLUTE_PATH = re.compile(r"(?<![\w./}:-])/[\w./@+-]+")


class Toolchains:
    def __init__(self, layout: Layout, environ: Mapping[str, str], commands: str) -> None:
        self._layout = layout
        self._environ = environ
        self._caches = list_package_caches(environ, layout.original_home)
        self._config_files = self._list_paths(home.CONFIG_FILES, _CONFIG_VARIABLE)
        self._toolchain_directories = self._list_paths(home.TOOLCHAIN_DIRECTORIES, _TOOLCHAIN_VARIABLE)
        search_path = environ.get("PATH", os.defpath)
        runtimes = [Path(found) for name in _RUNTIMES if (found := shutil.which(name, path=search_path))]
        self._toolchain_directories += self._list_installations(resolve_links(program) for program in runtimes)
        self._other_directories = self._list_paths(home.LOCAL_REPOSITORIES, _LIBRARY_VARIABLE)
        self._other_directories += self._list_installations(_list_programs(search_path, commands))

    def add_config_files(self, paths: Iterable[Path]) -> None:
        self._config_files += [resolve_links(path) for path in paths]

    def add_python_installations(self, prefixes: Iterable[Path], import_paths: Iterable[Path]) -> None:
        self._toolchain_directories += [
            resolve_links(prefix) for prefix in prefixes if not self._is_shared_prefix(prefix)
        ]
        self._other_directories += [
            resolve_links(path)
            for path in import_paths
            if path.name.endswith("-packages") or self._is_outside_checkout(path)
        ]

    def get_access_rules(self) -> dict[str, FileAccess]:
        layout = self._layout
        rules: dict[str, FileAccess] = dict.fromkeys(map(os.path.realpath, _SYSTEM_DIRECTORIES), "read")
        with suppress(OSError):  # semaphores need /dev/shm, where other processes keep state too
            rules |= dict.fromkeys(map(str, Path("/dev/shm").iterdir()), "none")
        rules |= dict.fromkeys(map(str, self._other_directories + self._toolchain_directories), "read")
        rules |= dict.fromkeys(map(str, self._config_files), "read")
        rules |= dict.fromkeys(map(str, self._caches), "cache")
        for cache in self._caches:
            uv_build_directories = [*cache.glob("builds-v*"), *cache.glob("sdists-v*")]  # build backends run there
            rules |= dict.fromkeys(map(str, uv_build_directories), "write")
            rules |= {str(cache / name): "read" for name in ("bin", "virtualenvs")}  # the user's installs
        rules |= dict.fromkeys([str(resolve_links(layout.original_home)), str(layout.original)], "none")
        rules |= dict.fromkeys(map(os.path.realpath, _WRITABLE_DEVICES), "write")
        rules.pop("/", None)
        rules[str(layout.scratch)] = "write"
        return rules

    def is_managed_file(self, path: str) -> bool:
        """Whether `path` is configuration, or in a package cache. `cargo install` writes to a cache's bin directory."""
        file = Path(path)
        if _is_within(path, self._config_files):
            return True
        return file.parent.name != "bin" and _is_within(path, self._caches)

    def is_toolchain_file(self, path: str) -> bool:
        """A project may install its own program into a toolchain's bin directory, so only known names count there."""
        file = Path(path)
        if _TOOL_NAME.fullmatch(file.name):
            return True
        return file.parent.name != "bin" and _is_within(path, self._toolchain_directories)

    def _list_paths(self, names_in_home: Iterable[str], variable_name: re.Pattern[str]) -> list[Path]:
        paths = [self._layout.original_home / name for name in names_in_home]
        for name, value in self._environ.items():
            if variable_name.fullmatch(name):
                paths += map(Path, re.split(r"[: ]", value))
        return [resolve_links(path) for path in paths if path.is_absolute() and self._is_outside_checkout(path)]

    def _list_installations(self, programs: Iterable[Path]) -> list[Path]:
        """Returns, for each program, the directory that holds it and the files that it needs."""
        directories = []
        for directory in {program.parent for program in programs}:
            prefix = directory.parent
            if "node_modules" in directory.parts:
                directories.append(Path(*directory.parts[: directory.parts.index("node_modules") + 1]))
            elif self._is_shared_prefix(prefix) or not any(os.path.isdir(prefix / name) for name in ("lib", "pkg")):
                directories.append(directory)
            else:
                directories.append(prefix)
        return list(filter(self._is_outside_checkout, directories))

    def _is_shared_prefix(self, prefix: Path) -> bool:
        """Whether unrelated software and data are installed there too."""
        user_home = self._layout.original_home
        return prefix in (Path("/"), Path("/usr"), Path("/usr/local"), user_home, user_home / ".local")

    def _is_outside_checkout(self, path: Path) -> bool:
        return not resolve_links(path).is_relative_to(self._layout.original)


def _is_within(path: str, directories: Iterable[Path]) -> bool:
    """It is called for thousands of paths, and Path.is_relative_to is slow."""
    return f"{path}/".startswith(tuple(f"{directory}/" for directory in directories))


def _list_programs(search_path: str, commands: str) -> Iterator[Path]:
    """Yields a file of each PATH directory, the targets of its links, and the programs that `commands` name by path."""
    for entry in set(search_path.split(os.pathsep)):
        directory = Path(entry)
        if (
            directory.is_absolute()
            and os.path.isdir(directory)
            and not resolve_links(directory).is_relative_to("/usr/bin")
        ):
            yield resolve_links(directory) / "program"
            with suppress(OSError):
                links = [file.path for file in os.scandir(directory) if file.is_symlink()]
                yield from (resolve_links(link) for link in links)
    for path in _ABSOLUTE_PATH.findall(commands):
        if os.path.isfile(path) and os.access(path, os.X_OK):
            yield resolve_links(path)
