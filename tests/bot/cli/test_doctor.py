import json

import pytest
from click.testing import CliRunner

from bot.cli import cli
from tests.fakes.github import FakeGitHub
from tests.fakes.gitlab import FakeGitLab
from tests.fakes.jira import FakeJira


@pytest.fixture
def doctor(tmp_path):
    """What failed, by name. The exit code, the text and the JSON must agree on it."""

    def examine(**variables):
        env = {"WHYRED_DATA_DIR": str(tmp_path / "data"), "WHYRED_OWNERS": "acme"} | variables
        done, as_json = (CliRunner().invoke(cli, ["doctor", *flags], env=env) for flags in ([], ["--json"]))
        answer = json.loads(as_json.stdout)
        failed = {check["name"]: check["text"] for check in answer["checks"] if not check["ok"]}
        assert (done.exit_code, as_json.exit_code, answer["ok"]) == ((2, 2, False) if failed else (0, 0, True))
        assert all(f"FAIL  {name}: {text}" in done.stdout for name, text in failed.items())
        return failed

    return examine


def test_new_installation_is_healthy_and_is_left_untouched(doctor, tmp_path):
    assert doctor() == {}
    assert not list(tmp_path.iterdir())


def test_tracker_is_tested(doctor):
    with FakeJira() as jira:
        jira.add_issue("SHOP-1", "Round")
        assert doctor(**jira.bot_environment()) == {}
        assert list(doctor(**jira.bot_environment() | {"WHYRED_JIRA_TOKEN": "another"})) == ["jira"]


def test_database_is_healthy_until_it_is_damaged(doctor, tmp_path):
    CliRunner().invoke(cli, ["token", "list"], env={"WHYRED_DATA_DIR": str(tmp_path)})
    assert doctor(WHYRED_DATA_DIR=str(tmp_path)) == {}
    (tmp_path / "other.db").write_text("not a database\n" * 100)
    assert "restore a backup" in doctor(WHYRED_DATABASE_URL=f"sqlite:///{tmp_path}/other.db")["database"]


@pytest.mark.parametrize(
    ("variables", "name", "fix"),
    [
        ({"WHYRED_OWNERS": ""}, "settings", "Set WHYRED_OWNERS"),
        ({"WHYRED_RETENTION_DAYS": "soon"}, "settings", "WHYRED_RETENTION_DAYS should be a valid integer"),
        ({"WHYRED_DATA_DIR": f"{__file__}/data"}, "data folder", "Set WHYRED_DATA_DIR"),
        ({"PATH": ""}, "git", "Install git"),
    ],
)
def test_fix_is_named(doctor, variables, name, fix):
    assert fix in doctor(**variables)[name]


@pytest.mark.parametrize(("name", "fake"), [("github", FakeGitHub), ("gitlab", FakeGitLab)])
def test_forge_is_healthy_until_its_token_is_wrong(doctor, repo, name, fake):
    repo.commit("Start")
    with fake(repo.path, "acme/shop") as forge:
        assert doctor(**forge.bot_environment()) == {}
        failed = doctor(**forge.bot_environment() | {f"WHYRED_{name.upper()}_TOKEN": "mistyped-token"})
    assert list(failed) == [name]
    assert "mistyped-token" not in failed[name]
