"""Resolves, ignores, reopens and assigns errors."""

from collections.abc import Sequence

from bot.providers import people
from bot.providers.desk import Act, Opened
from bot.providers.sentry.api import Api
from bot.providers.sentry.names import Names
from bot.providers.sentry.settings import Settings
from checks.errors import InputError

_STATES = {
    "resolve": ("resolve it", {"status": "resolved"}),
    "ignore": ("ignore it until it escalates", {"status": "ignored", "substatus": "archived_until_escalating"}),
    "reopen": ("reopen it", {"status": "unresolved"}),
}


class Writer:
    verbs: Sequence[str] = (*_STATES, "assign WHO")

    def __init__(self, settings: Settings) -> None:
        self._settings, self._api, self._names = settings, Api(settings), Names(settings)

    def project_of(self, key: str) -> str | None:
        """Only a short id names its project."""
        return key.rpartition("-")[0].lower() if self._names.is_short_id(key) else None

    def repository_of(self, project: str) -> str | None:
        return self._settings.repositories[project]

    def plan(self, key: str, verb: str, argument: str) -> Act:
        number = self._api.number(key := key.upper())
        issue = self._api.issue(number) if number else None
        if not issue or issue.project != self.project_of(key):
            raise InputError(f"Sentry has no {key} that the bot can see. Check the id.")
        if verb in _STATES:
            words, fields = _STATES[verb]
        else:
            found = self._api.members(argument)
            person = people.named(argument, [people.Person(it.user, it.name, [it.email]) for it in found if it.user])
            words, fields = f"assign it to {person.name}", {"assignedTo": f"user:{person.id}"}
        return Act(Opened(key, self._names.url(issue.id)), words, {"id": issue.id, **fields})

    def apply(self, act: Act) -> None:
        """It sets a state, so a repeat changes nothing."""
        fields = dict(act.request)
        self._api.update(fields.pop("id"), fields)
