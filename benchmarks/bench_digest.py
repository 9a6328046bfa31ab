"""A whole digest against its slowest block, and the requests for 1 and 50 repositories, at 100 ms a request."""

import multiprocessing
import os
import sys
import time
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from bot.digesting.ci_blocks import history_blocks, stored_blocks
from bot.digesting.compose import TEAM, compose
from bot.digesting.provider_blocks import provider_blocks
from bot.service import open_service
from bot.settings import load
from bot.store import runs
from checks.report import Check, Failure, Report
from digest.settings import DigestSettings
from tests.conftest import Repo
from tests.fakes.github import FakeGitHub
from tests.fakes.gitlab import FakeGitLab
from tests.fakes.jira import FakeJira
from tests.fakes.sentry_api import FakeSentryApi

LATENCY = 0.1
ROUNDS = 5
MAX_RATIO = 1.3
ERRORS = 3
NOW = datetime.now(UTC)
LATELY = f"{NOW - timedelta(hours=1):%FT%TZ}"
REPOSITORIES = ["acme/shop", *(f"acme/part{number}" for number in range(49))]
ACCOUNTS = dict.fromkeys(["github", "gitlab", "jira"], "contributor")


def stock(folder, stack):
    """On both forges, every repository has one change by the person and one for them to review."""
    shop = Repo(folder)
    shop.git("init", "-q", "-b", "main")
    shop.commit("Start")
    fakes = [
        stack.enter_context(each) for each in (FakeGitHub(folder), FakeGitLab(folder), FakeJira(), FakeSentryApi())
    ]
    github, gitlab, jira, sentry = fakes
    for forge in github, gitlab:
        forge._commits = lambda pull: []  # they have none, and the time to ask git would flatter the ratio
        for name in [None, *REPOSITORIES[1:]]:
            own, other = forge.open_pull("main"), forge.open_pull("main")
            vars(own).update(elsewhere=name, updated=f"{NOW - timedelta(days=3):%FT%TZ}" if name else LATELY)
            vars(other).update(elsewhere=name, author="maintainer", reviewers=["contributor"])
            forge.add_comment(own, "Round once.", "coderabbitai")["created_at"] = LATELY
    for number in range(1, 51):
        jira.add_issue(f"SHOP-{number}", "Round", status=("To Do", "In Review")[number % 2], assignee="contributor")
    for number in range(1, ERRORS + 1):
        github.mark_merged(github.open_pull("main"), sha := shop.commit("Round totals"))
        sentry.add_issue(f"WEB-{number}", suspect=sha)["firstSeen"] = LATELY
    github.twins = gitlab.twins = REPOSITORIES[1:]
    gitlab.finish_run("main", {"test": "boom"}, created_at=LATELY)
    github.finish_run("main", {"test": "boom"})
    return fakes


def serve(folder, pipe):
    """In a process of their own, so that the fakes' work is not counted as the digest's."""
    with ExitStack() as stack:
        fakes = stock(folder, stack)
        for fake in fakes:
            fake.latency = LATENCY
        pipe.send({name: value for fake in fakes for name, value in fake.bot_environment().items()})
        while pipe.recv():
            pipe.send(sum(len(fake.requests) for fake in fakes))


def requests_so_far():
    pipe.send(True)
    return pipe.recv()


def store(service):
    """Every repository has 20 runs over two days. The last is red, and so is a change, through no fault of its own."""

    def save(c, repository, hours, verdict=None, **where):
        failures = [Failure(message="assert 9 == 10", test="test_total", verdict=verdict)] if verdict else []
        status = "failed" if verdict else "passed"
        check = Check(name="test", complete=True, status=status, duration_ms=900, failures=failures)
        report = Report(ok=not verdict, repository=repository, commit=f"{hours:040}", checks=[check], **where)
        started = NOW - timedelta(hours=hours)
        runs.save(c, report, provider="github", source="watched", name="CI", evidence=True, started=started)

    with service.database.write() as c:
        for name in REPOSITORIES:
            for hours in range(40, 0, -2):
                save(c, name, hours, {2: "new", 10: "flaky"}.get(hours), branch="main")
            save(c, name, 1, "preexisting", branch="cart", change=f"{name}#31")
            runs.describe(c, name, provider="github", public=False, default_branch="main")


def all_blocks(service):
    connected = [*service.hosts.values(), *service.trackers.values()]
    return [*stored_blocks(service), *provider_blocks(connected, service.correlator)]


def timed(only=None, scope=REPOSITORIES, offer=all_blocks):
    """The seconds, requests and rows of one digest, with empty caches."""
    blocks = [each for each in offer(open_service(load())) if only in (None, each.id)]
    settings = DigestSettings(blocks={each.id: True for each in blocks})
    before, start = requests_so_far(), time.perf_counter()
    digest = compose(
        "bench", settings, blocks, NOW - timedelta(days=1), NOW, TEAM, scope=scope, accounts=ACCOUNTS, redact=str
    )
    seconds = time.perf_counter() - start
    for section in digest.sections:
        suspects = all("suspect: acme/shop#" in each.meta for each in section.items if section.provider == "sentry")
        unread = any("could not be read" in each.title for each in section.items)
        if section.unavailable or unread or not (suspects and section.items):
            sys.exit(f"A block is incomplete: {section}")
    return seconds, requests_so_far() - before, digest


os.environ |= {"EMAIL": "shop@example.com", "GIT_AUTHOR_NAME": "Benchmark", "GIT_COMMITTER_NAME": "Benchmark"}
with TemporaryDirectory() as folder:
    pipe, theirs = multiprocessing.Pipe()
    multiprocessing.get_context("fork").Process(target=serve, args=(Path(folder), theirs), daemon=True).start()
    theirs.close()
    os.environ |= pipe.recv() | {"WHYRED_DATA_DIR": f"{folder}/data", "WHYRED_OWNERS": "acme"}
    store(open_service(load()))
    names = [section.block for section in timed()[2].sections]  # this also imports the clients
    rounds = [{name: timed(name) for name in [*names, None]} for _ in range(ROUNDS)]
    seconds = {name: median(each[name][0] for each in rounds) for name in rounds[0]}
    print("| Block | Time | Requests, 1 repository | Requests, 50 |\n|---|--:|--:|--:|")
    for name, (_, requests, _) in rounds[-1].items():
        label = f"`{name}`" if name else "The whole digest"
        print(f"| {label} | {seconds[name]:.2f} s | {timed(name, REPOSITORIES[:1])[1]} | {requests} |")
    serverless = {
        forge: timed("pass-rate", offer=lambda it, forge=forge: history_blocks({forge: it.hosts[forge]}))[1]
        for forge in ("github", "gitlab")
    }
ratio, most = seconds[None] / max(map(seconds.get, names)), max(rounds[-1][name][1] for name in names)
print(f"\nThe digest takes {ratio:.2f} times its slowest block. The target is {MAX_RATIO}.")
for forge, requests in serverless.items():
    print(f"With no server, the run history of 50 repositories takes {requests} requests on {forge}.")
sys.exit(ratio > MAX_RATIO or max(most, *serverless.values()) >= len(REPOSITORIES))
