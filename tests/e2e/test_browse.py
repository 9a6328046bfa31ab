"""`whyred browse` in real Chromium, on apps that it starts and on the bot's own pages."""

import json
import shlex
import signal
import socket
import subprocess
import sys
from urllib.parse import quote

import pytest
import requests

from bot.store.database import Database
from checks.report import Check, Report
from tests.conftest import ROOT
from tests.e2e import showcase
from tests.e2e.bot_process import Bot, eventually

SOUND = """<!doctype html><title>Shop</title><h1>Cart</h1>
<form><label>Coupon <input name="coupon"></label><label>PIN <input name="pin"></label></form>
<button>Pay</button><p></p><script src="app.js"></script>
"""
SCRIPT = """const say = (text) => (document.querySelector("p").textContent = text);
document.querySelector("button").onclick = () => say(`Paid with ${document.forms[0].coupon.value}`);
onkeydown = (event) => event.key === "Escape" && say("Emptied");
"""
BROKEN = """console.error("No prices");
fetch(`/api/cart?at=${Date.now()}`);
fetch("/api/cart");
null.total;
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def listens(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


def serving(port):
    return f"{shlex.quote(sys.executable)} -m http.server {port} --bind 127.0.0.1 --directory public"


def browse(shop, *args, status):
    done = shop.whyred("browse", "--json", *args)
    assert done.returncode == status, done.stdout[:2000] + done.stderr
    return Check.model_validate_json(done.stdout)


@pytest.fixture
def shop(repo):
    repo.commit("Open the shop", {"public/index.html": SOUND, "public/app.js": SCRIPT})
    return repo


@pytest.fixture(scope="module")
def bot(tmp_path_factory):
    with Bot(tmp_path_factory.mktemp("bot")) as bot:
        yield bot


def test_a_sound_page_passes_its_steps_in_order_and_filled_values_stay_hidden(shop):
    port = free_port()
    steps = ["--fill", "Coupon", "half-price", "--click", "Pay", "--expect", "Paid with half-price"]
    steps += ["--fill", "[name=pin]", "4711", "--press", "Escape", "--wait", "Emptied", "--click", "Pay"]
    check = browse(shop, f"http://127.0.0.1:{port}/", "--start", serving(port), *steps, status=0)

    assert (check.status, check.complete, check.failures) == ("passed", True, [])
    assert [each.name for each in check.attachments] == ["1-index.png", "1-index.txt"]
    tree = check.attachments[1].data
    assert "Paid with ***" in tree
    assert "half-price" not in tree
    assert "4711" not in tree
    assert not listens(port)


def test_a_broken_page_as_a_recipe_is_judged_and_reaches_an_agent_with_its_pictures(shop, bot):
    """Each run takes another port, and `whyred` is not on the recipe's PATH."""
    script = 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])'
    pick = shlex.join([sys.executable, "-c", script])
    run = f'P=$({pick}) && whyred browse http://127.0.0.1:$P/ --start "{serving("$P")}" --expect Total --timeout 2'
    shop.git("remote", "add", "origin", "https://github.com/acme/shop.git")
    shop.commit("Check the pages", {"dsh-checks.json": {"checks": {"pages": {"run": run}}}})
    shop.git("switch", "-qc", "prices")
    shop.commit("Show prices", {"public/app.js": BROKEN})

    report = Report.model_validate(shop.report("--base", "main"))

    [check] = report.checks
    assert (check.status, check.parser, check.complete) == ("failed", "browse", True)
    assert {(each.rule, each.file, each.line, each.message, each.verdict) for each in check.failures} == {
        ("console-error", "public/app.js", 1, "No prices", "new"),
        (
            "uncaught-exception",
            "public/app.js",
            4,
            "TypeError: Cannot read properties of null (reading 'total')",
            "new",
        ),
        ("failed-request", None, None, "GET /api/cart answered 404", "new"),
        ("unmet-expectation", None, None, 'Expected "Total" on /: the page does not show it.', "preexisting"),
    }
    assert len(check.failures) == 4
    assert check.attachments[0].content.startswith(b"\x89PNG")

    token = bot.token("read", "--scope", "upload")
    headers = {"Authorization": f"Bearer {token}"}
    forged = report.model_dump()
    forged["checks"][0]["attachments"][0]["data"] = "PGh0bWw+"
    for body, accepted in ((forged, False), (report.model_dump(), True)):
        assert requests.post(f"{bot.url}/api/v1/reports", json=body, headers=headers, timeout=30).ok == accepted
    [listed] = bot.get("/api/v1/reports", token, repository="acme/shop", ref=report.commit).json()["reports"]
    assert "attachments" not in listed["checks"][0]
    assert Report(**bot.get(f"/api/v1/reports/{listed['id']}", token).json()).checks[0].attachments == check.attachments
    text = bot.get("/api/v1/tools/ci_failure", token, repository="acme/shop", id=check.failures[0].id).json()["text"]
    assert 'heading "Cart"' in text
    assert f"/runs/{listed['id']}/attachments/0/1-index.png" in text


