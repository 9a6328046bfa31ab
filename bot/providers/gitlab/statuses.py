"""Shows the bot's own result as one more job of a pipeline. GitLab has no other place for a commit status."""

import logging

from bot.errors import ProviderError
from bot.providers.gitlab.api import Api
from bot.providers.gitlab.forge import number
from bot.providers.gitlab.records import Job, Pipeline
from bot.providers.host import STANDING_NAME, CiRun, Standing

MAX_DESCRIPTION = 255

# Any other state would hold the pipeline up, or mark it as cancelled.
_STATES = {"passed": "success", "failed": "failed"}
_log = logging.getLogger(__name__)


def show(api: Api, run: CiRun, standing: Standing) -> None:
    if standing.state not in _STATES:
        return
    try:
        if (pipeline := _pipeline_to_join(api, run)) is None:
            _log.info("%s gets no status on %s: no pipeline has jobs to stand beside.", run.repository, run.commit[:7])
            return
        status = {
            "name": STANDING_NAME,
            "state": _STATES[standing.state],
            "description": standing.title[:MAX_DESCRIPTION],
        }
        link = {"target_url": url} if (url := standing.url or run.run.url) else {}
        place = {"pipeline_id": pipeline.id, "ref": pipeline.ref}
        api.send("POST", f"{api.project}/statuses/{run.commit}", {**status, **link, **place})
    except ProviderError as error:
        if error.cause != "forbidden":
            raise
        _log.warning("%s gets no status, which takes the right to push to the branch. %s", run.repository, error)


def _pipeline_to_join(api: Api, run: CiRun) -> Pipeline | None:
    """Alone, a status is a whole pipeline's result. So it is in one that was skipped, or whose file is invalid."""
    refs = (run.branch, f"refs/merge-requests/{number(run.change)}/head")
    listed = api.get_all(f"{api.project}/pipelines", list[Pipeline], sha=run.commit)  # newest first
    pipeline = next((each for each in listed if each.ref in refs and each.source != "external"), None)
    if pipeline is None or pipeline.status == "skipped":
        return None
    jobs = (job for kind in ("jobs", "bridges") for job in api.get_all(f"{pipeline.path}/{kind}", list[Job]))
    return pipeline if any(job.status not in ("skipped", "manual") for job in jobs) else None
