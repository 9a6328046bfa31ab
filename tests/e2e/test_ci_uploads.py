"""The Action under act, and the component under gitlab-ci-local, each with a real bot and no access token."""

import json

from tests.bot.cli.test_prepare import RESULT
from tests.bot.cli.test_uploading import TokenDesk
from tests.bot.review.samples import check, report
from tests.bot.web.live_bot import live_bot
from tests.conftest import ROOT
from tests.e2e.act import Act
from tests.e2e.gitlab_ci_local import GitLabCi
from tests.e2e.test_gitlab_component import COMPONENT, component
from tests.fakes.git_host import GitHost
from tests.fakes.github import FakeGitHub
from tests.fakes.gitlab import FakeGitLab

RECIPE = 'env > "$SEEN/recipe"; cat result.xml; exit 1'
SHOP = {"dsh-checks.json": {"checks": {"test": {"run": RECIPE, "format": "junit"}}}}


def break_what_passed(repo, forge, bot, files):
    """Main's green run is known to the bot alone. Gives the change's run."""
    base = repo.commit("Open the shop", SHOP | files)
    push = forge.finish_run("main", {"test": None})
    green = report(check(command=RECIPE, parser="junit", summary={"tests_passed": 1}), tested_commit=base)
    assert bot.post(green, forge.identity_token(push, bot.url)).json()["evidence"]
    repo.git("switch", "-qc", "cart")
    repo.commit("Round totals", {"result.xml": RESULT})
    pull = forge.open_pull("cart")
    return pull, forge.finish_run(pull, {"test": None})


def assert_judged_by_the_bots_evidence_and_left_to_it(bot, pull, log):
    assert "It will review acme/shop" in log, log
    base, change = (each.report for each in bot.stored)
    [(_, failure)] = change.failures()
    assert (failure.verdict, failure.evidence.url) == ("new", base.run.url), log
    assert pull.comments == []


def test_action_proves_its_run_to_the_bot(repo, source, tmp_path):
    with (
        FakeGitHub(repo.path) as github,
        GitHost(repo.path, github.TOKEN) as host,
        TokenDesk(github) as desk,
        live_bot(tmp_path / "bot", github, knows_its_url=True) as bot,
    ):
        pull, run = break_what_passed(repo, github, bot, {})
        act = Act(repo, github, host, source.path, tmp_path / "runner")
        job = act.run(pull, {"url": bot.url}, env=desk.variables(run) | {"SEEN": str(tmp_path)})

        assert not job.passed
        assert_judged_by_the_bots_evidence_and_left_to_it(bot, pull, job.log)
        seen = (tmp_path / "recipe").read_text()
        assert [text for text in (bot.url, desk.url, "the runner's") if text in seen] == []


def test_component_proves_its_run_to_the_bot(repo, source, tmp_path, monkeypatch):
    monkeypatch.setenv("SEEN", str(tmp_path))
    with FakeGitLab(repo.path) as gitlab, live_bot(tmp_path / "bot", gitlab, knows_its_url=True) as bot:
        inputs = {"source": str(source.path), "version": source.git("rev-parse", "HEAD"), "url": bot.url}
        pipeline = json.dumps(component(inputs | {"setup": ['env > "$SEEN/setup"']}))
        files = {COMPONENT: (ROOT / COMPONENT).read_text(), ".gitlab-ci.yml": pipeline}
        pull, run = break_what_passed(repo, gitlab, bot, files)
        identity = gitlab.identity_token(run, [bot.url, "whyred"])  # gitlab-ci-local signs none
        ci = GitLabCi(repo, gitlab, tmp_path / "runner")
        done = ci.run(pull, token=None, pipeline_id=run.id, variables={"WHYRED_ID_TOKEN": identity})

        assert not done.passed
        assert_judged_by_the_bots_evidence_and_left_to_it(bot, pull, done.log)
        assert identity not in (tmp_path / "setup").read_text() + (tmp_path / "recipe").read_text() + done.log
