"""Runs a workflow that uses the Action under the real `act`, without Docker and on loopback only."""

import json
import os
import re
import subprocess
from base64 import b64encode
from dataclasses import dataclass
from pathlib import Path

from tests.conftest import ROOT

STAND_INS = {
    "actions/cache": "cache_action",
    "actions/upload-artifact": "artifact_actions/upload",
    "actions/download-artifact": "artifact_actions/download",
}
PINS = dict(re.findall(r"uses: (actions/[\w-]+)[\w/]*@(\w+)", (ROOT / "action.yml").read_text()))

# What actions/checkout leaves for a pull request: one commit, a test merge, detached, and no credentials.
CHECKOUT = """
git init -q .
git remote add origin "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
git -c "http.extraheader=Authorization: Basic $LOGIN" \\
  fetch -q --no-tags --depth=1 origin "+$MERGE:refs/remotes/pull/merge"
git checkout -q --detach refs/remotes/pull/merge
"""
MACHINE = 'echo "$PATH"; command -v python python3; env | cut -d= -f1 | sort; git status --porcelain'
RECORD = """
echo "$OUTPUTS" > "$RESULTS/outputs.json"
if [ -n "$REPORT" ]; then cp "$REPORT" "$RESULTS/report.json"; fi
"""


@dataclass
class Job:
    passed: bool
    log: str
    results: Path

    def read(self, name):
        assert (self.results / name).exists(), self.log
        return (self.results / name).read_text()

    @property
    def outputs(self):
        return json.loads(self.read("outputs.json"))

    @property
    def report(self):
        return json.loads(self.read("report.json"))


class Act:
    """CI for the one pull request of a FakeGitHub. Its jobs share a cache, and each run's artifacts are kept."""

    def __init__(self, repo, github, host, action, folder):
        self.repo, self.github, self.host, self.action, self.folder = repo, github, host, action, folder
        self.cache = folder / "cache"
        self.cache.mkdir(parents=True)
        self.artifacts = folder / "artifacts"
        self.runs = 0

    def run(self, pull, inputs=None, **options):
        return self._job("pull_request", self.github.event(pull), self._test_merge(pull), inputs, **options)

    def push(self, branch, inputs=None, **options):
        sha, before = self.repo.git("rev-parse", branch, f"{branch}~").split()
        event = {
            "ref": f"refs/heads/{branch}",
            "before": before,
            "after": sha,
            "repository": {"default_branch": "main"},
        }
        return self._job("push", event, sha, inputs, **options)

    def follow(self, event, inputs):
        """A `workflow_run` workflow, which checks nothing out."""
        return self._job("workflow_run", event, self.repo.git("rev-parse", "main"), inputs, steps=whyred_steps(inputs))

    def schedule(self, cron, inputs):
        event = {"schedule": cron, "repository": {"default_branch": "main", "private": True}}
        return self._job("schedule", event, self.repo.git("rev-parse", "main"), inputs, steps=whyred_steps(inputs))

    def _job(self, event_name, event, merge, inputs, *, token=None, before=(), more_jobs=None, **job_keys):
        self.runs += 1
        results = self.folder / f"run {self.runs}"
        results.mkdir()
        job = {"runs-on": "ubuntu-latest", "steps": self._steps(merge, inputs or {}, before), **job_keys}
        jobs = {"ci": job} | (more_jobs or {})
        trigger = {"schedule": [{"cron": event["schedule"]}]} if event_name == "schedule" else event_name
        (results / "workflow.yml").write_text(json.dumps({"name": "CI", "on": trigger, "jobs": jobs}))
        (results / "event.json").write_text(json.dumps(event))
        variables = {
            "GITHUB_API_URL": self.github.url,
            "GITHUB_GRAPHQL_URL": f"{self.github.url}/graphql",
            "GITHUB_SERVER_URL": self.host.url,
            "GITHUB_REPOSITORY": self.github.repository,
            "GITHUB_RUN_ID": self.runs,
            "SHA_REF": merge,
            "CACHE_STORE": self.cache,
            "ARTIFACT_STORE": self.artifacts,
            "RESULTS": results,
        }
        command = [
            *("act", event_name, "--workflows=workflow.yml", "--eventpath=event.json"),
            *("--platform=ubuntu-latest=-self-hosted", "--container-daemon-socket=-", "--action-offline-mode"),
            *("--no-cache-server", "--cache-server-addr=127.0.0.1", "--artifact-server-addr=127.0.0.1"),
            f"--action-cache-path={self.folder / 'act'}",
            f"--local-repository=OWNER/whyred@REF={self.action}",
            *(
                f"--local-repository={name}@{pin}={Path(__file__).parent / STAND_INS[name]}"
                for name, pin in PINS.items()
            ),
            f"--secret=GITHUB_TOKEN={token or self.github.TOKEN}",
            *(f"--env={name}={value}" for name, value in variables.items()),
        ]
        environ = os.environ | {"ACT_DISABLE_VERSION_CHECK": "1", "XDG_CONFIG_HOME": str(self.folder)}
        done = subprocess.run(command, cwd=results, env=environ, capture_output=True, encoding="utf-8", timeout=600)
        return Job(done.returncode == 0, done.stdout + done.stderr, results)

    def _test_merge(self, pull):
        self.repo.git("checkout", "-q", "--detach", pull.base)
        self.repo.git("merge", "-q", "--no-ff", "--no-edit", pull.branch)
        merge = self.repo.git("rev-parse", "HEAD")
        self.repo.git("update-ref", f"refs/pull/{pull.number}/merge", merge)
        self.repo.git("checkout", "-q", pull.branch)
        return merge

    def _steps(self, merge, inputs, before):
        login = b64encode(f"x-access-token:{self.host.token}".encode()).decode()
        return [
            {"run": CHECKOUT, "env": {"LOGIN": login, "MERGE": merge}},
            *before,
            {"run": f'({MACHINE}) > "$RESULTS/before"'},
            *whyred_steps(inputs),
            {"if": "always()", "run": f'({MACHINE}) > "$RESULTS/after"'},
        ]


def whyred_steps(inputs):
    outputs = {"OUTPUTS": "${{ toJSON(steps.whyred.outputs) }}", "REPORT": "${{ steps.whyred.outputs.report }}"}
    # Only a step that reads another's reports runs after that one has failed.
    condition = "${{ !cancelled() }}" if "reports" in inputs else "${{ success() }}"
    return [
        {"id": "whyred", "if": condition, "uses": "OWNER/whyred@REF", "with": inputs},
        {"if": "always()", "run": RECORD, "env": outputs},
    ]
