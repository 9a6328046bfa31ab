"""`whyred correlate` in a checkout, with no settings and no network."""

import json
import socket
import sys

import pytest

from bot.correlation.commits import GitSource
from bot.correlation.correlator import Correlator
from bot.correlation.facts import Audience, Reference
from bot.correlation.failures import is_called
from bot.git import Repository
from bot.providers import host_settings, with_runner
from checks.report import Failure
from tests.fakes.github import FakeGitHub
from tests.fakes.gitlab import FakeGitLab
from tests.fakes.jira import FakeJira

CHECK = """from cart import total
if total() != 10:
    raise SystemExit("cart.py:2:5: error: the total is wrong")
"""
BROKEN = {"cart.py": "def total():\n    return 9 + 0\n"}


@pytest.fixture
def shop(repo):
    recipes = {"tickets": ["SHOP"], "checks": {"test": {"run": f"{sys.executable} -BS check.py"}}}
    repo.commit("Start", {"dsh-checks.json": recipes, "check.py": CHECK, "cart.py": "def total():\n    return 10\n"})
    repo.git("remote", "add", "origin", "git@git.example.test:acme/shop.git")
    return repo


def test_a_failure_leads_to_its_commit_change_and_ticket(shop):
    base = shop.git("rev-parse", "HEAD")
    sha = shop.commit("Round totals for SHOP-42 (#31)", BROKEN)
    [failure] = shop.report("--base", base)["checks"][0]["failures"]
    chain = json.loads(shop.whyred("correlate", "cart.py:2", "--json").stdout)
    assert [hop["label"] for hop in chain["hops"][1:]] == [sha[:7], "acme/shop#31"]
    assert failure["suspects"][0]["reason"] in chain["hops"][1]["why"]
    assert [(stop["label"], stop["cause"]) for stop in chain["breaks"]] == [("SHOP-42", "missing")]
    assert "failure cart.py:2" in shop.whyred("correlate", "HEAD").stdout


def test_a_failure_of_uncommitted_edits_accuses_no_commit(shop):
    shop.write(BROKEN)
    [failure] = shop.report()["checks"][0]["failures"]
    [hop] = json.loads(shop.whyred("correlate", failure["id"], "--json").stdout)["hops"]
    assert "uncommitted edits" in hop["meta"]


def test_with_no_tracker_a_key_leads_to_the_changes_and_commits_that_name_it(shop):
    shop.commit("Round totals for SHOP-42. (#31)")
    shop.commit("Tidy up for SHOP-420 (#32)")
    direct = shop.commit("shop-42: round again")
    hops = json.loads(shop.whyred("correlate", "shop-42", "--json").stdout)["hops"]
    assert [hop["label"] for hop in hops] == ["SHOP-42", "acme/shop#31", direct[:7]]


def test_an_unknown_reference_is_bad_input(shop):
    done = shop.whyred("correlate", "test_nothing", "--json")
    assert (done.returncode, done.stdout, "acme/shop#31" in done.stderr) == (2, "", True)


@pytest.mark.parametrize(("visibility", "told"), [("private", True), ("internal", False), ("", False)])
def test_a_ci_log_is_public_unless_the_repository_is_known_to_be_private(shop, visibility, told):
    shop.commit("Round totals for SHOP-42")
    ci = {"GITLAB_CI": "true", "CI_PROJECT_PATH": "acme/shop", "CI_PROJECT_VISIBILITY": visibility}
    with FakeJira() as jira:
        jira.add_issue("SHOP-42", "Undercut the rival")
        shown = shop.whyred("correlate", "HEAD", env=ci | jira.bot_environment()).stdout
    assert ("/browse/SHOP-42" in shown, "Undercut" in shown) == (True, told)


