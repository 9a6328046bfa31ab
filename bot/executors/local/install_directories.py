"""Redirects the installs and shared build directories of cargo, go and npm into the rerun."""

import os
import re
import shutil
from collections.abc import Mapping
from pathlib import Path

from bot.executors.local.layout import Layout
from bot.executors.reproducibility.manifests import read_manifest
from checks.detect.project import table

_TARGET_DIRECTORY = re.compile(r"(?:CARGO_(?:BUILD_)?TARGET_DIR=|--target-dir[ =])['\"]?([~$/][^\s'\";]+)")


def redirect_installs(layout: Layout, environ: Mapping[str, str], commands: str) -> dict[str, str]:
    """Returns `environ` with the redirections."""
    prefix = layout.scratch / "installs"
    (prefix / "lib").mkdir(parents=True)
    search_path = environ.get("PATH", os.defpath)
    redirected = {name: value for name, value in environ.items() if name.lower() != "npm_config_prefix"}
    redirected["PATH"] = os.pathsep.join([str(prefix / "bin"), search_path])
    redirected |= {"CARGO_INSTALL_ROOT": str(prefix), "GOBIN": str(prefix / "bin"), "npm_config_prefix": str(prefix)}
    node = shutil.which("node", path=search_path)
    if node and "NPM_CONFIG_GLOBALCONFIG" not in map(str.upper, environ):  # its default follows the prefix
        redirected["npm_config_globalconfig"] = str(Path(node).resolve().parent.parent / "etc/npmrc")
    target_directory = str(layout.scratch / "target")
    layout.replacements.update(dict.fromkeys(_TARGET_DIRECTORY.findall(commands), target_directory))
    if _has_shared_cargo_target(layout, environ):
        redirected["CARGO_TARGET_DIR"] = target_directory
    return redirected


def _has_shared_cargo_target(layout: Layout, environ: Mapping[str, str]) -> bool:
    cargo_home = Path(environ.get("CARGO_HOME") or layout.original_home / ".cargo")
    targets = [environ.get("CARGO_TARGET_DIR"), environ.get("CARGO_BUILD_TARGET_DIR")]
    for directory in (layout.checkout / ".cargo", cargo_home):
        targets.append(table(read_manifest(directory / "config.toml"), "build").get("target-dir"))
    resolved = [(layout.checkout / str(target)).resolve() for target in targets if target]
    return any(not target.is_relative_to(layout.scratch) for target in resolved)
