"""From a script's address to the file of the repository that was served there."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from checks import confined
from checks.parsers.frames import Place
from checks.paths import Paths, is_library

LARGEST_SOURCE = 4 << 20

_FRAME = re.compile(r"^\s+at .*?(https?://\S+):(\d+):(\d+)\)?$", re.MULTILINE)


class Frame(NamedTuple):
    url: str
    line: int
    column: int


def frames(stack: str) -> Iterator[Frame]:
    return (Frame(url, int(line), int(column)) for url, line, column in _FRAME.findall(stack))


def place(frame: Frame, paths: Paths, served: Callable[[str], str]) -> Place | None:
    """The line is given only if it was served as it is written: a template or a compiler moves lines."""
    path = unquote(urlsplit(frame.url).path)
    path += "index.html" if path.endswith("/") else ""
    if is_library(path) or not (file := paths.served_at(path)):
        return None
    at = slice(frame.line - 1, frame.line)
    with suppress(OSError):
        written = confined.read(Path(paths.root), Path(paths.root, file), LARGEST_SOURCE).splitlines()[at]
        if written and written == served(frame.url).encode().splitlines()[at]:
            return Place(file, frame.line, frame.column)
    return Place(file)
