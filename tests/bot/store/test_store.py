"""What the store and the read API do on either database. tests/e2e runs the Contract on PostgreSQL."""

import os
import subprocess
import sys
import threading
from datetime import UTC, datetime, timedelta, timezone

import pytest
from alembic import command
from sqlalchemy import func, select, text

from bot.store import audit, drafts, migrations, notices, runs, tables, tickets, tokens, trends
from bot.store.database import Database
from bot.store.failing import StoredReports
from checks.errors import InputError
from checks.report import Run
from tests.bot.review.samples import check, failure, report
from tests.bot.store.shop import START, Shop, red, sha
from tests.conftest import ROOT


class Contract:
    @pytest.fixture
    def shop(self, database_url):
        with Shop(database_url) as shop:
            yield shop

    def test_migrations_make_exactly_the_tables_and_leave_those_of_dbos_alone(self, shop):
        with shop.database.write() as c:
            c.execute(text("CREATE TABLE IF NOT EXISTS workflow_status (id text)"))
            command.check(migrations.config(c))

    def test_reports_are_found_by_a_failure_and_by_a_commit_newest_first(self, shop):
        for number, name in enumerate("aba"):
            shop.save(number, red(name, test=f"cart.py::test_{name}[5%]"))
        reports = StoredReports(shop.database)
        for name in ("a", "test_a", "cart.py::test_a[5%]"):
            assert [each.commit for each in reports.failing("acme/shop", name)] == [sha(2), sha(0)]
        assert not list(reports.failing("acme/shop", "test_a[%\0]"))
        assert [each.commit for each in reports.of_commit("acme/shop", sha(1))] == [sha(1)]

    def test_processes_that_start_together_all_find_the_tables(self, database_url):
        program = (
            "import sys; from bot.store.database import Database; from bot.store import tokens;"
            "database = Database(sys.argv[1]); print(flush=True); input(); database.migrate()\n"
            "with database.write() as c: tokens.create(c, sys.argv[2], 'read')"
        )
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "cwd": ROOT}
        started = [subprocess.Popen([sys.executable, "-c", program, database_url, name], **pipes) for name in "abc"]
        for process in started:
            process.stdout.readline()
        for process in started:
            os.write(process.stdin.fileno(), b"\n")
        for process in started:
            process.communicate()
        assert [process.returncode for process in started] == [0, 0, 0]
        with Shop(database_url) as shop, shop.database.read() as c:
            assert {token.name for token in tokens.listed(c)} >= set("abc")

    def test_database_of_a_newer_whyred_is_refused(self, shop, database_url):
        with shop.database.write() as c:
            c.execute(text("UPDATE alembic_version SET version_num = '9999'"))
        with pytest.raises(InputError, match="newer whyred"):
            Database(database_url).migrate()

    def test_awkward_report_comes_back_whole_and_can_be_found(self, shop):
        long = os.urandom(1_500).hex()  # does not compress, so PostgreSQL could not index it
        odd = failure("flaky", id=long, test=f"test\0{long}", message="nul\0é", line=2**70)
        run = Run(id=str(2**64), attempt=2**64)
        saved = report(check(odd, name=long, variant="\0"), repository="ACME/Shop", branch=f"b\0{long}", run=run)
        zoned = START.astimezone(timezone(timedelta(hours=9)))
        with shop.database.write() as c:
            id = runs.save(
                c, saved, provider="github", source="uploaded", name=f"\0{long}", evidence=True, started=zoned
            )
            (stored,) = runs.evidence(c, "github", "acme/SHOP", saved.branch)
        assert (stored.id, stored.report, stored.started) == (id, saved, START)
        assert shop.ids(ref=saved.branch) == [id]
        assert shop.get(f"failures/{long}")["failure"]["message"] == "nul\0é"
        assert [each["failure"][:400] for each in shop.get("flaky")["tests"]] == [long[:400]]

    def test_saving_an_attempt_again_replaces_it_and_its_failures(self, shop):
        first = shop.save(1, red("a"), red("b"))
        assert shop.save(1, red("b")) == first
        assert shop.get("failures/b")["runs"] == 1
        shop.get("failures/a", status=404)

    def test_threads_that_save_one_attempt_store_it_once(self, shop):
        ids = []
        threads = [threading.Thread(target=lambda: ids.append(shop.save(1, red("a")))) for _ in range(6)]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
        assert ids == shop.ids() * 6

    def test_commit_has_the_latest_attempt_of_each_leg_and_evidence_has_all(self, shop):
        again = shop.save(1, attempt=2, variant="linux")
        first = shop.save(1, red("a"), variant="linux")
        windows = shop.save(1, variant="windows")
        outside = shop.save(1, source="outside")
        shop.save(1, provider="gitlab")
        with shop.database.read() as c:
            assert {each.id for each in runs.at_commit(c, "github", "Acme/Shop", sha(1))} == {again, windows, outside}
            assert [each.id for each in runs.evidence(c, "github", "acme/shop", "main")] == [again, windows, first]

    def test_pruning_leaves_nothing_of_old_runs_and_never_gives_an_id_again(self, shop):
        kept = shop.save(5)
        old = shop.save(1, red("a"), repository="acme/old")
        with shop.database.write() as c:
            assert runs.prune(c, START + timedelta(minutes=2)) == 1
            assert c.scalar(select(func.count()).select_from(tables.failures)) == 0
        assert [each["name"] for each in shop.get("repositories")["repositories"]] == ["acme/shop"]
        assert shop.ids() == [kept]
        assert shop.save(6) > old

    def test_pruning_forgets_a_notice_only_when_it_is_old_and_its_break_is_over(self, shop):
        told = notices.Notices("github", "acme/shop", "main")
        fixed, standing = (notices.Notice("CI", sha(number), "acme/shop#31") for number in (1, 2))
        with shop.database.write() as c:
            told.add(c, fixed)
            told.add(c, standing)
            told.close(c, fixed, sha(3))
            notices.prune(c, datetime.now(UTC) - timedelta(days=1))
            assert told.has(c, "CI", fixed.commit)
            notices.prune(c, datetime.now(UTC) + timedelta(days=1))
            assert (told.has(c, "CI", fixed.commit), told.standing(c)) == (False, [standing])

    def test_ref_is_a_branch_a_commit_or_a_change(self, shop):
        main = shop.save(1)
        cart = shop.save(2, branch="cart", change="acme/shop#31", evidence=False, tested_commit="abcd" * 10)
        digits = shop.save(3, branch="31")
        hashed = shop.save(4, branch="fix#9")
        fork = shop.save(5, branch="main", change="acme/shop#7", evidence=False)
        found = {
            "": [fork, hashed, digits, cart, main],
            "main": [main],
            "refs/heads/cart": [cart],
            sha(1): [main],
            sha(2)[:7].upper(): [cart],
            "abcdabc": [cart],
            "Acme/Shop#31": [cart],
            "acme/shop!31": [cart],
            " #31 ": [cart],
            "31": [cart],
            "refs/heads/31": [digits],
            "fix#9": [hashed],
            "7": [fork],
            "acme/other#31": [],
            "%": [],
            "no\0such": [],
        }
        assert {ref: shop.ids(ref=ref) for ref in found} == found
        assert shop.ids(ref="acme/shop#31", repository=None) == [cart]

    def test_prefix_of_two_commits_is_refused(self, shop):
        shop.save(1, commit="abcd1" + "0" * 35)
        shop.save(2, commit="abcd2" + "0" * 35)
        assert "More than one commit" in shop.get("reports", ref="abcd", status=400)["error"]

    def test_pages_neither_repeat_nor_skip_while_runs_arrive(self, shop):
        saved = [shop.save(minute // 2, red("a"), name=f"job {minute}") for minute in range(7)]
        lists = [("reports", "reports", "id"), ("failures/a", "history", "report")]
        for route, rows, key in lists:
            seen, wanted, page = [], saved[::-1], {"next": ""}
            while page["next"] is not None:
                page = shop.get(route, limit=3, cursor=page["next"])
                seen += [each[key] for each in page[rows]]
                saved.append(shop.save(len(saved), red("a")))
            assert seen == wanted

    def test_failure_has_its_history_and_the_verdict_of_the_report_asked_for(self, shop):
        first = shop.save(1, red("x"), red("a", "new"), branch="cart")
        shop.save(2)
        last = shop.save(3, red("a", "preexisting"))
        shop.save(4, red("a"), repository="acme/other")
        answer = shop.get("failures/a")
        assert [(each["report"], each["branch"]) for each in answer["history"]] == [(last, "main"), (first, "cart")]
        assert (answer["runs"], answer["failure"]["verdict"]) == (2, "preexisting")
        assert datetime.fromisoformat(answer["firstSeen"]) == datetime(2026, 1, 1, 0, 1, tzinfo=UTC)
        asked = shop.get("failures/a", report=first)["failure"]
        assert (asked["id"], asked["verdict"]) == ("a", "new")

    def test_a_test_is_flaky_only_on_evidence(self, shop):
        shop.save(1, red("retried"))
        shop.save(1, attempt=2)
        shop.save(2)
        shop.save(2, red("retried"), attempt=2)
        shop.save(3, red("judged", "flaky"), evidence=False)
        shop.save(4, red("once"), red("steady"))
        shop.save(4, red("steady"), attempt=2)
        shop.save(5, red("fixed"))
        shop.save(6)
        shop.save(7, red("on a change"), evidence=False)
        shop.save(7, attempt=2, evidence=False)
        shop.save(8, red("on a laptop", "flaky"), source="outside")
        shop.save(9, red("on windows"), variant="windows")
        shop.save(9, variant="linux")
        shop.save(10, red("cut short"), red("steady"))
        shop.save(10, red("steady"), attempt=2, complete=False)
        shop.save(11, failure(id="lint", rule="F401"))
        shop.save(11, attempt=2)
        page = shop.get("flaky", limit=2)
        tests = page["tests"] + shop.get("flaky", cursor=page["next"])["tests"]
        assert [(each["failure"], each["runs"]) for each in tests] == [("retried", 2), ("judged", 1), ("once", 1)]

    def test_flaky_test_costs_its_share_of_the_runs_that_nothing_else_turned_red(self, shop):
        shop.save(1, red("dear"), duration_ms=60_000)
        shop.save(1, attempt=2)
        shop.save(2, red("dear", "flaky"), red("often", "flaky"), duration_ms=10_000)
        shop.save(3, red("often", "flaky"), red("real", "new"), duration_ms=99_000)
        shop.save(4, red("often", "flaky"), duration_ms=99_000, complete=False)
        costs = [(it["failure"], it["runs"], it["redRuns"], it["lostMs"]) for it in shop.get("flaky")["tests"]]
        assert costs == [("dear", 2, 2, 65_000), ("often", 3, 1, 5_000)]

    @pytest.mark.parametrize("sources", [("watched", "uploaded"), ("uploaded", "watched")])
    def test_run_that_is_both_watched_and_uploaded_counts_and_costs_once(self, shop, sources):
        for source in sources:
            shop.save(1, red("a", "flaky"), duration_ms=1_000, source=source)
        assert [(it["runs"], it["redRuns"], it["lostMs"]) for it in shop.get("flaky")["tests"]] == [(1, 1, 1_000)]
        with shop.database.read() as c:
            assert trends.tally(c, "acme/shop", START, START + timedelta(days=1)).runs == 1

    def test_lists_for_the_pages_agree_on_a_red_run(self, shop):
        shop.save(1)
        id = shop.save(2, red("a", "flaky"))
        assert [run["verdicts"] for run in shop.get("runs")["runs"]] == [{"flaky": 1}, {}]
        (main,) = shop.get("branches")["branches"]
        assert shop.get("standings")["repositories"][0]["health"] == main
        assert main["workflows"][0]["report"] == shop.get("test", name="test_a")["flaky"]["report"] == id

    def test_days_are_those_of_the_readers_time_zone(self, shop):
        shop.save(1, duration_ms=1_000)
        shop.save(2, duration_ms=3_000)
        shop.save(3, red("a"), duration_ms=5)
        shop.save(4, source="outside")
        shop.save(23 * 60)
        with shop.database.read() as c:
            days = trends.daily(c, "ACME/shop", START.date(), 3, timezone(timedelta(hours=2)))
        assert list(days.values()) == [(3, 2, 2_000), (1, 1, None), (0, 0, None)]

    def test_branch_stays_red_until_its_red_workflow_passes_on_a_newer_commit(self, shop):
        shop.save(1)
        shop.save(2, red("a"))
        shop.save(3, red("a"))
        shop.save(4, name="Docs")
        shop.save(4, source="outside")
        shop.save(1, attempt=2, started=START + timedelta(hours=1))
        health = shop.get("health", branch="main")
        assert (health["ok"], health["runs"], health["failedRuns"]) == (False, 5, 2)
        assert [
            (each["name"], each["commit"], each["redSince"], each["lastGreen"]) for each in health["workflows"]
        ] == [
            ("CI", sha(3), sha(2), sha(1)),
            ("Docs", sha(4), None, sha(4)),
        ]
        shop.save(5)
        assert shop.get("health", branch="main")["ok"]

    def test_commands_keep_their_drafts_audit_log_and_tickets(self, shop):
        draft = drafts.Kept("3f9a", "github", "acme/shop", 31, "7", sha(1), "fix", {"message": ["Größe"]}, START)
        entry = audit.Entry("github", "Acme/Shop", 31, "/whyred fix", "refused", "No", "7", key="k", stranger=True)
        attempts = tickets.Attempts("SHOP", "mark")
        with shop.database.write() as c:
            drafts.add(c, draft)
            audit.add(c, entry)
            attempts.begin(c, draft.id)
        with shop.database.write() as c:
            assert (drafts.find(c, draft.id), audit.listed(c, "acme/shop")) == (draft, [entry])
            assert [drafts.claim(c, draft.id, by) for by in "ab"] == [True, False]
            assert audit.strangers_answered(c, "github", "acme/shop", entry.at) == ["7"]
            attempts.end(c, draft.id, "SHOP-1", "https://jira.test/browse/SHOP-1")
            assert [each.label for each in attempts.all(c)] == ["SHOP-1"]
            for table in (drafts, audit, tickets):
                table.prune(c, datetime.now(UTC) + timedelta(days=1))
            assert (drafts.find(c, draft.id), audit.find(c, "k"), attempts.all(c)) == (None, entry, [])


@pytest.fixture
def database_url(tmp_path):
    return f"sqlite:///{tmp_path}/new földer/whyred.db"


class TestSqlite(Contract):
    def test_commit_is_synced_and_readers_do_not_wait(self, shop):
        with shop.database.write() as c:
            settings = [c.exec_driver_sql(f"PRAGMA {name}").scalar() for name in ("journal_mode", "synchronous")]
            assert settings == ["wal", 2]
            assert shop.get("repositories")["repositories"] == []


def test_file_that_is_no_database_is_named(tmp_path):
    (tmp_path / "notes.db").write_text("These are my notes. " * 20)
    with pytest.raises(InputError, match=r"notes\.db cannot be used: file is not a database"):
        Database(f"sqlite:///{tmp_path}/notes.db").migrate()
