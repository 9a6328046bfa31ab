"""What every test gets: an environment with no CI in it, a git repository, and the real `whyred` command."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

ROOT = Path(__file__).parent.parent
PUSH_TO_MAIN = {
    "GITHUB_ACTIONS": "true",
    "GITHUB_REPOSITORY": "acme/shop",
    "GITHUB_RUN_ID": "7",
    "GITHUB_EVENT_NAME": "push",
    "GITHUB_REF_NAME": "main",
}

settings.register_profile("quick", derandomize=True, database=None, deadline=None, max_examples=100)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def outside_ci(monkeypatch, tmp_path_factory):
    leave_ci(monkeypatch)


def leave_ci(monkeypatch):
    for name in list(os.environ):
        if name == "CI" or name.startswith(("CI_", "GITHUB_", "GITLAB_", "RUNNER_", "ACTIONS_", "WHYRED_", "PYTEST_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "Test")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "test@example.com")


def run_whyred(*args, cwd=None, env=None):
    return subprocess.run(
        [sys.executable, ROOT / "whyred.py", *args],
        cwd=cwd,
        env=os.environ | (env or {}),
        capture_output=True,
        encoding="utf-8",
        timeout=300,
    )


class Repo:
    """A real git repository."""

    def __init__(self, path):
        self.path = path

    def git(self, *args):
        return subprocess.check_output(["git", *args], cwd=self.path, encoding="utf-8").strip()

    def write(self, files):
        """Text is written as it is, a dict as JSON, and None deletes."""
        for name, content in files.items():
            file = self.path / name
            file.parent.mkdir(parents=True, exist_ok=True)
            if content is None:
                file.unlink()
            else:
                file.write_text(content if isinstance(content, str) else json.dumps(content), encoding="utf-8")

    def commit(self, message, files=None):
        self.write(files or {})
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)
        return self.git("rev-parse", "HEAD")

    def whyred(self, *args, env=None):
        return run_whyred(*args, cwd=self.path, env=env)

    def report(self, *args, env=None):
        done = self.whyred("run", "--json", *args, env=env)
        assert done.returncode in (0, 1), done.stderr
        return json.loads(done.stdout)


@pytest.fixture
def whyred():
    return run_whyred


@pytest.fixture
def repo(tmp_path):
    repo = Repo(tmp_path / "shop")
    repo.path.mkdir()
    repo.git("init", "-q", "-b", "main")
    return repo
