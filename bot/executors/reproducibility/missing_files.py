"""Files that a rerun looked for and did not find, although something outside the recipe may provide them."""

import os
import posixpath
import re
from collections.abc import Collection, Iterator
from pathlib import Path

from bot.executors.local.layout import Layout
from bot.executors.reproducibility.unversioned_files import TestedCheckout, describe_missing_file, is_cache
from bot.git import Repository
from checks.report import Check

_PATH_IN_TEXT = re.compile(r"(?<![\w./:@-])[\w./@-]{1,200}[./][\w@-]{1,100}")
_MAX_CANDIDATES = 200


def find_initial_file_doubts(layout: Layout, tested: TestedCheckout, missing_paths: Collection[str]) -> Iterator[str]:
    """Creating a file is not the same as having it: SQLite opens a missing database as an empty one."""
    for path in missing_paths:
        name = layout.get_checkout_name(path)
        if not name or is_cache(name) or not tested.existed_initially(name) or _is_package_directory(layout, name):
            continue
        if name in tested.initial_entries or (layout.original / name).is_file():
            yield describe_missing_file(name)


def find_named_file_doubts(layout: Layout, check: Check, cwd: Path, missing_paths: Collection[str]) -> Iterator[str]:
    """If the change breaks an earlier CI step, its output is missing on both sides and the failures are equal."""
    text = "\n".join(failure.message for failure in check.failures)
    tokens = list(dict.fromkeys(_PATH_IN_TEXT.findall(text)))[:_MAX_CANDIDATES]
    names = []
    for token in tokens:
        path = os.path.normpath(layout.checkout / cwd / layout.to_rerun(token))
        name = layout.get_checkout_name(path)
        if name and not os.path.lexists(path) and not is_cache(name):
            if "/" in token or path in missing_paths:
                names.append(name)
        elif not name and _is_missing_outside(layout, path, missing_paths):
            yield f"it fails for lack of {token}, outside the checkout; have the recipe create that file"
    if names:
        ignored = Repository(layout.checkout).ask("--no-literal-pathspecs", "check-ignore", "--", *names)
        if ignored:
            yield describe_missing_file(ignored.partition("\n")[0])


def _is_missing_outside(layout: Layout, path: str, missing_paths: Collection[str]) -> bool:
    """A path such as /nonexistent/file is a test's own input."""
    in_private_home = path.replace(str(layout.original_home), str(layout.home), 1)
    was_opened = path in missing_paths or in_private_home in missing_paths
    return was_opened and Path(*Path(path).parts[:2]).exists()


def _is_package_directory(layout: Layout, name: str) -> bool:
    """Whether `name` is in node_modules, a virtual environment or Cargo's target directory, which have other rules."""
    while name:
        if posixpath.basename(name) == "node_modules":
            return True
        if any((layout.original / name / marker).exists() for marker in ("pyvenv.cfg", "CACHEDIR.TAG")):
            return True
        name = posixpath.dirname(name)
    return False
