"""`whyred digest`, in this process, against the fakes."""

import json
from datetime import UTC, datetime, timedelta

import pytest
from click.testing import CliRunner

from bot.cli import cli
from tests.fakes.github import FakeGitHub
from tests.fakes.gitlab import FakeGitLab
from tests.fakes.slack import FakeSlack

TEAM = '[digests.team]\nto = ["chat"]\n[digests.other]\ntime = "25:00"\n'


def digest(*args, env=None, status=0):
    done = CliRunner().invoke(cli, ["digest", *args], env=env, catch_exceptions=False)
    assert done.exit_code == status, done.output
    return done


@pytest.fixture(autouse=True)
def data(tmp_path, monkeypatch, outside_ci):
    monkeypatch.setenv("WHYRED_DATA_DIR", str(tmp_path / "data"))
    monkeypatch.chdir(tmp_path)
    return tmp_path / "data"


@pytest.fixture
def slack():
    with FakeSlack() as slack:
        yield slack


@pytest.fixture
def github(repo):
    repo.commit("Open the shop")
    with FakeGitHub(repo.path) as github:
        github.finish_run("main", {"test": "failed"})
        yield github


@pytest.fixture
def connected(github, monkeypatch):
    for name, value in {"GITHUB_URL": github.url, "GITHUB_TOKEN": github.TOKEN, "OWNERS": "acme/shop"}.items():
        monkeypatch.setenv(f"WHYRED_{name}", value)


@pytest.fixture
def configured(tmp_path, slack, monkeypatch):
    (tmp_path / "team.toml").write_text(f'{TEAM}[destinations.chat]\nslack = "{slack.webhook}"\n')
    monkeypatch.setenv("WHYRED_CONFIG", str(tmp_path / "team.toml"))


def sections(done):
    return {section["block"]: section for section in json.loads(done.stdout)["sections"]}


def test_with_nothing_configured_the_default_blocks_are_shown_and_no_database_is_made(connected, data):
    shown = sections(digest("--json"))

    assert {"red-branches", "github-review", "github-mine"} <= shown.keys()
    assert len(shown["red-branches"]["items"]) == 1
    assert "Red branches\n  - " in digest().stdout
    assert "on   red-branches" in digest("blocks").stdout
    assert "default: on, 09:00 UTC" in digest("status").stdout
    assert not data.exists()


def test_dsh_settings_choose_the_blocks_and_the_zone(connected, tmp_path):
    (tmp_path / "dsh.json").write_text('{"timeZone": "europe/berlin", "blocks": {"github-mine": false}}')

    done = digest("--settings", "dsh.json", "--json")

    assert json.loads(done.stdout)["timeZone"] == "Europe/Berlin"
    assert sections(done).keys() & {"github-mine", "github-review"} == {"github-review"}


def test_post_sends_and_keeps_standard_output_to_json(connected, configured, slack):
    done = digest("TEAM", "--post", "--json")

    assert "github-mine" not in sections(done)
    assert "Red branches" in slack.shown[0]
    assert "chat: posted." in done.stderr
    slack.archived = True
    assert "chat: failed." in digest("team", "--post", status=1).stderr


@pytest.mark.parametrize(
    ("args", "said"),
    [
        ([], "Name one of the digests: team, other."),
        (["tema", "--post"], "No digest is named tema"),
        (["other", "--post"], "nowhere to post"),
        (["schedule", "team", "--time", "25:00"], "Nothing was changed"),
        (["blocks", "team", "--on", "jira"], "No connected provider offers jira"),
    ],
)
def test_bad_input_sends_nothing(configured, slack, args, said):
    assert said in digest(*args, status=2).stderr
    assert not slack.messages


def test_digest_may_not_have_the_name_of_a_subcommand(tmp_path):
    names = cli.get_command(None, "digest").commands
    (tmp_path / "clash.toml").write_text("".join(f"[digests.{name}]\n" for name in names))

    assert digest("--config", "clash.toml", status=2).stderr.count("Rename it.") == len(names)


def test_changes_last_until_reset(connected, configured):
    changed = digest("schedule", "team", "--time", "7.30", "--days", "Sat", "--zone", "europe/berlin").stdout
    assert "team: on, 07:30 Europe/Berlin, Sat" in changed
    assert changed.count("Sat 20") == 3
    assert "off  pass-rate" in digest("blocks", "team", "--off", "Pass_Rate").stdout
    assert sections(digest("team", "--json")).keys() & {"pass-rate", "red-branches"} == {"red-branches"}
    digest("off", "--all")
    digest("on", "other")

    shown = digest("status").stdout
    assert "team: off, 07:30" in shown
    assert "other: on, 09:00" in shown
    assert 'Warning: time: "25:00"' in shown
    assert "team: on, 09:00 UTC" in digest("reset", "team").stdout


