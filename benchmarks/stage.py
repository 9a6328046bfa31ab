"""Fake forges and red changes for the bot's benchmarks. Everything stays on loopback."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.conftest import Repo
from tests.e2e.bot_process import Bot, eventually
from tests.e2e.red_change import RED, open_red_change, start_main
from tests.fakes.github import FakeGitHub
from tests.fakes.gitlab import FakeGitLab

__all__ = ["RED", "Bot", "eventually", "open_red_change", "stage"]


@contextmanager
def stage(
    database_url: str | None = None, settings: dict[str, str] | None = None
) -> Iterator[tuple[Bot, Repo, FakeGitHub, FakeGitLab]]:
    """A running bot that serves one repository on both forges."""
    for name in [name for name in os.environ if name.startswith("WHYRED_")]:
        del os.environ[name]
    for role in ("AUTHOR", "COMMITTER"):
        os.environ.update({f"GIT_{role}_NAME": "Test", f"GIT_{role}_EMAIL": "test@example.com"})
    with TemporaryDirectory() as folder:
        repo = Repo(Path(folder, "shop"))
        repo.path.mkdir()
        repo.git("init", "-q", "-b", "main")
        start_main(repo)
        with FakeGitHub(repo.path) as github, FakeGitLab(repo.path) as gitlab:
            database = {"WHYRED_DATABASE_URL": database_url} if database_url else {}
            forges = github.bot_environment() | gitlab.bot_environment()
            with Bot(Path(folder), forges | database | (settings or {})) as bot:
                yield bot, repo, github, gitlab
