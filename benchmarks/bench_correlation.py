"""How a walk's time grows with its facts and with its depth, when each request takes 100 ms."""

import os
import sys
import time
from contextlib import ExitStack
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import requests

from bot.correlation.facts import Audience
from bot.service import open_service
from bot.settings import load
from tests.conftest import Repo
from tests.fakes.confluence import FakeConfluence
from tests.fakes.figma import FakeFigma
from tests.fakes.github import FakeGitHub
from tests.fakes.jira import FakeJira
from tests.fakes.sentry_api import FakeSentryApi

LATENCY = 0.1
ROUNDS = 3
WIDTHS = (1, 4, 12)  # tickets on the change, each with a page and a frame
MAX_GROWTH = 1.5  # of the time, from the fewest facts to the most
EVERYONE = Audience(lambda _: True, trackers=True)

sent = []


def slow_down(fake):
    def record(request):
        sent.append(requests.Request(request.method, request.url, dict(request.headers), data=request.get_data()))
        admit(request)

    admit, fake.admit, fake.latency = fake.admit, record, LATENCY


def stock(folder, stack):
    """An error for each width, whose commit was merged by a change that names that many tickets."""
    shop = Repo(folder)
    shop.git("init", "-q", "-b", "main")
    shop.commit("Start")
    fakes = FakeGitHub(folder), FakeJira(), FakeConfluence(), FakeSentryApi(), FakeFigma()
    github, jira, confluence, sentry, figma = map(stack.enter_context, fakes)
    for width in WIDTHS:
        numbers = range(100 * width, 101 * width)
        for number in numbers:
            links = confluence.add_page(number, "Rules"), figma.add_frame("ShopDesigns1", f"1:{number}", "Cart")
            jira.add_issue(f"SHOP-{number}", "Round totals", " ".join(links))
        sha = shop.commit("Round totals")
        shop.git("branch", f"cart-{width}")
        github.mark_merged(github.open_pull(f"cart-{width}", body=" ".join(f"SHOP-{each}" for each in numbers)), sha)
        sentry.add_issue(f"WEB-{width}", suspect=sha)
    os.environ |= {"WHYRED_DATA_DIR": str(folder / "data"), "WHYRED_OWNERS": "acme"}
    for fake in fakes:
        os.environ |= fake.bot_environment()
        slow_down(fake)


def timed(action):
    """Its seconds, its requests and its result."""
    sent.clear()
    start, result = time.perf_counter(), action()
    return time.perf_counter() - start, list(sent), result


def walk(width, depth):
    """With empty caches, and then once more."""
    correlator = open_service(load()).correlator
    return [timed(lambda: correlator.walk(f"WEB-{width}", None, EVERYONE, depth)) for _ in range(2)]


def row(width, depth):
    rounds = [walk(width, depth) for _ in range(ROUNDS)]
    seconds, again = (median(each[turn][0] for each in rounds) for turn in (0, 1))
    (_, made, chain), repeated = rounds[-1][0], sum(len(each[1][1]) for each in rounds)
    if len(chain.hops) != sum([1, 1, 1, width, 2 * width][: depth + 1]) or repeated:
        sys.exit(f"The walk is incomplete, or its repeats made {repeated} requests: {chain.breaks}")
    with requests.Session() as session:
        serial, _, _ = timed(lambda: [session.send(request.prepare(), timeout=30) for request in made])
    times = f"{seconds:.2f} s | {serial:.2f} s | {seconds / serial:.2f} | {again * 1000:.0f} ms, {repeated} requests"
    print(f"| {depth} | {len(chain.hops)} | {len(made)} | {times} |", flush=True)
    return seconds


os.environ |= {"EMAIL": "shop@example.com", "GIT_AUTHOR_NAME": "Benchmark", "GIT_COMMITTER_NAME": "Benchmark"}
with TemporaryDirectory() as folder, ExitStack() as stack:
    stock(Path(folder), stack)
    walk(1, 4)  # imports the clients
    print("| Depth | Facts | Requests | Walk | One by one | Ratio | Repeat |\n|--:|--:|--:|--:|--:|--:|--:|")
    for depth in range(4):
        row(1, depth)
    narrow, *_, wide = (row(width, 4) for width in WIDTHS)
print(f"\nThe most facts take {wide / narrow:.2f} times as long as the fewest. The target is {MAX_GROWTH}.")
sys.exit(wide / narrow > MAX_GROWTH)
