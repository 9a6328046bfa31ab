"""GitLab's own client works against the fake, so the fake is not merely what our client expects."""

import json
import os
import subprocess

import pytest

from tests.fakes.gitlab import FakeGitLab

MERGE = "projects/acme%2Fweb%2Fshop/merge_requests/31"


@pytest.fixture
def gitlab(repo):
    repo.commit("Start", {"cart.py": "one\n"})
    repo.git("switch", "-qc", "cart")
    repo.commit("Edit", {"cart.py": "one\ntwo\n"})
    with FakeGitLab(repo.path, "acme/web/shop") as gitlab:
        gitlab.open_pull("cart", title="Round totals")
        yield gitlab


@pytest.fixture
def glab(gitlab, repo, tmp_path):
    host = gitlab.url.removeprefix("http://")
    config = tmp_path / "glab" / "config.yml"
    config.parent.mkdir()
    hosts = {"127.0.0.1": {"api_host": host, "api_protocol": "http", "token": gitlab.TOKEN}}
    config.write_text(json.dumps({"host": "127.0.0.1", "check_update": False, "telemetry": False, "hosts": hosts}))
    config.chmod(0o600)
    repo.git("remote", "add", "origin", f"http://127.0.0.1/{gitlab.repository}.git")
    quiet = {"GLAB_CHECK_UPDATE": "false", "GLAB_SEND_TELEMETRY": "false"}
    environ = os.environ | quiet | {"GLAB_CONFIG_DIR": str(config.parent), "GITLAB_HOST": "127.0.0.1"}

    def glab(*args, stdin=""):
        done = subprocess.run(["glab", *args], cwd=repo.path, env=environ, input=stdin, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return glab


def test_glab_comments_and_its_quick_action_runs(gitlab, glab):
    glab("mr", "note", "31", "--message", "Looks right\n/approve")
    assert ([note["body"] for note in gitlab.pulls[31].comments], gitlab.quick_actions) == (
        ["Looks right"],
        ["/approve"],
    )


def test_glab_follows_the_pages(gitlab, glab):
    for number in range(120):
        gitlab.add_comment(gitlab.pulls[31], f"Comment {number}")
    assert glab("api", "--paginate", f"{MERGE}/notes").count('"Comment ') == 120


def test_glab_opens_and_resolves_a_thread(gitlab, glab):
    position = json.loads(glab("api", MERGE))["diff_refs"]
    position |= {"position_type": "text", "old_path": "cart.py", "new_path": "cart.py", "new_line": 2}
    sent = json.dumps({"body": "Here", "position": position})
    as_json = ("--input", "-", "--header", "Content-Type: application/json")
    thread = json.loads(glab("api", "-X", "POST", f"{MERGE}/discussions", *as_json, stdin=sent))
    glab("api", "-X", "PUT", f"{MERGE}/discussions/{thread['id']}", "-F", "resolved=true")
    assert [(note["line"], note["resolved"]) for note in gitlab.pulls[31].review_comments] == [(2, True)]


def test_glab_downloads_a_branchs_artifacts(gitlab, glab, repo):
    gitlab.add_job(gitlab.add_pipeline("main"), "test", {"result.json": "{}"})
    glab("job", "artifact", "main", "test")
    assert (repo.path / "result.json").read_text() == "{}"
