"""Finds the arguments of helper functions in a pytest traceback, which may be all that names the failed input."""

import re

from checks.parsers.pytest_arguments import parse_arguments
from checks.paths import is_library
from checks.text.randomness import is_random

_CHAIN_SEPARATOR = re.compile(r"^(?:During handling of the above|The above) exception.*", re.MULTILINE)
_FRAME_SEPARATOR = re.compile(r"^(?:_ ){3,}+_?$", re.MULTILINE)
_STATEMENT = re.compile(r"^>   ", re.MULTILINE)
_LOCATION = re.compile(r"^(?![E>] )(\S.*\.py):\d++:(?: \w++)? *+$", re.MULTILINE)
_TEST_DEFINITION = re.compile(r"^ ++(?:async )?def test", re.MULTILINE)
_SCALAR = re.compile(r"None|True|False|-?\d{1,4}")  # a longer number may be a port, a process id or a timestamp
_STRING = re.compile(r"""(?:\w*Path\(|b)?(['"])(?P<text>.{0,200})\1\)?""")
_RELATIVE_FILE = re.compile(r"[\w.-]++(?:/[\w.-]+)+\.\w{1,10}")
# An absolute path, an abbreviation, a time of day or a generated id.
_VOLATILE_TEXT = re.compile(r"^(?:/|\w:[\\/])|\.\.\.|\d\d:\d\d|\d{5}|(?=[a-f]{0,7}\d)[0-9a-f]{8}")
_MAX_LITERAL_LENGTH = 60


def find_helper_arguments(record: str) -> list[str]:
    """`name = repr` for each stable argument. Paths in `record` must be relative to the repository root."""
    if " = " not in record:
        return []
    tracebacks = [_FRAME_SEPARATOR.split(text) for text in _CHAIN_SEPARATOR.split(record)]
    outermost_frame = tracebacks[-1][0]
    fixture_values: set[str] = set()
    helper_arguments: list[tuple[str, str]] = []
    for frames in tracebacks:
        for frame in frames:
            header, *body = _STATEMENT.split(frame, maxsplit=1)
            location = _LOCATION.search("".join(body))
            if not location or is_library(location[1]):
                continue
            arguments = parse_arguments(header)
            if frame == outermost_frame or _TEST_DEFINITION.search(header):
                fixture_values.update(value for _, value in arguments)
            else:
                helper_arguments += arguments
    return [
        f"{name} = {value}" for name, value in helper_arguments if value not in fixture_values and _is_stable(value)
    ]


def _is_stable(value: str) -> bool:
    """Whether the repr `value` is a short literal or a relative path."""
    string = _STRING.fullmatch(value)
    if not string:
        return bool(_SCALAR.fullmatch(value))
    text = string["text"]
    if _RELATIVE_FILE.fullmatch(text):
        return True
    return len(text) <= _MAX_LITERAL_LENGTH and not _VOLATILE_TEXT.search(text) and not is_random(text)
