"""A real bot that has watched a small shop, among fakes of a forge, Jira, Confluence, Sentry and Figma."""

import json
import shlex
import sys
from contextlib import contextmanager
from itertools import count

from tests.conftest import Repo
from tests.e2e import red_change
from tests.e2e.bot_process import Bot
from tests.fakes.confluence import FakeConfluence
from tests.fakes.figma import FakeFigma
from tests.fakes.github import FakeGitHub
from tests.fakes.jira import FakeJira
from tests.fakes.sentry_api import FakeSentryApi

SECRET = "zebra"  # in every title and text that a tracker holds, and nowhere else
FILE = "aB3dE5fG7hJ9kL1mN3pQ5r"
FRAMES = [("/app/cart.py", 2, "total")]
RED = red_change.RED.replace("test_cart.py:2", "test_cart.py:5")  # its line in CODE
CODE = {
    "cart.py": "def total():\n    return 10\n",
    "test_cart.py": "from cart import total\n\n\ndef test_total():\n    assert total() == 10\n",
    "dsh-checks.json": {"checks": {"test": {"run": f"{shlex.quote(sys.executable)} -Bm pytest -p no:cacheprovider"}}},
}


class Shop:
    """Change 31 was squashed into main, and broke a test there and in production. Only its branch names SHOP-42."""

    def __init__(self, folder, stack, forge, edition):
        self.repo = repo = Repo(folder / "shop")
        repo.path.mkdir()
        fakes = forge(repo.path), FakeJira(edition), FakeConfluence(edition), FakeSentryApi(), FakeFigma()
        self.forge, self.jira, self.confluence, self.sentry, self.figma = map(stack.enter_context, fakes)
        self.forge.visibility = "private"
        self.trackers, self.sign, self._numbers = fakes[1:], "#" if forge is FakeGitHub else "!", count(1)
        repo.git("init", "-q", "-b", "main")
        repo.git("remote", "add", "origin", f"{self.forge.url}/acme/shop.git")
        self.start = repo.commit("Start", CODE)
        green = self.forge.finish_run("main", {"test": None})
        self.pull, self.sha = self.merge("shop-42-round-totals", {"cart.py": "def total():\n    return 9\n"})
        self.commit = f"acme/shop@{self.sha[:7]}"
        self.red = self.forge.finish_run("main", {"test": RED})
        self._fill_trackers()
        self.environment = {"WHYRED_OWNERS": "acme", "WHYRED_TICKETS": "SHOP", "WHYRED_SENTRY_TELL_CHANGES": "true"}
        for fake in fakes:
            self.environment |= fake.bot_environment()
        self.bot = stack.enter_context(Bot(folder, self.environment))
        self.token, self.plain_token = self.bot.token("trackers"), self.bot.token("read")
        self.watch(green)
        self.watch(self.red)

    def _fill_trackers(self):
        self.page = self.confluence.add_page(65601, "Zebra rounding rules", "<p>Round zebra prices down.</p>")
        self.frame = self.figma.add_frame(FILE, "1:2", "Zebra checkout", file="Zebra designs")
        self.jira.add_issue("SHOP-42", "Round zebra totals", f"The zebra design: {self.frame}", assignee="Zebra")
        self.jira.add_remote_link("SHOP-42", self.page, "Zebra rounding rules")
        self.jira.add_comment("SHOP-42", "Mind the zebra.")
        self.sentry.add_release("1.0", [self.start])
        self.sentry.add_release("1.1", [self.sha])
        self.error = self.sentry.add_issue("WEB-1", "TypeError: zebra", frames=FRAMES, release="1.1", suspect=self.sha)
        self.sentry.add_issue("WEB-2", "KeyError: zebra", frames=FRAMES, release="1.1")

    def open(self, branch, files=None, message="Work", **pull):
        self.repo.git("switch", "-qc", branch, "main")
        self.repo.commit(message, files or {"cart.py": f"def total():\n    return 9 - {next(self._numbers)}\n"})
        self.repo.git("switch", "-q", "main")
        return self.forge.open_pull(branch, **pull)

    def merge(self, branch, files):
        pull = self.open(branch, files, title="Round totals")
        self.repo.git("merge", "-q", "--squash", branch)
        self.forge.mark_merged(pull, sha := self.repo.commit("Round totals"))
        return pull, sha

    def name(self, pull):
        return f"acme/shop{self.sign}{pull.number}"

    def watch(self, run):
        self.bot.deliver(self.forge, run)
        self.bot.settle()

    def terminal(self, ref, *options, env=None):
        done = self.repo.whyred("correlate", ref, "--json", *options, env=self.environment | (env or {}))
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    def api(self, ref, token=None):
        answer = self.bot.get("/api/v1/correlate", token or self.token, ref=ref, repository="acme/shop")
        assert answer.ok, answer.text
        return answer.json()

    @contextmanager
    def public(self):
        self.forge.private, self.forge.visibility = False, "public"
        try:
            yield
        finally:
            self.forge.private, self.forge.visibility = True, "private"
