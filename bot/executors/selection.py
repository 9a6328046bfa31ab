"""Restricts a recipe to some of its tests, where that is certain to be right."""

import re
import shlex
from collections.abc import Callable, Sequence

from checks.recipes import Recipe
from checks.report import Failure

_PYTEST_COMMAND = re.compile(
    r"((?:(?:uv|poetry|pdm) run (?:--[\w-]+ )*)?(?:[\w./-]*/)?(?:python[\d.]* -m )?pytest)((?: +\S+)*)"
)
# Any other option might take the next word as its value, write a report, or select tests by itself.
_SAFE_OPTION = re.compile(
    r"-[qvsxl]+|-r\w+|--(tb|color|durations|maxfail|import-mode)=\w+|--(strict-\w+|no-header|quiet)"
)
_PATH = re.compile(r"\w[\w./*-]*|\.")
_TEST_ID = re.compile(r"(\w[\w./-]*\.py)(::\w+)+(\[[\w .,=+-]*\])?")
_CONFIG_FILES = ("pyproject.toml", "pytest.toml", "pytest.ini", ".pytest.ini", "setup.cfg", "tox.ini")
_MAX_SELECTED_TESTS = 50

ReadFile = Callable[[str], bytes | None]  # takes a path relative to the recipe's `cwd`


def select_tests(recipe: Recipe, failures: Sequence[Failure], read_file: ReadFile) -> Recipe | None:
    """Returns `recipe` for the tests of `failures` alone, or None if every test has to run."""
    command = _PYTEST_COMMAND.fullmatch(recipe.run.strip())
    test_ids = list(dict.fromkeys(failure.test or "" for failure in failures))
    if not command or recipe.reports or "PYTEST_ADDOPTS" in recipe.env or not 0 < len(test_ids) <= _MAX_SELECTED_TESTS:
        return None
    options = [word for word in command[2].split() if not _PATH.fullmatch(word)]
    if not all(map(_SAFE_OPTION.fullmatch, options)) or _measures_coverage(read_file):
        return None
    if not all(_is_selectable(test_id, read_file) for test_id in test_ids):
        return None
    return recipe.model_copy(update={"run": " ".join([command[1], *options, shlex.join(test_ids)])})


def _is_selectable(test_id: str, read_file: ReadFile) -> bool:
    match = _TEST_ID.fullmatch(test_id)
    return bool(match and read_file(match[1]) is not None)


def _measures_coverage(read_file: ReadFile) -> bool:
    """A coverage threshold fails any run of a few tests."""
    return any(b"--cov" in (read_file(name) or b"") for name in _CONFIG_FILES)
