"""Our four blocks, from the store and from each forge's run history."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from bot.digesting.ci_blocks import history_blocks, stored_blocks
from bot.errors import ProviderError
from bot.service import Service
from bot.settings import Settings
from bot.store import runs
from checks.report import Suspect
from digest.model import Ask
from tests.bot.providers.test_hosts import connect
from tests.bot.store.shop import START, Shop, red, sha
from tests.fakes.github import FakeGitHub
from tests.fakes.gitlab import FakeGitLab
from tests.fakes.jobs import FakeJob

HOUR = timedelta(hours=1)
SECOND_HOUR = Ask(START + HOUR, START + 2 * HOUR, 5, ["acme"], {})


def load(blocks, id, ask):
    return next(block for block in blocks if block.id == id).load(ask).items


@pytest.fixture
def shop(tmp_path):
    with Shop(f"sqlite:///{tmp_path}/whyred.db") as shop:
        yield shop


def stored(shop, id, **changed):
    service = Service(Settings(owners=["acme"]), shop.database, {"github": None}, str)
    return load(stored_blocks(service), id, replace(SECOND_HOUR, **changed))


def describe(shop, public=False, provider="github"):
    with shop.database.write() as c:
        runs.describe(c, "acme/shop", provider=provider, public=public, default_branch="main")


def on_change(shop, run, change, *failures, **fields):
    shop.save(run, *failures, change=f"acme/shop#{change}", branch=f"b{change}", evidence=False, **fields)


def test_red_branch_names_its_first_red_commit_and_that_runs_suspect(shop):
    guess = {"subject": "Round", "confidence": "likely", "reason": "", "change": "acme/shop#28", "tickets": ["SHOP-3"]}
    shop.save(1)
    shop.save(2, red("a", "new", suspects=[Suspect(sha=sha(2), **guess)]))
    shop.save(3, red("a", "preexisting"))
    shop.save(4, name="Docs")
    shop.save(1, attempt=2, started=START + HOUR)
    describe(shop)
    (row,) = stored(shop, "red-branches")
    assert (row.id, row.title) == (f"acme/shop@{sha(2)[:7]}", "main is red: CI")
    assert row.meta == f"since 2026-01-01 00:02 UTC · likely from {sha(2)[:7]} Round · acme/shop#28 · SHOP-3"
    shop.save(5)
    assert not stored(shop, "red-branches")


def test_another_branch_is_shown_only_for_its_own_failure_in_the_window(shop):
    shop.save(1, red("a"), branch="gone")
    shop.save(61, red("a"), branch="release")
    shop.save(62, red("a"), branch="cart", change="acme/shop#31")
    shop.save(63, red("a"), source="outside")
    describe(shop)
    shown = [(row.title, row.meta) for row in stored(shop, "red-branches")]
    assert shown == [("release is red: CI", "since at least 2026-01-01 01:01 UTC")]


def test_change_is_blocked_only_when_every_failure_of_its_latest_head_is_excused(shop):
    on_change(shop, 1, 31, red("a", "preexisting"), red("b", "flaky"))
    on_change(shop, 2, 32, red("a", "preexisting"), red("b", "unknown"))
    on_change(shop, 3, 33, red("a", "flaky"), complete=False)
    on_change(shop, 4, 34, red("a", "flaky"))
    on_change(shop, 5, 34)
    on_change(shop, 6, 35, red("a", "flaky"))
    on_change(shop, 6, 35, attempt=2)
    on_change(shop, 7, 36, red("a", "flaky"))
    on_change(shop, 7, 36, red("b", "new"), name="Docs", variant="docs")
    on_change(shop, 8, 37, red("a", "flaky"), started=START - timedelta(days=4))
    (row,) = stored(shop, "blocked-changes")
    assert row.id == "acme/shop#31"
    assert row.meta.startswith("1 already failing, 1 flaky · open when")


def test_flaky_tests_of_the_window_come_costliest_first_and_are_told_apart(shop):
    shop.save(1, red("old", "flaky"), duration_ms=900_000)
    shop.save(61, red("cheap", "flaky"), red("dear", "flaky"), duration_ms=60_000)
    shop.save(62, red("dear", "flaky"), duration_ms=120_000)
    dear, cheap = stored(shop, "flaky-tests")
    assert (dear.title, cheap.title) == ("test_dear", "test_cheap")
    assert dear.meta == "acme/shop · flaked in 2 runs · turned 2 red · 2 min 30 s of CI time lost"
    assert dear.id != cheap.id


def test_pass_rate_is_set_against_the_period_before(shop):
    shop.save(59, duration_ms=30_000)
    shop.save(60, duration_ms=90_000)
    shop.save(119, red("a"))
    shop.save(120)
    (row,) = stored(shop, "pass-rate")
    assert row.title == "50% of 2 runs passed"
    assert row.meta == "100% the period before · a passing run took 1 min 30 s on average, 30 s before"


def test_only_served_repositories_in_the_scope_are_shown(shop):
    for name in ("acme/shop", "acme/shopping", "other/shop"):
        shop.save(61, repository=name)
    assert [row.id for row in stored(shop, "pass-rate", scope=["ACME/Shop", "other"])] == ["acme/shop"]
    assert [row.id for row in stored(shop, "pass-rate", scope=[])] == ["acme/shop", "acme/shopping"]


@pytest.mark.parametrize(
    ("said", "private"),
    [
        ([], True),
        ([(True, "github")], False),
        ([(True, "github"), (False, "github")], True),
        ([(True, "github"), (False, "gitlab"), (True, "github")], True),
    ],
)
def test_row_is_private_unless_its_one_forge_last_said_otherwise(shop, said, private):
    shop.save(61)
    for each in said:
        describe(shop, *each)
    assert [row.private for row in stored(shop, "pass-rate")] == [private]


@pytest.fixture(params=[FakeGitHub, FakeGitLab], ids=["github", "gitlab"])
def fake(request, repo):
    repo.commit("Start", {"cart.py": "total = 10\n"})
    with request.param(repo.path) as fake:
        yield fake


def listed(fake):
    return history_blocks({fake.NAME: connect(fake)}, ["SHOP"])


def lately(*scope):
    return Ask(datetime.now(UTC) - HOUR, datetime.now(UTC) + HOUR, 5, scope or ["acme/shop"], None)


def test_history_names_the_change_and_ticket_that_came_with_the_first_red_commit(fake, repo):
    fake.finish_run("main", {"test": None})
    repo.git("switch", "-qc", "cart")
    first = repo.commit("Round totals", {"cart.py": "total = 9\n"})
    pull = fake.open_pull("cart", title="SHOP-42 Round")
    repo.git("switch", "-q", "main")
    repo.git("merge", "-q", "cart")
    pull.merged_as = [first]
    fake.finish_run("main", {"test": "boom"})
    repo.commit("Later", {"other.py": ""})
    fake.finish_run("main", {"test": "boom"})
    fake.finish_run("main", {"test": FakeJob(status="cancelled")})
    (row,) = load(listed(fake), "red-branches", lately())
    assert (row.id, row.private) == (f"acme/shop@{first[:7]}", True)
    assert row.meta.replace("!", "#").endswith("UTC · which came with acme/shop#31 · SHOP-42")
    fake.finish_run("main", {"test": None})
    assert not load(listed(fake), "red-branches", lately())


@pytest.mark.parametrize("scope", [["acme"], ["acme", "acme/shop"]])
def test_history_is_read_once_and_counts_runs_with_a_result(fake, repo, scope):
    repo.git("branch", "cart")
    fake.private, fake.visibility = False, "public"
    for branch, job in (
        ("main", None),
        ("cart", "boom"),
        ("main", "boom"),
        ("main", None),
        ("main", FakeJob(status="cancelled")),
    ):
        fake.finish_run(branch, {"test": job})
    blocks, ask = listed(fake), lately(*scope)
    (row,) = load(blocks, "pass-rate", ask)
    title, covers = {"github": ("66% of 3", "the default branch"), "gitlab": ("50% of 4", "every branch")}[fake.NAME]
    assert (row.title, row.private) == (f"{title} runs passed", False)
    assert covers in row.meta
    assert "on average" in row.meta
    asked = len(fake.requests)
    assert not load(blocks, "red-branches", ask)
    assert len(fake.requests) == asked


def test_history_says_what_it_cannot_tell_or_find(fake):
    blocks = listed(fake)
    for id in ("flaky-tests", "blocked-changes"):
        with pytest.raises(ProviderError, match="run history does not"):
            load(blocks, id, lately())
    assert [block.id for block in blocks if block.news] == ["red-branches"]
    with pytest.raises(ProviderError, match=r"acme/shpo: .*(404|Could not resolve)"):
        load(blocks, "red-branches", lately("acme/shpo"))


def test_blocks_that_need_the_bot_are_off_without_it():
    assert [block.id for block in history_blocks({"any": object()}) if block.on] == ["red-branches", "pass-rate"]


def test_flake_of_a_run_that_is_watched_and_uploaded_counts_once(shop):
    shop.save(61, red("both", "flaky"), source="watched", duration_ms=60_000)
    shop.save(61, red("both", "flaky"), red("sent", "flaky"), source="uploaded", name="leg", duration_ms=60_000)
    metas = [row.meta for row in stored(shop, "flaky-tests")]
    assert metas == ["acme/shop · flaked in 1 run · turned 1 red · 30 s of CI time lost"] * 2


def test_unreadable_repository_costs_only_itself(fake):
    fake.finish_run("main", {"test": "boom"})
    branch, unread = load(listed(fake), "red-branches", lately("acme/shpo", "acme/shop"))
    assert branch.title.startswith("main is red")
    assert (unread.id, unread.title, unread.private) == ("acme/shpo", "Its runs could not be read", True)


def test_later_pages_of_history_are_batched_too(fake, repo):
    fake.twins = ["acme/cart", "acme/till"]
    fake.finish_run("main", {"test": "boom"})
    for _ in range(25):
        repo.git("commit", "-qm", "Later", "--allow-empty")
    for _ in range(101):
        fake.finish_run("main", {})
    found = load(listed(fake), "pass-rate", lately("acme/shop", *fake.twins))
    assert [row.title for row in found] == ["99% of 102 runs passed"] * 3
    assert sum(seen.is_query for seen in fake.requests) == 2
