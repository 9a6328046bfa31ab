"""The answers that come from providers. Each is a function of the service, the grant and the query."""

from bot.correlation import render
from bot.correlation.chain import Chain, Shown
from bot.correlation.facts import Audience
from bot.review.answers import Next
from bot.service import Service
from bot.web.answers import queries
from bot.web.auth import Grant, refuse


class ShownPage(Shown):
    """One fact, and a page of its text, which is untrusted."""

    offset: int
    total: int
    next: Next


def correlate(service: Service, grant: Grant, query: queries.Correlate) -> Chain:
    return service.correlator.walk(query.ref, _here(grant, query), audience(grant))


def search(service: Service, grant: Grant, query: queries.Search) -> Chain:
    only = query.repository and _here(grant, query)
    return service.correlator.search(query.q, [query.kind] if query.kind else [], audience(grant, only))


def show(service: Service, grant: Grant, query: queries.Show) -> Shown:
    return service.correlator.show(query.ref, _here(grant, query), audience(grant), query.part, path=query.path)


def page(shown: Shown, offset: int) -> ShownPage:
    text, total = render.page(shown.text, offset), len(shown.text)
    end = offset + len(text)
    place = {"text": text, "offset": offset, "total": total, "next": str(end) if end < total else None}
    return ShownPage.model_validate(dict(shown) | place)


def audience(grant: Grant, only: str | None = None) -> Audience:
    def covers(repository: str) -> bool:
        return grant.allows(repository) and (not only or f"{repository}/".lower().startswith(f"{only}/".lower()))

    repositories = [only] if only else grant.token.repositories
    return Audience(covers, trackers=grant.token.may("trackers"), repositories=repositories, closed=grant.closed)


def _here(grant: Grant, query: queries.Asking) -> str | None:
    """A token for one repository need not name it."""
    if query.repository and not grant.allows(query.repository):
        refuse(404, "The token does not cover that repository, or the bot does not serve it.")
    own = grant.token.repositories
    return query.repository or (own[0] if len(own) == 1 else None)
