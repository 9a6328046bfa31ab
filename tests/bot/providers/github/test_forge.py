import pytest

from bot.providers.github.api import Api
from bot.providers.github.forge import GitHubForge
from bot.review.links import Links
from bot.review.writes import Finding, ResolveWrite, ReviewWrite


@pytest.fixture(params=["", "/api/v3"], ids=["github.com", "Enterprise Server"])
def forge(request, github):
    return GitHubForge(Api(github.url + request.param, github.TOKEN), Links("acme/shop"), 31)


def test_a_forks_pull_request_is_found_by_owner_branch_and_head(github, forge):
    fork, sha = github.open_pull("cart", fork="someone/shop"), forge.head()
    assert forge.open_change("someone", "cart", sha) == fork.number
    assert forge.open_change("someone", "cart", "f" * 40) is None
    assert forge.open_change("another", "cart", sha) is None


def test_a_run_has_one_neutral_check_which_is_written_when_it_changes(github, forge):
    for title in ("1 failure", "1 failure", "2 failures"):
        forge.neutral_check("whyred", forge.head(), "77", title, f"**{title}**")
    assert [(run["conclusion"], run["output"]["title"]) for run in github.check_runs] == [("neutral", "2 failures")]
    assert [each.method for each in github.writes] == ["POST", "PATCH"]


def test_threads_are_read_past_the_first_page(github, forge):
    findings = [Finding("cart.py", 1, f"<!-- whyred:finding {number} -->", "cart.py") for number in range(101)]
    forge.write(ReviewWrite(forge.head(), "Many", findings))
    github.reply_to(github.pulls[31], github.pulls[31].review_comments[-1], "Thanks")
    forge.write(ResolveWrite(forge.threads()[-1:]))
    states = [(thread.resolved_by_us, thread.answered) for thread in forge.threads()]
    assert states == [(False, False)] * 100 + [(True, True)]
