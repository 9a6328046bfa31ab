"""A bot with no web server or queue, running a small shop's recipes in the real sandbox."""

import json
import os
from threading import Event

import pytest

from bot import settings
from bot.providers.host import Pushed
from bot.running import aim, work, yards
from bot.service import open_service
from bot.store import runs
from tests.bot.watching.conftest import Bot
from tests.bot.watching.shop import said
from tests.fakes.github import FakeGitHub

BUG = {"cart.py": "total = bug\n"}
LINT = "! grep -Hn bug *.py | sed 's/:[^:]*$/:1: error: a bug  [misc]/' | grep ."


class Runner(Bot):
    def recipes(self, run=LINT, **top):
        return {"dsh-checks.json": json.dumps({"checks": {"lint": {"run": run}}, **top})}

    def pushed(self, branch="main", cancel=None, **options):
        pushed = Pushed(repository="acme/shop", branch=branch, **options)
        return work.handle(self.service, self.forge.NAME, pushed, cancel or Event())

    def reports(self, branch):
        with self.service.database.read() as c:
            found = runs.at_commit(c, self.forge.NAME, "acme/shop", self.repo.git("rev-parse", branch))
        return [each.report for each in found]


@pytest.fixture
def bot(repo, tmp_path, monkeypatch):
    with FakeGitHub(repo.path) as forge:
        ours = {"WHYRED_DATA_DIR": str(tmp_path / "data"), "WHYRED_OWNERS": "acme", "WHYRED_RUN_RECIPES": "acme/shop"}
        for name, value in (forge.bot_environment() | ours).items():
            monkeypatch.setenv(name, value)
        bot = Runner(repo, forge, open_service(settings.load(None)))
        repo.commit("Start", {"cart.py": "total = 1\n", "tax.py": "rate = 1\n", **bot.recipes()})
        yield bot
        bot.service.database.engine.dispose()


def verdicts(report):
    return {failure.file: failure.verdict for _, failure in report.failures()}


def test_change_is_tested_as_merged_and_judged_by_a_run_of_its_base(bot):
    pull = bot.open(BUG)
    bot.repo.commit("Break the tax", {"tax.py": "rate = bug\n"})
    bot.pushed("cart")
    (report,) = bot.reports("cart")
    assert verdicts(report) == {"cart.py": "new", "tax.py": "preexisting"}
    assert report.tested_commit != report.commit
    assert "1 failure is from this change; 1 is not" in said(pull)
    assert not list(bot.service.settings.data_dir.glob("yards/*/stages"))


def test_head_runs_once_unless_someone_asks_again(bot):
    bot.open({"cart.py": "total = 2\n"})
    bot.repo.commit("Conflict", {"cart.py": "total = 3\n"})
    bot.pushed("cart")
    (first,) = bot.reports("cart")
    assert (first.tested_commit, first.notes) == (first.commit, [aim.CONFLICT])
    bot.pushed("cart")
    assert bot.reports("cart") == [first]
    bot.pushed("cart", again=True)
    assert [report.run.attempt for report in bot.reports("cart")] == [2]


def test_what_a_change_caches_reaches_neither_its_base_nor_the_default_branch(bot):
    bot.repo.commit("Use a script", {"t.sh": "cat ~/left 2>/dev/null && exit 1; true\n", **bot.recipes("sh t.sh")})
    bot.open({"t.sh": "echo 'cart.py:1:1: error: left  [misc]' | tee ~/left; exit 1\n"})
    bot.pushed("cart")
    assert verdicts(bot.reports("cart")[0]) == {"cart.py": "new"}
    bot.pushed()
    assert bot.reports("main")[0].ok
    bot.push({"t.sh": "test -e ~/left && git log -1 && git diff --exit-code\n"})
    bot.pushed("cart")
    assert bot.reports("cart")[0].ok


@pytest.mark.parametrize(
    ("recipes", "told"),
    [('{"setup": "echo No space left on device; false", "checks": {"t": {"run": "true"}}}', "setup"), ("{", "JSON")],
)
def test_recipes_that_cannot_start_are_errored_and_unknown(bot, recipes, told):
    pull = bot.open({"dsh-checks.json": recipes})
    bot.pushed("cart")
    (report,) = bot.reports("cart")
    assert [(check.status, failure.verdict) for check, failure in report.failures()] == [("errored", "unknown")]
    assert told in said(pull)


def test_recipes_file_that_is_a_link_is_not_followed(bot, tmp_path):
    (outside := tmp_path / "outside.json").write_text(bot.recipes("true")["dsh-checks.json"])
    (bot.repo.path / "dsh-checks.json").unlink()
    (bot.repo.path / "dsh-checks.json").symlink_to(outside)
    bot.repo.git("commit", "-qam", "Link")
    bot.pushed()
    assert "There is no file" in bot.reports("main")[0].checks[0].failures[0].message


def test_run_that_is_cancelled_midway_stores_and_posts_nothing(bot):
    class OnceStarted(Event):
        def is_set(self):
            return any(bot.service.settings.data_dir.glob("yards/*/home/started"))

    pull = bot.open(bot.recipes("touch ~/started; sleep 60"))
    bot.pushed("cart", OnceStarted())
    assert (bot.reports("cart"), pull.comments) == ([], [])


def test_culprit_of_a_red_default_branch_is_proven_and_the_wrong_guess_cleared(bot):
    lint = f"if grep -q strict rules; then {LINT}; fi"
    bot.repo.commit("Rules", {"rules": "lax\n", **bot.recipes(lint)})
    assert bot.pushed() is None
    guessed = bot.land(BUG, "cart")
    culprit = bot.land({"rules": "strict\n"}, "rules", "Be strict")
    wanted = bot.pushed()
    assert "likely cause" in said(guessed)
    work.prove(bot.service, bot.forge.NAME, wanted, Event())
    assert "Cleared" in said(guessed)
    assert "this change is the cause" in said(culprit)
    assert bot.pushed() is None
    bot.land({"cart.py": "total = 2\n"}, "mend")
    bot.pushed()
    assert "Fixed" in said(culprit)
    assert "Cleared" in said(guessed)


def test_only_caches_that_are_long_unused_are_pruned(tmp_path):
    with yards.entered(tmp_path, "old", Event()) as old, yards.entered(tmp_path, "new", Event()) as new:
        old.home.mkdir(mode=0)
    os.utime(old.folder, (0, 0))
    yards.prune(tmp_path)
    assert (old.folder.exists(), new.folder.exists()) == (False, True)
