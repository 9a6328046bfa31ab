"""How many requests a review of thirty findings costs, counted by the fake GitHub."""

import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.bot.review.samples import check, failure
from tests.conftest import Repo
from tests.e2e.forges import GitHubJob
from tests.fakes.github import FakeGitHub

FINDINGS = 30
PEERS = 14  # reviewdog plus the leading test reporter: a recorded figure, not measured here
MAX_WRITES = 3

os.environ |= {"EMAIL": "shop@example.com", "GIT_AUTHOR_NAME": "Benchmark", "GIT_COMMITTER_NAME": "Benchmark"}
missed = False
print(f"| {FINDINGS} findings | Run | Reads | Writes | Total | Of the peers' {PEERS} |\n|---|---|--:|--:|--:|--:|")
for tools in (1, 3, 30):
    with TemporaryDirectory() as folder, FakeGitHub(folder) as github:
        shop = Repo(Path(folder))
        shop.git("init", "-q", "-b", "main")
        shop.commit("Start")
        shop.git("switch", "-qc", "cart")
        shop.commit("Add a cart", {"cart.py": "line\n" * FINDINGS})
        job = GitHubJob(shop, github, shop.path)
        failures = [failure(id=f"f{line}", line=line) for line in range(1, FINDINGS + 1)]
        red = [check(*failures[tool::tools], name=f"tool{tool}") for tool in range(tools)]
        green = [check(name=each.name) for each in red]
        for run, checks, allowed in (("first", red, MAX_WRITES), ("unchanged", red, 0), ("fixed", green, MAX_WRITES)):
            job.publish(*checks)
            total, writes = len(github.requests), len(github.writes)
            missed |= writes > allowed or len(job.inline) != FINDINGS
            print(f"| from {tools} | {run} | {total - writes} | {writes} | {total} | {total / PEERS:.2f} |")
sys.exit(missed)
