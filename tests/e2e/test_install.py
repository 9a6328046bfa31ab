"""whyred installs as users install it, and runs away from its source."""

import json
import os
import sys

import pytest

from tests.conftest import ROOT

NAMESAKES = {
    "bot/__init__.py": "NAME = 'shop bot'\n",
    "bot/cli.py": "raise SystemExit('the checkout was imported')\n",
    "checks/__init__.py": "NAME = 'shop checks'\n",
    "test_names.py": "import bot, checks\n\n\ndef test_names():\n    assert bot.NAME != checks.NAME\n",
    "dsh-checks.json": {"checks": {"test": {"run": "pytest -q"}}},
}


@pytest.mark.parametrize("origin", ["wheel", "git URL"])
def test_installed_command_runs_in_a_repository_with_packages_of_the_same_names(
    origin, source, repo, execute, tmp_path
):
    venv = tmp_path / "venv"
    execute(sys.executable, "-m", "venv", venv)
    pip = (venv / "bin/python", "-m", "pip")
    pins = ("--no-deps", "--require-hashes", "-r", ROOT / "requirements/runtime.txt")  # `pip check` finds any gap
    if origin == "wheel":
        execute(*pip, "wheel", "--no-deps", "--wheel-dir", "dist", ".", cwd=source.path)
        [package] = source.path.glob("dist/*.whl")
        execute(*pip, "install", "--no-compile", *pins)
    else:
        package = f"git+{source.path.as_uri()}"
        execute("uv", "pip", "install", "--python", venv, *pins)  # the same step, in a fraction of pip's time
    execute(*pip, "install", "--no-deps", package)
    execute(*pip, "check")
    source.path.rename(tmp_path / "gone")

    repo.commit("Start", NAMESAKES)
    repo.git("switch", "-qc", "rename")
    culprit = repo.commit("Rename the bot", {"bot/__init__.py": "NAME = 'shop checks'\n"})
    whyred, where = venv / "bin/whyred", {"cwd": repo.path, "env": os.environ | {"PYTHONPATH": "."}}

    execute(whyred, "run", "--base", "main", "--output", tmp_path / "report.json", status=1, **where)

    [failure] = json.loads((tmp_path / "report.json").read_text())["checks"][0]["failures"]
    assert (failure["file"], failure["line"], failure["verdict"]) == ("test_names.py", 5, "new")
    assert failure["suspects"][0]["sha"] == culprit
    assert "test_names.py:5" in execute(whyred, "publish", "--dry-run", tmp_path / "report.json", **where)
