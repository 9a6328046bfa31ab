"""Classifies a change to a package manifest or a lock file."""

import json
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

from checks.detect.project import table

# "installation" changes what a package manager installs. "environment" may select a runtime, or is not known.
ManifestChange = Literal["harmless", "installation", "environment"]

PYTHON_MANIFEST = re.compile(
    r"(.*/)?(pyproject\.toml|setup\.(py|cfg)|(uv|poetry|pdm)\.lock|pylock.*\.toml|Pipfile(\.lock)?|MANIFEST\.in"
    r"|[^/]*(requirements|constraints)[^/]*\.(txt|in|lock)|requirements/.*\.(txt|in))"
)
NODE_MANIFEST = re.compile(
    r"(.*/)?(package(-lock)?\.json|npm-shrinkwrap\.json|pnpm-(lock|workspace)\.yaml|yarn\.lock|bun\.lockb?"
    r"|patches/.*\.patch)"
)
# cargo and go resolve these on every build, in the rerun's own checkout.
BUILD_MANIFEST = re.compile(r"(.*/)?(Cargo\.(toml|lock)|go\.(mod|sum))")
INSTALL_HOOK = re.compile(r"(pre|post)?(install|prepare)|prepublish|dependencies")

# Each pattern matches the start of a dotted key, and the first match applies.
_KEY_RULES: dict[str, list[tuple[str, ManifestChange]]] = {
    "pyproject.toml": [
        (r"tool\.poetry\.dependencies\.python|tool\.(uv|ruff)\.required-version", "environment"),
        (r"(project|tool\.poetry)\.(version|description|readme|license|authors|maintainers|keywords)", "harmless"),
        (r"(project|tool\.poetry)\.(classifiers|urls|license-files)", "harmless"),
        (r"tool\.(ruff|mypy|pytest|coverage|black|isort|pyright|pylint|codespell|towncrier|bandit)", "harmless"),
        (r"project\.(name|dynamic|(optional-)?dependencies|(gui-)?scripts|entry-points)", "installation"),
        (r"dependency-groups|build-system|tool\.(setuptools|setuptools_scm|hatch|poetry|uv|pdm|flit)", "installation"),
    ],
    "package.json": [
        (rf"scripts\.({INSTALL_HOOK.pattern})", "installation"),
        (r"version|description|keywords|author|contributors|license|repository|bugs|homepage|funding", "harmless"),
        (r"scripts|main|module|types|typings|type|exports|imports|files|private|sideEffects", "harmless"),
        (r"jest|mocha|ava|c8|nyc|eslintConfig|prettier|browserslist|lint-staged", "harmless"),
        (r"name|bin|workspaces|overrides|resolutions|pnpm|\w*[dD]ependencies(Meta)?", "installation"),
    ],
    "Cargo.toml": [(r"(workspace\.)?package\.rust-version", "environment"), (r"[^.]+", "harmless")],
}
_GO_VERSION = re.compile(rb"(go|toolchain) ")


def read_manifest(file: Path) -> dict[str, Any]:
    """Reads JSON or TOML. A missing or malformed file is empty."""
    try:
        text = file.read_text(encoding="utf-8-sig")
        return table(json.loads(text) if file.suffix == ".json" else tomllib.loads(text))
    except (OSError, ValueError, RecursionError):
        return {}


def classify_manifest_change(old_file: Path, new_file: Path) -> ManifestChange:
    name = new_file.name
    if name in _KEY_RULES:
        changes = {_classify_key(name, key) for key in list_changed_keys(old_file, new_file)}
        if "environment" in changes:
            return "environment"
        return "installation" if "installation" in changes else "harmless"
    if name == "go.mod":
        old_versions, new_versions = (
            set(filter(_GO_VERSION.match, _read_lines(file))) for file in (old_file, new_file)
        )
        return "harmless" if old_versions == new_versions else "environment"
    if BUILD_MANIFEST.fullmatch(name) or _read_requirements(old_file) == _read_requirements(new_file):
        return "harmless"
    return "installation"


def list_changed_keys(old_file: Path, new_file: Path) -> list[str]:
    """Returns the dotted keys whose values differ."""
    old_values, new_values = (dict(_flatten_keys(read_manifest(file), "")) for file in (old_file, new_file))
    return [key for key in old_values | new_values if old_values.get(key) != new_values.get(key)]


def _classify_key(manifest_name: str, key: str) -> ManifestChange:
    for pattern, change in _KEY_RULES[manifest_name]:
        if re.match(rf"({pattern})(\.|$)", key):
            return change
    return "environment"


def _flatten_keys(document: dict[str, Any], prefix: str) -> Iterator[tuple[str, object]]:
    for key, value in document.items():
        if isinstance(value, dict):
            yield from _flatten_keys(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _read_requirements(file: Path) -> object:
    """Returns what a file says about dependencies, without comments or the project's own version."""
    if file.name == "package-lock.json" and (packages := table(read_manifest(file), "packages")):
        return {path: entry for path, entry in packages.items() if "node_modules/" in path}
    if file.name == "uv.lock" and (locked := read_manifest(file).get("package")):
        return [entry for entry in locked if table(entry, "source").keys().isdisjoint({"editable", "virtual"})]
    return _read_lines(file)


def _read_lines(file: Path) -> list[bytes]:
    lines = file.read_bytes().splitlines() if file.is_file() else []
    return [line.strip() for line in lines if line.strip() and not line.lstrip().startswith(b"#")]
