"""The fake holds requests to GitHub's own OpenAPI description, so every test that uses it is a contract test."""

import json
import os

import pytest
import requests

from tests.fakes.github import FakeGitHub


@pytest.fixture
def github(repo):
    assert FakeGitHub.DESCRIPTION, "WHYRED_TEST_GITHUB_OPENAPI is not set. Run this with scripts/test --all."
    repo.commit("Start")
    repo.git("switch", "-qc", "cart")
    repo.commit("Edit", {"cart.py": "total = 9\n"})
    github = FakeGitHub(repo.path)
    github.open_pull("cart")
    return github


def send(github, method, path, body):
    with github:
        headers = {"Authorization": f"Bearer {github.TOKEN}"}
        return requests.request(method, f"{github.url}/repos/acme/shop{path}", json=body, headers=headers)


def test_a_sound_request_passes(github):
    review = {"event": "COMMENT", "body": "One", "comments": [{"path": "cart.py", "line": 1, "body": "Here"}]}
    assert send(github, "POST", "/pulls/31/reviews", review).status_code == 200


@pytest.mark.parametrize(
    ("method", "path", "body", "words"),
    [
        ("POST", "/issues/31/comments", {}, "'body' is a required property"),
        ("POST", "/pulls/31/reviews", {"event": "comment", "body": "One"}, "'comment' is not one of"),
        ("GET", "/pulls/31/files?perpage=100", None, "unknown query parameter perpage"),
        ("GET", "/pulls/None", None, "'None' is not of type 'integer'"),
        ("PUT", "/issues/31/comments", {"body": "One"}, "no such operation"),
    ],
)
def test_a_request_that_breaks_the_description_fails_the_test(github, method, path, body, words):
    with pytest.raises(AssertionError, match=words):
        send(github, method, path, body)


def test_a_query_that_breaks_the_published_schema_fails_the_test(github):
    sent, headers = {"query": "query { viewer { nickname } }"}, {"Authorization": f"Bearer {github.TOKEN}"}
    with pytest.raises(AssertionError, match="'nickname' on type 'User'"), github:
        requests.post(f"{github.url}/graphql", json=sent, headers=headers)


def test_githubs_own_client_can_page_review_and_resolve(github, execute, tmp_path):
    def gh(path, *args, body=None, status=0):
        (tmp_path / "body.json").write_text(json.dumps(body))
        sent = ["--input", tmp_path / "body.json"] if body else []
        env = {"GH_TOKEN": github.TOKEN, "GH_ENTERPRISE_TOKEN": github.TOKEN, "GH_CONFIG_DIR": str(tmp_path)}
        env |= {"GH_NO_UPDATE_NOTIFIER": "1", "GH_TELEMETRY": "0", "PATH": os.environ["PATH"], "HOME": str(tmp_path)}
        header = f"Authorization: Bearer {github.TOKEN}"
        return execute("gh", "api", github.url + path, "-H", header, *sent, *args, env=env, status=status)

    def review(line):
        return {"event": "COMMENT", "body": "One", "comments": [{"path": "cart.py", "line": line, "body": "Here"}]}

    pull = github.pulls[31]
    for number in range(120):
        github.add_comment(pull, f"Comment {number}")
    with github:
        assert len(gh("/repos/acme/shop/issues/31/comments", "--paginate", "--jq", ".[].id").split()) == 120
        assert "HTTP 422" in gh("/repos/acme/shop/pulls/31/reviews", body=review(9), status=1)
        gh("/repos/acme/shop/pulls/31/reviews", body=review(1))
        id = pull.review_comments[0]["id"]
        mutation = f'mutation {{ resolveReviewThread(input: {{threadId: "T_{id}"}}) {{ thread {{ isResolved }} }} }}'
        assert '"isResolved":true' in gh("/graphql", body={"query": mutation}).replace(" ", "")
        github.rename("acme/store")
        assert gh("/repos/acme/shop/pulls/31", "--jq", ".base.repo.full_name").strip() == "acme/store"
