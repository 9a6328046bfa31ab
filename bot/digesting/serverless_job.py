"""The digest mode of the Action and the GitLab component: one period of the forge's own schedule."""

from collections.abc import Callable, Mapping
from datetime import UTC, datetime, timedelta
from functools import cache
from zoneinfo import ZoneInfo

from pydantic import ValidationError

from bot import providers
from bot.correlation.correlator import Correlator
from bot.digesting import serverless
from bot.digesting.serverless import Say
from bot.digesting.serverless_cron import Window, window
from bot.errors import ProviderError
from bot.providers.ci import Job
from bot.providers.destinations import DestinationTable
from bot.providers.timer import Timer
from bot.publishing import MAX_PAGE_BYTES
from bot.settings import Settings
from checks.errors import InputError
from digest import render, values
from digest.model import Destination, Digest
from digest.settings import DigestSettings

INPUTS = ("digest", "blocks", "slack", "email", "issue", "cron", "time_zone")
PREVIEW = timedelta(days=1)


def run(settings: Settings, job: Job, environ: Mapping[str, str], correlator: Correlator, say: Say) -> bool:
    """Whether every destination has what it should."""
    inputs = {key: environ.get(f"WHYRED_CI_{key.upper()}", "").strip() for key in INPUTS}
    name, chosen = serverless.choose(settings.digests, inputs["digest"])
    tables = _tables(inputs, providers.current_provider(environ))
    zone, timer = _zone(inputs["time_zone"] or "UTC"), providers.current_timer(job, environ)
    update = {"destinations": settings.destinations | tables, "owners": settings.owners or [job.repository]}
    desk = serverless.connect(settings.model_copy(update=update), environ, correlator, job.repository)
    chosen = _with_inputs(chosen, inputs, zone, [*chosen.to, *tables])
    try:
        span = _window(timer, inputs["cron"], zone)
    except ProviderError as error:
        say(desk.redact(f"Could not tell which period this run is for, so nothing is posted. {error}"))
        return False
    draft = serverless.Draft(desk, name, chosen, *span, chosen.accounts(settings.people))
    try:
        providers.current_page(environ).show(render.markdown(draft.for_log(job), MAX_PAGE_BYTES))
    except ProviderError as error:
        say(f"Could not write the job summary. {error}")
    if not (timer.scheduled and chosen.enabled):
        say("This digest is off." if timer.scheduled else "No schedule started this run, so nothing is posted.")
        return True
    repeats = cache(lambda: timer.repeats(span.until))
    # Other jobs may post their own digests, of the same name, to the same issue.
    mark = f"{job.repository}/{job.name}/{name}/{span.until:%Y-%m-%dT%H:%MZ}"
    return draft.post(mark, say, lambda each: _Once(each, repeats))


class _Once:
    """Where nothing can be read back, an earlier run of the job may have posted."""

    def __init__(self, destination: Destination, repeats: Callable[[], bool]) -> None:
        self._destination, self._repeats = destination, repeats
        self.name = destination.name

    def public(self) -> bool:
        return self._destination.public()

    def send(self, digest: Digest, mark: str) -> None:
        self._destination.send(digest, mark)

    def has(self, mark: str) -> bool | None:
        there = self._destination.has(mark)
        return (self._repeats() or None) if there is None else there


def _tables(inputs: Mapping[str, str], forge: str) -> dict[str, DestinationTable]:
    tables = {}
    for key in filter(inputs.get, ("slack", "email", "issue")):
        try:
            table = {key: inputs[key]} | ({"forge": forge} if key == "issue" else {})
            tables[f"the {key} input"] = DestinationTable.model_validate(table)
        except ValidationError as error:
            raise InputError(f"The `{key}` input {error.errors()[0]['msg'].removeprefix('Value error, ')}.") from None
    return tables


def _zone(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(values.zone(name))
    except ValueError as error:  # with a default in its place, a period could be posted under another's name
        raise InputError(f"The `time-zone` input, {name!r}, is not {error}.") from None


def _with_inputs(chosen: DigestSettings, inputs: Mapping[str, str], zone: ZoneInfo, to: list[str]) -> DigestSettings:
    update: dict[str, object] = {"to": to}
    if blocks := inputs["blocks"]:
        update["blocks"] = DigestSettings.model_validate({"blocks": blocks}).blocks
    if "time_zone" not in chosen.model_fields_set:
        update["time_zone"] = zone.key
    return chosen.model_copy(update=update)


def _window(timer: Timer, cron: str, zone: ZoneInfo) -> Window:
    if not timer.scheduled:
        return Window((now := datetime.now(UTC)) - PREVIEW, now)
    lines = [line.strip() for line in cron.splitlines() if line.strip()]
    if not (lines or timer.cron):
        raise InputError("This job is not told its schedule. Give the schedule's line in `cron`, such as 0 9 * * 1-5.")
    return window(timer.created(), lines, zone, timer.cron)
