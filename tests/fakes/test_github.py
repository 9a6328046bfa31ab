"""The fake refuses what GitHub refuses; otherwise the tests that rely on it prove nothing."""

import pytest
import requests

from tests.fakes.github import FakeGitHub

LINES = [f"line {number}\n" for number in range(1, 41)]


@pytest.fixture
def github(repo):
    repo.commit("Start", {"cart.py": "".join(LINES), "old.py": "kept\n"})
    repo.git("switch", "-qc", "cart")
    edited = ["edited\n" if number in (10, 30) else line for number, line in enumerate(LINES, 1)]
    repo.commit("Edit", {"cart.py": "".join(edited), "old.py": None, "né w.py": "kept\n"})
    with FakeGitHub(repo.path) as github:
        github.open_pull("cart")
        yield github


def call(github, method, path, body=None, token=FakeGitHub.TOKEN):
    url = github.url + (path if path == "/user" else f"/repos/acme/shop{path}")
    return requests.request(method, url, json=body, headers={"Authorization": f"Bearer {token}"})


@pytest.mark.parametrize(
    ("anchor", "status"),
    [
        ({"line": 7}, 200),
        ({"line": 13, "start_line": 7}, 200),
        ({"line": 10, "side": "LEFT"}, 200),
        ({"line": 6}, 422),
        ({"line": 14}, 422),
        ({"line": 30, "start_line": 10}, 422),
        ({"line": 10, "start_line": 10}, 422),
        ({"line": 10, "side": "right"}, 422),
        ({"line": 10, "sied": "RIGHT"}, 422),
        ({"line": 1, "path": "né w.py"}, 422),
        ({}, 422),
    ],
)
def test_one_bad_anchor_fails_the_whole_review(github, anchor, status):
    good = {"path": "cart.py", "body": "Here"}
    review = {"event": "COMMENT", "body": "Two", "comments": [good | {"line": 10}, good | anchor]}
    assert call(github, "POST", "/pulls/31/reviews", review).status_code == status
    assert len(github.pulls[31].review_comments) == (2 if status == 200 else 0)


@pytest.mark.parametrize(
    ("token", "method", "path", "body", "status"),
    [
        (FakeGitHub.TOKEN, "GET", "/user", None, 403),
        (FakeGitHub.PERSONAL_TOKEN, "GET", "/user", None, 200),
        ("expired", "GET", "/pulls/31", None, 401),
        (FakeGitHub.READ_ONLY_TOKEN, "GET", "/pulls/31", None, 200),
        (FakeGitHub.READ_ONLY_TOKEN, "POST", "/issues/31/comments", {"body": "x"}, 403),
        (FakeGitHub.TOKEN, "POST", "/issues/31/comments", {"body": "x" * 65_537}, 422),
        (FakeGitHub.TOKEN, "GET", f"/commits/{'0' * 40}/pulls", None, 422),
    ],
)
def test_tokens_and_limits_hold(github, token, method, path, body, status):
    assert call(github, method, path, body, token).status_code == status


def test_lists_come_in_pages(github):
    for number in range(31):
        github.add_comment(github.pulls[31], f"Comment {number}")
    first = call(github, "GET", "/issues/31/comments")
    last = requests.get(first.links["next"]["url"], headers=first.request.headers)
    assert (len(first.json()), len(last.json()), last.links) == (30, 1, {})


def test_files_come_from_git(github):
    edited, renamed = call(github, "GET", "/pulls/31/files").json()
    assert edited["patch"].startswith("@@ -7,7 +7,7 @@")
    assert renamed == {"status": "renamed", "previous_filename": "old.py", "filename": "né w.py"}
