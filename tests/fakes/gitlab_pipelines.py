"""The CI half of FakeGitLab: pipelines, their jobs and files, their webhooks and their identity tokens."""

import hmac
import itertools
import json
import re
import time
import uuid
from base64 import b64decode, b64encode
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from urllib.parse import unquote
from xml.etree import ElementTree

from werkzeug import Response

from tests.fakes import issuer
from tests.fakes.jobs import FakeJob, zipped
from tests.fakes.server import FakeServer, RefusalError, reply, route

PROJECT = "/api/v4/projects/<project>"
PIPELINE = f"{PROJECT}/pipelines/<int:id>"
ENDINGS = {  # FakeJob.status -> GitLab's status, its failure_reason, and the runner's last line
    "passed": ("success", None, "Job succeeded"),
    "failed": ("failed", "script_failure", "ERROR: Job failed: exit code 1"),
    "timeout": ("failed", "job_execution_timeout", "ERROR: Job failed: execution took longer than 1h0m0s seconds"),
    "lost": ("failed", "runner_system_failure", "ERROR: Job failed (system failure): aborted: terminated"),
    "cancelled": ("canceled", None, "ERROR: Job failed: canceled"),
    "skipped": ("skipped", None, ""),
}


@dataclass
class Run:
    id: int
    commit: str
    pipeline: dict
    pull: object = None
    parent: "Run | None" = None


