"""Sends deliveries to a bot that is killed again and again, while its forges fail. Exits 1 on a loss or a double.

Each change gets several deliveries, so a doubled comment has every chance to show.
"""

import argparse
import random
import sys
import time
from collections import Counter

from benchmarks.stage import eventually, open_red_change, stage

DELIVERIES_A_CHANGE = 5
SUMMARIES = r"/(issues/\d+/comments|merge_requests/\d+/notes)$"


def main(deliveries: int, kills: int, database_url: str | None) -> bool:
    chance, start = random.Random(1), time.monotonic()
    with stage(database_url) as (bot, repo, *fakes):
        changes = []
        for number in range(deliveries // DELIVERIES_A_CHANGE):
            fake = fakes[number % 2]
            changes.append((fake, *open_red_change(repo, fake, f"change-{number}")))
        waiting = [(fake, run) for fake, _, run in changes] * DELIVERIES_A_CHANGE
        chance.shuffle(waiting)
        acknowledged, cut_short = [], 0
        for kill in range(kills):
            for fake in fakes:
                fake.fail("POST", SUMMARIES, 502, times=1, landed=chance.random() < 0.5)
                fake.fail("GET", "/jobs$", 503, times=3)
            acknowledged += [bot.deliver(fake, run) for fake, run in waiting[kill::kills]]
            eventually(lambda: bot.states()["running"])
            time.sleep(chance.uniform(0, 2))
            bot.kill()
            cut_short += bot.states()["running"]
            bot.start()
        eventually(lambda: bot.states().keys() <= {"done", "failed"}, 120 + 2 * deliveries, bot.states)

        states = {each["id"]: each["state"] for each in bot.deliveries()}
        lost = sum(states.get(id) != "done" for id in acknowledged)
        silent = sum(not pull.comments for _, pull, _ in changes)
        doubled = sum(len(pull.comments) > 1 or repeats(pull.review_comments) for _, pull, _ in changes)
        faults = sum(seen.status >= 500 for fake in fakes for seen in fake.requests)
    print(f"{len(acknowledged)} deliveries for {len(changes)} changes, in {time.monotonic() - start:.0f} s")
    print(f"{kills} kills left {cut_short} jobs cut short; the forges answered {faults} requests with a fault")
    print(f"Lost: {lost}. Changes with no comment: {silent}. Changes with a doubled comment: {doubled}.")
    return not (lost or silent or doubled)


def repeats(comments: list[dict]) -> bool:
    return any(count > 1 for count in Counter(comment["body"] for comment in comments).values())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--deliveries", type=int, default=1000)
    parser.add_argument("--kills", type=int, default=20)
    parser.add_argument("--database-url", help="an empty PostgreSQL database; without it, SQLite")
    sys.exit(not main(**vars(parser.parse_args())))
