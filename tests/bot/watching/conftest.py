"""A bot with no web server or queue, on each fake forge, watching a small shop."""

import pytest

from bot import settings
from bot.providers.host import RunEnded
from bot.service import open_service
from bot.store import runs
from bot.watching.work import handle
from tests.bot.watching.shop import FILES
from tests.fakes.git_host import is_git
from tests.fakes.github import FakeGitHub
from tests.fakes.gitlab import FakeGitLab


class Bot:
    def __init__(self, repo, forge, service):
        self.repo, self.forge, self.service = repo, forge, service

    def hear(self, run):
        handle(self.service, self.forge.NAME, RunEnded(repository="acme/shop", run=str(run.id)))
        return run

    def ci(self, on, jobs, **options):
        return self.hear(self.forge.finish_run(on, jobs, **options))

    def open(self, files, branch="cart", subject="Round totals", **options):
        """Leaves `main` checked out."""
        self.repo.git("switch", "-qc", branch, "main")
        self.repo.commit(subject, files)
        self.repo.git("switch", "-q", "main")
        return self.forge.open_pull(branch, **options)

    def push(self, files, branch="cart"):
        self.repo.git("switch", "-q", branch)
        self.repo.commit("Go on", files)
        self.repo.git("switch", "-q", "main")

    def land(self, files, branch, subject="Round totals"):
        pull = self.open(files, branch, subject, number=40 + len(self.forge.pulls))
        self.repo.git("merge", "-q", "--ff-only", branch)
        self.forge.mark_merged(pull, self.repo.git("rev-parse", "main"))
        return pull

    @property
    def writes(self):
        return [seen for seen in self.forge.writes if not is_git(seen)]

    def stored(self, run):
        with self.service.database.read() as c:
            return runs.at_commit(c, self.forge.NAME, "acme/shop", run.commit)

    def failures(self, run):
        return [failure for _, failure in self.stored(run)[0].report.failures()]


@pytest.fixture(params=[FakeGitHub, FakeGitLab], ids=["github", "gitlab"])
def bot(request, repo, tmp_path, monkeypatch):
    monkeypatch.setattr("time.sleep", lambda seconds: None)
    repo.commit("Start", FILES)
    with request.param(repo.path) as forge:
        ours = {"WHYRED_DATA_DIR": str(tmp_path / "data"), "WHYRED_OWNERS": "acme", "WHYRED_TICKETS": "SHOP,OPS"}
        for name, value in (forge.bot_environment() | ours).items():
            monkeypatch.setenv(name, value)
        service = open_service(settings.load(None))
        yield Bot(repo, forge, service)
        service.database.engine.dispose()