class Pipelines(FakeServer):
    PROJECT_ID = 42
    FORK_ID = 43
    FORK = "contributor/shop"
    SIGNING_TOKEN = f"whsec_{b64encode(b'a key of thirty-two bytes, fake.').decode()}"

    def __init__(self):
        super().__init__()
        self.pipelines, self.jobs, self.bridges = [], [], []
        self.webhook_secret = "fake-webhook-secret"  # or SIGNING_TOKEN
        self._ids = itertools.count(1001)
        self._clock = datetime.now(UTC)

    # What a test does as CI would.

    def finish_run(self, on, jobs, *, name="CI", rerun_of=None, kind="detached", in_fork=None, **pipeline):
        """Ends a pipeline of a branch or a pull. A rerun retries the named jobs within the same pipeline."""
        run = rerun_of or self._start(on, kind, in_fork, name=name, **pipeline)
        for job_name, described in jobs.items():
            job = FakeJob.of(described)
            status, reason, last_line = ENDINGS[job.status]
            added = self.add_job(run.pipeline, job_name, job.reports, status=status)
            added |= {"trace": _trace(job.output, last_line), "junit": job.reports}
            added |= {"failure_reason": reason} if reason else {}
        statuses = {job["status"] for job in self._jobs(run.pipeline)}
        run.pipeline["status"] = next((each for each in ("failed", "canceled") if each in statuses), "success")
        return run

    def finish_child(self, parent, bridge, jobs):
        """Ends a child pipeline that the job `bridge` started."""
        shared = {key: parent.pipeline[key] for key in ("sha", "project_id")}
        pipeline = self.add_pipeline(parent.pipeline["ref"], source="parent_pipeline", **shared)
        child = self.finish_run(None, jobs, rerun_of=Run(pipeline["id"], parent.commit, pipeline, parent.pull, parent))
        self.add_bridge(parent.pipeline, bridge, pipeline, status=pipeline["status"])
        return child

    def add_pipeline(self, ref="main", *, sha=None, source="push", status="success", tag=False, **more):
        id, project = next(self._ids), more.get("project_id", self.PROJECT_ID)
        ours = {"id": id, "project_id": project, "sha": sha or self._sha(ref), "created_at": self._now()}
        ours["web_url"] = f"{self._project(project)['web_url']}/-/pipelines/{id}"
        self.pipelines.append(ours | {"ref": ref, "source": source, "status": status, "tag": tag} | more)
        return self.pipelines[-1]

    def add_job(self, pipeline, name, artifacts=None, *, status=None):
        """`artifacts` maps paths to text, bytes or JSON. A second job of one name is a retry."""
        files = {path: c if isinstance(c, str | bytes) else json.dumps(c) for path, c in (artifacts or {}).items()}
        kept = {"archive": zipped(files) if files else None, "junit": {}, "trace": b""}
        self.jobs.append(self._job(pipeline, name, status or pipeline["status"]) | kept)
        return self.jobs[-1]

    def add_bridge(self, pipeline, name, downstream, *, status):
        self.bridges.append(self._job(pipeline, name, status) | {"downstream_pipeline": downstream})
        return self.bridges[-1]

    def webhook(self, run):
        pipeline, pull = run.pipeline, run.pull and self._describe(run.pull)
        about = {key: pipeline[key] for key in ("id", "ref", "tag", "sha", "source", "status")}
        payload = {
            "object_kind": "pipeline",
            "object_attributes": about | {"created_at": "2027-01-01 12:00:00 UTC", "variables": []},
            "merge_request": pull and without(pull, "web_url", "sha") | {"url": pull["web_url"]},
            "project": self._project(pipeline["project_id"]),
        } | ({"source_pipeline": {"pipeline_id": run.parent.id}} if run.parent else {})
        body = json.dumps(payload).encode()
        return self.signed(body), body

    def signed(self, body, event="Pipeline Hook", age=0):
        """The headers of a fresh delivery."""
        id, sent = str(uuid.uuid4()), str(int(time.time()) - age)
        headers = {"Content-Type": "application/json", "X-Gitlab-Event": event, "X-Gitlab-Event-UUID": "shared"}
        headers |= {"Idempotency-Key": id, "webhook-id": id, "webhook-timestamp": sent}
        if self.webhook_secret != self.SIGNING_TOKEN:
            return headers | {"X-Gitlab-Token": self.webhook_secret}
        digest = hmac.digest(b64decode(self.SIGNING_TOKEN[6:]), f"{id}.{sent}.".encode() + body, "sha256")
        return headers | {"webhook-signature": f"v1,{b64encode(digest).decode()}"}

    def identity_token(self, run, audience, **changed):
        """A claim that is changed to None is left out."""
        pipeline = run.pipeline
        source = self.FORK_ID if run.pull and run.pull.fork else pipeline["project_id"]
        claims = {"iss": self.url, "aud": audience, "sha": pipeline["sha"], "ref_protected": "false"}
        claims |= {"project_id": str(source), "project_path": self._project(source)["path_with_namespace"]}
        claims |= {"job_project_id": str(pipeline["project_id"]), "pipeline_id": str(run.id)}
        return issuer.sign({name: value for name, value in (claims | changed).items() if value is not None})

    def _start(self, on, kind, in_fork, **more):
        if isinstance(on, str):
            pipeline = self.add_pipeline(on, **more)
            return Run(pipeline["id"], pipeline["sha"], pipeline)
        project = self.FORK_ID if (on.fork if in_fork is None else in_fork) else self.PROJECT_ID
        ci, refs = self._merge_variables(on, kind, project), self._refs(on)
        self._git("update-ref", f"refs/merge-requests/{on.number}/head", refs["head_sha"])
        on.versions.insert(0, {"head_commit_sha": refs["head_sha"], "created_at": self._now()})
        more = {"sha": ci["COMMIT_SHA"], "source": "merge_request_event", "project_id": project} | more
        pipeline = self.add_pipeline(ci["MERGE_REQUEST_REF_PATH"], **more)
        return Run(pipeline["id"], refs["head_sha"], pipeline, on)

    def _job(self, pipeline, name, status):
        id = next(self._ids)
        job = {"id": id, "name": name, "status": status, "pipeline": pipeline, "allow_failure": False}
        job["web_url"] = f"{self._project(pipeline['project_id'])['web_url']}/-/jobs/{id}"
        return job | {"ref": pipeline["ref"], "tag": pipeline["tag"], "duration": None if status == "skipped" else 12.5}

    def _now(self):
        self._clock = max(self._clock + timedelta(milliseconds=1), datetime.now(UTC))
        return self._clock.isoformat(timespec="milliseconds").replace("+00:00", "Z")

    # The API.

    @route("GET", "/.well-known/openid-configuration")
    def discover(self, request):
        return reply({"issuer": self.url, "jwks_uri": f"{self.url}/oauth/discovery/keys"})

    @route("GET", "/oauth/discovery/keys")
    def list_keys(self, request):
        return reply(issuer.key_set("issuer"))

    @route("GET", f"{PROJECT}/pipelines")
    def list_pipelines(self, request, **_):
        asked = {key: request.args[key] for key in ("sha", "ref", "source", "status") if key in request.args}
        asked["project_id"] = request.project_id
        after = request.args.get("updated_after", "")
        listed = (each for each in self._listed(asked.get("source")) if each["created_at"] >= after.removesuffix("Z"))
        return self._page(request, [each for each in listed if asked.items() <= each.items()])

    @route("GET", PIPELINE)
    def get_pipeline(self, request, id, **_):
        return reply(self._pipeline(request, id))

    @route("GET", f"{PIPELINE}/jobs")
    def list_jobs(self, request, id, **_):
        jobs = self._jobs(self._pipeline(request, id), retried=request.args.get("include_retried") == "true")
        return self._page(request, [_public_job(job) for job in jobs])

    @route("GET", f"{PIPELINE}/bridges")
    def list_bridges(self, request, id, **_):
        return self._page(request, self._jobs(self._pipeline(request, id), among=self.bridges))

    @route("GET", f"{PIPELINE}/test_report_summary")
    def summarise_tests(self, request, id, **_):
        suites = self._suites(self._pipeline(request, id)).items()
        return reply({"test_suites": [{"name": name, "build_ids": [j["id"] for j in jobs]} for name, jobs in suites]})

    @route("GET", f"{PIPELINE}/test_report")
    def get_test_report(self, request, id, **_):
        suites = self._suites(self._pipeline(request, id)).items()
        return reply({"test_suites": [{"name": name} | _suite(jobs) for name, jobs in suites]})

    @route("GET", f"{PROJECT}/jobs/<int:id>")
    def get_job(self, request, id, **_):
        return reply(_public_job(self._build(request, id)))

    @route("GET", f"{PROJECT}/jobs/<int:id>/trace")
    def get_trace(self, request, id, **_):
        return Response(self._build(request, id)["trace"], mimetype="text/plain")

    @route("GET", f"{PROJECT}/jobs/<int:id>/artifacts")
    def get_artifacts(self, request, id, **_):
        return _download([self._build(request, id)])

    @route("GET", f"{PROJECT}/jobs/artifacts/<ref>/download")
    def get_latest_artifacts(self, request, ref, **_):
        """Only the branch's newest pipeline that succeeded is looked at."""
        wanted = (unquote(ref), "success")
        jobs = self._jobs(one((p for p in reversed(self.pipelines) if (p["ref"], p["status"]) == wanted), "Pipeline"))
        return _download(job for job in jobs if (job["name"], job["status"]) == (request.args.get("job"), "success"))

    def _listed(self, source=None):
        """Lists leave child pipelines out, unless they are asked for."""
        shown = (each for each in reversed(self.pipelines) if each["source"] != "parent_pipeline" or source)
        return [without(each, "tag") for each in shown]

    def _pipeline(self, request, id):
        return one((p for p in self.pipelines if (p["id"], p["project_id"]) == (id, request.project_id)), "Pipeline")

    def _build(self, request, id):
        return one((j for j in self.jobs if (j["id"], j["pipeline"]["project_id"]) == (id, request.project_id)), "Job")

    def _jobs(self, pipeline, retried=False, among=None):
        jobs = [job for job in (self.jobs if among is None else among) if job["pipeline"] is pipeline]
        return (jobs if retried else list({job["name"]: job for job in jobs}.values()))[::-1]

    def _suites(self, pipeline):
        """The shards of a parallel job are one suite."""
        suites = {}
        for job in self._jobs(pipeline):
            if job["junit"]:
                suites.setdefault(re.sub(r" \d+/\d+$", "", job["name"]), []).append(job)
        return suites


