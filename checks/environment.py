"""The environment that recipes get: the user's own, without what is whyred's or the CI runner's."""

import os
import re
import sys
from collections.abc import Mapping
from pathlib import Path

_WITHHELD = re.compile(
    r"(WHYRED|INPUT)_.*"
    r"|(GITHUB|GH|GITLAB|GL)_((ENTERPRISE|ACCESS|PRIVATE)_)?TOKEN"
    r"|CI_(JOB_TOKEN|BUILD_TOKEN|JOB_JWT.*|REPOSITORY_URL|.*_PASSWORD)"
    r"|GITHUB_(ENV|OUTPUT|PATH|STATE|STEP_SUMMARY)"
    r"|ACTIONS_.*(TOKEN|URL)",
    re.IGNORECASE,
)
# A shorter value, such as "none", could be part of another variable by chance.
_SHORTEST_EMBEDDED = 8


def for_recipes(environ: Mapping[str, str], root: Path) -> dict[str, str]:
    """`environ` for the commands of the project at `root`."""
    withheld = {name: value for name, value in environ.items() if _WITHHELD.fullmatch(name)}
    tokens = [value for name, value in withheld.items() if value and name.upper().endswith(("TOKEN", "SECRET"))]
    kept = {name: value for name, value in environ.items() if name not in withheld and not _holds(value, tokens)}
    own = Path(sys.prefix).resolve()
    if sys.prefix != sys.base_prefix and not own.is_relative_to(root.resolve()):
        _deactivate(kept, own)
    return kept | {"PYTHONUNBUFFERED": "1"}  # so that a tool that has to be killed keeps what it printed


def _holds(value: str, tokens: list[str]) -> bool:
    return any(token in value if len(token) >= _SHORTEST_EMBEDDED else token == value for token in tokens)


def _deactivate(environ: dict[str, str], venv: Path) -> None:
    def inside(path: str) -> bool:
        return bool(path) and Path(os.path.realpath(path)).is_relative_to(venv)

    if "PATH" in environ:
        environ["PATH"] = os.pathsep.join(entry for entry in environ["PATH"].split(os.pathsep) if not inside(entry))
    if inside(environ.get("VIRTUAL_ENV", "")):
        del environ["VIRTUAL_ENV"]
        environ.pop("VIRTUAL_ENV_PROMPT", None)
