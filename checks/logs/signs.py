"""What one line says on its own, whichever tool wrote it."""

import re
from typing import NamedTuple

WIDTH = 240

_SHOUTS = re.compile(
    r"\b(?:FAIL(?:ED|URES?|S)?|ERRORS?|FATAL|PANIC|SIG(?:SEGV|ABRT|KILL))\b|(?:Error|Exception|Failure)(?::|$| in )"
    r"|panicked at|(?<![\w./-])(?:[Ee]rror|[Ff]atal|panic|[Ff]ail(?:ure|ed)?s?)(?::|\]|\[\w| [A-Z]+\d|  )|[✗✘✕✖×●❌]"
)
_OPENS_FAILURE = re.compile(
    r"not ok|E   |\d+\) |Traceback |\d+ failing|_{3,} \S|\*\* \(|error |Failed |!! |Diff in |Failure"
)
_COMPLAINS = re.compile(
    r"(?<![\w./-])(?:errors?|fail(?:ed|ures?|ing|s)?|fatal|exception|panicked|cannot|can't|could ?n[o']t|unable to"
    r"|not found|no such|denied|refused|timed out|undefined|unresolved|invalid|missing|unexpected|unknown|not defined"
    r"|segmentation fault|core dumped|killed|abort(?:ed|ing)|out of memory|no space|does ?n[o']t|violations?|offenses?"
    r"|problems?|issues|conflict|mismatch|unsupported|illegal|crashed|must|too (?:long|many))(?![\w/-]|\.\w)"
)
_COMPARES = re.compile(r"(?<![\w./-])(?:expect(?:ed)?|actual|received|assert\w*|got:|want:|but (?:was|got|found))\b")
_PLACE = re.compile(r"\.[A-Za-z]\w{0,6}(?::\d+|\(\d+[,)]|\"?,? (?:on )?line \d)|^\d+:\d+ ")
_FRAME = re.compile(r'at \S|from \S+:\d|File "|#\d+ +(?:0x|/)|\d+: +0x|\S+:\d+ \+0x')
_QUOTES = re.compile(r"@@ |diff -|--- |\+\+\+ |[-+](?![-+])|>? ?\d* *\| |[| ]*[\^~]+ *$|--> ")
_ROUTINE = re.compile(
    r"[✓✔√]|\b(?:ok|pass(?:ed)?|success(?:ful(?:ly)?)?|skip(?:ped)?)\b|\d%|[km]i?b/s|^=== (?:run|cont|pause)"
    r"|^\W{0,3}(?:info\W+)?(?:download|install|compiling|fetch|resolving|unpacking|setting up|collecting|building|using"
    r"|checking|get:|removing|copying|creating|extracting|requirement already|remote:|adding|selecting|preparing)"
)
_NONE_FAILED = re.compile(r"\b(?:0|no) (?:errors?|fail\w*|problems|issues)|\b(?:errors?|fail\w{0,4})[:=] ?0\b", re.I)
_WARNS = re.compile(r"warn|deprecat")
_WRAPS = re.compile(
    r"npm (?:err!|error) (?:$|code|errno|exit|failed at|this is|a complete|path|command|lifecycle| )"
    r"|g?make(?:\[\d+\])?: |.{0,200}(?:exit(?:ed with)? (?:code|status)|exited with \d|\[help \d\]|re-?run )"
    r"|(?:\[\w+\] )?build fail|error: job failed"
)
_RUNNER = re.compile(r"##\[(?!error|warning)|\[command\]|\[Pipeline\]|\$ |\++ ")
_VARIES = re.compile(r"\b[0-9a-f]{7,}\b|\d+")
_NUMBER = re.compile(r"[1-9]\d*")
_NAME = re.compile(r"\b[A-Za-z][a-z\d]*+[A-Z_-][\w-]{5,}")
_WORD = re.compile(r"[^\W\d]{2,}")


class Signs(NamedTuple):
    shouts: bool  # FAIL, error:, ValueError:
    complains: bool  # cannot, not found, timed out
    compares: bool  # expected, actual
    place: bool
    frame: bool
    quotes: bool  # a diff, or source code
    routine: bool  # a passing test, or progress
    warns: bool
    wraps: bool  # make or npm, passing an exit code on
    runner: bool
    wordless: bool


def signs(text: str) -> Signs:
    text = _NONE_FAILED.sub("", text)
    lower = text.lower()
    return Signs(
        shouts=bool(_OPENS_FAILURE.match(text) or _SHOUTS.search(text)),
        complains=bool(_COMPLAINS.search(lower)),
        compares=bool(_COMPARES.search(lower)),
        place=bool(_PLACE.search(text)),
        frame=bool(_FRAME.match(text)),
        quotes=bool(_QUOTES.match(text)),
        routine=bool(_ROUTINE.search(lower)),
        warns=bool(_WARNS.search(lower)),
        wraps=bool(_WRAPS.match(lower)),
        runner=bool(_RUNNER.match(text)),
        wordless=not _WORD.search(text),
    )


def numberless(text: str) -> str:
    """Has the same signs as `text`, and is the same for many lines. Only a zero says something: `0 failed`."""
    return _NUMBER.sub("1", text)


def template(text: str) -> str:
    """The start of the line, without the numbers and hashes that differ from run to run."""
    return _VARIES.sub("1", text.strip()[:WIDTH])


def family(text: str) -> tuple[str, ...]:
    """What the lines of one listing have in common: their first words."""
    return tuple(_WORD.findall(text[:60])[:2])


def names(text: str) -> set[str]:
    """The words that look like the name of a test or a file, not like prose."""
    return set(_NAME.findall(text))
