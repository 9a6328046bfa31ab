"""Jira's answers to the walk: tickets of the listed projects."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from bot.correlation import tickets
from bot.correlation.facts import Detail, Fact, Reference
from bot.errors import ProviderError
from bot.providers.atlassian.links import LINK, links
from bot.providers.atlassian.words import MAX_RESULTS, confirmed, one_of, text_clause
from bot.providers.host import Diagnosis
from bot.providers.jira.api import FIELDS, Comment, Issue
from bot.providers.jira.settings import Settings
from bot.providers.jira.text import plain
from bot.providers.jira.writes import KEY, Writer
from digest.model import Block

_SETTING = "`tickets` (WHYRED_TICKETS), or `projects` under [jira]"
_NONE_LISTED = f"No Jira project is listed. Name them in {_SETTING}."


class JiraSource(Writer):
    name = "jira"
    tracker = True

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        example = f"{next(iter(self._projects), 'SHOP')}-42"
        self.forms: Sequence[str] = (example, f"{self._site}/browse/{example}")

    def parse(self, typed: str, here: str | None) -> list[Reference]:
        typed = typed.strip()
        key = typed.upper().removeprefix("JIRA:")
        if not KEY.fullmatch(key):
            return [self._task(key, self.name) for key in self._linked(typed)] if LINK.fullmatch(typed) else []
        if key != typed.upper():
            return [self._task(key, self.name)]
        return [self._task(key)] if self._listed(key) or not self._projects else []  # `resolve` says what to set

    def find(self, text: str, here: str | None) -> list[Reference]:
        """A key inside a link to another site is that site's."""
        keys = tickets.keys(self._projects, LINK.sub(" ", text), *self._linked(text))
        return [self._task(key) for key in keys]

    def answers(self, reference: Reference) -> bool:
        ours = reference.kind == "task" and reference.provider in (None, self.name) and reference.by is None
        return ours and bool(KEY.fullmatch(reference.id))

    def resolve(self, reference: Reference) -> list[Fact]:
        detail = self.show(reference)
        return [detail.fact] if detail else []

    def show(self, reference: Reference, part: str | None = None) -> Detail | None:
        if not self.answers(reference):
            return None
        self._allow(reference.id, f"{reference.id} is in")
        if not (found := self._api.issue(reference.id)):
            return None
        issue, remote = found
        self._allow(issue.key, f"{reference.id} has moved to")
        fact = self._fact(issue, remote)
        if reference.onward:
            keys = dict.fromkeys([issue.key, reference.id])  # older changes name a moved issue by its old key
            changes = [Reference("change", key, key, by="task", onward=True, why=f"names {key}") for key in keys]
            fact = replace(fact, references=changes)
        return Detail(fact, _text(issue, remote))

    def search(self, words: str, repositories: Sequence[str]) -> list[Fact]:
        if not (clause := text_clause(words)):
            return []
        facts = map(self._fact, self._search(f"{clause} ORDER BY updated DESC", MAX_RESULTS))
        return [fact for fact in facts if confirmed(words, [fact.label, fact.title, *fact.texts.values()])]

    def blocks(self) -> Sequence[Block]:
        from bot.providers.jira.blocks import blocks

        return blocks(self._search, self._url)

    def diagnose(self) -> Iterator[Diagnosis]:
        yield from self._api.diagnose()
        if not self._projects:
            yield Diagnosis(False, _NONE_LISTED)
        for project in self._projects:
            if self._api.search(one_of("project", [project]), 1):
                yield Diagnosis(True, f"It can read the issues of {project}.")
            else:
                yield Diagnosis(False, f"It sees no issue in {project}. Check the key, and grant Browse projects.")

    def _search(self, jql: str, limit: int, fields: str = FIELDS) -> list[Issue]:
        if not self._projects:
            raise ProviderError("forbidden", _NONE_LISTED)
        found = self._api.search(f"{one_of('project', self._projects)} AND {jql}", limit, fields)
        return [issue for issue in found if self._listed(issue.key)]

    def _task(self, key: str, provider: str | None = None) -> Reference:
        return Reference("task", key, key, provider=provider, url=self._url(key))

    def _listed(self, key: str) -> bool:
        return key.rpartition("-")[0].upper() in self._projects

    def _allow(self, key: str, subject: str) -> None:
        if not self._listed(key):
            unlisted = f"{subject} a project that is not listed in {_SETTING}."
            raise ProviderError("forbidden", unlisted if self._projects else _NONE_LISTED)

    def _linked(self, text: str) -> Iterator[str]:
        for path, query in links(self._site, text):
            last = re.search(r"/(?:browse|issues?|queues/custom/\d+)/([^/]+)/?$", path)
            key = query.get("selectedIssue") or (last[1] if last else "")
            if KEY.fullmatch(key):
                yield key.upper()

    def _fact(self, issue: Issue, remote: Sequence[str] = ()) -> Fact:
        fields = issue.fields
        meta = [each.name for each in (fields.status, fields.issuetype, fields.priority) if each]
        texts = {
            "a remote link": "\n".join(remote),
            "the description": plain(fields.description),
            "a comment": "\n".join(plain(comment.body) for comment in _comments(issue)),
        }
        return Fact(
            id=f"jira:{issue.key}",
            provider=self.name,
            kind="task",
            label=issue.key,
            title=fields.summary,
            url=self._url(issue.key),
            meta=[*meta, f"assigned to {fields.assignee.display_name}" if fields.assignee else "unassigned"],
            texts={place: text for place, text in texts.items() if text},
        )


def connect(connection: Settings) -> JiraSource:
    return JiraSource(connection)


def _comments(issue: Issue) -> list[Comment]:
    """Listing a project does not open what its people restricted to a role."""
    return [comment for comment in issue.fields.comment.comments if not comment.visibility]


def _text(issue: Issue, remote: Sequence[str]) -> str:
    parts = [plain(issue.fields.description) or "No description."]
    if remote:
        parts.append("\n".join(["Links:", *remote]))
    for comment in (shown := _comments(issue)):
        author = comment.author.display_name if comment.author else "Anonymous"
        parts.append(f"{author}, {comment.created[:10]}:\n{plain(comment.body)}")
    if (more := issue.fields.comment.total - len(shown)) > 0:
        parts.append(f"Comments that are only in Jira: {more}.")
    return "\n\n".join(parts)
