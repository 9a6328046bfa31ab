"""The download and build caches that a rerun shares with the user. Only package managers may write to them."""

import os
from collections.abc import Mapping
from pathlib import Path

from bot.executors.local.home import PACKAGE_CACHES
from bot.executors.local.layout import resolve_links

_CACHE_VARIABLES = (
    *("PIP_CACHE_DIR", "UV_CACHE_DIR", "POETRY_CACHE_DIR", "npm_config_cache", "NPM_CONFIG_CACHE", "YARN_CACHE_FOLDER"),
    *("COREPACK_HOME", "GOMODCACHE", "GOCACHE", "CARGO_HOME"),
)
# A hard link would let a write in the rerun modify the cached file.
COPY_VARIABLES = {"UV_LINK_MODE": "copy", "npm_config_package_import_method": "copy"}


def get_cache_variables(environ: Mapping[str, str], home: Path) -> dict[str, str]:
    """Returns the user's cache locations. Those of go and cargo are explicit, since build outputs record them."""
    go_path = Path(environ.get("GOPATH", "").split(":")[0] or home / "go")
    defaults = {
        "GOMODCACHE": go_path / "pkg/mod",
        "GOCACHE": Path(environ.get("XDG_CACHE_HOME") or home / ".cache", "go-build"),
        "CARGO_HOME": home / ".cargo",
    }
    variables = {name: str(path) for name, path in defaults.items() if os.path.isdir(path)}
    return variables | {name: environ[name] for name in _CACHE_VARIABLES if Path(environ.get(name, "")).is_absolute()}


def list_package_caches(environ: Mapping[str, str], home: Path) -> list[Path]:
    directories = [*map(Path, get_cache_variables(environ, home).values()), *(home / name for name in PACKAGE_CACHES)]
    return [resolve_links(directory) for directory in directories if os.path.isdir(directory)]
