"""The Actions side of the fake GitHub: runs, jobs, logs, artifacts, webhooks and identity tokens."""

import hmac
import json
import re
import time
import uuid
from dataclasses import dataclass, field
from datetime import UTC, datetime
from urllib.parse import urlencode

from werkzeug import Response
from werkzeug.utils import redirect

from tests.fakes import issuer
from tests.fakes.jobs import FakeJob, zipped
from tests.fakes.server import FakeServer, RefusalError, reply, route

ACTIONS = "/repos/<owner>/<name>/actions"
ISSUER = "/_services/token"
CONCLUSIONS = {"passed": "success", "skipped": "skipped", "cancelled": "cancelled", "timeout": "cancelled"}
ANNOTATIONS = {
    "failed": "Process completed with exit code 1.",
    "cancelled": "The operation was canceled.",
    "timeout": "The job has exceeded the maximum execution time of 1m0s",
    "lost": "The self-hosted runner lost communication with the server. Verify the machine is running.",
}


@dataclass
class WorkflowRun:
    id: str
    commit: str
    branch: str
    attempt: int
    pull: object
    record: dict  # the API's objects, which a test may alter
    jobs: list = field(default_factory=list)
    artifacts: list = field(default_factory=list)


class Storage(FakeServer):
    """The other host, where logs and artifacts are. A link lasts a minute, and needs no token."""

    def __init__(self):
        super().__init__()
        self._links = {}

    def link(self, content):
        signature = uuid.uuid4().hex
        self._links[signature] = (content, time.time() + 60)
        return f"{self.url}/blob?sig={signature}"

    @route("GET", "/blob")
    def download(self, request):
        if "Authorization" in request.headers:
            self.violations.append("A token was sent to the storage host")
        content, expires = self._links.get(request.args.get("sig"), (None, 0))
        if "Authorization" in request.headers or expires < time.time():
            raise RefusalError(403, "Server failed to authenticate the request.")
        return Response(content)


