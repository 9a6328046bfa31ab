"""ci_report and ci_failure: which stored Reports the caller means, and what to call next."""

from dataclasses import dataclass

from sqlalchemy import Connection

from bot.agents import cards, reproduce
from bot.agents.cards import Answer, ReportCard
from bot.agents.tools import CiFailure, CiReport
from bot.review import agents, excerpts, wording
from bot.review.addresses import Addresses
from bot.review.agents import call
from bot.review.answers import StoredReport
from bot.store import history, runs, search
from bot.store.running import under_way
from checks.report import Check

RUNS_IN_DETAIL = 5
SHORTEST_SHA = 7
TREE_LINES = 50


@dataclass(frozen=True)
class Place:
    """The repository that is asked about. `branch` and `head` are given only if the caller's folder holds it."""

    repository: str
    branch: str | None = None
    head: str | None = None
    remote: str | None = None  # the folder's own name, where that is taken for a fork


def report(c: Connection, place: Place, asked: CiReport, addresses: Addresses) -> Answer:
    repository, refs = place.repository, _refs(c, place, asked.ref)
    head = place.head if asked.ref in (None, place.branch) else None
    ref, reports, awaited = _first(c, repository, refs)
    running = _is_running(c, repository, [*refs, head, *(each.commit for each in reports[:1])])
    notes = ["RUNNING: a CI run is still going. Call ci_report again when it has ended."] * running
    if place.remote:
        notes.append(f"Your remote, {place.remote}, has no report. It is taken for a fork of {repository}.")
    if not reports:
        return _nothing(c, place, asked.ref, notes, running)
    if not asked.ref and place.branch and ref == head and reports[0].branch != place.branch:
        notes.append("This is the report of your commit, from another branch.")
    if guessed := not (asked.ref or place.branch or place.head):
        notes.append("Your branch is not known, so this may be about another. Give `ref`.")
    shown = agents.ranked(reports)[asked.offset :][:1]
    named = asked.repository or search.CHANGE.fullmatch(asked.ref or "") or not place.head
    steps = [
        f"Next: {call('ci_failure', id=failure.id, report=stored.id, repository=repository if named else None)} "
        "for a traceback; ci_correlate(ref=ID) for what is behind one."
        for stored, _, failure in shown
        if failure.id
    ]
    text = agents.report(
        reports,
        awaited,
        offset=asked.offset,
        head=head,
        notes=notes,
        steps=steps,
        unsure=running or (guessed and not asked.repository),
        reproduce=reproduce.command,
    )
    stale = agents.is_stale(reports[0], head)
    card = cards.report(repository, reports, asked.offset, stale=stale, running=running, awaited=bool(awaited))
    card.headline = text.partition("\n")[0].removesuffix(".")
    card.url = addresses.run(min(reports, key=lambda each: each.ok).id) or card.url
    return Answer(text=text, card=card)


def failure(c: Connection, repository: str, asked: CiFailure, url: str | None = None) -> Answer | None:
    """`url` is the bot's own."""
    after, limit = (asked.cursor, agents.ROWS_A_PAGE) if asked.part == "history" else (None, RUNS_IN_DETAIL)
    found = history.failure(c, repository, asked.id, report=asked.report, after=after, limit=limit)
    if not found or not (stored := runs.whole(c, found.report)):
        return None
    check = next(check for check, failure in stored.report.failures() if failure == found.failure)
    if asked.part == "log":
        log = excerpts.log([check.model_copy(update={"failures": [found.failure]})])
        return Answer(text=agents.excerpt(excerpts.page(stored.id, stored.report, log, asked.cursor or 0)))
    if asked.part == "history":
        found.failure = found.failure.model_copy(update={"detail": None})
        return Answer(text=agents.failure(found))
    found.next = None
    steps = agents.reproduction(reproduce.command(stored.report, check, found.failure))
    steps += _attachments(stored, check, url)
    steps.append(f'Next: ci_failure with report={stored.id} and part="log" for all its output, or part="history".')
    return Answer(text=agents.failure(found, steps))


def served(stored: runs.Stored) -> StoredReport:
    origin = {key: getattr(stored, key) for key in ("id", "provider", "source", "name", "started")}
    return StoredReport.model_validate(dict(stored.report) | origin)


def _attachments(stored: runs.Stored, check: Check, url: str | None) -> list[str]:
    """Where each is, and the start of the first tree, which is that of a page that failed."""
    index = next(at for at, each in enumerate(stored.report.checks) if each is check)
    folder = f"{(url or '').rstrip('/')}/runs/{stored.id}/attachments/{index}"
    lines: list[str] = [
        agents.Firm(f"Screenshot, for a signed-in person: {folder}/{each.name}")
        for each in check.attachments
        if each.media_type == "image/png"
    ]
    for tree in [each for each in check.attachments if each.media_type == "text/plain"][:1]:
        rows = tree.data.splitlines()
        lines += [f"Accessibility tree, {tree.name}:", *(f"| {row}" for row in rows[:TREE_LINES])]
        if rest := len(rows[TREE_LINES:]):
            lines.append(f"{wording.plural(rest, 'more line')}: {folder}/{tree.name}")
    return lines


def _refs(c: Connection, place: Place, ref: str | None) -> list[str | None]:
    """What the caller may mean, best first. None is the newest run of any branch."""
    if ref:
        return [ref]
    own: list[str | None] = [*filter(None, [place.branch and f"refs/heads/{place.branch}", place.head])]
    if place.remote:  # a fork's branch may share its name with another
        own.reverse()
    return own or [*_trunks(c, place.repository), None]


def _trunks(c: Connection, repository: str) -> list[str]:
    known = search.default_branch(c, repository)
    return [f"refs/heads/{name}" for name in ([known] if known else ["main", "master"])]


def _first(c: Connection, repository: str, refs: list[str | None]) -> tuple[str | None, list[StoredReport], list[str]]:
    for ref in refs:
        found, awaited = search.current(c, search.resolve(c, repository, ref))
        if found:
            return ref, list(map(served, found)), awaited
    return None, [], []


def _is_running(c: Connection, repository: str, refs: list[str | None]) -> bool:
    return any(
        under_way(c, repository, branch=ref.removeprefix("refs/heads/"))
        or (search.CHANGE.fullmatch(ref) and under_way(c, repository, change=ref))
        or (len(ref) >= SHORTEST_SHA and under_way(c, repository, commit=ref))
        for ref in set(refs)
        if ref
    )


def _nothing(c: Connection, place: Place, ref: str | None, notes: list[str], running: bool) -> Answer:
    subject = " of ".join(filter(None, [ref or place.branch or (place.head or "")[:12], place.repository]))
    headline = agents.fit([f"No report for {subject} yet"]).strip()
    lines = [f"{headline}. This is not a pass.", *notes]
    if not running:
        lines.append("CI reports on what is pushed. `whyred run` runs the checks in a checkout.")
    _, trunk, _ = _first(c, place.repository, [*_trunks(c, place.repository)])
    if trunk:
        state = "red" if any(not each.ok for each in trunk) else "green"
        count = wording.plural(len(agents.ranked(trunk)), "failure")
        step = call("ci_report", repository=place.repository, ref=trunk[0].branch)
        lines.append(f"The default branch is {state}, with {count}: {step}.")
    card = ReportCard(
        state="running" if running else "none",
        headline=headline,
        repository=place.repository,
        branch=None if ref else place.branch,
    )
    return Answer(text=agents.fit(lines), card=card)
