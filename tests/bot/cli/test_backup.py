import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from click.testing import CliRunner

from bot.cli import cli
from bot.jobs.lock import sole_use
from bot.store.database import Database
from tests.bot.store.shop import Shop

DATABASE = "bot dätä #1/whyred.db"
URL = f"sqlite:///{DATABASE}"


def whyred(*args, status=0):
    done = CliRunner().invoke(cli, args)
    assert done.exit_code == status, done.output
    return done.output


def stored(url=URL):
    with Shop(url) as shop:
        return shop.ids()


@pytest.fixture(autouse=True)
def backed_up(tmp_path, monkeypatch):
    """Run 1 is in the backup, which was made while the database was open. Run 2 came after it."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("WHYRED_DATA_DIR", str(tmp_path / Path(DATABASE).parent))
    with Shop(URL) as shop, sole_use(shop.database):
        shop.save(1)
        whyred("backup", "backup.db")
        shop.save(2)


@pytest.mark.parametrize("started_before", [False, True])
def test_backup_restores_into_a_new_installation(monkeypatch, started_before):
    monkeypatch.setenv("WHYRED_DATA_DIR", "new")
    if started_before:
        whyred("token", "list")
    whyred("restore", "backup.db")
    assert stored("sqlite:///new/whyred.db") == [1]


def test_database_with_data_is_replaced_only_when_asked_and_is_kept():
    assert "not empty" in whyred("restore", "backup.db", status=2)
    assert stored() == [2, 1]
    aside = whyred("restore", "backup.db", "--force").rpartition(" is now ")[2].rstrip(".\n")
    assert (stored(), stored(f"sqlite:///{aside}")) == ([1], [2, 1])


def test_damaged_database_can_be_replaced():
    Path(DATABASE).write_text("damaged" * 1000)
    whyred("restore", "backup.db", status=2)
    whyred("restore", "backup.db", "--force")
    assert stored() == [1]


def test_running_bot_is_never_restored_over():
    with sole_use(Database(URL)):
        assert "in use" in whyred("restore", "backup.db", "--force", status=2)
    assert stored() == [2, 1]


def test_bad_backup_changes_nothing():
    Path("text.db").write_text("not a database " * 20)
    Path("empty.db").touch()
    Path("cut.db").write_bytes(Path("backup.db").read_bytes()[:20_000])
    with closing(sqlite3.connect("backup.db")) as c, c:
        c.execute("UPDATE alembic_version SET version_num = '9999'")
    causes = {"text": "not a database", "empty": "no whyred database", "cut": "malformed", "backup": "newer whyred"}
    for name, cause in causes.items():
        assert cause in whyred("restore", f"{name}.db", "--force", status=2)
    assert stored() == [2, 1]


def test_backup_overwrites_only_when_asked_and_never_the_database():
    assert "exists" in whyred("backup", "backup.db", status=2)
    assert "itself" in whyred("backup", DATABASE, "--force", status=2)
    whyred("backup", "backup.db", "--force")
    assert stored("sqlite:///backup.db") == [2, 1]


@pytest.mark.parametrize("command", ["backup", "restore"])
def test_postgresql_is_left_to_its_own_tools(monkeypatch, command):
    monkeypatch.setenv("WHYRED_DATABASE_URL", "postgresql://whyred@localhost/whyred")
    assert "pg_dump" in whyred(command, "backup.db", status=2)
