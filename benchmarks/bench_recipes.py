"""How soon the bot starts a pushed recipe, and what a second worker gains. Exits 1 on a missed target."""

import itertools
import re
import sys
import time
from contextlib import ExitStack
from statistics import median

from benchmarks.measure import ROOT, measure
from benchmarks.stage import Bot, stage
from tests.e2e.postgres import running

sys.path.append(str(ROOT / "scripts"))

import environments

LISTED = {"WHYRED_RUN_RECIPES": "acme/shop"}
FILES, ROUNDS, MOST_SECONDS = 1000, 5, 1.5
RUNS, WAIT, MOST_RATIO = 6, 3, 0.6

_numbers = itertools.count()


def change(repo, fake, command):
    """The commit of a new change with this one recipe, and its webhook."""
    repo.git("switch", "-qc", branch := f"change-{next(_numbers)}", "main")
    commit = repo.commit(branch, {"dsh-checks.json": {"checks": {"test": {"run": command}}}})
    return commit, fake.push(fake.open_pull(branch), opened=True)


def start_up() -> bool:
    with stage(settings=LISTED) as (bot, repo, *fakes):
        repo.commit("Grow", {f"src/{n // 50}/m{n}.py": f"value = {n}\n" * 100 for n in range(FILES)})
        token = bot.token("read")

        def pushed(fake):
            commit, webhook = change(repo, fake, "date +error:began=%s.%N; exit 1")
            sent = time.time()
            bot.post(fake.NAME, *webhook).raise_for_status()
            bot.settle()
            report = bot.get("/api/v1/reports", token, repository="acme/shop", ref=commit).text
            return min(map(float, re.findall(r"began=([\d.]+)", report))) - sent

        def cloned():
            return measure("git", "clone", "-q", repo.path, f"copy-{next(_numbers)}", cwd=repo.path.parent).wall

        rounds = [[cloned(), *map(pushed, fakes)] for _ in range(ROUNDS + 1)][1:]  # the first warms the clones
    names = ["A local `git clone`", *(f"Webhook to first recipe, {fake.NAME}" for fake in fakes)]
    columns = list(zip(*rounds, strict=True))
    print(f"| Median of {ROUNDS}, {FILES} files | Wall | Range | Ratio |\n|---|--:|--:|--:|")
    for name, walls in zip(names, columns, strict=True):
        spread = f"{min(walls):.2f}-{max(walls):.2f} s"
        print(f"| {name} | {median(walls):.2f} s | {spread} | {median(walls) / median(columns[0]):.1f} |")
    return all(median(walls) <= MOST_SECONDS for walls in columns[1:])


def scaling() -> bool:
    with ExitStack() as stack:
        database = stack.enter_context(running(environments.conda("postgres"))).new_database()
        bot, repo, fake, _ = stack.enter_context(stage(database, LISTED | {"WHYRED_SANDBOX_SLOTS": "0"}))

        def drain(count, command):
            commits, webhooks = zip(*(change(repo, fake, command) for _ in range(count)), strict=True)
            start = time.perf_counter()
            for webhook in webhooks:
                bot.post(fake.NAME, *webhook).raise_for_status()
            bot.settle(300)
            wall = time.perf_counter() - start
            for commit in commits:
                assert bot.get("/api/v1/reports", token, repository="acme/shop", ref=commit).json()["reports"][0]["ok"]
            return wall

        token, walls = bot.token("read"), []
        for workers in (1, 2):
            stack.enter_context(Bot(repo.path.parent, bot.environment | {"WHYRED_SANDBOX_SLOTS": "1"}, "worker"))
            drain(workers, "sleep 1")
            walls.append(drain(RUNS, f"sleep {WAIT}"))
    print(f"\n| {RUNS} runs that wait {WAIT} s | Wall | Ratio |\n|---|--:|--:|")
    for name, wall in zip(("One worker", "Two workers"), walls, strict=True):
        print(f"| {name} | {wall:.1f} s | {wall / walls[0]:.2f} |")
    return walls[1] / walls[0] <= MOST_RATIO


if __name__ == "__main__":
    sys.exit(not all([start_up(), scaling()]))
