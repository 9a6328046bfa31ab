"""Locates known secrets in text: whole, encoded, or as fragments. Time is linear in the length of the text."""

import html
import json
import re
from base64 import b64encode
from collections.abc import Iterable, Iterator
from urllib.parse import quote, quote_plus

from checks.text.randomness import is_natural
from checks.text.secret_values import Findings

Span = tuple[int, int]

MIN_FRAGMENT_LENGTH = 8
MIN_EDGE_LENGTH = 5  # of a secret's start or end, next to an ellipsis

# Text is sampled every `_STRIDE` characters. Any fragment then contains one whole sample of `_SAMPLE_LENGTH`.
_SAMPLE_LENGTH = 4
_STRIDE = MIN_FRAGMENT_LENGTH - _SAMPLE_LENGTH + 1
# A fragment made of words or of digits alone may be in the text by chance, unless it has this many letters or digits.
_MIN_NATURAL_LENGTH = 16
_MIN_NUMBER_LENGTH = 12
_MAX_EDGE_LENGTH = 24
_ELLIPSES = [re.compile(r"\.\.\.+"), re.compile("…")]
_IRREGULAR_CASE = re.compile(r"[A-Z]{2}[a-z]|[a-z][A-Z]{2}")
_QUOTES = ("'", '"', "`")


class SecretIndex:
    def __init__(self, findings: Findings) -> None:
        public_windows = _collect_substrings(findings.public_values, MIN_FRAGMENT_LENGTH)
        self._literals: set[str] = set()  # the spellings that their fragments would not cover
        self._windows: set[str] = set()
        self._prefixes: set[str] = set()
        self._suffixes: set[str] = set()
        divisible: set[str] = set()
        for secret in findings.secrets:
            if secret.whole_only:
                self._literals.update(_list_spellings(secret.text), _list_case_variants(secret.text))
                continue
            divisible.update(_list_spellings(secret.text), _list_embedded_encodings(secret.text))
            divisible.update(_list_case_variants(secret.text))
        for spelling in divisible:
            windows = _collect_substrings([spelling], MIN_FRAGMENT_LENGTH)
            self._windows |= windows - public_windows
            if _count_alphanumerics(spelling) < _MIN_NATURAL_LENGTH or not windows.isdisjoint(public_windows):
                self._literals.add(spelling)
            for length in range(MIN_EDGE_LENGTH, _MAX_EDGE_LENGTH + 1):
                self._prefixes.add(spelling[:length])
                self._suffixes.add(spelling[-length:])
        self._samples = _collect_substrings(divisible, _SAMPLE_LENGTH)

    def find_spans(self, text: str) -> list[Span]:
        """Where `text` shows a secret. The spans are in no order, and may overlap."""
        spans = list(self._find_literals(text))
        if self._samples:
            spans += self._find_fragments(text)
            spans += self._find_edges(text)
        return spans

    def _find_literals(self, text: str) -> Iterator[Span]:
        for literal in self._literals:
            start = text.find(literal)
            while start >= 0:
                yield start, start + len(literal)
                start = text.find(literal, start + len(literal))

    def _find_fragments(self, text: str) -> Iterator[Span]:
        for start, end in merge_spans(self._find_windows(text)):
            if not _may_be_coincidence(text[start:end]):
                yield start, end

    def _find_windows(self, text: str) -> Iterator[Span]:
        samples = self._samples
        for offset in range(0, len(text), _STRIDE):
            if text[offset : offset + _SAMPLE_LENGTH] in samples:
                for start in range(max(offset - _STRIDE + 1, 0), offset + 1):
                    if text[start : start + MIN_FRAGMENT_LENGTH] in self._windows:
                        yield start, start + MIN_FRAGMENT_LENGTH

    def _find_edges(self, text: str) -> Iterator[Span]:
        """Test runners shorten a value to `'start...end'`. Words count only inside the quotes: not `Starting...`."""
        for pattern in _ELLIPSES:
            for ellipsis in pattern.finditer(text):
                end, start = ellipsis.span()
                if text[max(end - _SAMPLE_LENGTH, 0) : end] in self._samples:
                    yield from self._find_prefixes(text, end)
                if text[start : start + _SAMPLE_LENGTH] in self._samples:
                    yield from self._find_suffixes(text, start)

    def _find_prefixes(self, text: str, end: int) -> Iterator[Span]:
        for start in range(max(end - _MAX_EDGE_LENGTH, 0), end - MIN_EDGE_LENGTH + 1):
            prefix = text[start:end]
            if prefix in self._prefixes and (not _is_word(prefix) or text.endswith(_QUOTES, 0, start)):
                yield start, end

    def _find_suffixes(self, text: str, start: int) -> Iterator[Span]:
        for end in range(start + MIN_EDGE_LENGTH, min(start + _MAX_EDGE_LENGTH, len(text)) + 1):
            suffix = text[start:end]
            if suffix in self._suffixes and (not _is_word(suffix) or text.startswith(_QUOTES, end)):
                yield start, end


def merge_spans(sorted_spans: Iterable[Span]) -> Iterator[Span]:
    """Joins the spans that overlap."""
    merged_start = merged_end = 0
    for start, end in sorted_spans:
        if start >= merged_end:
            if merged_end:
                yield merged_start, merged_end
            merged_start = start
        merged_end = max(merged_end, end)
    if merged_end:
        yield merged_start, merged_end


def _list_spellings(secret: str) -> set[str]:
    """How URLs, JSON, Python, HTML and base64 spell `secret`."""
    raw, escaped = secret.encode(errors="replace"), json.dumps(secret)[1:-1]
    in_urls = {quote(raw, safe=""), quote(raw), quote_plus(raw)}
    in_code = {escaped, escaped.replace("/", r"\/"), repr(secret)[1:-1], repr(raw)[2:-1], html.escape(secret)}
    return {secret, *in_urls, *in_code, b64encode(raw).decode().rstrip("=")}


def _list_case_variants(secret: str) -> set[str]:
    """Empty if `secret` is short and reads as words: in another case it would mask ordinary text."""
    if secret.isalpha() and len(secret) < _MIN_NATURAL_LENGTH and is_natural(secret):
        return set()
    return {secret.lower(), secret.upper()}


def _list_embedded_encodings(secret: str) -> set[str]:
    """`secret` as hex, and inside a longer base64 or base64url value, where it can start at three byte offsets."""
    raw = secret.encode(errors="replace")
    encodings = {raw.hex()}
    for offset in range(3):
        aligned = raw[offset:]
        whole_groups = aligned[: len(aligned) - len(aligned) % 3]
        encodings |= {b64encode(whole_groups).decode(), b64encode(whole_groups, b"-_").decode()}
    return {encoding for encoding in encodings if len(encoding) >= MIN_FRAGMENT_LENGTH}


def _collect_substrings(texts: Iterable[str], length: int) -> set[str]:
    return {text[start : start + length] for text in texts for start in range(len(text) - length + 1)}


def _count_alphanumerics(text: str) -> int:
    return sum(map(str.isalnum, text))


def _is_word(text: str) -> bool:
    return text.isalpha() and _may_be_coincidence(text)


def _may_be_coincidence(fragment: str) -> bool:
    if fragment.isdigit():
        return len(fragment) < _MIN_NUMBER_LENGTH
    if _count_alphanumerics(fragment) >= _MIN_NATURAL_LENGTH or _IRREGULAR_CASE.search(fragment):
        return False
    return is_natural(fragment)
