"""Puts the programs that `scripts/test --all` installs on PATH, and gives whyred's source as a user gets it."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.conftest import ROOT, Repo
from tests.e2e.postgres import running

sys.path.append(str(ROOT / "scripts"))

import environments
import system_packages
import venvs


def pytest_collection_modifyitems(items):
    """The longest tests go first, so that no worker starts one when the others are about to end."""
    longest = {"test_image.py": 0, "test_install.py": 1, "test_start.py": 1}
    items.sort(key=lambda item: longest.get(item.path.name, 2) if item.path.parent.name == "e2e" else 3)


@pytest.fixture(scope="session")
def uv():
    """The machine's, or the one that set-up has installed."""
    return venvs.find_uv(environments.CACHE)


@pytest.fixture(autouse=True)
def programs(monkeypatch, uv):
    """`python` is that of requirements/tools.txt. A list of environments.toml is in `programs / "conda" / NAME`."""
    if not environments.GITHUB_OPENAPI.exists():
        pytest.fail("These tests need programs that are not installed. Run scripts/test --all.", pytrace=False)
    monkeypatch.setenv("PATH", f"{environments.path_with(*environments.PROGRAM_FOLDERS)}{os.pathsep}{uv.parent}")
    return environments.CACHE


@pytest.fixture(scope="session")
def postgres_server():
    """One for each pytest process. A test may `stop()` it, and must then `start()` it again."""
    with running(environments.conda("postgres")) as server:
        yield server


@pytest.fixture
def postgres(postgres_server):
    """The URL of an empty database, as an operator would give it in WHYRED_DATABASE_URL."""
    return postgres_server.new_database()


@pytest.fixture(scope="module")
def browser():
    """Playwright's handle on the machine's Chromium, which can resolve no name but loopback's."""
    from playwright.sync_api import sync_playwright

    program = system_packages.browser() or pytest.fail(system_packages.NO_BROWSER, pytrace=False)
    local = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=program, args=local) as chromium:
        yield chromium


@pytest.fixture
def source(tmp_path):
    """A repository of whyred's files as they are now, with nothing installed in it."""
    copy = Repo(tmp_path / "whyred source")
    listed = Repo(ROOT).git("ls-files", "-z", "--cached", "--others", "--exclude-standard")
    for name in listed.split("\0"):
        if (ROOT / name).is_file():
            (copy.path / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, copy.path / name)
    copy.git("init", "-q", "-b", "main")
    copy.commit("whyred")
    return copy


@pytest.fixture
def no_uv(programs, tmp_path, monkeypatch):
    """Hides the machine's uv, as a version manager's shim does when no version is chosen."""
    shim = tmp_path / "shims" / "uv"
    shim.parent.mkdir()
    shim.write_text("#!/bin/sh\nexit 127\n")
    shim.chmod(0o755)
    monkeypatch.setenv("PATH", environments.path_with(shim.parent))


@pytest.fixture
def execute():
    """Runs a program, checks its exit code, and gives all that it printed."""

    def run(*command, status=0, **options):
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        done = subprocess.run(command, encoding="utf-8", timeout=600, **streams, **options)
        assert done.returncode == status, done.stdout
        return done.stdout

    return run
