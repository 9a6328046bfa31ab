"""Everything in a folder that a user would mind losing, its git folder included."""

import os
from pathlib import Path

_CACHES = {"__pycache__", ".pytest_cache", "whyred"}


def snapshot(folder):
    found = {}
    for parent, folders, files in os.walk(folder):
        folders[:] = [name for name in folders if name not in _CACHES]
        for path in (Path(parent, name) for name in folders + files):
            found[path] = path.readlink() if path.is_symlink() else path.is_file() and hash(path.read_bytes())
    return found
