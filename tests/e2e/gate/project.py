"""A project with a main branch and a change, and assertions on what `whyred run --fail-on new` decides about it.

A scenario calls `commit_base`, `commit_change` and `run_gate`, and then one of the result's `assert_*` methods.
"""

import json
import os
import subprocess
from dataclasses import dataclass

from tests.conftest import Repo

IGNORED_FILES = "__pycache__\n*.egg-info\n.env\n.venv\nbuild\ndist\nnode_modules\nout.xml\ntarget\n"
GO_MODULE = "module example.com/shop\n\ngo 1.21\n"
PYPROJECT = """\
[build-system]
requires = ["setuptools"]
build-backend = "setuptools.build_meta"
[project]
name = "shop"
version = "1"
"""
INSTALL_EDITABLE = "uv pip install -q pytest -e ."
PUSH_RUN_REMEDY = "run the CI workflow on pushes to the base branch too"


@dataclass
class GateResult:
    """The exit code and the JSON report of one run."""

    exit_code: int
    report_text: str

    @property
    def check(self):
        """The only check, or the only failed one of several."""
        checks = json.loads(self.report_text)["checks"]
        if len(checks) > 1:
            checks = [check for check in checks if check["status"] == "failed"]
        assert len(checks) == 1, self.report_text
        return checks[0]

    def assert_blocked(self, verdict, reason, *, test=""):
        """The exit code is 1, and each failure whose id contains `test` has `verdict` and `reason`."""
        assert self.exit_code == 1, self.format_summary()
        self._assert_verdict(verdict, reason, test)

    def assert_incomplete(self, reason):
        """The exit code is 1, and the check's `incompleteReason` contains `reason`."""
        assert self.exit_code == 1, self.format_summary()
        assert reason in self.check.get("incompleteReason", ""), self.format_summary()

    def assert_excused(self, verdict="preexisting", reason="also fails on main"):
        """The exit code is 0 although tests failed, and each failure has `verdict` and `reason`."""
        assert self.exit_code == 0, self.format_summary()
        self._assert_verdict(verdict, reason, "")

    def format_summary(self):
        lines = [f"exit code {self.exit_code}, incompleteReason: {self.check.get('incompleteReason')}"]
        for failure in self.check["failures"]:
            lines.append(f"{failure.get('test')}: {failure.get('verdict')}, {failure.get('evidence')}")
            lines.append(f"  {failure['message'][:200]!r}")
        return "\n".join(lines)

    def _assert_verdict(self, verdict, reason, test):
        failures = [failure for failure in self.check["failures"] if test in failure.get("test", "")]
        assert failures, self.format_summary()
        for failure in failures:
            assert failure["verdict"] == verdict, self.format_summary()
            assert reason in failure["evidence"]["reason"], self.format_summary()


class Project:
    """`environ` overrides the environment of whyred and of `run_shell`."""

    def __init__(self, repo, forge_url):
        self.repo = repo
        self.path = repo.path
        self.environ = {"WHYRED_GITHUB_URL": forge_url, "WHYRED_GITLAB_URL": forge_url}
        self._forge_url = forge_url
        self._run_id = 0

    def commit_base(self, command, files, *, setup=None, **recipe_options):
        """Commits `files` to main with a recipe that runs `command`. With None, whyred has to detect the recipe."""
        self.repo.write({".gitignore": IGNORED_FILES})
        if command:
            recipe = {"run": command, **recipe_options}
            self.repo.write({"dsh-checks.json": {"setup": setup, "checks": {"test": recipe}}})
        self.repo.commit("Base", files)

    def commit_change(self, files=None, message="Change"):
        """Commits `files` and any other edits to the branch `change`, which the first call creates."""
        if self.repo.git("branch", "--show-current") == "main":
            self.repo.git("switch", "-qc", "change")
        self.repo.commit(message, files)

    def add_submodule(self, directory, files):
        library = Repo(self.path.parent / "library")
        library.path.mkdir()
        library.git("init", "-q", "-b", "main")
        library.commit("Library", files)
        self.repo.git("-c", "protocol.file.allow=always", "submodule", "-q", "add", str(library.path), directory)

    def run_shell(self, command):
        """Runs `command` in the checkout, as a user or an earlier CI step would. It must exit 0."""
        process = subprocess.run(
            ["bash", "-c", command], cwd=self.path, env=os.environ | self.environ, capture_output=True, text=True
        )
        assert process.returncode == 0, f"{command}\n{process.stdout}{process.stderr}"

    def prepend_path(self, directory):
        self.environ["PATH"] = f"{directory}{os.pathsep}{self.environ.get('PATH', os.environ['PATH'])}"

    def activate_new_venv(self):
        self.run_shell("uv venv -q")
        self.environ["VIRTUAL_ENV"] = str(self.path / ".venv")
        self.prepend_path(self.path / ".venv/bin")

    def run_gate(self, *arguments, event=None, fail_on="new"):
        """`event` is "push" or "pull_request" for a GitHub Actions job, and None for a terminal."""
        environ = self.environ
        if event:
            environ = self._create_job_environ(event) | environ
        process = self.repo.whyred("run", "--json", "--fail-on", fail_on, *arguments, env=environ)
        assert process.returncode in (0, 1), process.stderr
        assert process.stdout, process.stderr
        return GateResult(process.returncode, process.stdout)

    def store_push_run(self):
        """Runs the job for a push of HEAD to main, which adds that run to the history."""
        self.run_gate(event="push", fail_on="never")

    def _create_job_environ(self, event):
        head_sha = self.repo.git("rev-parse", "HEAD")
        repository = {"full_name": "acme/shop", "default_branch": "main"}
        if event == "push":
            ref, ref_name = "refs/heads/main", "main"
            parent_sha = self.repo.git("log", "-1", "--format=%P") or "0" * 40
            payload = {"ref": ref, "before": parent_sha, "after": head_sha}
        else:
            ref, ref_name = "refs/pull/7/merge", "7/merge"
            head = {"sha": head_sha, "ref": "change", "repo": repository}
            base = {"sha": self.repo.git("rev-parse", "main"), "ref": "main", "repo": repository}
            payload = {"number": 7, "pull_request": {"number": 7, "head": head, "base": base}}
        event_file = self.path.parent / "event.json"
        event_file.write_text(json.dumps(payload | {"repository": repository}))
        self._run_id += 1
        return {
            "CI": "true",
            "GITHUB_ACTIONS": "true",
            "GITHUB_API_URL": self._forge_url,
            "GITHUB_EVENT_NAME": event,
            "GITHUB_EVENT_PATH": str(event_file),
            "GITHUB_GRAPHQL_URL": self._forge_url,
            "GITHUB_JOB": "test",
            "GITHUB_REF": ref,
            "GITHUB_REF_NAME": ref_name,
            "GITHUB_REPOSITORY": repository["full_name"],
            "GITHUB_RUN_ATTEMPT": "1",
            "GITHUB_RUN_ID": str(self._run_id),
            "GITHUB_SERVER_URL": self._forge_url,
            "GITHUB_SHA": head_sha,
            "GITHUB_WORKFLOW": "checks",
            "GITHUB_WORKSPACE": str(self.path),
        }