def refusal(status, body, headers=None):
    error = RefusalError(status, "")
    error.response = reply(body, status, headers)
    return error


def one(found, kind):
    for each in found:
        return each
    raise RefusalError(404, f"404 {kind} Not Found")


def without(whole, *keys):
    return {key: value for key, value in whole.items() if key not in keys}


def _public_job(job):
    files = [{"file_type": kind, "size": len(job[kind])} for kind in ("archive", "junit") if job[kind]]
    return without(job, "archive", "junit", "trace") | {"pipeline": without(job["pipeline"], "tag"), "artifacts": files}


def _download(jobs):
    return Response(one((job["archive"] for job in jobs if job["archive"]), "Artifacts"), mimetype="application/zip")


def _suite(jobs):
    try:
        roots = [ElementTree.fromstring(text) for job in jobs for text in job["junit"].values()]
    except ElementTree.ParseError as error:
        return {"suite_error": f"JUnit XML parsing failed: {error}", "test_cases": []}
    return {"suite_error": None, "test_cases": [_case(case) for root in roots for case in root.iter("testcase")]}


def _case(case):
    statuses = {"failure": "failed", "error": "error", "skipped": "skipped"}
    status, text = next(((statuses[e.tag], e.text) for e in case if e.tag in statuses), ("success", None))
    return {key: case.get(key) for key in ("name", "classname", "file")} | {"status": status, "system_output": text}


def _trace(output, last_line):
    """As a current runner writes it: each line has a time and a stream, and the script is one section."""

    def section(name, title, *lines):
        start, end = (f"section_{edge}:1798804800:{name}\r\x1b[0K" for edge in ("start", "end"))
        return [f"00O {start}\x1b[0K\x1b[36;1m{title}\x1b[0;m", *(f"01O {line}" for line in lines), f"00O {end}"]

    script = ["\x1b[32;1m$ ./ci.sh\x1b[0;m", *output.removesuffix("\n").split("\n")]
    lines = [
        "00O \x1b[0KRunning with gitlab-runner 19.1.0 (5eb085ab)\x1b[0;m",
        *section("get_sources", "Getting source from Git repository", "Created fresh repository."),
        *section("step_script", 'Executing "step_script" stage of the job script', *script),
        *section("cleanup_file_variables", "Cleaning up project directory and file based variables"),
        f"00O \x1b[31;1m{last_line}\x1b[0;m",
    ]
    return "".join(f"2027-01-01T12:00:00.123456Z {line}\n" for line in lines).encode() if last_line else b""
