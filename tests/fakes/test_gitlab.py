"""The fake refuses what GitLab refuses; otherwise the tests that rely on it prove nothing."""

import pytest
import requests

from tests.fakes import gitlab_contracts
from tests.fakes.gitlab import FakeGitLab

MERGE = "/projects/acme%2Fshop/merge_requests/31"
LINES = [f"line {number}\n" for number in range(1, 41)]


@pytest.fixture
def gitlab(repo):
    repo.commit("Start", {"old.py": "".join(LINES)})
    repo.git("switch", "-qc", "cart")
    repo.commit("Edit", {"old.py": None, "cart.py": "".join([*LINES[:9], "one\n", "two\n", *LINES[10:]])})
    with FakeGitLab(repo.path) as gitlab:
        gitlab.open_pull("cart")
        yield gitlab


def call(gitlab, method, path, body=None, token=FakeGitLab.TOKEN):
    header = "Job-Token" if token == gitlab.JOB_TOKEN else "Private-Token"
    return requests.request(method, gitlab.api_url + path, json=body, headers={header: token})


@pytest.mark.parametrize(
    ("anchor", "status"),
    [
        ({"new_line": 10}, 201),
        ({"old_line": 10}, 201),
        ({"new_line": 12, "old_line": 11}, 201),
        ({"new_line": 12}, 400),
        ({"new_line": 12, "old_line": 12}, 400),
        ({"new_line": 10, "old_line": 10}, 400),
        ({"new_line": 31, "old_line": 30}, 400),
        ({"new_line": 10, "old_path": "cart.py"}, 400),
        ({"new_line": 10, "start_sha": "1" * 40}, 400),
    ],
)
def test_position_must_be_exactly_a_line_of_the_diff(gitlab, anchor, status):
    position = call(gitlab, "GET", MERGE).json()["diff_refs"]
    position |= {"position_type": "text", "old_path": "old.py", "new_path": "cart.py"} | anchor
    assert call(gitlab, "POST", f"{MERGE}/discussions", {"body": "Here", "position": position}).status_code == status
    assert len(gitlab.pulls[31].review_comments) == (status == 201)


@pytest.mark.parametrize(
    ("body", "ran", "status"),
    [
        ("Text\n/merge", ["/merge"], 201),
        ("/CLO\rSE", ["/CLOSE"], 202),
        ("```\n```\n/approve\n```", ["/approve"], 201),
        ("````\n```\n/approve\n````", [], 201),
        ("> /merge\n\n\\/merge\n/usr/bin/python", [], 201),
    ],
)
def test_quick_actions_run_outside_code_and_quotes(gitlab, body, ran, status):
    assert call(gitlab, "POST", f"{MERGE}/notes", {"body": body}).status_code == status
    assert gitlab.quick_actions == ran


@pytest.mark.parametrize(
    ("token", "method", "path", "status"),
    [
        (FakeGitLab.JOB_TOKEN, "GET", f"{MERGE}/notes", 200),
        (FakeGitLab.JOB_TOKEN, "POST", f"{MERGE}/notes", 401),
        (FakeGitLab.JOB_TOKEN, "GET", f"{MERGE}/diffs", 401),
        (FakeGitLab.JOB_TOKEN, "GET", "/projects/42/pipelines", 401),
        (FakeGitLab.READ_ONLY_TOKEN, "POST", f"{MERGE}/notes", 403),
        ("expired", "GET", MERGE, 401),
        (FakeGitLab.TOKEN, "GET", "/projects/42/merge_requests/9031", 404),
    ],
)
def test_each_token_has_its_own_rights(gitlab, token, method, path, status):
    assert call(gitlab, method, path, {"body": "x"}, token).status_code == status


def test_notes_come_in_pages_newest_first_with_system_notes(gitlab):
    for number in range(20):
        gitlab.add_comment(gitlab.pulls[31], f"Comment {number}")
    first = call(gitlab, "GET", f"{MERGE}/notes")
    last = requests.get(first.links["next"]["url"], headers=first.request.headers)
    assert (first.json()[0]["body"], [note["system"] for note in last.json()], last.links) == ("Comment 19", [True], {})


def test_new_notes_are_limited(gitlab):
    gitlab.notes_left = 1
    assert [call(gitlab, "POST", f"{MERGE}/notes", {"body": "x"}).status_code for _ in range(2)] == [201, 429]


def test_old_name_of_a_project_can_be_read_but_not_written(gitlab):
    gitlab.rename("acme/store")
    assert call(gitlab, "GET", MERGE).json()["iid"] == 31
    assert call(gitlab, "POST", f"{MERGE}/notes", {"body": "x"}).status_code == 405


if gitlab_contracts.FOLDER:

    def test_request_that_breaks_the_description_is_noticed(gitlab):
        call(gitlab, "GET", f"{MERGE}/diffs?perpage=5")
        call(gitlab, "POST", f"{MERGE}/notes", {"body": "x", "note": "x"})
        noticed, gitlab.violations = gitlab.violations, []
        assert len(noticed) == 2
