import html
import os
import re
import shlex
import subprocess
import sys
from contextlib import contextmanager

import pytest
import requests

from bot.providers.github.host import connect
from bot.providers.github.settings import Settings
from tests.conftest import ROOT
from tests.fakes.github import FakeGitHub

CREATE = ["app", "create", "--url", "https://whyred.example.com/"]


@pytest.fixture
def github():
    with FakeGitHub(None) as github:
        yield github


@contextmanager
def creating(github, folder, *options):
    command = [sys.executable, ROOT / "whyred.py", *CREATE, "--api-url", github.url, "--to", folder, *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8") as process:
        try:
            yield process, process.stdout.readline().split()[-1]
        finally:
            process.kill()


def submit(page):
    action, manifest = map(html.unescape, re.findall('(?:action|value)="(.*?)"', requests.get(page).text))
    return requests.post(action, {"manifest": manifest})


def test_the_app_that_is_made_works_and_no_secret_is_shown(github, tmp_path):
    folder = tmp_path / "my secrets"
    with creating(github, folder, "--organization", "acme", "--name", '"><why>') as (process, page):
        for forged in ("", "?code=1", "?code=1&state=é"):
            assert requests.get(page.partition("?")[0] + forged).status_code == 403
        assert submit(page).ok
        said = process.communicate(timeout=60)[0]
    assert process.returncode == 0, said
    assert f"{github.url}/apps/acme-whyred/installations/new" in said
    assert not re.search(f"PRIVATE KEY|{github.WEBHOOK_SECRET}|{github.CLIENT_SECRET}|code=", said)
    assert github.requests[0].path == "/organizations/acme/settings/apps/new"
    assert github.manifest["name"] == '"><why>'
    assert github.manifest["hook_attributes"] == {"url": "https://whyred.example.com/webhooks/github"}
    assert {name for name, level in github.app["permissions"].items() if level != "read"} == {"checks", "pull_requests"}
    assert os.name == "nt" or [file.stat().st_mode & 0o777 for file in folder.iterdir()] == [0o600, 0o600]

    saved = (line.split("=", 1) for line in shlex.split((folder / "github-app.env").read_text()))
    settings = Settings(**{name.removeprefix("WHYRED_GITHUB_").lower(): value for name, value in saved})
    assert {each.ok for each in connect(settings).diagnose()} == {True}
    assert github.manifest["callback_urls"] == ["https://whyred.example.com/sign-in/github/callback"]
    assert (settings.client_id, settings.client_secret.get_secret_value()) == (github.CLIENT_ID, github.CLIENT_SECRET)


def test_a_refused_code_leaves_no_files(github, tmp_path):
    with creating(github, tmp_path) as (process, page):
        requests.get(f"{page}&code=stale")
        assert "The code has expired" in process.communicate(timeout=60)[0]
    assert (process.returncode, list(tmp_path.iterdir())) == (2, [])


def test_an_earlier_apps_secrets_are_never_overwritten(github, whyred, tmp_path):
    (tmp_path / "github-app.env").write_text("earlier")
    done = whyred(*CREATE, "--api-url", github.url, cwd=tmp_path)
    assert (done.returncode, [file.read_text() for file in tmp_path.iterdir()]) == (2, ["earlier"])
    assert "--to" in done.stderr
