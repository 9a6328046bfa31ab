"""Finds the argument behind a pytest id such as `plan0`, which is only an index into the list of parameters."""

import re

_INDEXED_ID = re.compile(r"[\[-]([A-Za-z_]\w{0,99}\d)(?=[\]-])")
# pytest prints a frame's arguments unindented above its source, several to a line if they fit.
_ARGUMENT_BLOCK = re.compile(r"^\w++ = .*+(?:\n.++)*+", re.MULTILINE)
_ARGUMENT_START = re.compile(r"(?:^|, )(\w++) = ", re.MULTILINE)
_VOLATILE_TEXT = re.compile(
    r"(?<![\w/-])[\w/-]*+\.\.\.[\w/-]*+"  # an abbreviation may cut an address or a path anywhere
    r"|datetime\(\d++(?:, \d++){6}"  # with microseconds, it was read from the clock
    r"|\b1\d{9}\.\d++"  # time.time()
)


def parse_arguments(traceback: str) -> list[tuple[str, str]]:
    """The name and repr of each argument in the first frame of `traceback` that lists any."""
    block = _ARGUMENT_BLOCK.search(traceback)
    if not block:
        return []
    parts = _ARGUMENT_START.split(block[0])
    return list(zip(parts[1::2], map(str.strip, parts[2::2]), strict=True))


def find_indexed_arguments(test_name: str, traceback: str) -> str:
    """`name = repr` for each argument that has an index-based id. It is empty if `traceback` lists no arguments."""
    ids = _INDEXED_ID.findall(test_name)
    if not ids:
        return ""
    arguments = []
    for name, value in parse_arguments(traceback):
        if any(each.startswith(name) and each.removeprefix(name).isdecimal() for each in ids):
            arguments.append(f"{name} = {_VOLATILE_TEXT.sub('…', value)}")
    return "\n".join(arguments)
