"""Takes secrets out of text before it is stored, shown or sent."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial

from checks.text.secret_index import SecretIndex, Span, merge_spans
from checks.text.secret_shapes import find_shaped_spans
from checks.text.secret_values import find_secrets

Redact = Callable[[str], str]

MASK = "***"


def redactor(environ: Mapping[str, str]) -> Redact:
    """Masks the secrets in `environ`, however they are encoded or cut, and anything shaped like a credential.

    The result can be pickled.
    """
    return partial(_redact, SecretIndex(find_secrets(environ)))


def extend_redactor(redact: Redact, variables: Mapping[str, str]) -> Redact:
    """`redact`, followed by masking the secrets in `variables`."""
    findings = find_secrets(variables)
    if not findings.secrets:
        return redact
    return partial(_redact_further, redact, SecretIndex(findings))


def _redact(index: SecretIndex, text: str) -> str:
    # Both searches read the original text: masking part of a token would destroy its shape.
    return _mask_spans(text, [*index.find_spans(text), *find_shaped_spans(text)])


def _redact_further(redact: Redact, index: SecretIndex, text: str) -> str:
    text = redact(text)
    return _mask_spans(text, index.find_spans(text))


def _mask_spans(text: str, spans: Iterable[Span]) -> str:
    visible, offset = [], 0
    for start, end in merge_spans(sorted(spans)):
        visible.append(text[offset:start])
        offset = end
    visible.append(text[offset:])
    return MASK.join(visible)