@pytest.fixture
def actions(github, slack, tmp_path):
    """The variables of a daily run that was created two days ago."""
    run = github.finish_run("main", {"digest": "passed"}, name="Digest", event="schedule")
    created = datetime.now(UTC) - timedelta(days=2)
    run.record["created_at"] = f"{created:%Y-%m-%d}T09:41:00Z"
    (tmp_path / "event.json").write_text('{"schedule": "0 9 * * *", "repository": {"private": true}}')
    github.add_issue("Digests", number=7)
    return {
        "GITHUB_REPOSITORY": github.repository,
        "GITHUB_API_URL": github.url,
        "GITHUB_TOKEN": github.TOKEN,
        "GITHUB_RUN_ID": run.id,
        "GITHUB_EVENT_NAME": "schedule",
        "GITHUB_EVENT_PATH": str(tmp_path / "event.json"),
        "GITHUB_STEP_SUMMARY": str(tmp_path / "summary.md"),
        "WHYRED_CI_SLACK": slack.webhook,
        "WHYRED_CI_ISSUE": "acme/shop#7",
    }


def test_rerun_has_the_same_window_and_posts_only_what_can_be_read_back(github, slack, actions, tmp_path):
    digest("--scheduled", env=actions | {"WHYRED_CI_ISSUE": "acme/shop#8"}, status=1)
    for attempt in "23":
        digest("--scheduled", env=actions | {"GITHUB_RUN_ATTEMPT": attempt})

    assert (len(slack.messages), len(github.issues[7].comments)) == (1, 1)
    day = datetime.fromisoformat(github.runs[actions["GITHUB_RUN_ID"]].record["created_at"])
    assert (tmp_path / "summary.md").read_text().count(f"to {day:%a %d %b} 09:00") == 3


def test_run_by_hand_only_writes_the_summary(github, slack, actions, tmp_path):
    digest("--scheduled", env=actions | {"GITHUB_EVENT_NAME": "workflow_dispatch"})

    assert "Red branches" in (tmp_path / "summary.md").read_text()
    assert not slack.messages + github.issues[7].comments


@pytest.mark.parametrize("private", [True, False])
def test_log_and_summary_name_trackers_blocks_only_where_the_repository_is_private(slack, actions, tmp_path, private):
    (tmp_path / "event.json").write_text(json.dumps({"schedule": "0 9 * * *", "repository": {"private": private}}))
    sentry = {"WHYRED_SENTRY_URL": slack.url, "WHYRED_SENTRY_TOKEN": "refused", "WHYRED_SENTRY_ORGANIZATION": "acme"}
    env = actions | sentry | {"WHYRED_CI_ISSUE": "", "WHYRED_CI_BLOCKS": "sentry-errors"}

    digest("--scheduled", env=env)

    assert ("navailable" in (tmp_path / "summary.md").read_text()) == private
    assert ("sentry-errors" in sections(digest("--json", env=env))) == private
    assert "navailable" in slack.shown[0]


@pytest.mark.parametrize(
    ("name", "value"), [("SLACK", "hooks/secret"), ("ISSUE", "seven"), ("TIME_ZONE", "Berlin"), ("CRON", "9:00")]
)
def test_bad_input_of_a_job_posts_nothing(github, slack, actions, name, value):
    assert "secret" not in digest("--scheduled", env=actions | {f"WHYRED_CI_{name}": value}, status=2).output
    assert not slack.messages + github.issues[7].comments


def test_gitlab_posts_once_across_a_retry_and_a_second_pipeline(repo, slack):
    repo.commit("Open the shop")
    with FakeGitLab(repo.path) as gitlab:
        gitlab.finish_run("main", {"test": "failed"})
        first, second = (gitlab.add_pipeline(source="schedule", status="running") for _ in range(2))
        for pipeline in (first, first, second):
            job = gitlab.add_job(pipeline, "whyred")
            env = gitlab.ci_environment(source="schedule", pipeline_id=pipeline["id"], job_id=job["id"])
            env |= {"CI_PIPELINE_CREATED_AT": pipeline["created_at"], "CI_PROJECT_VISIBILITY": "private"}
            env |= {"WHYRED_CI_CRON": "0 0 1 * *", "WHYRED_CI_SLACK": slack.webhook}

            assert "Red branches" in digest("--scheduled", env=env).stdout
            assert len(slack.messages) == 1


def test_status_names_an_unknown_person_and_destination_before_they_are_due(tmp_path):
    (tmp_path / "typos.toml").write_text('[digests.a]\nperson = "nobdy"\nto = ["chta"]\n')
    warned = digest("status", "--config", "typos.toml").stderr
    assert '"nobdy" has no accounts' in warned
    assert "No destination is named chta" in warned
