"""`run` and `prove`, with no web server or queue, in the real sandbox."""

import json
from dataclasses import replace
from datetime import UTC, datetime
from threading import Event

import pytest

from bot.commands import prove, run
from bot.commands.command import Asking
from bot.providers.desk import Commented
from bot.providers.host import Pushed
from bot.service import open_service
from bot.settings import load
from checks.errors import InputError
from tests.bot.watching.shop import said
from tests.e2e.test_bot_runs import BUG, LINT, Runner
from tests.fakes.github import FakeGitHub

FORK = {"fork": "someone/shop"}


def recipes(**runs):
    return {"dsh-checks.json": json.dumps({"checks": {name: {"run": line} for name, line in runs.items()}})}


@pytest.fixture
def shop(repo, tmp_path, monkeypatch):
    repo.commit("Start", {"cart.py": "total = 1\n", "tax.py": "rate = 1\n", **recipes(lint=LINT, docs="true")})
    with FakeGitHub(repo.path) as forge:
        ours = {"WHYRED_DATA_DIR": str(tmp_path / "data"), "WHYRED_OWNERS": "acme", "WHYRED_RUN_RECIPES": "acme/shop"}
        for name, value in (forge.bot_environment(app=True) | ours).items():
            monkeypatch.setenv(name, value)
        service = open_service(load(None))
        yield Runner(repo, forge, service)
        service.database.engine.dispose()


def ask(shop, pull, command, *words):
    head = shop.service.hosts["github"].head(Pushed(repository="acme/shop", number=pull.number))
    comment = Commented(
        repository="acme/shop",
        number=pull.number,
        comment="1",
        author="1",
        login="dev",
        body="",
        written=datetime.now(UTC),
    )
    return command.COMMAND.draft(Asking(shop.service, "github", comment, None, head, Event()), words)


def conclusion(shop):
    return shop.forge.check_runs[-1]["conclusion"]


def test_one_green_recipe_leaves_the_others_red(shop):
    pull = shop.open(BUG)
    shop.pushed("cart")
    answer = ask(shop, pull, run, "docs")
    (report,) = shop.reports("cart")
    assert "- `docs`: passed\n- `lint`: failed" in answer
    assert (report.run.attempt, report.ok, conclusion(shop)) == (2, False, "failure")
    assert "1 failure is from this change" in said(pull)


@pytest.mark.parametrize("options", [{}, FORK])
def test_the_first_run_of_a_head_leaves_no_recipe_out(shop, options):
    pull = shop.open(BUG, **options)
    assert "`lint`: failed" in ask(shop, pull, run, "docs", shop.repo.git("rev-parse", "cart"))
    assert [report.ok for report in shop.reports("cart")] == [False]


@pytest.mark.parametrize(
    ("options", "command", "words", "reason"),
    [
        ({}, run, ["true;id"], "The recipes are: lint, docs"),
        ({}, run, ["echo", "hello"], "at most one"),
        (FORK, run, [], "full sha"),
        (FORK, run, ["SHORT"], "full sha"),
        (FORK, run, ["a" * 40], "not the head"),
        (FORK, prove, [], "First allow"),
    ],
)
def test_what_is_refused_runs_and_shows_nothing(shop, options, command, words, reason):
    pull = shop.open(BUG, **options)
    with pytest.raises(InputError, match=reason):
        ask(shop, pull, command, *(each.replace("SHORT", shop.repo.git("rev-parse", "cart")[:12]) for each in words))
    assert not any([shop.reports("cart"), shop.forge.check_runs, pull.comments])


def test_a_forks_first_run_leaves_no_recipe_out_and_sees_no_secret(shop):
    pull = shop.open(recipes(lint='test -z "$MIRROR_TOKEN$LICENCE" -a "$GOPATH" = /go', docs="true"), **FORK)
    settings, sha = shop.service.settings, shop.repo.git("rev-parse", "cart")
    env = {"MIRROR_TOKEN": "not-for-forks", "LICENCE": "open-sesame", "GOPATH": "/go"}
    sandbox = settings.sandbox.model_copy(update={"env": env})
    shop.service = replace(shop.service, settings=settings.model_copy(update={"sandbox": sandbox}))
    assert "`lint`: passed" in ask(shop, pull, run, "docs", sha)
    assert "All checks passed" in ask(shop, pull, run, "lint", sha.upper())
    assert conclusion(shop) == "success"


def test_a_forks_result_is_no_evidence_and_allows_only_that_head(shop):
    pull = shop.open(BUG, **FORK)
    sha = shop.repo.git("rev-parse", "cart")
    ask(shop, pull, run, sha)
    shop.pushed(None, number=pull.number)
    assert conclusion(shop) == "failure"
    assert [each.evidence for each in shop.stored(shop.reports("cart")[0])] == [False]
    assert f"proven to come from `{sha[:7]}`" in ask(shop, pull, prove)
    shop.push({"more.py": "x = 1\n"})
    for command, words in ((run, [sha]), (prove, [])):
        with pytest.raises(InputError):
            ask(shop, pull, command, *words)
    assert shop.reports("cart") == []


def test_prove_names_the_changes_commit_and_the_targets(shop):
    pull = shop.open(BUG)
    shop.push({"more.py": "x = 1\n"})
    shop.repo.commit("Break the tax", {"tax.py": "rate = bug\n"})
    shop.repo.commit("Document", {"README": "Shop"})
    ours, theirs = (shop.repo.git("rev-parse", each)[:7] for each in ("cart~", "main~"))
    answer = ask(shop, pull, prove)
    assert f"(new): proven to come from `{ours}` Round totals" in answer
    assert f"(preexisting): proven to come from `{theirs}` Break the tax" in answer
    assert [failure.suspects[0].confidence for _, failure in shop.reports("cart")[0].failures()] == ["proven"] * 2
    assert "Likely" not in said(pull)
