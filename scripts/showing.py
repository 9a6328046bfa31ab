"""Serves one Report from a scratch bot on loopback, reads it back as an agent would, and links to its page."""

import json
import os
import shlex
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import ProxyHandler, Request, build_opener


def outside_ci() -> dict[str, str]:
    """The environment without the CI job that this script may run in, and without the user's own bot."""
    theirs = ("GITHUB_", "GITLAB_", "CI_", "WHYRED_")
    return {name: value for name, value in os.environ.items() if not name.upper().startswith(theirs)}


def serve(whyred: list[str | Path], report: Path) -> None:
    """Stays up only on a terminal. Standard output is left to the run."""
    with tempfile.TemporaryDirectory(prefix="whyred-data-") as data:
        environ = outside_ci() | {"WHYRED_DATA_DIR": data, "WHYRED_LOG_LEVEL": "WARNING", "no_proxy": "127.0.0.1"}

        def call(*words: str | Path, **variables: str) -> str:
            return subprocess.check_output([*whyred, *words], env=environ | variables, encoding="utf-8").strip()

        _say("\n$ whyred serve --port 0")
        token = call("token", "create", "start", "--scope", "upload", "--scope", "operator")
        command = [*whyred, "serve", "--port", "0"]
        with subprocess.Popen(command, env=environ, stdout=subprocess.PIPE, encoding="utf-8") as server:
            try:
                listening = server.stdout.readline().strip() or sys.exit("The bot did not start.")
                url = listening.split()[-1]
                _say(f"{listening}\n\n$ WHYRED_URL={url} WHYRED_TOKEN=... whyred publish {report.name}")
                _say(call("publish", report, WHYRED_URL=url, WHYRED_TOKEN=token))
                run = _read_back(url, token, json.loads(report.read_bytes()))
                _say(f"\n$ whyred token link start --to /runs/{run}")
                _say(call("token", "link", "start", "--to", f"/runs/{run}", WHYRED_URL=url))
                if sys.stdin.isatty() and sys.stderr.isatty():
                    _say("That link signs in once and opens the run. The bot stays up until Ctrl-C.")
                    with suppress(KeyboardInterrupt):
                        server.wait()
                else:
                    _say("Run this on a terminal to keep the bot up and open that link.")
            finally:
                server.terminate()
                server.wait()


def _read_back(url: str, token: str, report: dict[str, str]) -> int:
    """Gives the stored run's id."""
    query = {"repository": report.get("repository") or "local", "ref": report.get("commit") or ""}
    address, bearer = f"{url}/api/v1/reports?{urlencode(query, safe='/')}", f"Bearer {token}"

    def get(address: str) -> str:
        request = Request(address, headers={"Authorization": bearer})
        with build_opener(ProxyHandler({})).open(request, timeout=30) as answer:
            return answer.read().decode()

    text = f"{address}&format=text"
    _say(f"\n$ {shlex.join(['curl', '-H', f'Authorization: {bearer}', text])}\n{get(text)}")
    return json.loads(get(address))["reports"][0]["id"]


def _say(text: str) -> None:
    print(text, file=sys.stderr)
