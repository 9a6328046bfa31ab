"""What the bot does when a CI run ends, or a Report of one is uploaded."""

from pydantic import BaseModel

from bot.board import recording
from bot.providers.host import RunEnded
from bot.review.reports import redacted
from bot.service import Service
from bot.watching import breakage, reading, retrying, summary, verdicts, waiting
from bot.watching.watch import Watch, unless_refused
from checks.report import Check, Report


class Uploaded(BaseModel):
    """An uploaded Report of this CI run is stored, and its change is to be reviewed."""

    repository: str
    run: str


def handle(service: Service, provider: str, work: RunEnded | Uploaded) -> None:
    """Safe to repeat, and in any order. Raises ProviderError if the forge kept a part from being done."""
    if not service.settings.serves(work.repository):
        return
    watch = Watch(service, provider, service.hosts[provider].run(work.repository, work.run))
    if isinstance(work, Uploaded):
        summary.post(watch)
        return
    if not watch.run.ended:
        return
    try:
        checks, setback = reading.checks(watch)
        if not checks:
            recording.note(service, watch.news, "cancelled", if_running=True)
            return
        report = _review(checks, watch)
    except Exception:
        recording.over(service, watch.news)
        raise
    if setback:
        raise setback
    try:
        if watch.on_default_branch:
            breakage.tell(report, watch)
        retrying.by_itself(watch)
    finally:
        for run in waiting.runs_of_changes(watch) if watch.run.own_code else ():
            with unless_refused(f"judge run {run} again"):
                _judge_again(Watch(service, provider, watch.host.run(watch.run.repository, run)))


def _review(checks: list[Check], watch: Watch) -> Report:
    report = watch.report(checks)
    if not report.ok:
        verdicts.explain(report, watch)
    report = redacted(report, watch.service.redact)
    watch.save(report)
    summary.post(watch)
    return report


def _judge_again(watch: Watch) -> None:
    if watch.run.ended and watch.run.change:
        checks, setback = reading.checks(watch)
        if setback:  # what is stored says more
            raise setback
        if checks:
            _review(checks, watch)
            retrying.by_itself(watch)
