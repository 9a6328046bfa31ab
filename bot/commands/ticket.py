"""`/whyred ticket [FAILURE]`: opens one ticket for a failure, or links the one that exists."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from hashlib import sha256
from uuid import uuid4

from bot.commands import ticket_text
from bot.commands.command import Asking, Command, Draft, Plan
from bot.commands.trackers import linked
from bot.errors import ProviderError
from bot.providers.desk import Opened, Tickets, Updatable
from bot.store.tickets import Attempts
from bot.watching.gathering import gathered
from bot.watching.summary import belongs
from checks.errors import InputError
from checks.report import Check, Failure
from checks.text import markdown

MAX_LISTED = 20
LAG = timedelta(hours=1)  # for so long, a search that finds nothing is not believed over our own record

_Found = tuple[Check, Failure]


def _draft(asking: Asking, words: Sequence[str]) -> str | Draft:
    places, head = _places(asking), asking.head
    report = gathered([each for each in asking.watch.at_commit(head.commit) if belongs(each, asking.watch)])
    failures = {failure.id: (check, failure) for check, failure in report.failures() if failure.id} if report else {}
    if not report or not failures:
        raise InputError(f"The bot knows of no failure at {head.commit[:7]}. Ask again when a check has failed.")
    chosen = _named(" ".join(words).strip("`\"'"), list(failures.values()))
    if len(chosen) != 1:
        return _listing(asking, chosen or list(failures.values()))
    check, failure = chosen[0]
    project = _project(asking, list(places), report.ticket_projects)
    mark = "whyred-" + sha256(f"{asking.provider} {head.repository.lower()} {failure.id}".encode()).hexdigest()[:16]
    for other in sorted(places, key=lambda each: each != project):
        if answer := _existing(asking, places[other], Attempts(other, mark)):
            return answer
    text = ticket_text.text(report.model_copy(update={"change": head.change}), check, failure, asking.service.redact)
    body = "\n".join([text.title, "", *(f"{name}: {value}" for name, value in text.facts), "", text.log])
    plan = {"draft": uuid4().hex, "project": project, "mark": mark, "text": text}
    return Draft(f"This would open a ticket in {markdown.code(project)}:\n\n{markdown.block(body)}", plan)


def _do(asking: Asking, plan: Plan) -> str:
    project, draft, database = plan["project"], plan["draft"], asking.service.database
    if not (place := _places(asking).get(project)):
        raise InputError(f"The operator no longer allows tickets in {project}.")
    attempts = Attempts(project, plan["mark"])
    if answer := _existing(asking, place, attempts, draft):
        return answer
    with database.write() as c:
        attempts.begin(c, draft)
    try:
        opened = place.open_ticket(project, attempts.mark, *plan["text"])
    except ProviderError as error:
        if error.landed:
            return _existing(asking, place, attempts, draft) or _unclear(attempts)
        with database.write() as c:
            attempts.withdraw(c, draft)
        raise
    with database.write() as c:
        attempts.end(c, draft, opened.label, opened.url)
    return f"Opened {linked(opened)}."


def _existing(asking: Asking, place: Tickets, attempts: Attempts, draft: str | None = None) -> str | None:
    """The answer, if there is or may be a ticket. One draft gets one attempt, however long ago that was."""
    with asking.service.database.read() as c:
        made = [it for it in attempts.all(c) if it.draft == draft or datetime.now(UTC) - it.created_at < LAG]
    recorded = next((Opened(it.label, it.url) for it in made if it.label and it.url), None)
    if found := recorded or place.find_ticket(attempts.project, attempts.mark):
        return f"This failure has a ticket: {linked(found)}."
    return _unclear(attempts) if made else None


def _unclear(attempts: Attempts) -> str:
    return (
        f"It is unclear whether a ticket was opened in {markdown.code(attempts.project)}, so no other is. "
        f"It would be marked {markdown.code(attempts.mark)}. If there is none in an hour, give the command again."
    )


def _places(asking: Asking) -> dict[str, Tickets]:
    """By project. The forge's is the repository."""
    allowed = asking.service.settings.commands
    places: dict[str, Tickets] = {
        project: tracker
        for tracker in asking.service.trackers.values()
        if isinstance(tracker, Updatable) and isinstance(tracker, Tickets)
        for name in allowed.trackers
        if (project := tracker.project_of(f"{name}-1"))
    }
    if allowed.issues:
        places[asking.head.repository] = asking.desk
    if not places:
        raise InputError("No place for tickets is allowed. The operator can set `trackers` or `issues` in [commands].")
    return places


def _project(asking: Asking, places: Sequence[str], named: Sequence[str]) -> str:
    projects = [each for each in places if each != asking.head.repository]
    if len(fitting := [each for each in projects if each in map(str.upper, named)] or projects) == 1:
        return fitting[0]
    if asking.head.repository in places:
        return asking.head.repository
    raise InputError("Several projects could take the ticket. Name only one in `tickets` in dsh-checks.json.")


def _named(typed: str, failures: Sequence[_Found]) -> list[_Found]:
    """A whole name comes before a part of one. Every failure has the empty part."""
    typed = typed.lower()
    names = [[name.lower() for name in (it.id, it.test, it.file, check.name) if name] for check, it in failures]
    pairs = list(zip(failures, names, strict=True))
    whole = [each for each, its in pairs if any(typed in (name, name.rpartition("::")[2]) for name in its)]
    return whole or [each for each, (id, *rest) in pairs if id.startswith(typed) or any(typed in it for it in rest)]


def _listing(asking: Asking, failures: Sequence[_Found]) -> str:
    lines = [
        f"- {markdown.code(failure.id)} {markdown.text(ticket_text.title(check, failure, asking.service.redact))}"
        for check, failure in failures[:MAX_LISTED]
    ]
    more = [f"- and {len(failures) - MAX_LISTED} more"] if len(failures) > MAX_LISTED else []
    return "\n".join(["Name one failure after `ticket`, by its id, test or file:", "", *lines, *more])


COMMAND = Command(
    "ticket", "[FAILURE]", "opens a ticket for a failure, or links the one that exists", _draft, _do, writes="trackers"
)
