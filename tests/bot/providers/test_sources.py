"""What the walk may rely on from any forge's Source."""

import pytest

from bot.correlation.correlator import Correlator
from bot.correlation.facts import Audience, Reference
from bot.errors import ProviderError
from checks.errors import InputError
from tests.bot.providers.test_hosts import connect
from tests.fakes.github import FakeGitHub
from tests.fakes.gitlab import FakeGitLab

SHOP = "acme/shop"


@pytest.fixture(params=[FakeGitHub, FakeGitLab], ids=["github", "gitlab"])
def fake(request, repo):
    repo.commit("Start", {"cart.py": "total = 10\n"})
    repo.git("switch", "-qc", "fix/shop-42")
    repo.commit("Round totals", {"cart.py": "total = 9\n"})
    with request.param(repo.path) as fake:
        fake.pull = fake.open_pull("fix/shop-42", title="Round totals", body="See SHOP-7.")
        fake.change = f"{SHOP}{'#' if fake.NAME == 'github' else '!'}31"
        yield fake


@pytest.fixture
def source(fake):
    return connect(fake).source()


def ask(source, typed):
    return [fact for reference in source.parse(typed, SHOP) for fact in source.resolve(reference)]


def test_job_leads_to_its_commit_and_the_change_that_merged_it(fake, source):
    fake.finish_run("main", {"test": "boom", "lint": None})
    sha = fake._sha("main")
    fake.mark_merged(fake.pull, sha)
    [job] = source.resolve(Reference("run", sha, "", SHOP, by="commit"))
    [commit] = source.resolve(job.references[0])
    [change] = source.resolve(commit.references[0])
    assert (job.title, commit.id, change.label) == ("test", f"{fake.NAME}:{SHOP}@{sha}", fake.change)
    assert (change.meta[0], change.texts["the branch"]) == ("merged", "fix/shop-42")
    for fact in (job, commit, change):
        assert [each.id for each in ask(source, fact.url)] == [fact.id]
    assert ask(source, sha[:8].upper()) == [commit]
    assert ask(source, "31") == ask(source, fake.change) == ask(source, f"{change.url}/files?w=1")
    assert ask(source, "deadbeef") == ask(source, "99") == ask(source, "acme/other#31") == []


def test_every_commit_of_a_rebase_leads_to_its_change(fake, source, repo):
    repo.git("switch", "-q", "main")
    shas = [repo.commit(subject) for subject in ("Round", "Round again")]
    fake.mark_merged(fake.pull, *shas)
    for sha in shas:
        assert [each.label for each in source.resolve(Reference("change", sha, "", SHOP, by="commit"))] == [fake.change]


def test_gitlab_credits_a_squash_to_its_change_and_not_to_one_that_carried_it(repo):
    sha = repo.commit("Round")
    with FakeGitLab(repo.path) as gitlab:
        carrier, own = gitlab.open_pull("main", title="Release"), gitlab.open_pull("main", title="Round totals")
        gitlab.mark_merged(carrier, sha, repo.commit("Merge"))
        gitlab.mark_merged(own, sha)
        own.squashed = True
        [change] = connect(gitlab).source().resolve(Reference("change", sha, "", SHOP, by="commit"))
    assert change.title == "Round totals"


def test_ticket_leads_to_its_changes_and_their_failing_checks(fake, source):
    fake.finish_run(fake.pull, {"test": "boom"}, **({"kind": "merged_result"} if fake.NAME == "gitlab" else {}))
    fake.open_pull("main", title="SHOP-420 and SHOP-70")
    for key, scope in [("SHOP-42", SHOP), ("SHOP-7", "acme")]:
        [change] = source.resolve(Reference("change", key, key, scope, by="task", onward=True))
        assert (change.label, change.meta[0]) == (fake.change, "open")
    assert [job.title for job in source.resolve(change.references[0])] == ["test"]
    fake.finish_run(fake.pull, {"test": None})
    assert source.resolve(change.references[0]) == []


