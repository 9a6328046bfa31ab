"""Records news of a run in one transaction: whether it is under way, and the board's update in the outbox."""

import re
from dataclasses import asdict, dataclass, fields
from datetime import datetime
from hashlib import sha256

from sqlalchemy import Connection

from bot.board.standing import Heard, head, is_news, standing
from bot.providers.board import State
from bot.providers.host import CiRun, RunStarted
from bot.service import Service
from bot.store import outbox, running
from bot.store.database import lock
from bot.store.runs import MAX_INTEGER, Source
from checks.report import Report, Run

LONGEST_TITLE, LONGEST_LINE = 150, 450


@dataclass(frozen=True)
class News:
    provider: str
    source: Source
    repository: str
    subject: str | None  # the change or the branch, for people. None if the run is of neither
    name: str
    run: Run
    commit: str
    started: datetime
    branch: str | None = None
    change: str | None = None

    @property
    def key(self) -> running.Key:
        return running.Key(self.provider, self.repository, self.run.id)

    @classmethod
    def of(cls, provider: str, source: Source, run: CiRun, name: str | None = None) -> "News":
        branch = f"{run.repository} {run.branch}" if run.own_code and run.branch else None
        subject = branch if branch and run.branch == run.default_branch else run.change or branch
        what = (name or run.name, run.run, run.commit, run.started)
        return cls(provider, source, run.repository, subject, *what, None if run.fork else run.branch, run.change)

    @classmethod
    def outside(cls, report: Report, name: str, now: datetime) -> "News":
        """No forge vouches for it, so it has a task apart from the CI's."""
        repository, run = report.repository or "", report.run or Run(id=report.call_id)
        where = report.change or (report.branch and f"{repository} {report.branch}")
        return cls("", "outside", repository, where and f"{where} (outside CI)", name, run, report.commit or "", now)


def started(service: Service, provider: str, work: RunStarted) -> None:
    """The forge's record decides, as the event may be late."""
    run = service.hosts[provider].run(work.repository, work.run)
    if run.ended:
        over(service, News.of(provider, "watched", run))
    else:
        note(service, News.of(provider, "watched", run), "running")


def over(service: Service, news: News) -> None:
    """For a run that has ended, and may yet get a Report."""
    with service.database.write() as c:
        running.expire(c, news.key)


def note(service: Service, news: News, state: State, *, if_running: bool = False) -> None:
    """For a run that has no Report. `if_running` only ends what was heard to start."""
    with service.database.write() as c:
        if state == "running":
            run = running.UnderWay(service.redact(news.name) or "CI", news.commit, news.run.url, news.started)
            running.begin(c, news.key, run, news.branch, news.change)
        elif not running.end(c, news.key) and if_running:
            return
        if service.settings.board:
            _record(c, service, news, state)


def ended(c: Connection, service: Service, news: News, report: Report) -> None:
    if news.source in ("watched", "ran"):  # an upload comes from a run that goes on
        running.end(c, news.key)
    if service.settings.board:
        failed = ", ".join(dict.fromkeys(check.name for check in report.checks if check.failed))
        legs = sorted({check.variant for check in report.checks} - {""}) if news.source != "watched" else []
        _record(c, service, news, _state(report), "" if news.source == "ran" else ", ".join(legs), failed)


def _state(report: Report) -> State:
    if any(check.failed and check.status != "cancelled" for check in report.checks):
        return "failed"
    if any("cancelled" in (check.status, check.skip_reason) for check in report.checks):
        return "cancelled"
    return "passed" if any(check.status == "passed" for check in report.checks) else "skipped"


def _record(c: Connection, service: Service, news: News, state: State, leg: str = "", failed: str = "") -> None:
    home = f"{news.provider} {news.repository.lower()}"
    lock(c, f"board {home}")
    # A run ends on the task where it began, though its change may have been opened or merged meanwhile.
    if news.source != "outside" and (first := outbox.first_of_run(c, home, news.run.id)):
        task, title = first.task, first.title
    elif news.subject:
        title = _plain(service, news.subject, LONGEST_TITLE)
        task = _task(title, f"{home} {news.subject.removeprefix(news.repository)}")
    else:
        return
    earlier = [Heard(*(getattr(row, each.name) for each in fields(Heard))) for row in outbox.of_task(c, task)]
    attempt, series = min(max(news.run.attempt, 0), MAX_INTEGER), _hash(f"{news.name}\n{leg}")
    new = Heard(news.source, series, news.run.id, attempt, news.commit, news.started, state)
    if not is_news(new, earlier):
        return
    heard = [*earlier, new]
    what = f"{news.name or 'CI'}{leg and f' ({leg})'} {state} at {news.commit[:7] or 'an unknown commit'}"
    parts = (f"{title}: {what}", f"run {new.run}, attempt {attempt}", news.run.url, failed and f"failed: {failed}")
    line = _plain(service, " · ".join(filter(None, parts)), LONGEST_LINE)
    reopens = new.started if new.commit == head(heard) and state != "skipped" else None
    update = {"task": task, "title": title, "standing": standing(heard), "reopens": reopens, "line": line}
    outbox.add(c, asdict(new) | update | {"home": home})


def _task(title: str, key: str) -> str:
    return "-".join([*re.findall("[a-z0-9]+", title.lower()[:60]), _hash(key)])


def _hash(text: str) -> str:
    return sha256(text.encode(errors="replace")).hexdigest()[:12]


def _plain(service: Service, text: str, limit: int) -> str:
    """One line with no tags, whatever a board's pages do with it."""
    line = "".join(filter(str.isprintable, " ".join(service.redact(text).split())))
    return line.replace("<", "\u2039").replace(">", "\u203a")[:limit].strip()
