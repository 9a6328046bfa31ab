"""Opens, moves and assigns tickets."""

import re
from collections.abc import Sequence
from typing import Any, TypeVar

from bot.errors import ProviderError
from bot.providers import people
from bot.providers.atlassian.api import Record, User
from bot.providers.atlassian.words import one_of
from bot.providers.desk import Act, Opened
from bot.providers.jira import description
from bot.providers.jira.api import Jira, Named
from bot.providers.jira.settings import Settings
from checks.errors import InputError

KEY = re.compile(r"[A-Za-z]\w*-[1-9]\d*", re.ASCII)
MAX_SUMMARY = 255

_T = TypeVar("_T")


class _Status(Named):
    id: str


class _Account(User):
    account_id: str | None = None  # on Cloud
    name: str | None = None  # on Data Center
    email_address: str | None = None

    @property
    def id(self) -> str:
        return self.account_id or self.name or ""


class _State(Record):
    status: _Status
    assignee: _Account | None = None


class _Key(Record):
    key: str


class _Issue(_Key):
    fields: _State


class _Transition(Named):
    id: str
    to: _Status


class _Transitions(Record):
    transitions: list[_Transition]


class Writer:
    verbs: Sequence[str] = ("move STATUS", "assign WHO")

    def __init__(self, settings: Settings) -> None:
        self._settings, self._api = settings, Jira(settings)
        self._site, self._projects = settings.site, settings.projects

    def project_of(self, key: str) -> str | None:
        project = key.rpartition("-")[0].upper()
        return project if KEY.fullmatch(key) and project in self._projects else None

    def repository_of(self, project: str) -> str | None:
        return None

    def find_ticket(self, project: str, mark: str) -> Opened | None:
        """The search may lag behind a write."""
        jql = f"{one_of('project', [project])} AND {one_of('labels', [mark])} AND statusCategory != Done"
        found = self._api.search(f"{jql} ORDER BY created ASC", 1, "summary")
        return self._opened(found[0].key) if found else None

    def open_ticket(self, project: str, mark: str, title: str, facts: Sequence[tuple[str, str]], log: str) -> Opened:
        fields = {
            "project": {"key": project},
            "issuetype": {"name": self._settings.issue_type},
            "summary": " ".join(title.split())[:MAX_SUMMARY],
            "description": (description.document if self._settings.cloud else description.wiki)(facts, log),
            "labels": [mark],
        }
        advice = (
            f"The account must be able to create issues in {project}, of the type that `issue_type` under [jira] "
            "names, with labels and no other required field."
        )
        return self._opened(self._write("POST", "issue", {"fields": fields}, _Key, advice).key)

    def plan(self, key: str, verb: str, argument: str) -> Act:
        state = self._state(key := key.upper())
        if verb == "move":
            move = self._transition(key, state.status, argument)
            request = {"transition": move.id, "from": state.status.id, "to": move.to.id}
            return Act(self._opened(key), f"move it from {state.status.name} to {move.to.name}", request)
        person = self._person(key, argument)
        request = {"from": state.assignee.id if state.assignee else "", "to": person.id}
        return Act(self._opened(key), f"assign it to {person.name}", request)

    def apply(self, act: Act) -> None:
        key, request = act.subject.label, act.request
        state = self._state(key)
        changing = state.status if "transition" in request else state.assignee
        now = changing.id if changing else ""
        if now == request["to"]:
            return
        if now != request["from"]:
            raise InputError(f"{key} has changed since the draft. Give the command again.")
        if "transition" in request:
            body = {"transition": {"id": request["transition"]}}
            advice = "The account may lack the right, or the transition may ask for fields. Move it in Jira."
            self._write("POST", f"issue/{key}/transitions", body, Record, advice)
        else:
            who = {"accountId" if self._settings.cloud else "name": request["to"]}
            self._write("PUT", f"issue/{key}/assignee", who, Record, "The account needs the right to assign issues.")

    def _state(self, key: str) -> _State:
        issue = self._api.find(f"{self._api.base}/issue/{key}", _Issue, fields="status,assignee")
        if not issue:
            raise InputError(f"Jira has no {key} that the bot can see. Check the key.")
        if issue.key != key:  # perhaps to a project that may not be written to
            raise InputError(f"{key} has moved. Give its new key.")
        return issue.fields

    def _transition(self, key: str, status: _Status, typed: str) -> _Transition:
        """Where several lead to one status, each may set another resolution, so its own name has to pick it."""
        if status.name.casefold() == (wanted := typed.casefold()):
            raise InputError(f"{key} is in {status.name} already.")
        offered = self._api.get(f"{self._api.base}/issue/{key}/transitions", _Transitions).transitions
        leading = [each for each in offered if each.to.name.casefold() == wanted]
        fitting = [each for each in leading or offered if each.name.casefold() == wanted] or leading
        if len(fitting) == 1:
            return fitting[0]
        if fitting:
            names = ", ".join(each.name for each in fitting)
            raise InputError(f"Several transitions lead to {typed}. Give the name of one: {names}.")
        choices = ", ".join(dict.fromkeys(each.to.name for each in offered)) or "none"
        raise InputError(f"{key} cannot move from {status.name} to {typed}. The choices are: {choices}.")

    def _person(self, key: str, typed: str) -> people.Person:
        query = {"issueKey": key, "query" if self._settings.cloud else "username": typed, "maxResults": "1000"}
        found = self._api.get(f"{self._api.base}/user/assignable/search", list[_Account], **query)
        hidden = typed if re.fullmatch(r"\S+@\S+\.\w{2,}", typed) else None  # Cloud finds by an address that it hides
        return people.named(
            typed, [people.Person(it.id, it.display_name, (it.name, it.email_address or hidden)) for it in found]
        )

    def _write(self, method: str, path: str, body: dict[str, Any], shape: type[_T], advice: str) -> _T:
        try:
            return self._api.write(method, f"{self._api.base}/{path}", body, shape)
        except ProviderError as error:
            if error.cause in ("rejected", "forbidden"):
                raise ProviderError(error.cause, f"{error} {advice}") from error
            raise

    def _opened(self, key: str) -> Opened:
        return Opened(key, self._url(key))

    def _url(self, key: str) -> str:
        return f"{self._site}/browse/{key}"
