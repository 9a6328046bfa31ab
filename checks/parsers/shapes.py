"""The shapes in which compilers and linters give a diagnostic its place. None of them belongs to one tool."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice
from urllib.parse import unquote

from checks.parsers.frames import Place

# Every path and prefix is bounded, so that a long line costs no more than a short one.
_PATH = r"(?:file://)?(?:/?[A-Za-z]:(?=[/\\]))?[^\s:\"'`<>|*\[(#-][^:\"<>|*\t]{0,400}?"
_FILE = rf"(?P<file>{_PATH})"
_WORD = r"(?P<file>(?:[A-Za-z]:)?[^\s:\"<>|]{1,400}?)"
_LINE, _COLUMN = r"(?P<line>\d{1,9}+)", r"(?P<column>\d{1,9}+)"
_POSITION = rf":{_LINE}(?:[:.,]{_COLUMN})?+(?:-\d++(?:[:.]\d++)?+|:\d++:\d++)?+"
_TEXT = r"(?P<text>.*)"
_GAP = r"(?:\t| {2,16}+)"
_MARKS = {"error": "×✖✘✗x", "warning": "!⚠‼", "info": "iℹ"}
_LEVEL = (
    r"(?i:(?:fatal |parse |syntax |type )?error|fatal|warn(?:ing)?|info(?:rmation)?|note|help|hint|style|suggestion)"
)

_NAMES_A_FILE = re.compile(r"\.[A-Za-z][\w+-]{0,14}$|(?:^|[/\\])(?:[A-Z]\w*file|[Mm]akefile|BUILD|README)$")
_PROSE = re.compile(r"(?:^| )(?:at|in|from|on|to|for|of|by|see|[A-Z]{4,8}|\d[\d/.-]*|[-=]) |  | [/(\[]|[{};=,] ")
_HOST = re.compile(r"[\w.-]+\.(?:com|org|net|io|dev|local|internal)$")

_PREFIX = re.compile(
    rf"""\s*+(?:\d++>)?(?:(?:\#\#)?\[[A-Za-z](?:[\w. -]|:(?!\d)){{0,30}}+\]:?\ *+){{0,3}}
    (?:[×✖✘✗!⚠iℹ]\ |{_LEVEL}(?::\ (?:Failed\ to\ parse\ |\w++\ -\ )?|\ in\ |\ -\ )
      |[A-Za-z][\w/+-]{{0,30}}:\ (?!line\ |\(\d))?""",
    re.VERBOSE,
)
_PREFIX_LEVEL = re.compile(rf"\b{_LEVEL}\b|^[ew](?=:)|[×✖✘✗!⚠ℹ]|^i ")
_PLACE_FIRST = [
    re.compile(rf"{_FILE}(?::cell \d++)?{_POSITION}(?::(?!\d)| - | |$) *+{_TEXT}"),
    re.compile(rf"{_FILE} ?\({_LINE}(?:, ?{_COLUMN}(?:[,-]\d++)*+)?\) ?: {_TEXT}"),
    re.compile(rf"{_FILE}(?::|: )?[\[(]{_LINE}, ?{_COLUMN}[\])](?:-\(\d++,\d++\))?:? {_TEXT}"),
    re.compile(rf"{_FILE}: ?[Ll]ine {_LINE}(?:, col(?:umn)? {_COLUMN})?[,:] {_TEXT}"),
    re.compile(rf'"?{_FILE}"?,(?: line )?{_LINE}(?:\.{_COLUMN}| \(col\. \d++\))?:? ++(?P<text>{_LEVEL}\b.*)'),
    re.compile(rf"\[{_FILE}{_POSITION}\](?: -> \S++:|:)? {_TEXT}"),
]
_WHOLE_FILE = [
    re.compile(rf"(?:[×✖] )?{_FILE} ?: (?P<text>(?:error(?: [A-Z]+\d+)?|format): .*)"),
    re.compile(rf"(?P<text>[Ww]ould reformat):? {_FILE}$"),
    # With no line to show that it is a file, it needs a folder or a colon, and an ending unlike a class or a host.
    re.compile(
        r"(?:(?:ERROR|Error): (?=\S{1,400}?(?:/|: ))|\[error\] (?=\S{1,400}?: ))"
        rf"(?P<file>[\w./-]{{1,400}}\.(?!(?:com|org|net|io|dev|local)\b)[a-z][a-z\d]{{0,4}}):? {_TEXT}"
    ),
]
_COLUMNS = re.compile(rf"(?=[^\s/]{{0,400}}+/){_WORD}{_GAP}{_LINE}{_GAP}(?P<text>[A-Za-z].{{0,500}}?{_GAP}\S.*)")
_FIELDS = [
    re.compile(rf"(?P<level>{_LEVEL}) file={_FILE} message={_TEXT}"),
    re.compile(rf"(?P<level>{_LEVEL})\|(?:(?P<rule>\w++)\|){{0,3}}{_FILE}\|{_LINE}\|{_COLUMN}\|(?:\d++\|)?{_TEXT}"),
]
_LAST_FIELDS = re.compile(rf" line={_LINE}(?: column={_COLUMN})?$")
_PLACE_LAST = [
    re.compile(rf"{_WORD}(?::| -) (?P<text>.{{1,500}}?) (?:at|on) line {_LINE}(?:, column {_COLUMN}|$| \()"),
    re.compile(rf" *+(?P<text>{_LEVEL} [•-] .{{1,500}}?) [•-] {_WORD}{_POSITION} [•-] (?P<rule>\w+)$"),
    re.compile(
        rf"(?:(?:--|\[\w++\]) ){{0,3}}(?P<text>(?:[\w ]{{1,40}} )?(?:Error|Warning))"
        rf"(?: \(\w++\))?(?::| at) {_WORD}{_POSITION} [-(]"
    ),
    re.compile(rf"(?:PHP )?(?P<text>{_LEVEL}: .{{1,500}}?) in {_WORD} on line {_LINE}$"),
    re.compile(rf"(?P<text>\S.{{0,500}}?) at {_WORD} line {_LINE}(?:\.$|, near |, at )"),
    re.compile(rf"\s*+(?P<text>\w+ - .{{1,500}}?) at {_WORD}:{_LINE}:{_COLUMN}$"),
]
_NOWHERE = re.compile(r"error [A-Z]+\d+: ")
_NOT_A_MESSAGE = re.compile(
    r"\w+Warning: |in [`'<]|in \S+$|\+0x|(?:recursively )?required (?:from|by) |In \w+ |recipe for "
)
_LOGGED = re.compile(r"INFO|DEBUG|TRACE|\[(?:info|debug|trace)\]")
_LOCATED = re.compile(rf'File "{_FILE}", lines? {_LINE}(?:-\d++)?, characters ')
_NUMBERED = re.compile(rf"\d++\. (?P<level>{_LEVEL}) in {_FILE} \(at line {_LINE}\)$")
_BANNER = re.compile(rf"{_FILE}(?::{_LINE}:{_COLUMN})? (?P<rule>[\w/]++)(?: ++[A-Z]++)* ++━+$")
_OVER_SOURCE = re.compile(rf"{_FILE}{_POSITION}:$")
_UNDER_SOURCE = re.compile(r"(?:Fatal )?Error: |Warning: ")
_ANNOTATION = re.compile(r"::(error|warning|notice) (.*?)::(.*)")

_ARROWS = [
    re.compile(rf"[ │]*+(?:-->|[┌╭└,][─▸-]++|Location:) ?\[? ?{_FILE}(?::cell \d++)?{_POSITION}(?: ?\]|: \S+)?$"),
    re.compile(rf"[ │]++on {_FILE} line {_LINE}(?:, in .*)?:$"),
    re.compile(rf"┃ ++{_WORD}{_POSITION}(?: #?\(.*)?$"),
    re.compile(rf" {{4}}{_WORD}:{_LINE}:{_COLUMN}:$"),
]
_BARE_ARROW = re.compile(rf" ++(?:at )?{_FILE}{_POSITION}(?:: \S++)?$")
_TITLE = re.compile(rf"[ │┃]*+(?P<text>(?:{_LEVEL}(?:\[[^]]*+\])?:|[×✖✘⚠!x] |>> Issue:|\[[A-Z]\] ).*)")
_SOURCE = re.compile(r"\s*+\d*+\s*+[|│:·]|\s*+(?:\.\.\.|=)")
_RULED_TITLE = re.compile(r"(?P<rule>[a-z][\w-]*+(?:\[[\w-]++\])?(?=:)|[A-Z]{1,6}\d{2,5}):? (?P<text>\S.*)")

_HEADING = re.compile(
    rf" ?(?:FILE: |=+ \[?|(?P<table> Line  ++))?{_FILE}(?::|\] FAIL| =+| \(in context.*| --? \d++ [a-z]++:)?$"
)
_ROWS = [
    re.compile(rf" ++(?:Line )?{_LINE}:{_COLUMN}(?:-[\d:]++)?:? ++{_TEXT}"),
    re.compile(rf"{_LINE}:{_COLUMN}:? ++(?P<text>{_LEVEL}\b.*)"),
    re.compile(rf" *+{_LINE} \| (?P<text>(?:ERROR|WARNING) *+\| .*)"),
    re.compile(rf" *+(?:L|[CWEFR]): *+{_LINE}(?: \| P:|[:,]) *+{_COLUMN}(?: \||:) ++{_TEXT}"),
    re.compile(rf"\s++[Ll]ine {_LINE}(?:,? ++col(?:umn)? {_COLUMN})?[:,]? ++{_TEXT}"),
    re.compile(rf" ++\[{_LINE}(?:, \d++)*+\]: ?{_TEXT}"),
]
_TABLE_ROW = re.compile(rf" {{1,3}}:?{_LINE}  ++{_TEXT}")
_QUOTED = re.compile(rf"In {_FILE} line {_LINE}:$")
_CARET = re.compile(r"(?P<indent>\s*+)\^-*+\^? (?P<text>[A-Z]+\d+\b.*)")

# Every shape has one of these. Most lines of a log have neither, and are spared all the patterns above.
_A_POSITION = re.compile(r"\d(?<![\w.%-]\d)\d*+(?!%)")
_NEEDS_NONE = re.compile(r"rror|ERROR|Warning|format|file=|\^|━")

_CODE = r"[A-Z]{1,6}\d{2,5}"
_LABELS = [
    re.compile(rf"(?P<level>{_LEVEL})(?: (?P<rule>[A-Z]+\d+)| ?\[(?P<name>[\w:/-]+)\])?(?: ?:| *+[|•-] | (?= )|$)"),
    re.compile(rf"(?P<level>error|warning) (?=\S)|[\[(](?P<mark>{_LEVEL})[\])]:?"),
    re.compile(rf"(?P<mark>[{''.join(_MARKS.values())}]) (?: *+\[[A-Z]+\])?"),
    re.compile(rf"[\[(]?(?P<rule>{_CODE})[\])]?(?:/\S++)?:?(?: \(?(?P<level>{_LEVEL})\)?:| \|)? "),
    re.compile(r"(?P<name>[a-z]++(?:[-/]\w++)*+): "),
]
_OWN_CODE = re.compile(rf"\[{_CODE}\]$")


@dataclass
class Finding:
    """`level` is error, warning, info or note, and is empty when the tool gave none."""

    shape: str
    place: Place | None
    message: str
    level: str = ""
    rule: str | None = None
    body: list[str] = field(default_factory=list)
    above: int = 0  # how many of the lines above its place are its own
    truncated: bool = False  # `body` reached its limit


class Shapes:
    """Knows each shape, and remembers the heading that rows belong to."""

    def __init__(self) -> None:
        self._heading: re.Match[str] | None = None
        self._quoted: Place | None = None

    def find(self, line: str, above: Sequence[str], below: str) -> Finding | None:
        """The finding that `line` places. `above` holds the latest lines since the last one."""
        if line.startswith("::"):
            return _annotation(line)
        if not (_A_POSITION.search(line) or _NEEDS_NONE.search(line)):
            return None
        if line.endswith("━") and (banner := _first([_BANNER], line)):
            return Finding("banner", Place.of(banner), "", rule=banner["rule"])
        if located := _first([_LOCATED], line):
            return Finding("located", Place.of(located), "")
        if numbered := _first([_NUMBERED], line):
            return Finding("numbered", Place.of(numbered), "", level_of(numbered["level"]))
        if arrow := _first(_ARROWS, line) or _bare_arrow(line, above):
            return _titled(Place.of(arrow), above)
        if _UNDER_SOURCE.match(line) and (finding := _under_source(line, above)):
            return finding
        return self._row(line, above) or self._caret(line) or _inline(line, above, below) or _sentence(line)

    def _row(self, line: str, above: Sequence[str]) -> Finding | None:
        row = next(filter(None, (shape.match(line) for shape in (*_ROWS, _TABLE_ROW))), None)
        if not row:
            return None
        headings = (_first([_HEADING], earlier) for earlier in reversed(above))
        self._heading = next(filter(None, headings), self._heading)
        if not self._heading or (row.re is _TABLE_ROW and not self._heading["table"]):
            return None
        column = row.groupdict().get("column")
        place = Place(self._heading["file"], int(row["line"]) or None, int(column or 0) or None)
        return _labelled("row", place, row["text"])

    def _caret(self, line: str) -> Finding | None:
        """One quoted line of source can have several findings under it."""
        if quoted := _QUOTED.match(line):
            self._quoted = Place.of(quoted)
        elif self._quoted and (caret := _CARET.match(line)):
            return _labelled("caret", self._quoted._replace(column=len(caret["indent"]) + 1), caret["text"])
        return None


def is_remark(finding: Finding, last: Finding | None) -> bool:
    """Whether this only adds to the last finding. A note with a code, or on another file's line, stands alone."""
    if finding.level != "note" or _OWN_CODE.search(finding.message):
        return False
    if last and re.fullmatch(_CODE, last.rule or ""):  # a tool that numbers its findings would have numbered this
        return not finding.rule
    file, line, column = finding.place or ("", None, None)
    return (
        not line or bool(column) or " here" in finding.message or bool(last and last.place and last.place.file == file)
    )


def level_of(word: str) -> str:
    """Our word for a tool's level or mark."""
    word = word.lower().strip()
    if word in ("note", "help", "hint"):
        return "note"
    if word == "e" or "error" in word or word == "fatal":
        return "error"
    if word in ("w", "warn", "warning"):
        return "warning"
    return word and next((level for level, marks in _MARKS.items() if word in marks), "info")


def names_a_file(text: str) -> bool:
    return bool(_NAMES_A_FILE.search(text)) and not _PROSE.search(text.replace(" (x86)", ""))


def _first(shapes: list[re.Pattern[str]], line: str) -> re.Match[str] | None:
    for shape in shapes:  # generators would cost more than the patterns, for each line of a log
        if (match := shape.match(line)) and _is_placed(match):
            return match
    return None


def _is_placed(match: re.Match[str]) -> bool:
    """A script has no extension, so something else must show that it is a file."""
    file, found = match["file"], match.groupdict()
    if names_a_file(file):
        return True
    if not found.get("line") or not re.fullmatch(r"[A-Za-z./][\w./-]*", file):
        return False
    labelled = _LABELS[0].match(found.get("text") or "")
    return bool(found.get("column") and ("/" in file or labelled)) or bool("/" in file and labelled)


def _bare_arrow(line: str, above: Sequence[str]) -> re.Match[str] | None:
    """An indented place is usually a stack frame, but not right under a warning or a caret."""
    last = above[-1].lstrip() if above else ""
    return _first([_BARE_ARROW], line) if last.startswith(("warning: ", "^", "~")) else None


def _under_source(line: str, above: Sequence[str]) -> Finding | None:
    """A place alone on its line, then indented source, then the message."""
    for distance, earlier in enumerate(reversed(above), 1):
        if place := _first([_OVER_SOURCE], earlier):
            finding = _labelled("arrow", Place.of(place), line)
            finding.above = distance
            return finding
        if earlier[:1].strip():
            break
    return None


def _fields(line: str) -> Finding | None:
    """A level, then `key=value` pairs or cells between bars."""
    if not (match := _first(_FIELDS, line)):
        return None
    place, text = Place.of(match), match["text"]
    if last := _LAST_FIELDS.search(text):
        place = place._replace(line=int(last["line"]) or None, column=int(last["column"] or 0) or None)
        text = text[: last.start()]
    return Finding("inline", place, text, level_of(match["level"]), match.groupdict().get("rule"))


def _inline(line: str, above: Sequence[str], below: str) -> Finding | None:
    """A place, then its message."""
    start = _PREFIX.match(line)
    prefix = start[0] if start else ""
    match = _first(_PLACE_FIRST, line[len(prefix) :])
    if not match:
        return None
    place, text = Place.of(match), match["text"]
    finding = _labelled("inline", place, text)
    bare = not (finding.level or finding.rule)
    split = _split(place, text, above, below) if bare and not prefix.isspace() else None
    if split or not text or _NOT_A_MESSAGE.match(text):
        return split
    given = level_of(word[0]) if (word := _PREFIX_LEVEL.search(prefix)) else ""
    if bare and not given.startswith(("error", "warning")) and not _stands_alone(prefix, match):
        return None
    finding.level = finding.level or given
    finding.message = finding.message or below.strip()
    return finding


def _stands_alone(prefix: str, match: re.Match[str]) -> bool:
    """Loggers, tests and tracebacks also print `file:line: text`, with no level and no rule."""
    if not match["column"]:
        return (
            not prefix and match["text"].count(" ") > 1 and " " not in match["file"] and not _HOST.match(match["file"])
        )
    if prefix.isspace():
        return match.string[match.end("column")] == ":"
    return not _LOGGED.search(prefix)


def _split(place: Place, text: str, above: Sequence[str], below: str) -> Finding | None:
    """A place with its message on the line above, or below."""
    title = _RULED_TITLE.match(above[-1]) if above and not below and (len(above) == 1 or not above[-2]) else None
    if title:
        level = level_of(title["rule"]) if re.fullmatch(_LEVEL, title["rule"]) else ""
        return Finding("arrow", place, title["text"], level, None if level else title["rule"], above=1)
    under = _labelled("inline", place, below.strip())
    leads_on = not text or text.endswith(":")
    labelled = (under.level or under.rule) and under.level != "note"
    return under if leads_on and labelled and not _first(_PLACE_FIRST, below.strip()) else None


def _sentence(line: str) -> Finding | None:
    """A place that follows the message, a file with no line, or no place at all."""
    if _NOWHERE.match(line):
        return _labelled("inline", None, line)
    match = _first([*_PLACE_LAST, *_WHOLE_FILE, _COLUMNS], line)
    if not match or "aborted" in match["text"]:
        return _fields(line)
    finding = _labelled("inline", Place.of(match), match["text"])
    finding.rule = finding.rule or match.groupdict().get("rule")
    finding.level = finding.level or ("warning" if match["text"].endswith("Warning") else "")
    finding.message = finding.message or match["text"]
    return finding


def _titled(place: Place, above: Sequence[str]) -> Finding | None:
    """The message that an arrow is under: the nearest with a level, or else the line just above."""
    for distance, line in enumerate(islice(reversed(above), 8), 1):
        if title := _TITLE.match(line):
            finding = _labelled("arrow", place, title["text"])
            finding.above = distance
            is_related = finding.level == "note" or title["text"].startswith("info:")
            return None if is_related else finding
        if distance == 1 and line[:1].strip() and not _SOURCE.match(line) and (len(above) < 2 or not above[-2]):
            break
    if not above or not above[-1][:1].strip() or _SOURCE.match(above[-1]):
        return None
    finding = _labelled("arrow", place, above[-1])
    finding.above = 1
    return finding


def _labelled(shape: str, place: Place | None, text: str) -> Finding:
    label = next(filter(None, (pattern.match(text) for pattern in _LABELS)), None)
    if not label:
        return Finding(shape, place, text)
    found = label.groupdict()
    message = text[label.end() :].strip().removeprefix("[*] ")
    level = level_of(found.get("level") or found.get("mark") or "")
    return Finding(shape, place, message, level, found.get("rule") or found.get("name"))


def _annotation(line: str) -> Finding | None:
    if not (match := _ANNOTATION.match(line)):
        return None
    given = {key.strip(): unquote(value) for key, _, value in (pair.partition("=") for pair in match[2].split(","))}
    if not given.get("file"):
        return None
    numbers = (given.get(key, "") for key in ("line", "col"))
    row, column = (int(number) or None if re.fullmatch(r"\d{1,9}", number) else None for number in numbers)
    place = Place(given["file"], row, column)
    return Finding("annotation", place, unquote(match[3]), level_of(match[1]), given.get("title"))
