"""Streams an XML report through expat: no tree, no entities, and no giving up at a byte that XML forbids."""

import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from io import TextIOWrapper
from pathlib import Path
from xml.parsers import expat

from checks.parsers.excerpt import MAX_RECORD_SIZE, OMISSION_MARKER

LARGEST_FILE = 2 << 30
LONGEST_TAG = 64 << 20  # with its attributes
DEEPEST = 1_000
CHUNK = 1 << 20
KEPT_TEXT = 16_384  # of each end of an element's text

_PROLOGUE = re.compile(
    r"(?:[\s\ufffd]++|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^>\[]*+(?:\[.*?\])?\s*+>)*+<([\w:.-]++)(?=[\s/>]|$)", re.DOTALL
)
_CONTROLS = bytes(set(range(32)) - set(b"\t\n\r"))
_ESCAPE = re.compile(rb"&#(?:0*27|x0*1[bB]);")
_FORBIDDEN = re.compile(
    rb"&#(?:0{0,8}(?:[0-8]|1[124-9]|2\d|3[01]|6553[45])|x0{0,8}(?i:[0-8bcef]|1[\da-f]|d[89a-f][\da-f]{2}|fff[ef]));"
)


def root_tag(start: str) -> str | None:
    match = _PROLOGUE.match(start)
    return match[1] if match else None


def number(attribute: str | None) -> int:
    """A count or a position. It is 0 if there is none."""
    return int(attribute) if attribute and attribute.isdecimal() and len(attribute) < 10 else 0


@dataclass(slots=True)
class Element:
    """Keeps only the first child of each name, so a report of any length takes little memory."""

    tag: str
    attributes: dict[str, str]
    children: dict[str, "Element"] = field(default_factory=dict)
    content: str = ""

    def get(self, attribute: str) -> str:
        return self.attributes.get(attribute, "")

    def text(self, *path: str) -> str:
        if not path:
            return self.content
        child = self.children.get(path[0])
        return child.text(*path[1:]) if child else ""


def walk(file: Path, visit: Callable[[Element, Element], None], *, texts: Collection[str]) -> str | None:
    """Visits each element, with its parent, as it ends. Returns what is wrong with the file, if anything."""
    document = Document(file)
    opened = [Element("", {})]

    def start(tag: str, attributes: dict[str, str]) -> None:
        check_depth(len(opened))
        opened.append(Element(tag, attributes))
        if tag in texts:
            document.capture()

    def end(tag: str) -> None:
        element = opened.pop()
        if tag in texts:
            element.content, _ = document.captured()
        visit(element, opened[-1])
        opened[-1].children.setdefault(tag, element)

    fault = document.read(start, end)
    while len(opened) > 1:
        end(opened[-1].tag)
    return fault


def check_depth(depth: int) -> None:
    if depth > DEEPEST:
        raise _RefusedError(f"nests elements more than {DEEPEST:,} deep")


class _RefusedError(Exception):
    pass


class Document:
    def __init__(self, file: Path) -> None:
        self._file = file
        self._text = ""
        self._full_text = ""
        self._expat = expat.ParserCreate("utf-8", intern=None)
        self._expat.buffer_text = True
        self._expat.specified_attributes = True
        self._expat.EntityDeclHandler = _refuse_entity

    def read(self, start: Callable[[str, dict[str, str]], None], end: Callable[[str], None]) -> str | None:
        """Calls `start` and `end` for each element. Returns what is wrong with the file, if anything."""
        self._expat.StartElementHandler = start
        self._expat.EndElementHandler = end
        try:
            self._feed()
        except (expat.ExpatError, UnicodeError) as error:
            return f"{self._file.name} is cut off or is not valid XML: {error}."
        except _RefusedError as error:
            return f"{self._file.name} {error}, so whyred does not read it."
        finally:  # the handlers hold this document: thousands of them would wait for the garbage collector
            self._expat.StartElementHandler = self._expat.EndElementHandler = None
        return None

    def _feed(self) -> None:
        if self._file.stat().st_size > LARGEST_FILE:
            raise _RefusedError(f"is larger than {LARGEST_FILE >> 30} GiB")
        fed = parsed = 0
        for chunk in _chunks(self._file):
            self._expat.Parse(chunk, False)
            fed, parsed = fed + len(chunk), max(parsed, self._expat.CurrentByteIndex)
            if fed - parsed > LONGEST_TAG:
                raise _RefusedError(f"has a tag longer than {LONGEST_TAG >> 20} MiB")
        self._expat.Parse(b"", True)

    def capture(self) -> None:
        """Starts to keep text, which otherwise never reaches Python."""
        self._expat.CharacterDataHandler = self._keep

    def captured(self) -> tuple[str, str]:
        """Both ends of the text, and all of it up to MAX_RECORD_SIZE."""
        self._expat.CharacterDataHandler = None
        text, full_text = self._text, self._full_text
        self._text = self._full_text = ""
        if len(full_text) > MAX_RECORD_SIZE:
            full_text = f"{text}\n{OMISSION_MARKER}"
        return text, full_text

    def _keep(self, more: str) -> None:
        if len(self._full_text) <= MAX_RECORD_SIZE:
            self._full_text += more
        text = self._text + more
        if len(text) > 3 * KEPT_TEXT:  # cut between lines, since half a secret could not be redacted
            head = text[: text.rfind("\n", 0, KEPT_TEXT) + 1] or text[:KEPT_TEXT] + "\n"
            tail = text[text.rfind("\n", 0, -KEPT_TEXT) + 1 :]
            text = head + (tail if len(tail) <= 2 * KEPT_TEXT else tail[:KEPT_TEXT] + tail[-KEPT_TEXT:])
        self._text = text


def _refuse_entity(*_: object) -> None:
    raise _RefusedError("declares an entity")


def _encoding(start: bytes) -> str:
    """The encoding that the file marks or declares, if expat finds it possible. .NET often declares a false one."""
    declared: list[str | None] = []
    probe = expat.ParserCreate()
    probe.XmlDeclHandler = lambda _version, encoding, _standalone: declared.append(encoding)
    if start.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
        return "utf-16"
    try:
        probe.Parse(start[: start.find(b">") + 2], False)
    except (expat.ExpatError, LookupError, ValueError):
        return "utf-8"
    return next(filter(None, declared), "utf-8")


def _chunks(file: Path) -> Iterator[bytes]:
    with file.open("rb") as raw, TextIOWrapper(raw, _encoding(raw.peek()[:256]), "replace", newline="") as stream:
        text = stream.read(CHUNK).lstrip("\ufeff \t\r\n")
        while text:
            while "&" in text[-12:] and text.rfind("&") > text.rfind(";") and len(text) < CHUNK + 12:
                text += stream.read(1) or ";"  # never split a character reference
            data = text.replace("\x1b", "␛").replace("\ufffe", "").replace("\uffff", "").encode()
            data = data.translate(None, _CONTROLS)
            yield _FORBIDDEN.sub(b"", _ESCAPE.sub("␛".encode(), data)) if b"#" in data else data
            text = stream.read(CHUNK)
