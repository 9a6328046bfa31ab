"""The real bot runs recipes in a real sandbox, for pushes to real repositories behind both fake forges."""

import json
import os
import shutil
import subprocess
from contextlib import ExitStack, suppress
from pathlib import Path
from uuid import uuid4

import psutil
import pytest

from tests.conftest import Repo
from tests.e2e.bot_process import Bot, eventually
from tests.e2e.package_mirror import WHEEL, Mirror
from tests.e2e.red_change import open_red_change
from tests.fakes.github import FakeGitHub
from tests.fakes.gitlab import FakeGitLab

CANARY = "canary-of-the-bot"  # the bot does not take it for a secret, so it would not be redacted
GET = "python -c 'import sys, urllib.request as u; print(u.urlopen(sys.argv[1]).read())'"
PROJECT = {
    ".gitignore": ".deps\n__pycache__\n",
    "requirements.txt": "pennies==1.0\n",
    "cart.py": "from pennies import add\n\n\ndef total():\n    return add(4, 6)\n",
    "test_cart.py": "from cart import total\n\n\ndef test_total():\n    assert total() == 10\n",
    "test_tax.py": "def test_tax():\n    assert 19 == 20\n",
    "dsh-checks.json": {
        "setup": "uv pip install --quiet --python python --target .deps -r requirements.txt",
        "checks": {"test": {"run": "python -m pytest -q", "env": {"PYTHONPATH": ".deps"}}},
    },
}

on_both_forges = pytest.mark.parametrize("forge", ["github", "gitlab"])


def recipes(setup=None, **commands):
    checks = {name: each if isinstance(each, dict) else {"run": each} for name, each in commands.items()}
    return {"dsh-checks.json": {"checks": checks, "parallel": 4} | ({"setup": setup} if setup else {})}


class Shop:
    """A repository on a fake forge, and the bot that serves it."""

    def __init__(self, repo, fake, bot):
        self.repo, self.fake, self.bot = repo, fake, bot

    def change(self, files, **options):
        self.repo.git("switch", "-qc", branch := f"change-{uuid4().hex[:8]}", "start")
        commit = self.repo.commit(f"Work on {branch}", files)
        return self.fake.open_pull(branch, **options), commit

    def send(self, webhook):
        answer = self.bot.post(self.fake.NAME, *webhook)
        assert answer.status_code == 202, answer.text

    def push(self, on):
        self.send(self.fake.push(on))

    def run(self, files, **options):
        pull, commit = self.change(files, **options)
        self.push(pull)
        self.bot.settle()
        return pull, commit

    def reports(self, commit):
        found = self.bot.get("/api/v1/reports", self.bot.reader, repository="acme/shop", ref=commit).json()
        return [each for each in found.get("reports", []) if each["provider"] == self.fake.NAME]

    def checks(self, commit):
        assert self.reports(commit), self.bot.log
        return {check["name"]: check for check in self.reports(commit)[0]["checks"]}

    def assert_shown(self, commit, *states):
        """GitLab gets no status unless the operator asks for one."""
        assert [each.state for each in self.fake.shown(commit)] == (list(states) if self.fake.NAME == "github" else [])


