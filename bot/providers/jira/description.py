"""A new ticket's description, in which no text is markup: a document for Cloud, wiki markup for Data Center."""

import re
from collections.abc import Sequence
from typing import Any

# Only its own tag ends a block, but Jira looks for mentions inside one too.
_ACTIVE = re.compile(r"(?i)\{(?=\s*noformat)|\[(?=[~@])")


def document(facts: Sequence[tuple[str, str]], log: str) -> dict[str, Any]:
    lines = [[_text(f"{name}: ") | {"marks": [{"type": "strong"}]}, _text(value)] for name, value in facts if value]
    content = [{"type": "paragraph", "content": line} for line in lines]
    if log:  # an empty text is refused
        content.append({"type": "codeBlock", "content": [_text(log)]})
    return {"type": "doc", "version": 1, "content": content}


def wiki(facts: Sequence[tuple[str, str]], log: str) -> str:
    blocks = ["\n".join(f"{name}: {value}" for name, value in facts if value), log]
    inert = [_ACTIVE.sub("\\g<0>\N{ZERO WIDTH SPACE}", block) for block in blocks if block]
    return "\n".join(f"{{noformat}}\n{block}\n{{noformat}}" for block in inert)


def _text(value: str) -> dict[str, Any]:
    return {"type": "text", "text": value}
