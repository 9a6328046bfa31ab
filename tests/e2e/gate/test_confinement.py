"""A base rerun neither reads the state that the change's run left, nor modifies the user's files."""

import os
import signal

from tests.e2e.gate.project import PYPROJECT
from tests.e2e.postgres import free_port

MIGRATING_TEST = """\
import os, pathlib, sqlite3

def test_list_emails():
    connection = sqlite3.connect(os.environ["DATABASE_URL"].removeprefix("sqlite:///"), isolation_level=None)
    connection.execute("CREATE TABLE IF NOT EXISTS applied (name TEXT PRIMARY KEY)")
    for migration in sorted(pathlib.Path("migrations").glob("*.sql")):
        if connection.execute("INSERT OR IGNORE INTO applied VALUES (?)", [migration.name]).rowcount:
            connection.executescript(migration.read_text())
    assert connection.execute("SELECT email FROM users").fetchall() == []
"""
HTTP_TEST = """\
import http.client, os, time

def test_total():
    connection = http.client.HTTPConnection("127.0.0.1", int(os.environ["PORT"]))
    for _ in range(100):
        try:
            connection.connect()
            break
        except ConnectionRefusedError:
            time.sleep(0.1)
    connection.request("GET", "/total.txt")
    total = connection.getresponse().read()
    assert total == b"10"
"""
DOTENV_TEST = """\
import app

def test_total():
    with open(open(".env").read().removeprefix("DATABASE_FILE="), "a") as database:
        database.write(app.MIGRATION)
    assert app.TOTAL == 10
"""


def test_migration_that_breaks_a_shared_database_is_not_excused(project, tmp_path):
    project.environ["DATABASE_URL"] = f"sqlite:///{tmp_path}/service.db"
    files = {"migrations/001.sql": "CREATE TABLE users (email TEXT);", "test_users.py": MIGRATING_TEST}
    project.commit_base("pytest -q", files)
    project.commit_change({"migrations/002.sql": "ALTER TABLE users RENAME COLUMN email TO address;"})
    project.run_gate().assert_blocked("unknown", "service.db, which is outside a rerun's directories")


def test_server_left_running_by_the_change_does_not_answer_the_base(project):
    project.environ["PORT"] = str(free_port())
    server = "timeout 40 python -m http.server $PORT --bind 127.0.0.1 >/dev/null 2>&1"
    files = {"total.txt": "10", "test_api.py": HTTP_TEST}
    project.commit_base(f"{server} & echo $! > server.log; pytest -q", files)
    project.commit_change({"total.txt": "9"})
    result = project.run_gate()
    os.kill(int((project.path / "server.log").read_text()), signal.SIGTERM)
    result.assert_blocked("unknown", f"it needs the service at localhost:{project.environ['PORT']}")


def test_base_does_not_write_to_an_absolute_path_from_dotenv(project):
    database = project.path / "dev.db"
    files = {
        ".gitignore": "__pycache__\n.env\ndev.db\n",
        ".env": f"DATABASE_FILE={database}",
        "app.py": "MIGRATION, TOTAL = 'base;', 10\n",
        "test_app.py": DOTENV_TEST,
    }
    project.commit_base("pytest -q", files)
    project.commit_change({"app.py": "MIGRATION, TOTAL = 'change;', 9\n"})
    project.run_gate().assert_blocked("new", "does not fail on main")
    assert database.read_text() == "change;"


def test_base_does_not_reinstall_the_project_into_a_venv_outside_the_checkout(project, tmp_path):
    venv = tmp_path / "venvs/shop"
    install = f"{venv}/bin/pip install -q --no-build-isolation --no-index -e ."
    files = {
        "Makefile": f"test:\n\t{install}\n\t{venv}/bin/python -m pytest -q\n",
        "pyproject.toml": PYPROJECT,
        "src/shop/__init__.py": "TOTAL = 10\n",
        "test_shop.py": "import shop\ndef test_total():\n    assert shop.TOTAL == 10\n",
    }
    project.commit_base("make test", files)
    project.commit_change({"src/shop/__init__.py": "TOTAL = 9\n"})
    project.run_shell(f"uv venv -q {venv} && uv pip install -q -p {venv} pip pytest setuptools -e .")
    project.run_gate().assert_blocked("unknown", "bin/pip, which is outside a rerun's directories")
    (editable_path_file,) = venv.glob("lib/*/site-packages/__editable__*shop*.pth")
    assert editable_path_file.read_text().strip() == str(project.path / "src")
