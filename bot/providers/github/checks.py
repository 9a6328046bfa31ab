"""The check run that shows where the bot's own run of a commit stands."""

import logging

from pydantic import BaseModel

from bot.errors import ProviderError
from bot.providers.github.api import Api
from bot.providers.host import STANDING_NAME, CiRun, Standing

MAX_TITLE = 255
MAX_SUMMARY_BYTES = 65_535

# GitHub lets `skipped` and `neutral` satisfy a required check.
_CONCLUSIONS = {"passed": "success", "failed": "failure", "cancelled": "cancelled", "skipped": "action_required"}
_log = logging.getLogger(__name__)


class Maker(BaseModel):
    """The App that a check belongs to."""

    id: int
    client_id: str | None = None

    def is_app(self, app_id: str | None) -> bool:
        return app_id is not None and app_id in (str(self.id), self.client_id)


class _CheckRun(BaseModel):
    id: int
    status: str
    external_id: str | None = None
    app: Maker | None = None


def show(api: Api, app_id: str | None, run: CiRun, standing: Standing) -> None:
    repo, fields = f"/repos/{run.repository}", _fields(run, standing)
    try:
        filters = {"check_name": STANDING_NAME, "filter": "all"}
        listed = api.get_all(f"{repo}/commits/{run.commit}/check-runs", list[_CheckRun], filters, under="check_runs")
        ours = [each for each in listed if not app_id or (each.app and each.app.is_app(app_id))]
        last = max((c for c in ours if c.external_id == fields["external_id"]), key=lambda c: c.id, default=None)
        # One that has ended would keep its conclusion while it ran again.
        if last and not (last.status == "completed" and standing.state == "running"):
            api.send("PATCH", f"{repo}/check-runs/{last.id}", fields)
        else:
            api.send("POST", f"{repo}/check-runs", fields | {"head_sha": run.commit})
    except ProviderError as error:
        if error.cause != "forbidden":
            raise
        _log.warning("%s gets no check run, which takes a GitHub App with `checks: write`. %s", run.repository, error)


def subject(external_id: str) -> tuple[int | None, str | None]:
    """The change or else the branch that `show` named. GitHub names only the first branch that held the commit."""
    number, _, rest = external_id.partition(":")
    return (int(number), None) if number.isdecimal() else (None, rest.partition(":")[0] or None)


def _fields(run: CiRun, standing: Standing) -> dict[str, object]:
    conclusion = _CONCLUSIONS.get(standing.state)
    about = f"{run.change.rpartition('#')[2]}:" if run.change else f":{run.branch}"  # no branch's name has a colon
    return {
        "name": STANDING_NAME,
        "external_id": f"{about}:{run.run.id}:{run.run.attempt}",
        "output": {"title": standing.title[:MAX_TITLE], "summary": _fitted(standing.summary)},
        **({"status": "completed", "conclusion": conclusion} if conclusion else {"status": "in_progress"}),
        **({"details_url": url} if (url := standing.url or run.run.url) else {}),
    }


def _fitted(summary: str) -> str:
    """Cut at a line's end, since half a line may have lost what kept it inert."""
    data = summary.encode(errors="replace")
    return (data if len(data) <= MAX_SUMMARY_BYTES else data[:MAX_SUMMARY_BYTES].rpartition(b"\n")[0]).decode()
