"""Times `ci_report` in the real DSH and through `whyred mcp`, beside the same request sent straight to the bot."""

import asyncio
import os
import sys
import time
from pathlib import Path
from statistics import median, quantiles
from tempfile import TemporaryDirectory

from mcp import Client, StdioServerParameters

from benchmarks.measure import ROOT, WHYRED

sys.path.append(str(ROOT / "scripts"))

import environments

from tests.e2e.dsh import Dsh, red_shop

ROUNDS = 40
LIMIT_MS = 50
FAILURE = "assert 80.0 == 90"


async def timings(shop, dsh, call) -> dict[str, list[float]]:
    """Cases take turns, so a busy spell costs them all alike. One more round comes first, and is not counted."""
    folder, found = shop.checkout, {"The bot alone": [], "The DSH plugin": [], "`whyred mcp`": []}
    here = {"here": "acme/shop", "branch": shop.discounts.branch, "head": folder.git("rev-parse", "HEAD")}
    variables = os.environ | {"WHYRED_URL": shop.bot.url, "WHYRED_TOKEN": shop.token}
    program, *arguments = map(str, [*WHYRED, "mcp"])
    async with Client(StdioServerParameters(command=program, args=arguments, env=variables, cwd=folder.path)) as client:
        for _ in range(ROUNDS + 1):
            start = time.perf_counter()
            direct = shop.bot.get("/api/v1/tools/ci_report", shop.token, **here).text
            found["The bot alone"].append((time.perf_counter() - start) * 1_000)

            start = time.perf_counter()
            over_mcp = (await client.call_tool("ci_report", {})).content[0].text
            found["`whyred mcp`"].append((time.perf_counter() - start) * 1_000)

            (in_dsh,) = call(("ci_report", {}))
            logged = {event["type"]: event["time"] for event in dsh.events}
            found["The DSH plugin"].append(logged["tool/result"] - logged["tool/call"])

            if wrong := [text for text in (direct, over_mcp, in_dsh.text) if FAILURE not in text]:
                sys.exit(f"This is not the report: {wrong[0]}")
            await asyncio.sleep(0.1)  # DSH saves the session after a turn
    return {name: times[1:] for name, times in found.items()}


environments.programs()
with TemporaryDirectory() as name, red_shop(Path(name)) as shop, Dsh(Path(name), shop.bot.url, shop.token) as dsh:
    dsh.install("sdk")
    with dsh.agent(shop.checkout.path) as call:
        results = asyncio.run(timings(shop, dsh, call))

own = median(results["The bot alone"])
print(f"| Median of {ROUNDS} | Wall | p95 | Added | Ratio |\n|---|--:|--:|--:|--:|")
for name, times in results.items():
    middle, p95 = median(times), quantiles(times, n=20)[-1]
    print(f"| {name} | {middle:.0f} ms | {p95:.0f} ms | {middle - own:.0f} ms | {middle / own:.1f} |")
sys.exit(any(median(times) - own > LIMIT_MS for times in results.values()))
