"""A fork's code stays away from a write token, and its artifact decides nothing but the results shown."""

import json
import re

import pytest
from click.testing import CliRunner

from bot.cli import cli
from bot.cli.reports import MAX_UNTRUSTED_BYTES, MAX_UNTRUSTED_FILES
from checks.report import Evidence, Fix, Run, Suspect
from tests.bot.review.samples import check, failure, report
from tests.fakes.github import FakeGitHub

FORK = "visitor/shop"


def followed(github, pull, **fields):
    """The `workflow_run` event after a pull request's run. As for any fork, it lists no pull request."""
    event = github.event(pull)
    head = event["pull_request"]["head"]
    run = {"id": 77, "run_attempt": 1, "workflow_id": 5, "event": "pull_request", "conclusion": "failure"}
    run |= {"head_repository": head["repo"], "head_branch": head["ref"], "head_sha": head["sha"], "pull_requests": []}
    return {"action": "completed", "workflow_run": run | fields, "repository": event["repository"]}


@pytest.fixture
def github(repo):
    repo.commit("Open the shop", {"dsh-checks.json": {"checks": {"test": {"run": "echo > ran"}}}})
    repo.git("switch", "-qc", "cart")
    repo.commit("Add a cart", {"cart.py": "total = 9\n"})
    with FakeGitHub(repo.path) as github:
        yield github


@pytest.fixture
def pull(github):
    return github.open_pull("cart", fork=FORK)


@pytest.fixture
def job(github, tmp_path):
    def environ(trigger, event):
        (tmp_path / "event.json").write_text(json.dumps(event))
        return {
            "GITHUB_REPOSITORY": github.repository,
            "GITHUB_API_URL": github.url,
            "GITHUB_SERVER_URL": github.url,
            "GITHUB_TOKEN": github.TOKEN,
            "GITHUB_RUN_ID": "90",
            "GITHUB_EVENT_NAME": trigger,
            "GITHUB_EVENT_PATH": str(tmp_path / "event.json"),
        }

    return environ


@pytest.fixture
def relay(github, pull, job, tmp_path):
    folder = tmp_path / "artifacts"
    folder.mkdir()

    def publish(*reports, padding=0, code=0, **fields):
        for number, each in enumerate(reports):
            (folder / f"{number}.json").write_text(each.model_dump_json() + " " * padding, encoding="utf-8")
        env = job("workflow_run", followed(github, pull, **fields))
        command = ["publish", str(folder), "--expect=1", "--fail-on=any"]
        done = CliRunner().invoke(cli, command, env=env, catch_exceptions=False)
        assert done.exit_code == code, done.output
        return done.output

    return publish


@pytest.mark.parametrize(
    ("trigger", "fork", "runs"),
    [
        ("pull_request", FORK, True),
        ("pull_request_target", FORK, False),
        ("pull_request_target", None, True),
        ("workflow_run", FORK, False),
        ("workflow_run", None, True),
    ],
)
def test_forks_recipes_do_not_run_beside_a_write_token(repo, github, job, trigger, fork, runs):
    pull = github.open_pull("cart", fork=fork)
    event = followed(github, pull) if trigger == "workflow_run" else github.event(pull)
    done = repo.whyred("run", "--fail-on=never", env=job(trigger, event))
    assert (done.returncode, (repo.path / "ran").exists()) == (0 if runs else 2, runs), done.stderr
    assert runs or f"fork's recipes under {trigger}" in done.stderr


def test_artifact_chooses_no_change_commit_link_or_edit(repo, github, pull, relay):
    other, head = github.open_pull("cart"), repo.git("rev-parse", "cart")
    home = f"{github.url}/acme/shop"
    forged = failure(
        line=1,
        test="@octocat [click](https://example.com) <img src=x>",
        fix=Fix(line=1, end_line=1, text="total = 0\n"),
        evidence=Evidence(reason="see here", url=f"{home}/pull/{other.number}"),
        suspects=[Suspect(sha="b" * 40, subject="Theirs", confidence="proven", reason="trust", change="acme/shop#7")],
    )
    run = Run(id="999", attempt=9, url="https://example.com")

    log = relay(report(check(forged), repository="acme/other", change=f"acme/shop#{other.number}", run=run))

    [summary], [inline], [check_run] = pull.comments, pull.review_comments, github.check_runs
    assert (other.comments, check_run["conclusion"], check_run["head_sha"]) == ([], "neutral", head)
    shown = summary["body"] + inline["body"] + check_run["output"]["summary"]
    links = set(re.findall(r"(?<!\\)\]\((.*?)\)", shown))
    assert links == {f"{home}/blob/{head}/cart.py#L1", f"{home}/actions/runs/77"}
    assert not re.findall(r"@octocat|(?<!\\)<img|suggestion|Theirs", shown)
    assert "::error" not in log


@pytest.mark.parametrize(
    "fields",
    [
        {"head_sha": "a" * 40},
        {"head_branch": "main"},
        {"head_repository": {"full_name": "stranger/shop"}},
        {"head_repository": None},
    ],
)
def test_nothing_is_posted_unless_an_open_change_has_that_head(github, relay, fields):
    assert "No open change" in relay(report(check(failure())), **fields)
    assert github.writes == []


@pytest.mark.parametrize(("reports", "said"), [([report(check())], "no report says why"), ([], "No report came")])
def test_failed_run_is_never_shown_green(pull, relay, reports, said):
    relay(*reports)
    assert said in pull.comments[0]["body"]


@pytest.mark.parametrize(("count", "padding"), [(1, MAX_UNTRUSTED_BYTES), (MAX_UNTRUSTED_FILES + 1, 0)])
def test_artifact_past_the_limits_is_refused(github, relay, count, padding):
    assert "at most 256" in relay(*[report(check(failure()))] * count, padding=padding, code=2)
    assert github.requests == []


def test_refused_check_run_costs_only_itself(github, pull, relay):
    github.fail("POST", ".*/check-runs", 403)
    assert "Could not create the check" in relay(report(check(failure())))
    assert len(pull.comments) == 1
