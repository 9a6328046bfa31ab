from contextlib import nullcontext

import pytest
from werkzeug.serving import make_ssl_devcert

from bot.errors import ProviderError
from bot.providers import current_forge, current_job
from bot.providers.forge import MergedChange
from bot.providers.gitlab.api import Access, Api
from bot.providers.gitlab.forge import GitLabForge, project_links
from bot.review.change import MARK
from bot.review.links import Links
from bot.review.writes import (
    Finding,
    FindingDelete,
    FindingEdit,
    ResolveWrite,
    ReviewWrite,
    SummaryDelete,
    SummaryWrite,
)
from tests.fakes import gitlab_contracts
from tests.fakes.gitlab import FakeGitLab
from tests.fakes.server import FakeServer, reply, route

OURS = f"{MARK}x -->\nText"


def connect(environ):
    return current_forge(current_job(environ), environ)


@pytest.fixture
def forge(gitlab, pull):
    return GitLabForge(Access(gitlab.api_url, gitlab.repository, gitlab.TOKEN), pull.number, Links(gitlab.repository))


def comment_on(forge, path, line):
    file = forge.diff()[path]
    forge.write(ReviewWrite(forge.head(), "", [Finding(path, line, OURS, file.old_path, file.hunk(line).get(line))]))


@pytest.mark.parametrize(
    ("path", "line", "old_path", "old_line"),
    [
        ("cart.py", 10, "cart.py", None),
        ("cart.py", 9, "cart.py", 9),
        ("cart.py", 13, "cart.py", 11),
        ("né w.py", 20, "old.py", None),
        ("né w.py", 21, "old.py", 21),
    ],
)
def test_added_context_and_renamed_lines_take_a_comment(forge, pull, path, line, old_path, old_line):
    comment_on(forge, path, line)
    [position] = [comment["position"] for comment in pull.review_comments]
    assert {"new_path": path, "new_line": line, "old_path": old_path, "old_line": old_line}.items() <= position.items()


def test_line_outside_the_diff_is_rejected(forge):
    with pytest.raises(ProviderError, match="line_code") as raised:
        comment_on(forge, "cart.py", 30)
    assert raised.value.cause == "rejected"


def test_diff_of_a_new_merge_request_is_waited_for(forge, pull):
    pull.preparing = 1
    assert set(forge.diff()) == {"cart.py", "né w.py"}


def test_finding_is_not_placed_on_another_commits_diff(shop, forge, pull):
    forge.diff()
    with pytest.raises(ProviderError, match="not that of"):
        forge.write(ReviewWrite(shop.commit("Later"), "", [Finding("cart.py", 10, OURS, "cart.py")]))
    assert not pull.review_comments


def test_diff_is_read_past_its_first_page_and_a_file_that_is_too_large_shows_no_line(shop, forge):
    shop.commit("Many", {f"f{number}.py": f"{number}\n" for number in range(120)} | {"big.py": "x\n" * 80_000})
    diff = forge.diff()
    assert (len(diff), diff["big.py"].hunks, diff["f99.py"].hunks) == (123, [], [{1: None}])


def test_only_our_own_marked_notes_are_ours_on_whichever_page(gitlab, forge, pull):
    forge.write(SummaryWrite(f"{OURS} first"))
    for _ in range(110):
        gitlab.add_comment(pull, OURS)
    forge.write(SummaryWrite("No mark"))
    forge.write(SummaryWrite(f"{OURS} second"))
    comment_on(forge, "cart.py", 10)
    first, second = forge.comments()
    forge.write(SummaryWrite(f"{OURS} edited", replaces=first.id))
    forge.write(SummaryDelete(second.id))
    assert [comment.body for comment in forge.comments()] == [f"{OURS} edited"]
    assert len(forge.threads()) == 1


def test_threads_are_edited_resolved_reopened_and_deleted(gitlab, forge, pull):
    comment_on(forge, "cart.py", 10)
    comment_on(forge, "cart.py", 11)
    gitlab.reply_to(pull, pull.review_comments[0], "Why?")
    answered, lone = forge.threads()
    assert (answered.answered, lone.answered, answered.resolved) == (True, False, False)
    for write in (FindingEdit(answered, f"{OURS}!"), ResolveWrite([answered]), FindingDelete(lone)):
        forge.write(write)
    assert [(t.comment.body, t.resolved, t.resolved_by_us) for t in forge.threads()] == [(f"{OURS}!", True, True)]
    forge.write(ResolveWrite([answered], resolved=False))
    assert not forge.threads()[0].resolved
    connect(gitlab.ci_environment(pull, token=gitlab.PERSONAL_TOKEN)).write(ResolveWrite([answered]))
    assert [(thread.resolved, thread.resolved_by_us) for thread in forge.threads()] == [(True, False)]


def test_job_token_finds_the_merged_change_of_a_commit(shop, gitlab, pull):
    forge, sha = connect(gitlab.ci_environment(token=None)), shop.git("rev-parse", "cart")
    assert (forge.merged_change(sha), forge.merged_change("1" * 40)) == (None, None)
    gitlab.mark_merged(pull, sha)
    assert forge.merged_change(sha) == MergedChange("acme/web/shop!31", "Round totals\ncart\nSHOP-42")