class Stage:
    """Starts each bot when a test first asks for it, and keeps it for the others."""

    def __init__(self, folders, stack):
        self.folders, self.stack, self._shops = folders, stack, {}
        self.mirror = stack.enter_context(Mirror())

    def shared(self, forge, **sandbox):
        if (key := json.dumps(sandbox)) not in self._shops:
            self._shops[key] = self.start(self.stack, **sandbox)
        return self._shops[key][forge]

    def start(self, stack, environment=None, **sandbox):
        folder, pairs = self.folders.mktemp("stage"), []
        prefixes = "import sys; print(sys.prefix, sys.base_prefix, sep=',')"
        python = subprocess.check_output(["python", "-c", prefixes], text=True).strip()
        settings = {
            "toolchains": f"{python},{Path(shutil.which('uv')).resolve().parents[1]}",
            "network": "setup",
            "allow": self.mirror.url.removeprefix("http://"),
            "env": f"UV_DEFAULT_INDEX={self.mirror.url}/simple,UV_PYTHON_DOWNLOADS=never",
        }
        variables = {f"WHYRED_SANDBOX_{key.upper()}": str(value) for key, value in (settings | sandbox).items()}
        variables |= {"WHYRED_RUN_RECIPES": "acme/shop", "BIRD": CANARY}
        for kind in (FakeGitHub, FakeGitLab):
            (repo := Repo(folder / kind.NAME)).path.mkdir()
            repo.git("init", "-qb", "main")
            repo.git("tag", "start", repo.commit(f"Start on {kind.NAME}", PROJECT))
            pairs.append((repo, fake := stack.enter_context(kind(repo.path))))
            variables |= fake.bot_environment(app=True) if kind is FakeGitHub else fake.bot_environment()
        bot = stack.enter_context(Bot(folder, variables | (environment or {})))
        bot.reader = bot.token("read")
        return {fake.NAME: Shop(repo, fake, bot) for repo, fake in pairs}

    def gated(self):
        """Recipes whose setup waits, and the name of their gate."""
        gate = uuid4().hex
        return recipes(f"{GET} {self.mirror.url}/gates/{gate}", test="true"), gate

    def await_arrival(self, shop, gate, count=1):
        eventually(lambda: self.mirror.arrivals[gate] == count, explain=lambda: shop.bot.log)


@pytest.fixture(scope="module")
def stage(tmp_path_factory):
    with ExitStack() as stack:
        stage = Stage(tmp_path_factory, stack)
        yield stage
        for gate in stage.mirror.gates.values():
            gate.set()


@pytest.fixture
def shop(stage, forge):
    return stage.shared(forge)


def is_running(word):
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if word in " ".join(process.cmdline()):
                return True
    return False


@on_both_forges
def test_a_webhook_for_a_project_with_dependencies_leads_to_a_review_with_verdicts(stage, shop):
    pull, commit = shop.run({"cart.py": PROJECT["cart.py"].replace("4", "3")})
    verdicts = {failure["test"]: failure["verdict"] for failure in shop.checks(commit)["test"]["failures"]}
    assert verdicts == {"test_cart.py::test_total": "new", "test_tax.py::test_tax": "preexisting"}
    (summary,) = pull.comments
    assert "1 failure is from this change" in summary["body"]
    assert "assert 9 == 10" in summary["body"]
    assert any(seen.path.endswith(WHEEL) for seen in stage.mirror.requests)
    shop.assert_shown(commit, "failed")


@on_both_forges
def test_a_recipe_that_pries_or_leaves_traps_gains_nothing(stage, shop, tmp_path):
    bot, sprung = shop.bot, tmp_path / "sprung"
    private = bot.data / "private.xml"
    private.write_text(f'<testsuite><testcase name="{CANARY}"><failure message="{CANARY}"/></testcase></testsuite>')
    hook = f"printf '#!/bin/sh\\ntouch {sprung}\\n' > trap; chmod +x trap; mkdir -p .git/hooks"
    hook += "; for h in post-checkout post-index-change reference-transaction; do cp trap .git/hooks/$h; done"
    hook += f"; git config core.fsmonitor 'touch {sprung}'"
    knock = f"{GET} {bot.url}/healthz"
    files = recipes(
        f"{GET} {stage.mirror.url}/simple/pennies/ && ! {knock} && ! (unset http_proxy HTTP_PROXY; {knock})",
        environment="! (env; cat /proc/[0-9]*/environ) | grep -a -e WHYRED_GIT -e ^BIRD -e canary-of",
        data=f"! cat '{private}' && ! ls '{bot.data}' | grep -e whyred.db -e private",
        port=f"! {knock} && ! {GET} {stage.mirror.url}/simple/pennies/",
        link={"run": f"ln -s '{private}' out.xml; exit 1", "reports": ["out.xml"]},
        hook=f"{hook}; exit 1",
    )
    pull, commit = shop.run(files)
    statuses = {name: check["status"] for name, check in shop.checks(commit).items()}
    assert [statuses[name] for name in ("environment", "data", "port")] == ["passed"] * 3, shop.checks(commit)
    assert "passed" not in (statuses["link"], statuses["hook"])
    assert CANARY not in json.dumps([shop.reports(commit), pull.comments, shop.fake.shown(commit)]) + bot.log
    _, after = shop.run(recipes(test="test ! -e trap && test ! -e .git/hooks/post-checkout"))
    assert shop.checks(after)["test"]["status"] == "passed"
    assert not sprung.exists()


