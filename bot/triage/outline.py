"""Cuts source files into definitions, by the keywords and indentation that most languages share."""

import re
from bisect import bisect_right
from dataclasses import dataclass, field
from functools import cached_property
from operator import attrgetter

from bot.triage.terms import IDENTIFIER

SOURCE = re.compile(r"\.(?:py|[cm]?[jt]sx?|vue|svelte|go|rs|java|kt|scala|cs|swift|dart|rb|php|[ch](?:pp)?|cc)$")
TEST_FILE = re.compile(r"(?:^|/)(?:test_[^/]*|[^/]*(?:[._](?:test|spec)|Tests?|Spec)\.\w+)$")

_OPENER = re.compile(
    r"""^(?P<indent>[ \t]*+)(?:
        (?P<decorator>@\w|\#\[)
      | (?:(?:export|default|pub(?:\(\w+\))?|public|private|protected|internal|static|abstract|final|async|unsafe)[ ])*+
        (?: (?:class|interface|struct|enum|trait|mod|module|namespace|object|impl(?:<[^>\n]*+>)?(?:[ ]\S++[ ]for)?)
            [ ](?P<group>\w++)
          | describe[.\w]*+\(["'`](?P<suite>[^"'`\n]*+)
          | (?:it|test)[.\w]*+\(["'`](?P<title>[^"'`\n]*+)
          | (?:def|function\*?|fn|fun|func(?:[ ]\([^)\n]*+\))?)[ ](?P<function>\w++)
          | (?:(?:const|let|var|val|type|readonly)[ ])?(?P<value>\w++)(?::[^=\n]{1,200}+|[ ])(?:=(?!=)|struct\b)
          | (?!(?:if|else|for|while|switch|catch|return|match|new|try)\b)(?:[\w<>\[\],.?*]++[ ]){0,4}
            (?P<method>\w++)(?:<[^>\n]*+>)?\((?=.{0,300}\{\r?$)(?!.*=>[ ]\{)
        ))""",
    re.MULTILINE | re.VERBOSE,
)
_DOCSTRING = r'^[ \t]*+r?"""(?s:.*?)(?:"""|\Z)'
_LONG_TEXT = re.compile(rf'(?P<prose>{_DOCSTRING}|^[ \t]*+/\*(?s:.*?)(?:\*/|\Z))|"""(?s:.*?)(?:"""|\Z)', re.MULTILINE)
STRING = r"""("[^"\n]{0,300}+"|'[^'\n]{0,300}+')"""
# After a value, two slashes may divide.
_COMMENT = re.compile(rf"{STRING}|(?<!\S)#(?:[ :].*|$)|(?:^|(?<=[;{{}},]))[ \t]*+//.*", re.MULTILINE)


@dataclass(eq=False)
class Definition:
    """A function, constant or test, or the head of a class or file. It runs up to the next one."""

    path: str
    line: int
    name: str = ""
    kind: str = "file"
    owner: "Definition | None" = None
    text: str = ""
    members: list["Definition"] = field(default_factory=list)

    @cached_property
    def mentions(self) -> list[str]:
        return sorted(set(IDENTIFIER.findall(without_comments(self.text))))

    @property
    def label(self) -> str:
        if self.kind in ("title", "suite"):
            return f'"{self.name}"'
        owner = f"{self.owner.name}." if self.owner and self.owner.kind == "group" else ""
        return f"{owner}{self.name}{'()' if self.kind in ('function', 'method') else ''}" or self.path


class Outline:
    def __init__(self, path: str, text: str) -> None:
        self._code = _LONG_TEXT.sub(_blanked, text)
        self.definitions = _definitions(path, self._code)
        lines = text.split("\n")
        self.length = len(lines)
        ends = [*(definition.line for definition in self.definitions[1:]), self.length + 1]
        for definition, end in zip(self.definitions, ends, strict=True):
            definition.text = "\n".join(lines[definition.line - 1 : end - 1])

    def at(self, line: int) -> Definition:
        return self.definitions[max(bisect_right(self.definitions, line, key=attrgetter("line")) - 1, 0)]

    @cached_property
    def prose(self) -> set[int]:
        """The lines that continue a docstring or a block comment."""
        return {number for number, line in enumerate(self._code.split("\n"), 1) if line.startswith("\0")}


def without_comments(code: str) -> str:
    return _COMMENT.sub(r"\1", _LONG_TEXT.sub(lambda found: "" if found["prose"] else found[0], code))


def _blanked(found: re.Match[str]) -> str:
    return ("\n\0" if found["prose"] else "\n") * found[0].count("\n")


def _definitions(path: str, code: str) -> list[Definition]:
    found = [Definition(path, 1)]
    around: list[tuple[int, Definition]] = []
    line, position, decorated = 1, 0, 0
    for opener in _OPENER.finditer(code):
        line, position = line + code.count("\n", position, opener.start()), opener.start()
        indent, kind = len(opener["indent"]), opener.lastgroup or ""
        while around and around[-1][0] >= indent:
            around.pop()
        owner = around[-1][1] if around else None
        if owner and owner.kind not in ("group", "suite"):
            continue  # what a function holds is part of it
        if kind == "decorator":
            decorated = decorated or line
            continue
        found.append(Definition(path, decorated or line, opener[kind], kind, owner))
        around.append((indent, found[-1]))
        decorated = 0
        if owner:
            owner.members.append(found[-1])
    return found
