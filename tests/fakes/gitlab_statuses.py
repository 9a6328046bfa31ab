"""Pushes and commit statuses on the fake GitLab."""

import json
from urllib.parse import unquote

from tests.fakes.gitlab_pipelines import PROJECT, one, refusal
from tests.fakes.repository import Shown
from tests.fakes.server import FakeServer, RefusalError, reply, route

STATES = {"success": "passed", "canceled": "cancelled"} | {s: s for s in ("pending", "running", "failed", "skipped")}


class Statuses(FakeServer):
    def __init__(self):
        super().__init__()
        self.statuses = []  # oldest first, without those that a later one has replaced

    def push(self, on, *, opened=False):
        """The webhook for what has been committed to a branch, or to a merge request's."""
        if isinstance(on, str):
            event, payload = "Push Hook", {"object_kind": "push", "ref": f"refs/heads/{on}", "after": self._sha(on)}
        else:
            self._git("update-ref", f"refs/merge-requests/{on.number}/head", self._sha(on.branch))
            action = {"action": "open"} if opened else {"action": "update", "oldrev": self._sha(on.base)}
            event = "Merge Request Hook"
            payload = {"object_kind": "merge_request", "object_attributes": self._describe(on) | action, "changes": {}}
        body = json.dumps(payload | {"project": self._project(self.PROJECT_ID)}).encode()
        return self.signed(body, event), body

    def shown(self, commit):
        """The commit's statuses, oldest first."""
        return [Shown(STATES[each["status"]], each["description"]) for each in self.statuses if each["sha"] == commit]

    @route("GET", f"{PROJECT}/repository/branches/<branch>")
    def get_branch(self, request, branch, **_):
        commit = {"id": one(self._tip(unquote(branch)).split(), "Branch")}
        return reply({"name": unquote(branch), "commit": commit, "protected": self._is_protected(branch)})

    @route("GET", f"{PROJECT}/repository/merge_base")
    def get_merge_base(self, request, **_):
        if len(refs := request.args.getlist("refs[]")) < 2:
            raise RefusalError(400, "Provide at least 2 refs")
        return reply({"id": one(self._git("merge-base", *refs, check=False).split(), "Merge Base")})

    @route("POST", f"{PROJECT}/statuses/<sha>")
    def create_status(self, request, sha, **_):
        """It joins a pipeline as a job, or makes one, and so counts towards that pipeline's result."""
        sha, sent = self._commit(sha), request.get_json()
        if sent.get("state") not in STATES:
            raise refusal(400, {"error": "state does not have a valid value"})
        if len(sent.get("description", "")) > 255:
            raise refusal(400, {"message": {"description": ["is too long (maximum is 255 characters)"]}})
        if self.members.get(self._token(request).login, 0) < 30:
            raise RefusalError(403, "403 Forbidden")
        found = [p for p in reversed(self.pipelines) if p["sha"] == sha and sent.get("pipeline_id") in (None, p["id"])]
        if not found and "pipeline_id" not in sent:
            found = [self.add_pipeline(sent.get("ref", "main"), sha=sha, source="external")]
        pipeline = one(found, "Pipeline")
        if sent["state"] == "failed" or all(job["status"] == "skipped" for job in self._jobs(pipeline)):
            pipeline["status"] = sent["state"]
        key = {"sha": sha, "name": sent.get("name", "default"), "pipeline_id": pipeline["id"]}
        status = key | {"id": next(self._ids), "status": sent["state"], "description": sent.get("description")}
        self.statuses[:] = [*(each for each in self.statuses if not key.items() <= each.items()), status]
        return reply(status, 201)
