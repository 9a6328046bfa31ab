"""Answers a call of an agent's tool. The caller's folder gives the defaults."""

from dataclasses import dataclass

from flask import request

from bot.agents import cards, reporting, tools
from bot.agents.cards import Answer, ChainCard
from bot.agents.reporting import Place
from bot.correlation.chain import Chain
from bot.correlation.render import agent_text, shown_text
from bot.review import agents
from bot.service import Service
from bot.store import search
from bot.web.answers import correlating, digests, queries
from bot.web.auth import Grant, refuse
from bot.web.turns import Turns
from checks.errors import InputError
from digest.settings import named

MOST_NAMED = 10


def answer(service: Service, grant: Grant, turns: Turns, previews: digests.Previews, name: str) -> Answer:
    if name not in tools.TOOLS:
        refuse(404, tools.NO_SUCH_TOOL)
    given = {key: value for key, value in request.args.items() if key not in queries.Folder.model_fields}
    asked, call = tools.TOOLS[name].read(given), _Call(service, grant, queries.Folder.read())
    match asked:
        case tools.CiReport():
            return call.report(asked)
        case tools.CiFailure():
            return call.failure(asked)
    with turns.taken():
        match asked:
            case tools.CiCorrelate():
                return call.correlate(asked)
            case tools.CiSearch():
                return call.search(asked)
            case tools.CiShow():
                return call.show(asked)
        assert isinstance(asked, tools.CiDigest)
        return call.digest(previews, asked)


@dataclass(frozen=True)
class _Call:
    service: Service
    grant: Grant
    folder: queries.Folder

    def report(self, asked: tools.CiReport) -> Answer:
        change = search.CHANGE.fullmatch(asked.ref or "")
        place = self._needed(asked.repository or (change["repository"] if change else None))
        with self.service.database.read() as c:
            return reporting.report(c, place, asked, self.service.addresses)

    def failure(self, asked: tools.CiFailure) -> Answer:
        repository = self._needed(asked.repository).repository
        with self.service.database.read() as c:
            found = reporting.failure(c, repository, asked, self.service.settings.url)
        return found or refuse(404, "No such failure is stored. Take its id and report from ci_report.")

    def correlate(self, asked: tools.CiCorrelate) -> Answer:
        query = queries.Correlate(ref=asked.ref, repository=self._repository(asked.repository))
        return _chain(correlating.correlate(self.service, self.grant, query))

    def search(self, asked: tools.CiSearch) -> Answer:
        query = queries.Search(q=asked.query or "", kind=asked.kind, repository=self._repository(asked.repository))
        return _chain(correlating.search(self.service, self.grant, query))

    def show(self, asked: tools.CiShow) -> Answer:
        query = queries.Show.model_validate(asked.model_dump() | {"repository": self._repository(asked.repository)})
        return Answer(text=shown_text(correlating.show(self.service, self.grant, query), asked.cursor or 0))

    def digest(self, previews: digests.Previews, asked: tools.CiDigest) -> Answer:
        names = [each.name for each in digests.listing(self.service, self.grant).digests]
        name = named(asked.name or "default", names) or (None if asked.name else next(iter(names), None))
        if not name:
            refuse(404, f"The token covers no such digest. Those that it covers: {_listed(names)}.")
        preview = previews.of(self.service, self.grant, name)
        others = [f"Other names for ci_digest: {_listed([each for each in names if each != name])}."] * (len(names) > 1)
        return _led(digests.preview_text(preview), *others).model_copy(update={"card": cards.digest(preview)})

    def _repository(self, given: str | None) -> str | None:
        place = None if given else self._place(None)
        return place.repository if place else given

    def _needed(self, given: str | None) -> Place:
        if place := self._place(given):
            return place
        choice = f"Give `repository`. Those with a report: {_listed(self._known())}."
        if given or self.folder.here:
            refuse(404, f"The bot does not serve that repository, or the token does not cover it. {choice}")
        raise InputError(f"Your folder is no checkout, or has no remote. {choice}")

    def _place(self, given: str | None) -> Place | None:
        folder = self.folder
        own = self._own()
        if given and not (own and own.repository.lower() == given.lower()):
            return Place(given) if self.grant.allows(given) else None
        if own or folder.here:
            return own
        known = self._known() or self.grant.token.repositories
        return Place(known[0], folder.branch, folder.head) if len(known) == 1 else None

    def _own(self) -> Place | None:
        """The folder's repository. One with no report is taken for a fork of the only one of its name."""
        here, branch, head = self.folder.here, self.folder.branch, self.folder.head
        if not here:
            return None
        if self.grant.allows(here):
            with self.service.database.read() as c:
                name = search.spelling(c, here)
            if name or self.service.settings.serves(here):
                return Place(name or here, branch, head)
        alike = [each for each in self._known() if each.lower().split("/")[-1] == here.lower().split("/")[-1]]
        return Place(alike[0], branch, head, remote=here) if len(alike) == 1 else None

    def _known(self) -> list[str]:
        with self.service.database.read() as c:
            return [each.name for each in search.known(c) if self.grant.allows(each.name)]


def _chain(chain: Chain) -> Answer:
    steps = ["Next: ci_show(ref=NAME) reads one of these in full."] * bool(chain.hops)
    return _led(agent_text(chain), *steps).model_copy(update={"card": ChainCard(**dict(chain))})


def _led(text: str, *steps: str) -> Answer:
    return Answer(text=agents.fit([*text.splitlines(), *map(agents.Firm, steps)], width=agents.MAX_CHARACTERS))


def _listed(names: list[str]) -> str:
    more = f" and {len(names) - MOST_NAMED:,} more" if names[MOST_NAMED:] else ""
    return (", ".join(names[:MOST_NAMED]) or "none") + more