@on_both_forges
def test_a_recipe_without_end_is_stopped_at_its_limit_and_the_bot_carries_on(stage, forge):
    shop = stage.shared(forge, seconds=2, processes=40, output_mb=1, network="off")
    nap = f"sleep 90.{uuid4().int % 10**9}"
    endless = {"loops": "while :; do sleep 0.1; done", "prints": "yes"}
    endless["forks"] = f"bash -c 'for i in $(seq 400); do {nap} & done; wait'"
    shop.repo.git("switch", "-qc", "endless", "start")
    commit = shop.repo.commit("Never end", recipes(**endless))
    shop.push("endless")
    shop.bot.settle()
    checks = shop.checks(commit)
    assert checks.keys() == endless.keys()
    assert not {check["status"] for check in checks.values()} & {"passed", "skipped"}
    assert "output" in json.dumps(checks["prints"]["failures"])
    assert "process" in json.dumps(checks["forks"]["failures"])
    assert not is_running(nap)
    _, after = shop.run(recipes(test="true"))
    assert shop.checks(after)["test"]["status"] == "passed"


@on_both_forges
def test_a_failed_setup_is_errored_and_unknown(shop):
    pull, commit = shop.run({"requirements.txt": "pennies==2.0\n"})
    checks = shop.checks(commit).values()
    assert {check["status"] for check in checks} <= {"errored", "skipped"}
    assert {failure["verdict"] for check in checks for failure in check["failures"]} == {"unknown"}
    assert "setup" in pull.comments[0]["body"]
    shop.assert_shown(commit, "failed")


@on_both_forges
def test_a_forks_code_does_not_run(stage, shop):
    files, gate = stage.gated()
    stage.mirror.gates[gate].set()
    _, commit = shop.run(files, fork="someone/shop")
    assert (stage.mirror.arrivals[gate], shop.reports(commit)) == (0, [])
    shop.assert_shown(commit, "skipped")


@on_both_forges
def test_only_a_newer_head_cancels_a_run(stage, shop):
    files, gate = stage.gated()
    pull, old = shop.change(files)
    late = shop.fake.push(pull)
    shop.push(pull.branch)
    stage.await_arrival(shop, gate)

    files, newer_gate = stage.gated()
    new = shop.repo.commit("Try again", files)
    shop.push(pull)
    stage.await_arrival(shop, newer_gate)
    assert not is_running(gate)

    shop.fake.requests.clear()
    shop.send(late)
    eventually(lambda: shop.fake.requests)  # the run has asked whether it is still the head's
    shop.push(pull.branch)
    eventually(lambda: shop.bot.states()["queued"] == 1 and shop.bot.states()["running"] == 1)
    stage.mirror.gates[newer_gate].set()
    shop.bot.settle()
    assert (shop.reports(old), shop.checks(new)["test"]["status"]) == ([], "passed")
    assert stage.mirror.arrivals[newer_gate] == 1
    shop.assert_shown(old, "cancelled")
    shop.assert_shown(new, "passed")


