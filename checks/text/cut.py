"""Cuts text to fit, and marks the cut. Redact first, as half a secret would not be recognised."""


def clip(text: str, size: int) -> str:
    return text if len(text) <= size else f"{text[: size - 1]}…"


def clip_middle(text: str, size: int) -> str:
    """For a log, as tools put the cause at either end. The mark is a line of its own, beyond `size`."""
    return text if len(text) <= size else f"{text[: size // 2]}\n…\n{text[-size // 2 :]}"