class Actions(FakeServer):
    NAME = "github"
    WEBHOOK_SECRET = "fake-webhook-secret"

    def __init__(self):
        super().__init__()
        self.runs = {}
        self.workflows = {}  # by path
        self.logs = {}  # a job's id -> its bytes, or the status that asking for them gets
        self.storage = Storage()
        self._annotations = {}
        self._archives = {}

    def __enter__(self):
        self.storage.__enter__()
        return super().__enter__()

    def __exit__(self, *error):
        try:
            super().__exit__(*error)
        finally:
            self.storage.__exit__(*error)

    # What a test does as Actions would.

    def finish_run(self, on, jobs, *, name="CI", rerun_of=None, event=None, path=None):
        """A run that has just ended, for a push to a branch or for a pull request. A rerun keeps its run's id."""
        pull = None if isinstance(on, str) else on
        branch = pull.branch if pull else on
        id, commit = (rerun_of.id, rerun_of.commit) if rerun_of else (str(next(self._ids)), self._sha(branch))
        attempt = self.runs[id].attempt + 1 if rerun_of else 1
        if pull and not rerun_of:
            self._git("update-ref", f"refs/pull/{pull.number}/head", commit)
        path = path or f".github/workflows/{name.lower()}.yml"
        workflow = self.workflows.setdefault(path, {"id": len(self.workflows) + 1, "name": name, "path": path})
        described = {job: FakeJob.of(each) for job, each in jobs.items()}
        outcomes = {CONCLUSIONS.get(job.status, "failure") for job in described.values()}
        record = {
            "id": int(id),
            "name": name,
            "path": path,
            "workflow_id": workflow["id"],
            "run_attempt": attempt,
            "event": event or ("pull_request" if pull else "push"),
            "status": "completed",
            "conclusion": next((worst for worst in ("failure", "cancelled") if worst in outcomes), "success"),
            "head_branch": branch,
            "head_sha": commit,
            "html_url": f"{self.url}/{self.repository}/actions/runs/{id}",
            "created_at": rerun_of.record["created_at"] if rerun_of else stamp(-90),
            "run_started_at": stamp(-90),
            "updated_at": stamp(0),
            "repository": self._summary(self.repository),
            "head_repository": self._summary((pull and pull.fork) or self.repository),
            # Whatever has this head, whether or not it started the run, and never a fork's.
            "pull_requests": [
                {"number": each.number} for each in self.pulls.values() if each.branch == branch and not each.fork
            ],
        }
        run = WorkflowRun(id, commit, branch, attempt, pull, record)
        if rerun_of:  # an earlier attempt's artifacts stay in the list
            run.artifacts = [artifact | {"created_at": stamp(-600)} for artifact in self.runs[id].artifacts]
        for job_name, job in described.items():
            self._add_job(run, job_name, job)
        self.runs[id] = run
        return run

    def add_artifact(self, run, name, archive):
        id = next(self._ids)
        self._archives[id] = archive
        run.artifacts.append(
            {"id": id, "name": name, "size_in_bytes": len(archive), "expired": False, "created_at": stamp(-5)}
        )
        return run.artifacts[-1]

    def webhook(self, run, *, action="completed", form=False):
        payload = {"action": action, "workflow_run": run.record, "repository": self._summary(self.repository)}
        text = json.dumps(payload)
        return self.signed("workflow_run", (urlencode({"payload": text}) if form else text).encode(), form=form)

    def signed(self, event, body, *, form=False):
        headers = {
            "Content-Type": "application/x-www-form-urlencoded" if form else "application/json",
            "X-GitHub-Event": event,
            "X-GitHub-Delivery": str(uuid.uuid4()),
            "X-Hub-Signature-256": "sha256=" + hmac.new(self.WEBHOOK_SECRET.encode(), body, "sha256").hexdigest(),
        }
        return headers, body

    def identity_token(self, run, audience, **changed):
        ref = f"refs/pull/{run.pull.number}/merge" if run.pull else f"refs/heads/{run.branch}"
        owner, name = self.repository.split("/")
        claims = {
            "iss": self.url + ISSUER,
            "aud": audience,
            "sub": f"repo:{owner}@7/{name}@4242:ref:{ref}",
            "repository": self.repository,
            "repository_id": "4242",
            "run_id": run.id,
            "run_attempt": str(run.attempt),
            "event_name": run.record["event"],
            "ref": ref,
            "ref_type": "branch",
        }
        return issuer.sign(claims | changed)

    # The issuer, and the API.

    @route("GET", f"{ISSUER}/.well-known/openid-configuration")
    def discover(self, request):
        return reply({"issuer": self.url + ISSUER, "jwks_uri": f"{self.url}{ISSUER}/.well-known/jwks"})

    @route("GET", f"{ISSUER}/.well-known/jwks")
    def list_keys(self, request):
        return reply(issuer.key_set("issuer"))

    @route("GET", f"{ACTIONS}/workflows")
    def list_workflows(self, request, **_):
        return self._page(request, list(self.workflows.values()), "workflows")

    @route("GET", f"{ACTIONS}/runs/<id>")
    def get_run(self, request, id, **_):
        return reply(_found(self.runs, id).record)

    @route("GET", f"{ACTIONS}/runs/<id>/jobs")
    def list_jobs(self, request, id, **_):
        return self._page(request, _found(self.runs, id).jobs, "jobs")

    @route("GET", f"{ACTIONS}/runs/<id>/artifacts")
    def list_artifacts(self, request, id, **_):
        return self._page(request, _found(self.runs, id).artifacts, "artifacts")

    @route("GET", f"{ACTIONS}/jobs/<int:id>/logs")
    def get_log(self, request, id, **_):
        if isinstance(log := _found(self.logs, id), int):
            raise RefusalError(log, "Gone" if log == 410 else "Not Found")
        return redirect(self.storage.link(log))

    @route("GET", f"{ACTIONS}/artifacts/<int:id>/zip")
    def get_artifact(self, request, id, **_):
        if any(each["id"] == id and each["expired"] for run in self.runs.values() for each in run.artifacts):
            raise RefusalError(410, "Artifact has expired")
        return redirect(self.storage.link(_found(self._archives, id)))

    @route("GET", "/repos/<owner>/<name>/check-runs/<int:id>/annotations")
    def list_annotations(self, request, id, **_):
        return self._page(request, _found(self._annotations, id))

    def _add_job(self, run, name, job):
        id, conclusion = next(self._ids), CONCLUSIONS.get(job.status, "failure")
        step = {"name": "Run ./check", "conclusion": None if job.status == "lost" else conclusion}
        run.jobs.append(
            {
                "id": id,
                "name": name,
                "run_id": int(run.id),
                "head_sha": run.commit,
                "run_attempt": run.attempt,
                "status": "completed",
                "conclusion": conclusion,
                "started_at": stamp(-80),
                "completed_at": stamp(0),
                "html_url": f"{run.record['html_url']}/job/{id}",
                "check_run_url": f"{self.url}/repos/{self.repository}/check-runs/{id}",
                "steps": [{"name": "Set up job", "conclusion": "success"}, step],
            }
        )
        said = ANNOTATIONS.get(job.status)
        self._annotations[id] = [{"annotation_level": "failure", "message": said}] if said else []
        self.logs[id] = 404 if job.status in ("lost", "skipped") else self._log(job)
        if job.reports:
            self.add_artifact(run, "-".join(["results", *re.findall(r"[\w.]+", name)]), zipped(job.reports))

    def _log(self, job):
        folder = "/home/runner/work/{0}/{0}".format(self.repository.partition("/")[2])
        ending = ANNOTATIONS.get("cancelled" if job.status == "timeout" else job.status)
        lines = [
            "Current runner version: '2.331.0'",
            "##[group]Run actions/checkout@v6",
            f"Working directory is '{folder}'",
            "##[endgroup]",
            "##[group]Run ./check",
            "\x1b[36;1m./check\x1b[0m",
            "shell: /usr/bin/bash -e {0}",
            "##[endgroup]",
            *job.output.removesuffix("\n").split("\n"),
            *([f"##[error]{ending}"] if ending else []),
            "Post job cleanup.",
            f"[command]/usr/bin/git config --global --add safe.directory {folder}",
            "Cleaning up orphan processes",
        ]
        at = stamp(-10).replace("Z", ".1234567Z")
        return ("\ufeff" + "".join(f"{at} {line}\n" for line in lines)).encode()

    def _summary(self, full_name):
        """A run's record names no default branch."""
        return {"id": 4242 if full_name == self.repository else 4343, "full_name": full_name, "private": self.private}


def stamp(seconds_from_now):
    return datetime.fromtimestamp(time.time() + seconds_from_now, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def _found(things, id):
    if id not in things:
        raise RefusalError(404, "Not Found")
    return things[id]
