"""A private home directory for a rerun.

It links to every entry of the user's. So toolchains are found where they are expected, reading anything else is denied
and recorded instead of silently finding nothing, and new files stay in the rerun.
"""

import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from bot.executors.local.layout import Layout, read_small_file, replace_paths
from checks.dotenv_files import parse_dotenv

# fmt: off
TOOLCHAIN_DIRECTORIES = (
    ".pyenv", ".rustup", ".nvm", ".volta", ".asdf", ".rbenv", ".rvm", ".sdkman", ".bun", ".deno", ".dotnet", ".gem",
    ".virtualenvs", ".local/lib", ".local/pipx", ".local/share/fnm", ".local/share/mise", ".local/share/pipx",
    ".local/share/uv", ".local/share/virtualenvs", ".cache/ms-playwright", ".cache/Cypress", ".cache/puppeteer",
)
CONFIG_FILES = (
    ".gitconfig", ".config/git", ".npmrc", ".yarnrc", ".yarnrc.yml", ".config/pnpm", ".config/pip", ".pip",
    ".config/uv", ".config/pypoetry", ".config/mise", ".tool-versions", ".python-version", ".netrc", ".editorconfig",
    ".config/fontconfig", ".local/share/fonts",
)
PACKAGE_CACHES = (
    ".npm", ".yarn", ".local/share/pnpm/store", ".local/share/pnpm/.tools",
    ".cache/pip", ".cache/uv", ".cache/pypoetry", ".cache/pdm",
    ".cache/yarn", ".cache/pnpm", ".cache/node", ".cache/composer",
)
# A project can install itself into these, so they are no caches.
LOCAL_REPOSITORIES = (".m2", ".local/share/pnpm")
# fmt: on
# Tools create their own entries in these, so each is a directory of links instead of a link.
_MIRRORED_DIRECTORIES = ("", ".config", ".local", ".local/share")
# Disposable, or rewritten by a tool on every run.
_OMITTED_ENTRIES = (
    *(".cache", ".local/state", ".local/share/vitest", ".local/share/pki", ".pki", ".config/go"),
    *(".config/chromium", ".config/google-chrome", ".config/configstore", ".config/matplotlib"),
)
_XDG_VARIABLES = ("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME")


def create_private_home(layout: Layout, environ: Mapping[str, str]) -> dict[str, str]:
    """Returns the variables that point a rerun at its own home and temporary directories."""
    layout.temporary_directory.mkdir()
    for directory in (*_MIRRORED_DIRECTORIES, ".cache"):
        (layout.home / directory).mkdir()
    names = [name for name in (*TOOLCHAIN_DIRECTORIES, *PACKAGE_CACHES) if name.startswith(".cache/")]
    for directory in _MIRRORED_DIRECTORIES:
        with suppress(OSError):
            names += [str(Path(directory, entry.name)) for entry in (layout.original_home / directory).iterdir()]
    for name in set(names) - {*_MIRRORED_DIRECTORIES, *_OMITTED_ENTRIES}:
        if os.path.exists(layout.original_home / name):
            (layout.home / name).symlink_to(layout.to_rerun(str(layout.original_home / name)))
    variables = _read_go_settings(layout, environ)
    variables |= {"HOME": str(layout.home), "TMPDIR": str(layout.temporary_directory)}
    for name in _XDG_VARIABLES:
        if name in environ:
            variables[name] = replace_paths(environ[name], {str(layout.original_home): str(layout.home)})
    variables["XDG_CACHE_HOME"] = str(layout.home / ".cache")
    return variables


def _read_go_settings(layout: Layout, environ: Mapping[str, str]) -> dict[str, str]:
    """Returns what `go env -w` stored. As variables, the settings survive the addition of a flag to GOFLAGS."""
    config_directory = Path(environ.get("XDG_CONFIG_HOME") or layout.original_home / ".config")
    settings = parse_dotenv(read_small_file(config_directory / "go/env"))
    return {name: value for name, value in settings.items() if name not in environ and name != "GOBIN"}
