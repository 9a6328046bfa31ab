"""Turns what a tool sent to a terminal into the text that a person saw."""

import re

# XML cannot hold an escape character, so reports spell it "␛" or "#x1B".
_ESCAPE = re.compile(
    r"""(?:\x1b|␛|\#x1B)\[[0-?]*+[ -/]*+[@-~]  # colours and cursor moves
      | [\x1b␛]\][^\x07\x1b␛\n]*+(?:\x07|[\x1b␛]\\)?  # hyperlinks and window titles
      | \x1b[ -/]*+[0-~]""",
    re.VERBOSE,
)
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ufeff\u202a-\u202e\u2066-\u2069]")
_ASCII_CONTROLS = bytes(code for code in range(128) if _CONTROL.match(chr(code)))


def clean(text: str) -> str:
    """Drops escape sequences, overwritten text and every control character but tab and newline."""
    if "\x1b" in text or "␛" in text or "#x1B" in text:
        text = _ESCAPE.sub("", text)
    if "\r" in text:
        text = "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in text.split("\n"))
    if text.isascii():  # several times quicker than the pattern
        return text.encode().translate(None, _ASCII_CONTROLS).decode()
    return _CONTROL.sub("", text)
