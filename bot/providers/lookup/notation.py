"""How people write a forge's commits, changes, issues and runs: short forms and links."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from urllib.parse import urlsplit

from bot.correlation.facts import Kind, Reference

SHA = "[0-9a-fA-F]{7,64}"
NUMBER = "[1-9][0-9]{0,8}"
ID = "[1-9][0-9]{0,18}"
SEGMENT = r"\.{0,2}[A-Za-z0-9_][A-Za-z0-9_.-]{0,254}"  # never `.` or `..`, which would climb the API's path
REF = r"(?!.*\.\.)\w[\w./+-]{0,254}"

_LINK = re.compile(r"https?://[^\s<>\"'`|()\[\]]+", re.IGNORECASE)
_SHORT = re.compile(rf"(?<![\w./&#!@-])([\w./-]*+)(?:([#!])({NUMBER})|@({SHA}))(?![\w-]|\.\w)")


@dataclass(frozen=True)
class Notation:
    provider: str
    site: str
    repository: str  # a pattern for its name
    signs: Mapping[str, Kind]  # what `#12` and `!12` are
    pages: Sequence[tuple[Kind, str]]  # patterns for what follows a repository's address; the group is the id
    paths: Mapping[str, str]  # the page of a commit, change, task, run and job
    forms: Sequence[str]

    def parse(self, typed: str, here: str | None) -> list[Reference]:
        typed = typed.strip()
        if _LINK.match(typed):
            return list(self._linked(typed)) or list(self._home(typed))
        if short := _SHORT.fullmatch(typed):
            return list(self._short(short, here))
        if run := re.fullmatch(rf"(?:(\S+) )?(?:run |(job) )({ID})", typed):  # as it is labelled
            return list(self._named("run", f"job/{run[3]}" if run[2] else run[3], run[1] or here, None))
        if "/" in typed:
            return list(self._repository(typed, None))
        found = list(self._named("commit", typed, here, None)) if re.fullmatch(SHA, typed) else []
        if re.fullmatch(NUMBER, typed):
            found += (each for kind in self.signs.values() for each in self._named(kind, typed, here, self.provider))
        return found

    def find(self, text: str, here: str | None) -> list[Reference]:
        found = [each for link in _LINK.findall(text) for each in self._linked(link.rstrip(".,;:!?*_"))]
        found += (each for short in _SHORT.finditer(_LINK.sub(" ", text)) for each in self._short(short, here))
        return list(dict.fromkeys(found))

    def label(self, kind: Kind, id: str, repository: str) -> str:
        if kind == "repository":
            return f"{repository}@{id}" if id else repository
        if kind == "commit":
            return f"{repository}@{id[:7]}"
        if kind == "run":
            return f"{repository} {'job' if '/' in id else 'run'} {id.rpartition('/')[2]}"
        return repository + next((sign for sign, meant in self.signs.items() if meant == kind), "#") + id

    def url(self, kind: Kind, id: str, repository: str) -> str:
        if kind == "repository":
            return f"{self.site}/{repository}"
        path = self.paths["job" if "/" in id else kind].format(id=id, job=id.rpartition("/")[2])
        return f"{self.site}/{repository}/{path}"

    @property
    def _start(self) -> str:
        site = urlsplit(self.site)
        return f"(?i:https?://{re.escape(site.netloc + site.path)})"

    def _home(self, link: str) -> Iterator[Reference]:
        if match := re.fullmatch(rf"{self._start}/([^?#]+?)(?:\.git)?/?(?:[?#].*)?", link):
            yield from self._repository(match[1], self.provider)

    def _repository(self, typed: str, provider: str | None) -> Iterator[Reference]:
        """Its id is the branch or tag, if one is given."""
        name, at, ref = typed.partition("@")
        if re.fullmatch(self.repository, name) and (not at or re.fullmatch(REF, ref)):
            yield Reference("repository", ref, typed, name, provider)

    def _short(self, match: re.Match[str], here: str | None) -> Iterator[Reference]:
        repository, sign, number, sha = match.groups()
        if sha:
            yield from self._named("commit", sha, repository, None)
        elif sign in self.signs:
            yield from self._named(self.signs[sign], number, repository or here, self.provider)

    def _linked(self, link: str) -> Iterator[Reference]:
        for kind, page in self.pages:
            if match := re.match(f"{self._start}/({self.repository})/{page}(?:$|[/?#.])", link):
                id = "/job/".join(filter(None, match.groups()[1:]))
                yield from self._named(kind, id, match[1], self.provider)
                return

    def _named(self, kind: Kind, id: str, repository: str | None, provider: str | None) -> Iterator[Reference]:
        if repository and re.fullmatch(self.repository, repository):
            id = id.lower().replace("jobs/", "job/")
            yield Reference(kind, id, self.label(kind, id, repository), repository, provider)
