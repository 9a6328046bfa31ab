"""A folder's manifests, read once."""

import json
import os
import tomllib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from checks import confined
from checks.errors import InputError
from checks.recipes import upward

MAX_BYTES = 4 << 20


@dataclass(frozen=True)
class Project:
    folder: Path
    root: Path
    confined: bool = False  # no file outside `root` is read

    def has(self, *patterns: str) -> bool:
        return any(any(self.folder.glob(pattern)) for pattern in patterns)

    def lineage(self) -> list["Project"]:
        """This folder and those above it: a workspace keeps its lock file at the top."""
        return [Project(folder, self.root, self.confined) for folder in upward(self.folder, self.root)]

    def text(self, name: str) -> str:
        """Empty if there is no such file."""
        file = self.folder / name
        try:
            if not file.is_file():
                return ""
            if self.confined and not Path(os.path.realpath(file)).is_relative_to(self.root.resolve()):
                return ""
            if file.stat().st_size > MAX_BYTES:
                raise InputError(f"{file} is larger than {MAX_BYTES >> 20} MiB, so no recipes are drafted from it.")
            if self.confined:
                return confined.read(self.root, file, MAX_BYTES).decode("utf-8-sig", "replace").replace("\r\n", "\n")
            return file.read_text("utf-8-sig", errors="replace")
        except OSError as error:
            raise InputError(f"{file} cannot be read: {error.strerror}.") from None

    def toml(self, name: str) -> dict[str, Any]:
        return self._parsed(name, tomllib.loads)

    @cached_property
    def package(self) -> dict[str, Any]:
        return self._parsed("package.json", json.loads)

    @cached_property
    def scripts(self) -> dict[str, str]:
        return {name: body for name, body in table(self.package, "scripts").items() if isinstance(body, str)}

    def _parsed(self, name: str, parse: Callable[[str], object]) -> dict[str, Any]:
        try:
            return table(parse(text)) if (text := self.text(name)) else {}
        except (ValueError, RecursionError) as error:
            raise InputError(
                f"{self.folder / name} cannot be parsed: {error}. Mend it to have recipes drafted."
            ) from None


def table(document: object, *keys: str) -> dict[str, Any]:
    """The table under `keys`; empty if there is none."""
    for key in keys:
        document = document.get(key) if isinstance(document, dict) else None
    return document if isinstance(document, dict) else {}
