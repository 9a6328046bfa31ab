"""Times every command, route, page and agent tool, on a small input and on ten times the usual one.

They are listed from the code's own tables. One that has no input here, and needs one, fails the benchmark.
"""

import json
import os
import re
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import click
import requests

from benchmarks.bench_triage import write_history
from benchmarks.bench_webhooks import green_webhooks, large_log
from benchmarks.gen_reports import generate
from benchmarks.measure import WHYRED, measure
from benchmarks.stage import Bot, open_red_change, stage
from benchmarks.stored_runs import load
from bot.agents.tools import TOOLS
from bot.cli import COMMANDS, cli
from bot.jobs.queue import Queue
from bot.service import open_service
from bot.settings import Settings
from bot.store.database import Database
from bot.web.app import create
from tests.bot.web.signing import csrf, sign_in

SIZES = (1, 100)  # in units of 500 tests, 5 failures, 5 commits, 100 KB of log and 1,000 stored runs
REPEATS = 5
TEST = "tests/test_cart.py::test_0"  # fails in every red run
ARGUMENTS = {
    "run": "--base good --fail-on never --output ../report.json",
    "publish": "../report.json --dry-run",
    "export": "../report.json --junit ../out.xml --code-quality ../out.json",
    "parse": "../junit-00000.xml --json",
    "explain": "../log.txt --json",
    "culprit": "--good good --log ../log.txt",
    "correlate": "HEAD",
    "prepare": "--base good",
    "token create": "spare --scope read",
    "token link": "spare",
    "token revoke": "spare",
    "backup": "../backup.db",
    "restore": "../backup.db",
} | dict.fromkeys(("browse", "serve", "worker", "app create"), "--help")  # these wait for a browser, or for ever
WITH_THE_BOT = ("doctor", "deliveries", "audit", "token", "backup", "digest")
UNTIMED = re.compile(r"/sign-in/|/sign-out|/deliveries/replay")  # each needs a one-time code, or uses something up


def commands() -> Iterator[str]:
    yield "--help"
    for name in COMMANDS:
        command = cli.get_command(click.Context(cli), name)
        yield from [f"{name} {each}" for each in sorted(getattr(command, "commands", ()))] or [name]


def routes(folder: Path) -> list[tuple[str, str]]:
    service = open_service(Settings(data_dir=folder / "empty"))
    rules = create(service, Queue(service.database)).url_map.iter_rules()
    found = [(method, rule.rule) for rule in rules for method in sorted(rule.methods - {"HEAD", "OPTIONS"})]
    tools = [("GET", f"/api/v1/tools/{name}") for name in TOOLS]
    return [each for each in found if "/tools/" not in each[1] and not UNTIMED.match(each[1])] + tools


def time_commands(folder: Path, size: int, bot: Bot) -> Iterator[tuple[str, float]]:
    (shop := folder / "shop").mkdir()
    write_history(shop, 5 * size)
    measure("git", "tag", "good", f"main~{5 * size}", cwd=shop)
    generate(folder, tests=500 * size)
    (folder / "log.txt").write_text(large_log(size / 10))
    (shop / "Makefile").write_text(f"test:\n\tcat {folder}/junit-00000.xml; exit 1\n")
    (shop / "dsh-checks.json").write_text(json.dumps({"checks": {"test": {"run": f"cat {folder}/junit-*; exit 1"}}}))
    alone = {"PATH": os.environ["PATH"], "HOME": str(folder), "WHYRED_DATA_DIR": str(folder / "restored")}
    for name in commands():
        env = alone | (bot.environment if name.startswith(WITH_THE_BOT) else {})
        env |= {"WHYRED_URL": bot.url, "WHYRED_TOKEN": "unused"} if name in ("token link", "mcp") else {}
        words = f"{name} {ARGUMENTS.get(name, '')}".split()
        yield f"`whyred {name}{' --help' * ('--help' in words[1:])}`", measure(*WHYRED, *words, cwd=shop, env=env).wall


