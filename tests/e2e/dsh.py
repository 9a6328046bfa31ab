"""The real DeepSeek Harness in a scratch home, with a scripted model, and a real bot for its plugin to read.

with red_shop(folder) as shop, Dsh(folder, shop.door.url, shop.token) as dsh:
    dsh.install("sdk")
    with dsh.agent(shop.checkout.path) as call:
        (report,) = call(("ci_report", {}))

    dsh.install("web")
    with dsh.web(shop.checkout.path) as url:
        dsh.model.will_call(("ci_report", {}))  # in answer to the next prompt
"""

import json
import os
import re
import subprocess
from contextlib import ExitStack, contextmanager

import environments
import pytest
import requests
from werkzeug import Response

from tests.conftest import ROOT, Repo, leave_ci
from tests.e2e.bot_process import eventually
from tests.e2e.shop import FILE, Shop
from tests.fakes.github import FakeGitHub
from tests.fakes.model import ScriptedModel
from tests.fakes.server import FakeServer, route

PLUGIN = ROOT / "plugin"
PROGRAMS = environments.CACHE / "python/dsh/bin"
NOT_LOCAL = ["session-telemetry-otel", "session-log-deepseek", "plugin-package-inventory-deepseek", "session-title-llm"]

# The wheel of 0.2.1-rc.2 nests one package in the wrong place, and `dsh web` does not load without it.
PICKER = "node_modules/@deepseek-ai/dsh/node_modules/@deepseek-ai/dsh-host-directory-picker-browse/lib/index.js"
WEB_FIX = """\
- id: workspace-controller
  config: {documentsDirectory: DOCUMENTS}
  disabled: !!js >-
    (globalThis.pickerFix ??= process.getBuiltinModule('node:module').registerHooks({
    resolve: (name, from, next) => next(name, name !== '@deepseek-ai/dsh-host-directory-picker' ? from : { ...from,
    parentURL: 'file:///snapshot/node/PICKER' })
    }), false)
- id: office-to-pdf
  disabled: true
""".replace("PICKER", PICKER)

# Runs in DSH's own Python. One turn for each line, answered with the turn's events.
DRIVER = """
import json, os, sys
from deepseek_harness import DeepSeekHarness
with DeepSeekHarness(dsh_home=os.environ["DSH_HOME"], cwd=os.getcwd(), request_timeout_seconds=120) as harness:
    for prompt in sys.stdin:
        done = harness.run(prompt)
        assert done.finish_reason == "completed", done.events
        print(json.dumps(done.events), flush=True)
"""

DISCOUNT = "def discount(price):\n    return price * 0.8\n"
TEST_DISCOUNT = "from discount import discount\n\n\ndef test_discount():\n    assert discount(100) == 90\n"
TWO_FAILURES = """\
============================= test session starts ==============================
collected 2 items

test_cart.py F                                                           [ 50%]
test_discount.py F                                                       [100%]

=================================== FAILURES ===================================
__________________________________ test_total __________________________________

    def test_total():
>       assert total() == 10
E       assert 9 == 10

test_cart.py:5: AssertionError
________________________________ test_discount _________________________________

    def test_discount():
>       assert discount(100) == 90
E       assert 80.0 == 90

test_discount.py:5: AssertionError
=========================== short test summary info ============================
FAILED test_cart.py::test_total - assert 9 == 10
FAILED test_discount.py::test_discount - assert 80.0 == 90
============================== 2 failed in 0.02s ===============================
"""


class Door(FakeServer):
    """Stands before the bot, so that `requests` shows all that a client sends. It passes on GETs alone."""

    def __init__(self, bot):
        super().__init__()
        self._bot = bot

    @route("GET", "/<path:path>")
    def forward(self, request, path):
        headers = {"Authorization": request.headers.get("Authorization")}
        answer = requests.get(self._bot.url + request.full_path, headers=headers, timeout=60)
        return Response(answer.content, answer.status_code, content_type=answer.headers["Content-Type"])