@pytest.mark.parametrize(
    ("start", "reason"),
    [("echo No database; sleep 600", "did not listen on"), ("echo No database; exit 3", "exited with code 3")],
)
def test_an_app_that_does_not_listen_gets_a_plain_reason_and_its_output(shop, start, reason):
    check = browse(shop, f"http://127.0.0.1:{free_port()}/", "--start", start, "--start-timeout", "0.5", status=1)
    assert reason in check.failures[0].message
    assert (check.output, check.complete) == ("No database", False)


def test_another_program_on_the_port_is_not_taken_for_the_app(shop, bot):
    check = browse(shop, f"{bot.url}/healthz", "--start", "sleep 600", status=1)
    assert "Something else already listens" in check.failures[0].message


def test_an_address_that_nothing_serves_is_one_failure(shop):
    check = browse(shop, f"http://127.0.0.1:{free_port()}/", status=1)
    assert [each.message for each in check.failures] == ["GET / failed: net::ERR_CONNECTION_REFUSED"]


def test_a_page_that_freezes_after_loading_fails(shop):
    shop.write({"public/app.js": "onload = () => setTimeout(() => { for (;;); }, 50);"})
    port = free_port()
    check = browse(shop, f"http://127.0.0.1:{port}/", "--start", serving(port), "--timeout", "1", status=1)
    assert [each.rule for each in check.failures] == ["failed-page"]


def test_a_request_that_gets_no_answer_fails_unless_it_is_a_long_poll(shop):
    port = free_port()
    with socket.create_server(("127.0.0.1", 0)) as silent:
        api = f"http://127.0.0.1:{silent.getsockname()[1]}"
        shop.write({"public/app.js": f'fetch("{api}/cart"); fetch("{api}/news");'})
        options = ["--start", serving(port), "--timeout", "5", "--long-poll", "/news"]
        check = browse(shop, f"http://127.0.0.1:{port}/", *options, status=1)
    assert [each.message for each in check.failures] == ["GET /cart got no answer in time"]


def test_ctrl_c_stops_the_app(shop):
    port = free_port()
    arguments = [f"http://127.0.0.1:{port}/", "--start", serving(port), "--wait", "Never", "--timeout", "600", "--json"]
    command = [sys.executable, ROOT / "whyred.py", "browse", *arguments]
    with subprocess.Popen(command, cwd=shop.path, stdout=subprocess.PIPE) as process:
        eventually(lambda: listens(port))
        process.send_signal(signal.SIGINT)
        assert json.loads(process.communicate(timeout=60)[0])["status"] == "cancelled"
    assert not listens(port)


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [(["localhost:3000"], "is not a web address"), (["http://127.0.0.1/", "--browser", "none"], "Install Chromium")],
)
def test_bad_usage_and_a_missing_browser_exit_2(shop, arguments, reason):
    done = shop.whyred("browse", *arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert reason in done.stderr


def test_nothing_is_wrong_with_the_bots_own_pages(shop, bot):
    red = showcase.fill(Database(f"sqlite:///{bot.data}/whyred.db"))
    token = bot.token("read", "--scope", "operator")
    test = quote(next(iter(showcase.FLAKY)))
    pages = ["/", "/r/acme/shop", "/r/acme/shop/-/flaky", f"/r/acme/shop/-/test?name={test}", f"/runs/{red}"]
    pages += ["/digests", "/connections", "/deliveries"]
    steps = ["--fill", "Token", token, "--click", "Sign in with a token", "--expect", "acme/payments"]

    check = browse(shop, *(bot.url + page for page in pages), *steps, status=0)

    assert (check.complete, check.failures) == (True, [])
    trees = [each.data for each in check.attachments if each.media_type == "text/plain"]
    assert len(trees) == 5
    assert all("Sign out" in tree for tree in trees)
