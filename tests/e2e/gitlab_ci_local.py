"""Runs a pipeline that includes whyred under the real `gitlab-ci-local`, without Docker and on loopback only."""

import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

from tests.conftest import Repo


@dataclass
class Pipeline:
    passed: bool
    log: str
    state: Path

    @property
    def jobs(self):
        return sorted(file.stem for file in self.state.glob("output/*.log"))

    def artifacts(self, pattern):
        """Those of every job, as text."""
        found = sorted(self.state.glob(f"artifacts/*/{pattern}"))
        assert found, self.log
        return [file.read_text() for file in found]

    @property
    def reports(self):
        return [json.loads(text) for text in self.artifacts("whyred-reports/*.json")]


class GitLabCi:
    """CI for the project of a FakeGitLab. Each pipeline gets a shallow, detached clone, as from a runner."""

    def __init__(self, repo, gitlab, folder):
        self.repo, self.gitlab, self.folder = repo, gitlab, folder
        self.runs = 0

    def run(self, pull=None, *, scope="whyred", variables=None, **options):
        """The project's access token is a variable of the environments that `scope` matches."""
        self.runs += 1
        predefined = self.gitlab.ci_environment(pull, **options)
        del predefined["CI_JOB_NAME"], predefined["CI_JOB_ID"]
        token = predefined.pop("WHYRED_GITLAB_TOKEN", None)
        clone = self._clone(predefined.get("CI_MERGE_REQUEST_REF_PATH", "main"))
        settings = {"WHYRED_GITLAB_TOKEN": {"values": {scope: token}}} if token else {}
        (clone.path / ".git/variables.yml").write_text(json.dumps(settings))
        command = [
            *("gitlab-ci-local", "--force-shell-executor", "--shell-isolation", "--no-color"),
            *("--no-artifacts-to-source", "--variables-file=.git/variables.yml", f"--home={self.folder}"),
            *(f"--variable={name}={value}" for name, value in (predefined | (variables or {})).items()),
        ]
        environ = os.environ | {"GCL_IGNORE_PREDEFINED_VARS": ",".join(predefined), "GIT_ALLOW_PROTOCOL": "file:http"}
        done = subprocess.run(command, cwd=clone.path, env=environ, capture_output=True, encoding="utf-8", timeout=600)
        return Pipeline(done.returncode == 0, done.stdout + done.stderr, clone.path / ".gitlab-ci-local")

    def _clone(self, ref):
        clone = Repo(self.folder / f"pipeline-{self.runs}")
        clone.path.mkdir(parents=True)
        clone.git("init", "-q")
        clone.git("remote", "add", "origin", self.repo.path.as_uri())
        # gitlab-ci-local takes the instance from this remote, and would otherwise assume gitlab.com.
        clone.git("remote", "add", "gcl-origin", f"{self.gitlab.url}/{self.gitlab.repository}.git")
        clone.git("fetch", "-q", "--depth=1", "origin", ref)
        clone.git("checkout", "-q", "--detach", "FETCH_HEAD")
        return clone