@pytest.mark.parametrize("token", [None, FakeGitLab.JOB_TOKEN, FakeGitLab.READ_ONLY_TOKEN, "expired", "to\nken", "é"])
def test_token_that_cannot_post_is_told_which_one_can(gitlab, pull, token):
    with pytest.raises(ProviderError, match=r"WHYRED_GITLAB_TOKEN .* access token with the `api` scope"):
        connect(gitlab.ci_environment(pull, token=token)).write(SummaryWrite(OURS))


@pytest.mark.parametrize(("ours", "login"), [(FakeGitLab.TOKEN, "project_42_bot"), (None, "maintainer")])
def test_our_own_variable_outranks_gitlab_token(gitlab, pull, ours, login):
    environ = gitlab.ci_environment(pull, token=ours) | {"GITLAB_TOKEN": f"{gitlab.PERSONAL_TOKEN}\r\n"}
    connect(environ).write(SummaryWrite(OURS))
    assert pull.comments[0]["author"]["username"] == login


@pytest.mark.parametrize("fork", [False, True])
def test_job_posts_to_the_target_project_even_after_a_rename(gitlab, pull, fork):
    environ = gitlab.ci_environment(pull, fork=fork)
    gitlab.rename("acme/store")
    connect(environ).write(SummaryWrite(OURS))
    assert len(pull.comments) == 1


@pytest.mark.parametrize(("wait", "sent"), [("0", [429, 201]), ("3600", [429])])
def test_short_rate_limit_is_waited_out_and_a_long_one_is_not(gitlab, forge, wait, sent):
    gitlab.fail("POST", "/notes", 429, times=1, headers={"Retry-After": wait})
    with nullcontext() if 201 in sent else pytest.raises(ProviderError, match="rate limit"):
        forge.write(SummaryWrite(OURS))
    assert [seen.status for seen in gitlab.writes] == sent


def test_server_error_repeats_a_read_and_never_a_write(gitlab, forge, pull):
    gitlab.fail("POST", "/notes", 502, landed=True)
    gitlab.fail("GET", "/notes", 502, times=1)
    with pytest.raises(ProviderError) as raised:
        forge.write(SummaryWrite(OURS))
    assert (raised.value.cause, len(forge.comments())) == ("unavailable", 1)


@pytest.mark.parametrize("variable", ["WHYRED_GITLAB_CA_BUNDLE", "CI_SERVER_TLS_CA_FILE"])
def test_private_authority_is_trusted_once_it_is_named(shop, tmp_path, variable):
    tls = make_ssl_devcert(str(tmp_path / "ca"), host="localhost")
    with FakeGitLab(shop.path, tls=tls) as gitlab:
        environ = gitlab.ci_environment(gitlab.open_pull("cart"))
        with pytest.raises(ProviderError, match=r"not trusted.*WHYRED_GITLAB_CA_BUNDLE"):
            connect(environ).head()
        with pytest.raises(ProviderError, match="not a readable CA bundle"):
            connect(environ | {variable: str(tmp_path / "absent.pem")}).head()
        assert connect(environ | {variable: tls[0]}).head() == shop.git("rev-parse", "cart")


class Storage(FakeServer):
    @route("GET", "/file")
    def get_file(self, request):
        return reply([name for name in ("Job-Token", "Authorization", "Private-Token") if name in request.headers])


@pytest.mark.parametrize("is_job_token", [False, True])
def test_token_does_not_follow_a_redirect_to_object_storage(gitlab, is_job_token):
    api = Api(Access(gitlab.api_url, "42", "token", is_job_token))
    with Storage() as storage:
        gitlab.fail("GET", "/artifacts", 302, headers={"Location": f"{storage.url}/file"})
        assert api.download("/projects/42/jobs/1/artifacts", 100) == b"[]"
        with pytest.raises(ProviderError, match="larger than"):
            api.download("/projects/42/jobs/1/artifacts", 1)


def test_links_lead_to_gitlabs_pages():
    links = project_links("https://example.com/gitlab/", "acme/web/shop")
    home = "https://example.com/gitlab/acme/web/shop/-"
    assert links.change("acme/web/shop!7") == f"{home}/merge_requests/7"
    assert links.file("a" * 7, "cart.py", 3) == f"{home}/blob/aaaaaaa/cart.py#L3"


class Recordings(FakeServer):
    """Answers as gitlab.com once did."""

    @route("GET", "/<path:path>")
    def replay(self, request, path):
        files = sorted((gitlab_contracts.FOLDER / "replies").glob("danger.*"))
        recorded = [each for file in files for each in gitlab_contracts.read(file)]
        return reply(next(each["response"] for each in recorded if each["path"].replace("%2F", "/") == f"/{path}"))


if gitlab_contracts.FOLDER:

    def test_recorded_replies_are_read():
        with Recordings() as recordings:
            forge = GitLabForge(Access(f"{recordings.url}/api/v4", "gitlab-org/gitlab-foss", "token"), 27117, Links())
            assert len(forge.head()) == 40
            assert any(file.hunks for file in forge.diff().values())
            assert (forge.comments(), forge.threads()) == ([], [])
