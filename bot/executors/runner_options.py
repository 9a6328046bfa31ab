"""Environment variables that make a rerun execute its tests, and detection of results that were cached anyway."""

import re
from collections.abc import Mapping

from checks.recipes import Recipe
from checks.report import Check
from checks.runner import Progress
from checks.spool import Spool

_CACHE_HIT = re.compile(
    rb"^ok\s+\S+\s+\(cached\)|\"Output\":\"ok\s+\\t\S+\\t\(cached\)"  # go
    rb"|\(cached\) PASSED"  # Bazel
    rb"|^> Task \S*[tT]est (?:UP-TO-DATE|FROM-CACHE)"  # Gradle
    rb"|: cache hit, (?:replaying|suppressing) "  # Turborepo
    rb"|Nx read the output from the cache|\[(?:local|remote) cache\]",
    re.MULTILINE,
)


def add_runner_options(recipe: Recipe, environ: Mapping[str, str], *, verbose: bool) -> Recipe:
    """Disables result caches. With `verbose`, pytest prints the whole difference of an assertion."""
    inherited = {**environ, **recipe.env}
    variables = {
        "GOFLAGS": f"{inherited.get('GOFLAGS', '')} -count=1".strip(),
        "TURBO_FORCE": "true",
        "NX_SKIP_NX_CACHE": "true",
        "NX_DAEMON": "false",
    }
    if verbose:
        variables["PYTEST_ADDOPTS"] = f"{inherited.get('PYTEST_ADDOPTS', '')} -o verbosity_assertions=2".strip()
    return recipe.model_copy(update={"env": recipe.env | variables})


class CacheHitDetector(Progress):
    def __init__(self) -> None:
        self.found_cache_hit = False

    def ended(self, check: Check, output: Spool | None) -> None:
        self.found_cache_hit = bool(output and _CACHE_HIT.search(output.path.read_bytes()))