@pytest.mark.parametrize("private", [True, False])
def test_a_job_asks_its_enterprise_server_and_in_public_no_namesake_on_another_forge(shop, tmp_path, private):
    shop.git("switch", "-qc", "work")
    sha = shop.commit("Round")
    (event := tmp_path / "event.json").write_text(json.dumps({"repository": {"private": private}}))
    with FakeGitHub(shop.path) as github, FakeGitLab(shop.path) as gitlab:
        github.open_pull("work", title="Round totals")
        gitlab.open_pull("work", title="Undercut the rival")
        ci = {"GITHUB_REPOSITORY": "acme/shop", "GITHUB_EVENT_PATH": str(event), "WHYRED_OWNERS": "acme"}
        ci |= {"GITHUB_API_URL": f"{github.url}/api/v3", "GITHUB_TOKEN": github.BOT_TOKEN}
        github.mark_merged(github.pulls[31], sha)
        shown = shop.whyred("correlate", sha, env=ci | gitlab.bot_environment()).stdout
    assert ("Round totals" in shown, "Undercut" in shown) == (True, private)
    assert f"{github.url}/acme/shop/pull/31" in shown


def test_a_log_of_an_unknown_ci_gets_only_what_a_forge_shows_to_anyone(shop):
    shop.git("switch", "-qc", "work")
    sha = shop.commit("Round")
    with FakeGitHub(shop.path) as github, FakeGitLab(shop.path) as gitlab:
        github.private = False
        github.mark_merged(github.open_pull("work", title="Round totals"), sha)
        gitlab.open_pull("work", title="Undercut the rival")
        ci = {"CI": "true", "WHYRED_OWNERS": "acme"} | github.bot_environment() | gitlab.bot_environment()
        shown = shop.whyred("correlate", sha, env=ci).stdout
    assert ("Round totals" in shown, "Undercut" in shown) == (True, False)


def test_a_provider_that_never_answers_is_a_limit(shop):
    shop.commit("Round totals for SHOP-42")
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"http://127.0.0.1:{silent.getsockname()[1]}"
        jira = {"WHYRED_TICKETS": "SHOP", "WHYRED_JIRA_URL": url, "WHYRED_JIRA_TOKEN": "a-token"}
        done = shop.whyred("correlate", "HEAD", "--seconds", "1", env=jira)
    assert (done.returncode, "limit: task SHOP-42" in done.stdout) == (0, True)


def test_git_knows_a_merged_branch_from_either_end(shop):
    shop.git("switch", "-qc", "work")
    sha = shop.commit("Round")
    shop.git("switch", "-q", "main")
    shop.git(
        "merge", "-q", "--no-ff", "work", "-m", "Merge branch 'shop-42'\n\nTotals\n\nSee merge request acme/shop!7"
    )
    correlator = Correlator([], [], str, local=[GitSource(Repository(shop.path), "acme/shop")])
    for start in (sha[:9], "7", "acme/shop!7", Reference("change", "SHOP-42", "SHOP-42", by="task")):
        hop = correlator.walk(start, "acme/shop", Audience(bool, trackers=True)).hops[-1]
        assert (hop.label, hop.title) == ("acme/shop!7", "Totals")


@pytest.mark.parametrize(
    ("name", "called"),
    [("test_total", True), ("test_total[a]", True), ("./tests/t.py:3", True), ("total", False), ("t.py:30", False)],
)
def test_a_failure_has_several_names(name, called):
    failure = Failure(id="f3", file="tests/t.py", line=3, test="tests/t.py::test_total[a]", message="")
    assert is_called(failure, name) is called


def test_in_ci_a_token_goes_to_the_runners_server_unless_another_is_named():
    environ = {"GITLAB_CI": "true", "CI_PROJECT_PATH": "acme/shop", "CI_API_V4_URL": "https://ci.test/api/v4"}
    for given, url in [({}, "https://ci.test/api/v4"), ({"url": "https://own.test"}, "https://own.test")]:
        assert with_runner({"gitlab": host_settings("gitlab")(token="t", **given)}, environ)["gitlab"].url == url
    assert with_runner({}, environ) == {}
