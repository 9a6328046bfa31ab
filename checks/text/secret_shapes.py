"""Locates secrets by their shape alone: well-known tokens, and credentials in URLs, parameters and JSON."""

import re
from collections.abc import Iterator

from checks.text.randomness import is_random
from checks.text.secret_index import Span
from checks.text.secret_names import is_secret_parameter
from checks.text.secret_values import is_path

# Each pattern opens with a literal, which the regex engine finds fast. Group 1 is the part to hide.
_PATTERNS = [
    r"://[^\s/:@]{0,256}:([^\s/]{1,512})@",
    r"""assword=(?<=[?&;][Pp]assword=)([^\s&;"']{1,512})""",
    r"(gh[pousr]_[A-Za-z0-9]{4}(?=[\w.-]{16})[\w.-]*\w)",
    r"(github_pat_\w{20,})",
    r"(whyred_[0-9a-f]{64})",
    r"(gl(?:pat|cbt|dt|rt|ptt|oas|ft|imt|agent|soat)-[\w.-]{15,}\w)",
    r"(xox[abeprs]-[\w-]{10,})",
    r"hooks\.slack\.com/(?:services|workflows|triggers)/([\w/]+)",
    r"(sntry[su]_[\w+/=]{20,})",
    r"(ATATT[\w=-]{20,})",
    r"(figd_[\w-]{20,})",
    r"(npm_[A-Za-z0-9]{36})",
    r"(pypi-AgE[\w-]{20,})",
    r"(A[KS]IA[A-Z0-9]{16})\b",
    r"(AIza[\w-]{35})",
    r"(sk(?<!\wsk)(?:_live_|-ant-|-proj-)[\w-]{20,})",
    r"(eyJ(?<![\w-]eyJ)[\w-]{8,}+\.eyJ[\w-]{8,}+\.[\w-]*)",
    r"uthorization['\"]?[:=] ?['\"]?(?i:bearer|basic|token) ([\w.+/=~-]{8,})",
    r"(?s)-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,9}-----(.+?)(?=-----END|\Z)",
]
_SHAPES = [re.compile(pattern) for pattern in _PATTERNS]
_URL_USER = re.compile(r"://([\w.~%+=-]{16,512}+)(?::[\w-]{0,20})?@")
_ASSIGNED_VALUES = [
    re.compile(r"""=["']?([\w.~%+/-]{16,}+={0,2})"""),
    re.compile(r""":(?<=["']:) ?["']([\w.~%+/-]{16,}+={0,2})"""),
]
_MAX_NAME_LENGTH = 48
_REVERSED_NAME = re.compile(r"""["']?([\w-]+)""")


def find_shaped_spans(text: str) -> Iterator[Span]:
    for shape in _SHAPES:
        for match in shape.finditer(text):
            yield match.span(1)
    for match in _URL_USER.finditer(text):
        if is_random(match[1]):
            yield match.span(1)
    # Only random values: source code and test data assign ordinary ones to `token` and `password` too.
    for pattern in _ASSIGNED_VALUES:
        for match in pattern.finditer(text):
            name = _read_name(text, match.start())
            if is_secret_parameter(name) and is_random(match[1]) and not is_path(match[1]):
                yield match.span(1)


def _read_name(text: str, end: int) -> str:
    """The name that ends at offset `end`, or an empty string."""
    match = _REVERSED_NAME.match(text[max(end - _MAX_NAME_LENGTH, 0) : end][::-1])
    return match[1][::-1] if match else ""