def time_routes(folder: Path, bot: Bot, github, change: str) -> Iterator[tuple[str, list[float]]]:
    token = bot.token("operator", *(f"--scope={each}" for each in ("read", "upload", "trackers")))
    browser, client = sign_in(requests.Session(), token, bot.url), requests.Session()
    client.headers["Authorization"] = f"Bearer {token}"
    report = json.loads((folder / "report.json").read_text()) | {"repository": "acme/shop", "branch": "large"}
    report["checks"][0]["attachments"] = [{"name": "page.txt", "mediaType": "text/plain", "data": "page"}]
    client.post(f"{bot.url}/api/v1/reports", json=report).raise_for_status()
    ((run,),) = bot.sql("select max(id) from runs")
    parts = {"repository": "acme/shop", "ref": "main", "id": run, "check": 0, "name": "default"}
    parts |= {"provider": "github", "filename": "icon.svg"}
    special = {"/api/v1/failures/<id>": {"id": "f0"}, "/runs/<id>/attachments/<int:check>/<name>": {"name": "page.txt"}}
    queries = {
        "ci_report": {"ref": "large"},
        "ci_failure": {"id": "f0"},
        "ci_digest": {"repository": None},
        "ci_search": {},
        **{key: {"ref": TEST} for key in ("ci_correlate", "correlate", "walk")},
        **{key: {"ref": change} for key in ("ci_show", "show")},
    }
    webhooks = iter(green_webhooks(github, 1 + REPEATS))
    bodies = {
        "/api/v1/reports": lambda: {"json": report},
        "/webhooks/<provider>": lambda: dict(zip(("headers", "data"), next(webhooks), strict=True)),
        "/sign-in": lambda: {"data": {"token": token, "csrf": csrf(browser.get(f"{bot.url}/sign-in"))}},
    }
    for method, rule in routes(folder):
        url = bot.url + re.sub(r"<(?:\w+:)?(\w+)>", r"{\1}", rule).format(**parts | special.get(rule, {}))
        query = {"repository": "acme/shop"} | queries.get(rule.split("/")[-1], {"branch": "main", "name": TEST})
        session, times = client if rule.startswith(("/api", "/metrics")) else browser, []
        for _ in range(1 + REPEATS):
            given = bodies[rule]() if method == "POST" else {"params": query}
            start = time.perf_counter()
            answer = session.request(method, url, allow_redirects=False, timeout=60, **given)
            times.append(time.perf_counter() - start)
            if not answer.ok or "sign-in" in answer.headers.get("Location", ""):
                sys.exit(f"{method} {answer.url} answered {answer.status_code}: {answer.text[:1000]}")
        yield f"`{method} {rule}`", times


def timings(folder: Path, size: int) -> dict[str, list[float]]:
    database = Database(url := f"sqlite:///{folder}/whyred.db")
    database.migrate()
    load(database, lambda number: "acme/shop", newest=1_000 * size)
    with database.write() as c:
        c.exec_driver_sql("UPDATE repositories SET default_branch = 'main'")
    database.engine.dispose()
    with stage(url) as (bot, repo, github, _):
        pull, _ = open_red_change(repo, github)
        found = {name: [seconds] for name, seconds in time_commands(folder, size, bot)}
        return found | dict(time_routes(folder, bot, github, f"acme/shop#{pull.number}"))


if __name__ == "__main__":
    results = []
    for size in SIZES:
        with TemporaryDirectory() as name:
            results.append(timings(Path(name), size))
    print(f"| Door | Small | Tenfold | Ratio | Tenfold, median of {REPEATS} more |\n|---|--:|--:|--:|--:|")
    for door, (small, *_) in results[0].items():
        large, *again = results[1][door]
        later = f"{median(again) * 1000:.0f} ms" if again else ""
        print(f"| {door} | {small * 1000:.0f} ms | {large * 1000:.0f} ms | {large / small:.1f} | {later} |")