@contextmanager
def red_shop(folder):
    """A Shop with an open change, `discounts`. One of its two failures is its own, and the other is main's.

    `checkout` is a clone on that branch, and `door` the way to the bot.
    """
    with ExitStack() as stack:
        leave_ci(monkeypatch := stack.enter_context(pytest.MonkeyPatch.context()))
        monkeypatch.setenv("WHYRED_FIGMA_FILES", FILE)
        shop = Shop(folder, stack, FakeGitHub, "cloud")
        files = {"discount.py": DISCOUNT, "test_discount.py": TEST_DISCOUNT}
        shop.discounts = shop.open("shop-42-discounts", files, "Add discounts", title="Add discounts")
        shop.watch(shop.forge.finish_run(shop.discounts, {"lint": None, "test": TWO_FAILURES}))
        shop.checkout = Repo(folder / "work" / "shop")
        shop.repo.git("clone", "-q", "--branch", shop.discounts.branch, ".", shop.checkout.path)
        shop.checkout.git("remote", "set-url", "origin", f"{shop.forge.url}/acme/shop.git")
        shop.door = stack.enter_context(Door(shop.bot))
        yield shop


class Dsh:
    """Its home is under `folder`. It gets `environment` and no other variable of ours."""

    def __init__(self, folder, url, token):
        self.home, self.url, self.model = folder / "dsh-home", url, ScriptedModel()
        self.home.mkdir()
        (self.home / "cordis.patch.yml").write_text(json.dumps([{"id": row, "disabled": True} for row in NOT_LOCAL]))
        self.environment = {
            "PATH": environments.path_with(*environments.PROGRAM_FOLDERS),
            "HOME": str(self.home),
            "DSH_HOME": str(self.home),
            "DSH_TELEMETRY_DISABLED": "1",
            "DEEPSEEK_API_KEY": "scripted",
            "GIT_CONFIG_GLOBAL": os.devnull,
            "npm_config_offline": "true",
            "npm_config_update_notifier": "false",
        } | ({"WHYRED_TOKEN": token} if token else {})

    def __enter__(self):
        self.environment["DEEPSEEK_BASE_URL"] = self.model.__enter__().url
        return self

    def __exit__(self, *error):
        self.model.__exit__(*error)

    def install(self, profile, source=PLUGIN):
        """Adds the plugin as a user does, and sets its `url`."""
        command = [PROGRAMS / "dsh", "plugin", "--profile", profile, "add", source]
        done = subprocess.run(command, env=self.environment, cwd=self.home, capture_output=True, text=True, timeout=120)
        assert done.returncode == 0, done.stdout + done.stderr
        if self.url:
            self.set_url(profile, self.url)

    def set_url(self, profile, url):
        (self.home / "profiles" / profile / "cordis.patch.yml").write_text(
            f"- id: whyred\n  config: {{url: '{url}'}}\n"
        )

    @contextmanager
    def agent(self, cwd):
        """Boots the sdk profile. Gives a function that makes calls in one turn, and gives what the model was told."""
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen([PROGRAMS / "python", "-Ic", DRIVER], env=self.environment, cwd=cwd, **pipes) as driver:

            def call(*calls):
                self.model.will_call(*calls)
                print("Why is CI red?", file=driver.stdin, flush=True)
                self.events = json.loads(driver.stdout.readline() or pytest.fail("DSH has ended."))
                return self.model.results

            yield call

    @contextmanager
    def web(self, cwd, documents=None):
        """Boots the web profile, and gives the address that logs in. Its default workspace is under `documents`."""
        patch, log = self.home / "web-fix.patch.yml", self.home / "web.log"
        patch.write_text(WEB_FIX.replace("DOCUMENTS", json.dumps(str(documents or cwd))))
        command = [PROGRAMS / "dsh", "--profile", "web", "--patch", patch, "--port", "0", "--no-open"]
        with log.open("w") as output:
            process = subprocess.Popen(command, env=self.environment, cwd=cwd, stdout=output, stderr=output)
        try:
            yield eventually(lambda: re.search(r"dsh web: (\S+)\s", log.read_text()), 90, log.read_text)[1]
        finally:
            process.terminate()
            process.wait(30)
