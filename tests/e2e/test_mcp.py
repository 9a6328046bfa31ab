"""A real MCP client calls the real `whyred mcp`, which asks a real `whyred serve` among fakes of the providers."""

import re
import socket
import subprocess
import sys
import threading
from contextlib import ExitStack, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import anyio
import pytest
import requests
from mcp import Client, StdioServerParameters, types

from bot.agents.tools import TOOLS
from bot.cli import mcp
from tests.conftest import ROOT, leave_ci
from tests.e2e.test_correlation import Shop
from tests.fakes.github import FakeGitHub


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    with ExitStack() as stack:
        leave_ci(stack.enter_context(pytest.MonkeyPatch.context()))
        yield Shop(tmp_path_factory.mktemp("mcp"), stack, FakeGitHub, "cloud")


@contextmanager
def relay(bot):
    """Stands before the bot, and notes each request's first line. Under /moved, it redirects; /wordy refuses."""
    seen = []

    class Relay(BaseHTTPRequestHandler):
        def do_GET(self):
            if self.path.startswith("/moved"):
                status, body = 302, b""
            elif self.path.startswith("/wordy"):
                status, body = 400, b'{"error": "%s"}' % (b"no " * 50_000)
            else:
                answer = requests.get(bot.url + self.path, headers=dict(self.headers), timeout=30)
                status, body = answer.status_code, answer.content
            self.send_response(status)
            self.send_header("Location", self.path.removeprefix("/moved"))
            self.end_headers()
            self.wfile.write(body)

        def log_request(self, *_):
            seen.append(self.requestline)

    with ThreadingHTTPServer(("127.0.0.1", 0), Relay) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", seen
        finally:
            server.shutdown()


def session(shop, url, token, *calls):
    """The tools that are listed, and each call's text and whether it is an error."""
    server = StdioServerParameters(
        command=sys.executable,
        args=[str(ROOT / "whyred.py"), "mcp"],
        env={"WHYRED_URL": url, "WHYRED_TOKEN": token},
        cwd=shop.repo.path,
    )

    async def talk():
        async with Client(server) as client:
            results = [await client.call_tool(*each) for each in calls]
            return (await client.list_tools()).tools, [(each.content[0].text, each.is_error) for each in results]

    return anyio.run(talk)


def test_every_tool_answers_for_the_folder_and_the_bot_sees_only_gets(shop):
    [stored, *_] = shop.bot.get("/api/v1/reports", shop.token, repository="acme/shop").json()["reports"]
    [failure] = [failure for check in stored["checks"] for failure in check["failures"]]
    calls = [
        ("ci_report", {}, failure["message"].splitlines()[0]),
        ("ci_failure", {"id": failure["id"], "report": stored["id"]}, "Seen in 1 run"),
        ("ci_failure", {"id": failure["id"], "part": "log", "cursor": None}, "Log of report"),
        ("ci_correlate", {"ref": failure["id"]}, "SHOP-42"),
        ("ci_digest", {}, "acme/shop"),
        ("ci_search", {"query": "zebra", "kind": "task"}, "Round zebra totals"),
        ("ci_search", {}, "open changes"),
        ("ci_show", {"ref": "#31", "part": "diff"}, "+    return 9"),
        ("ci_show", {"ref": "acme/shop", "path": "cart.py"}, "return 9"),
    ]
    with relay(shop.bot) as (url, seen):
        listed, answers = session(shop, url, shop.token, *(each[:2] for each in calls), ("ci_report", {"here": "a/b"}))
    assert [each.name for each in listed] == list(TOOLS)
    assert all(each.annotations.read_only_hint for each in listed)
    wrong, failed = answers.pop()
    assert failed
    assert "repository, ref, offset" in wrong
    for (_, _, expected), (text, failed) in zip(calls, answers, strict=True):
        assert expected in text
        assert not failed
        assert "untrusted" in text
        assert len(text) <= 8_000
    assert [re.match(r"GET /api/v1/tools/(\w+)\?", each)[1] for each in seen] == [each[0] for each in calls]


def test_refused_token_redirect_and_unreachable_bot_name_the_fix(shop):
    def told(url, token):
        [(text, failed)] = session(shop, url, token, ("ci_report", {}))[1]
        assert failed
        assert token not in text
        return text

    with relay(shop.bot) as (url, seen):
        assert re.search("WHYRED_TOKEN.*whyred token create", told(url, "whyred_revoked"))
        assert re.search("redirects.*Set WHYRED_URL", told(f"{url}/moved", shop.token))
    assert len(seen) == 2
    assert re.search("No answer.*Set WHYRED_URL", told(url, shop.token))


def test_long_error_is_cut(monkeypatch):
    with relay(None) as (url, _):
        monkeypatch.setenv("WHYRED_URL", f"{url}/wordy")
        monkeypatch.setenv("WHYRED_TOKEN", "whyred_any")
        result = anyio.run(mcp._call, None, types.CallToolRequestParams(name="ci_report"))
    assert result.is_error
    assert len(result.content[0].text) == mcp.LONGEST_ERROR


def test_silent_bot_does_not_hold_the_agent(monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        monkeypatch.setenv("WHYRED_URL", f"http://127.0.0.1:{silent.getsockname()[1]}")
        monkeypatch.setenv("WHYRED_TOKEN", "whyred_any")
        monkeypatch.setattr(mcp, "SECONDS", 0.3)
        result = anyio.run(mcp._call, None, types.CallToolRequestParams(name="ci_report"))
    assert result.is_error
    assert "did not answer" in result.content[0].text


def test_command_loads_nothing_of_the_bot():
    code = "import sys, bot.cli.mcp; print({'flask', 'sqlalchemy', 'dbos', 'github', 'gitlab'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True) == "set()\n"
