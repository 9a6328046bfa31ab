"""The bot's bare copy, fetched over HTTP from a server that wants a token."""

import os
from datetime import UTC, datetime, timedelta

import pytest

from bot.git import GitError
from bot.git.fetch import Login
from bot.git.mirror import Mirror, prune, tip
from tests.fakes.git_host import GitHost


@pytest.fixture
def host(repo):
    with GitHost(repo.path, "s3cret-token") as host:
        yield host


def mirror_of(host, tmp_path, server=None, name="mirror"):
    return Mirror(tmp_path / name, f"{host.url}/acme/shop", Login(server or host.url, "bot", host.token))


def test_only_what_is_asked_for_is_fetched_and_only_once(repo, host, tmp_path):
    first, second = repo.commit("One", {"a": "1"}), repo.commit("Two")
    mirror = mirror_of(host, tmp_path)
    copy = mirror.fetch([first])
    assert (copy.read(first, "a"), copy.resolve(second)) == ("1", None)
    assert not (mirror.folder / "a").exists()
    assert host.token not in (mirror.folder / "config").read_text()
    host.requests.clear()
    mirror.fetch([first])
    assert not host.requests


def test_the_locks_of_a_killed_git_do_not_stop_the_next_fetch(repo, host, tmp_path):
    mirror = mirror_of(host, tmp_path)
    mirror.fetch([repo.commit("One")], "main")
    for lock in ("config.lock", f"{tip('main')}.lock"):
        (mirror.folder / lock).touch()
    sha = repo.commit("Two")
    assert mirror.fetch([sha], "main").resolve(tip("main")) == sha


def test_another_server_and_what_is_no_sha_are_refused_unasked(repo, host, tmp_path):
    sha = repo.commit("One")
    with pytest.raises(GitError, match="configured server"):
        mirror_of(host, tmp_path, f"{host.url}/gitlab").fetch([sha])
    with pytest.raises(GitError, match="not a commit"):
        mirror_of(host, tmp_path).fetch(["main"])
    assert not host.requests


def test_pruning_deletes_only_the_mirrors_that_nobody_has_used(repo, host, tmp_path):
    sha, mirrors = repo.commit("One"), tmp_path / "mirrors"
    used, idle = (mirror_of(host, mirrors, name=name) for name in ("used", "idle"))
    for mirror in (used, idle):
        mirror.fetch([sha])
        os.utime(mirror.folder, (0, 0))
    copy = used.fetch([sha])
    prune(mirrors, datetime.now(UTC) - timedelta(days=1))
    assert (list(mirrors.iterdir()), copy.resolve(sha)) == ([used.folder], sha)