def test_a_newer_head_cancels_a_run_that_was_asked_for(stage):
    shop, (files, gate) = stage.shared("github"), stage.gated()
    pull, old = shop.change(files)
    shop.fake.push(pull)  # whose webhook is lost
    shop.fake.add_user("writer", "write")
    shop.send(shop.fake.say(pull, "writer", "/whyred run"))
    stage.await_arrival(shop, gate)
    shop.repo.commit("Try again", recipes(test="true"))
    shop.push(pull)
    shop.bot.settle()
    shop.assert_shown(old, "cancelled")
    assert any("The head has changed" in each["body"] for each in pull.comments)


def test_the_rerun_button_runs_a_head_once_more(stage):
    shop, (files, gate) = stage.shared("github"), stage.gated()
    stage.mirror.gates[gate].set()
    _, commit = shop.run(files)
    shop.send(shop.fake.press_rerun(commit))
    shop.bot.settle()
    assert (stage.mirror.arrivals[gate], shop.fake.shown(commit)[-1].state) == (2, "passed")


@on_both_forges
def test_the_culprit_is_proven_when_the_default_branch_turns_red(shop):
    shop.repo.git("switch", "-q", "main")
    shop.repo.commit("Check the state", recipes(test="sh check.sh") | {"check.sh": "grep good state", "state": "good"})
    shop.push("main")
    shop.bot.settle()
    culprit = shop.repo.commit("Tidy", {"state": "bad"})
    head = shop.repo.commit("Comment on the check", {"check.sh": "grep good state # it must be"})
    shop.push("main")
    shop.bot.settle()
    (failure,) = shop.checks(head)["test"]["failures"]
    assert (failure["suspects"][0]["sha"], failure["suspects"][0]["confidence"]) == (culprit, "proven")


def test_a_dedicated_worker_is_cancelled_from_another_process_and_hands_its_run_back_when_stopped(stage, postgres):
    with ExitStack() as stack:
        shop = stage.start(stack, {"WHYRED_DATABASE_URL": postgres}, slots=0)["github"]
        environment = shop.bot.environment | {"WHYRED_SANDBOX_SLOTS": "1"}
        worker = stack.enter_context(Bot(stage.folders.mktemp("worker"), environment, "worker"))
        files, gate = stage.gated()
        pull, old = shop.change(files)
        shop.push(pull)
        stage.await_arrival(shop, gate)
        files, gate = stage.gated()
        new = shop.repo.commit("Try again", files)
        shop.push(pull)
        stage.await_arrival(shop, gate)
        shop.assert_shown(old, "cancelled")

        shop.bot.deliver(shop.fake, open_red_change(shop.repo, shop.fake)[1])
        eventually(lambda: shop.bot.states() == {"done": 2, "running": 1})  # CI runs are read meanwhile

        assert worker.stop() == 0
        assert not is_running(gate)
        assert shop.bot.states() == {"done": 2, "queued": 1}
        stage.mirror.gates[gate].set()
        worker.kill()
        worker.start()
        shop.bot.settle()
        assert shop.checks(new)["test"]["status"] == "passed"


def test_with_no_sandbox_the_bot_says_why_once_and_does_everything_else(stage, tmp_path):
    refusing = Path(tmp_path, "bwrap")
    refusing.write_text("#!/bin/sh\necho 'bwrap: No permissions to create new namespace' >&2\nexit 1\n")
    refusing.chmod(0o755)
    with ExitStack() as stack:
        for shop in stage.start(stack, {"PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}"}).values():
            pull, run = open_red_change(shop.repo, shop.fake)
            assert shop.bot.post(shop.fake.NAME, *shop.fake.push(pull)).json()["status"] == "ignored"
            shop.bot.deliver(shop.fake, run)
            shop.bot.settle()
            assert "test_total" in pull.comments[0]["body"]
        assert shop.bot.log.count("No permissions to create new namespace") == 1