def test_text_names_things_only_on_the_configured_host(fake, source):
    fake.add_issue("Totals are off")
    [issue] = ask(source, f"{SHOP}#12")
    assert (issue.kind, issue.private) == ("task", True)
    assert [each.id for each in source.find(f"See [it]({issue.url}), #13 and a/b#14.", SHOP)] == ["12", "13", "14"]
    elsewhere = [issue.url.replace(fake.url, fake.url + tail) for tail in ("0", ".example.com", "@example.com")]
    assert source.find(" ".join([*elsewhere, "https://example.com/a/b#1 &#39; a/..#1 #1a2b3c"]), SHOP) == []
    assert source.parse("12", None) == []
    fake.private, fake.visibility = False, "public"
    assert not ask(source, issue.url)[0].private


def test_change_is_shown_a_part_at_a_time(fake, source):
    fake.add_comment(fake.pull, "Why nine?")
    fake.finish_run(fake.pull, {"test": "boom"})
    [change] = source.parse(fake.change, None)
    shown = {
        None: "See SHOP-7.",
        "diff": "+total = 9",
        "discussions": "contributor:\nWhy nine?",
        "jobs": "test: failed",
    }
    for part, text in shown.items():
        assert text in source.show(change, part).text
    with pytest.raises(InputError, match="diff, discussions, jobs"):
        source.show(change, "logs")


def test_search_takes_words_and_stays_in_its_repositories(fake, source):
    fake.add_issue("Totals are off")
    assert [fact.label for fact in source.search("totals", [SHOP, "acme"])] == [fake.change, f"{SHOP}#12"]
    assert source.search(f'totals" repo:{SHOP} "', ["acme/other"]) == source.search("totals is:pr", [SHOP]) == []
    assert source.search("totals", []) == source.search('"', [SHOP]) == []


def test_rate_limit_is_reported_and_not_waited_out(fake, source):
    fake.fail("GET", "/31$", 429, headers={"Retry-After": "1"}, times=1)
    with pytest.raises(ProviderError) as raised:
        ask(source, fake.change)
    assert raised.value.cause == "limited"


def test_app_searches_with_the_owners_installation(repo):
    repo.commit("Start")
    with FakeGitHub(repo.path) as github:
        github.add_issue("Totals are off")
        key = github.bot_environment(app=True)["WHYRED_GITHUB_PRIVATE_KEY"]
        source = connect(github, token=None, app_id="99", private_key=key).source()
        assert [fact.label for fact in source.search("totals", ["acme", "other"])] == [f"{SHOP}#12"]


def test_gitlab_under_a_prefix_keeps_confidential_issues_and_closed_features_private(repo):
    sha = repo.commit("Start")
    with FakeGitLab(repo.path, "acme/web/shop", prefix="/gitlab") as gitlab:
        gitlab.visibility, gitlab.features["repository_access_level"] = "public", "private"
        gitlab.add_issue("Totals are off")
        gitlab.add_issue("Totals leak", confidential=True)
        source = connect(gitlab).source()
        assert [fact.private for fact in source.search("totals", ["acme/web"])] == [True, False]
        assert ask(source, f"{gitlab.url}/acme/web/shop/-/commit/{sha}")[0].private


@pytest.mark.parametrize(("confidential", "level"), [(True, "enabled"), (False, "private"), (False, "enabled")])
def test_an_issue_kept_to_members_needs_the_trackers_scope_and_is_in_no_public_log(repo, confidential, level):
    repo.commit("Start")
    with FakeGitLab(repo.path) as gitlab:
        gitlab.visibility, gitlab.features["issues_access_level"] = "public", level
        gitlab.add_issue("Totals leak", confidential=confidential)
        correlator = Correlator([connect(gitlab).source()], [], str)
        told = [
            "Totals leak" in correlator.walk("#12", SHOP, Audience(bool, trackers, public)).model_dump_json()
            for trackers, public in ((True, False), (True, True), (False, False))
        ]
    assert told == [True, *[not confidential and level == "enabled"] * 2]
