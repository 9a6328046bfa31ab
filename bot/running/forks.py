"""Which of the operator's variables a fork's code may read. A secret need not look like one."""

import re
from collections.abc import Mapping

from checks.text.redact import Redact

_NAMES_FOLDERS = re.compile(r".*(PATH|HOME|ROOT|DIR)")
_FOLDERS = re.compile(r"/[\w./-]*(:/[\w./-]*)*")
# Some mirrors take their token as a part of the path, so that may hold only short words.
_ADDRESS = re.compile(r"https?://[a-zA-Z0-9.-]+(:[0-9]+)?(/[a-z-]{0,15}[0-9]?)*")


def harmless(env: Mapping[str, str], redact: Redact) -> dict[str, str]:
    return {name: value for name, value in env.items() if _is_plain(name, value) and redact(value) == value}


def _is_plain(name: str, value: str) -> bool:
    return bool(_ADDRESS.fullmatch(value) or (_NAMES_FOLDERS.fullmatch(name) and _FOLDERS.fullmatch(value)))
