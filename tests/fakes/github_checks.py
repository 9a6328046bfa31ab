"""Pushes and check runs on the fake GitHub, and the webhooks that they cause."""

import json

from tests.fakes.repository import Shown
from tests.fakes.server import FakeServer, RefusalError, reply, route

REPO = "/repos/<owner>/<name>"
FIELDS = {"name", "status", "conclusion", "output", "details_url", "external_id"}
STATES = {None: "running", "success": "passed", "failure": "failed", "action_required": "skipped"}


class Checks(FakeServer):
    def __init__(self):
        super().__init__()
        self.check_runs = []  # oldest first

    def push(self, on, *, opened=False):
        """The webhook for what has been committed to a branch, or to a pull request's."""
        if isinstance(on, str):
            return self._hook("push", {"ref": f"refs/heads/{on}", "after": self._sha(on), "deleted": False})
        self._git("update-ref", f"refs/pull/{on.number}/head", self._sha(on.branch))
        return self._hook("pull_request", self.event(on) | {"action": "opened" if opened else "synchronize"})

    def press_rerun(self, commit, *, suite=False):
        """The webhook for the button of the commit's newest check run, or for "Re-run all checks"."""
        check = [each for each in self.check_runs if each["head_sha"] == commit][-1]
        assert check["status"] == "completed", "A check run has no such button until it has ended."
        forked = {pull.branch for pull in self.pulls.values() if pull.fork}
        branches = self._git("branch", "--contains", commit, "--format=%(refname:short)").split()
        branches.sort(key=lambda branch: self._sha(branch) != commit)
        whole = {"head_sha": commit, "head_branch": next((each for each in branches if each not in forked), None)}
        whole["app"] = check["app"]
        kind, about = ("check_suite", whole) if suite else ("check_run", check | {"check_suite": whole})
        return self._hook(kind, {"action": "rerequested", kind: about})

    def shown(self, commit):
        """The commit's check runs, oldest first."""
        return [
            Shown(STATES.get(end := each.get("conclusion"), end), each["output"]["title"], each["output"]["summary"])
            for each in self.check_runs
            if each["head_sha"] == commit
        ]

    @route("GET", f"{REPO}/git/ref/heads/<path:branch>")
    def get_ref(self, request, branch, **_):
        if not (sha := self._tip(branch)):
            raise RefusalError(404, "Not Found")
        return reply({"ref": f"refs/heads/{branch}", "object": {"type": "commit", "sha": sha}})

    @route("GET", f"{REPO}/commits/<sha>/check-runs")
    def list_check_runs(self, request, sha, **_):
        self._require_commit(sha)
        name = request.args.get("check_name")
        found = [each for each in self.check_runs if each["head_sha"] == sha and name in (None, each["name"])]
        if request.args.get("filter") != "all":
            found = list({(each["app"]["id"], each["name"]): each for each in found}.values())
        return self._page(request, found[::-1], "check_runs")

    @route("POST", f"{REPO}/check-runs")
    def create_check_run(self, request, **_):
        app, sent = self._app_of(request), _valid(request.get_json(force=True), "name", "head_sha")
        self._require_commit(sent["head_sha"])
        self.check_runs.append({"id": next(self._ids), "app": app, "status": "queued", "external_id": ""} | sent)
        return reply(self.check_runs[-1], 201)

    @route("PATCH", f"{REPO}/check-runs/<int:id>")
    def update_check_run(self, request, id, **_):
        """A conclusion that is left out stays."""
        if not (check := next((each for each in self.check_runs if each["id"] == id), None)):
            raise RefusalError(404, "Not Found")
        if check["app"] != self._app_of(request):
            raise RefusalError(403, "Invalid app_id - check run can only be modified by the App that created it.")
        check |= _valid(request.get_json(force=True))
        return reply(check)

    def _app_of(self, request):
        token = self._token(request)
        if not token.installation:
            raise RefusalError(403, "You must authenticate via a GitHub App.")
        slug = token.login.removesuffix("[bot]")
        return {"id": self.app["id"] if slug == self.app["slug"] else 15368, "slug": slug}

    def _hook(self, event, payload):
        return self.signed(event, json.dumps(payload | {"repository": self._summary(self.repository)}).encode())


def _valid(sent, *required):
    output = sent.get("output", {"title": "", "summary": ""})
    if unknown := set(sent) - FIELDS - set(required):
        problem = f"Field is not defined: {', '.join(sorted(unknown))}"
    elif not set(required) <= set(sent) or not {"title", "summary"} <= set(output):
        problem = "A required field wasn't supplied"
    elif sent.get("status") == "completed" and "conclusion" not in sent:
        problem = "conclusion wasn't supplied"
    elif len(output["summary"].encode()) > 65_535:
        problem = "Only 65535 characters are allowed"
    else:
        return sent
    raise RefusalError(422, "Unprocessable Entity", errors=[problem])
