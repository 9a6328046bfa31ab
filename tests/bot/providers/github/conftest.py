import pytest

from bot.providers.github.host import connect
from bot.providers.github.settings import Settings
from tests.fakes.github import FakeGitHub


@pytest.fixture
def github(repo, monkeypatch):
    monkeypatch.setattr("time.sleep", lambda seconds: None)
    repo.commit("Start")
    repo.git("switch", "-qc", "cart")
    repo.commit("Edit", {"cart.py": "total = 9\n"})
    with FakeGitHub(repo.path) as github:
        github.open_pull("cart")
        yield github


@pytest.fixture
def connected(github):
    def connected(app=False, **changed):
        variables = github.bot_environment(app=app).items()
        return connect(
            Settings(**{name[len("WHYRED_GITHUB_") :].lower(): value for name, value in variables} | changed)
        )

    return connected


@pytest.fixture
def host(connected):
    return connected()
