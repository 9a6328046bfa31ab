"""The scripts set a fresh clone up by themselves, from pins that are current."""

import os
import pty
import re
import shlex
import signal
import subprocess
import sys
import tomllib

import pytest
import requests
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.conftest import ROOT


def test_start_traces_the_example_and_then_a_given_repository(source, repo, execute, no_uv, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    start = (sys.executable, source.path / "scripts/start")

    shown = execute(*start, cwd=tmp_path)

    culprit = re.search(r"(\w{7}) Round totals", shown)[1]
    verdict = shown.partition("1 failure is from this change")[2]
    for expected in ("tests/test_cart.py:9", culprit, "SHOP-42"):
        assert expected in verdict.partition("$ whyred serve")[0], shown
    curl, _, answer = shown.partition("$ curl ")[2].partition("\n")
    assert "tests/test_cart.py:9" in answer, shown
    assert culprit in answer
    with pytest.raises(requests.ConnectionError):
        requests.get(shlex.split(curl)[-1], timeout=30)

    repo.commit("Start", {"dsh-checks.json": {"checks": {"good": {"run": "true"}, "bad": {"run": "false"}}}})
    assert "Installing" not in execute(*start, "shop", "good", cwd=tmp_path)
    execute(*start, "shop", status=1, cwd=tmp_path)
    assert "nowhere is not a folder" in execute(*start, "nowhere", status=2, cwd=tmp_path)
    assert source.git("status", "--porcelain") == ""


def test_on_a_terminal_start_serves_the_report_until_ctrl_c(repo):
    repo.commit("Start", {"dsh-checks.json": {"checks": {"stock": {"run": "false"}}}})
    ours, theirs = pty.openpty()
    terminal = dict.fromkeys(["stdin", "stdout", "stderr"], theirs)
    start = subprocess.Popen([sys.executable, ROOT / "scripts/start", repo.path], start_new_session=True, **terminal)
    os.close(theirs)
    with os.fdopen(ours, encoding="utf-8") as screen:
        try:
            curl = next(line for line in screen if line.startswith("$ curl"))
            link = next(line for line in screen if line.startswith("http") and "/sign-in/link" in line).strip()
            next(line for line in screen if "Ctrl-C" in line)
            *_, header, address = shlex.split(curl)
            assert "stock" in requests.get(address, headers=dict([header.split(": ")]), timeout=30).text
            page = requests.get(link, timeout=30)
            assert page.url.endswith("/runs/1")
            assert "stock" in page.text
            assert requests.get(link, timeout=30).status_code == 401
        finally:
            os.killpg(start.pid, signal.SIGINT)
        assert start.wait(60) == 1
    with pytest.raises(requests.ConnectionError):
        requests.get(address, timeout=30)


def test_test_runs_only_the_given_files_and_fails_with_them(source, execute):
    source.write({"tests/test_good.py": "def test_good(): pass", "tests/test_bad.py": "def test_bad(): assert 0"})
    test = (sys.executable, source.path / "scripts/test")
    assert re.search(r"(?m)^1 passed in", execute(*test, "test_good.py", cwd=source.path / "tests"))
    assert re.search(r"(?m)^1 failed in", execute(*test, "tests/test_bad.py", status=1, cwd=source.path))
    assert "whyred" in execute(source.path / ".venv/bin/whyred", "--version")


def test_pins_satisfy_pyproject():
    pyproject = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    runtime, dev = pyproject["project"]["dependencies"], pyproject["dependency-groups"]["dev"]
    for name, wanted in {"runtime": runtime, "dev": runtime + dev}.items():
        pins = dict(re.findall(r"(?m)^([\w.-]+)==(\S+)", (ROOT / f"requirements/{name}.txt").read_text()))
        for requirement in map(Requirement, wanted):
            pinned = pins.get(canonicalize_name(requirement.name))
            assert pinned, f"{name}.txt lacks {requirement}. Run scripts/lock."
            assert pinned in requirement.specifier, f"{name}.txt is behind {requirement}. Run scripts/lock."


def test_pins_hold_no_download_addresses():
    assert not [file.name for file in ROOT.glob("requirements/*.txt") if "://" in file.read_text()]
    assert '"resolved"' not in (ROOT / "requirements/npm/package-lock.json").read_text()
