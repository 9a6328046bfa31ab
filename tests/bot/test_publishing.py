"""`whyred publish` against the fake GitHub, judged by what a reviewer would see."""

import json

import pytest
from click.testing import CliRunner

from bot.cli import cli
from checks.report import Evidence, Suspect
from tests.bot.review.samples import check, failure, report
from tests.fakes.github import FakeGitHub

LINES = [f"line {number}\n" for number in range(1, 41)]
RED = check(failure(id="total"))


class Actions:
    """A job on pull request 31, whose diff shows lines 7 to 13 of cart.py and all of big.py."""

    def __init__(self, repo, github, folder):
        self.repo, self.github, self.folder = repo, github, folder
        self.pull = github.open_pull("cart")
        self.page = folder / "page.md"

    def publish(self, *checks, args=(), env=None, event=None, **fields):
        made = report(*checks, **{"commit": self.repo.git("rev-parse", "cart")} | fields)
        (self.folder / "report.json").write_text(made.model_dump_json(), encoding="utf-8")
        (self.folder / "event.json").write_text(json.dumps(self.github.event(self.pull) if event is None else event))
        usual = {
            "GITHUB_ACTIONS": "true",
            "GITHUB_REPOSITORY": "acme/shop",
            "GITHUB_API_URL": self.github.url,
            "GITHUB_SERVER_URL": self.github.url,
            "GITHUB_TOKEN": self.github.TOKEN,
            "GITHUB_JOB": "checks",
            "GITHUB_RUN_ID": "77",
            "GITHUB_EVENT_PATH": str(self.folder / "event.json"),
            "GITHUB_STEP_SUMMARY": str(self.page),
        }
        self.github.requests.clear()
        command = ["publish", str(self.folder / "report.json"), *args]
        done = CliRunner().invoke(cli, command, env=usual | (env or {}), catch_exceptions=False)
        assert done.exit_code == 0, done.output
        return done.output

    @property
    def summary(self):
        (comment,) = self.pull.comments
        return comment["body"]

    @property
    def inline(self):
        return [(comment["path"], comment["line"]) for comment in self.pull.review_comments]

    @property
    def shown(self):
        return self.page.read_text(encoding="utf-8")


@pytest.fixture
def ci(repo, tmp_path, monkeypatch):
    monkeypatch.setattr("time.sleep", lambda seconds: None)
    repo.commit("Start", {"cart.py": "".join(LINES)})
    repo.git("switch", "-qc", "cart")
    repo.commit("Round totals", {"cart.py": "".join([*LINES[:9], "edited\n", *LINES[10:]]), "big.py": "".join(LINES)})
    with FakeGitHub(repo.path) as github:
        yield Actions(repo, github, tmp_path)


def test_a_red_run_gets_one_summary_and_one_review(ci):
    ci.publish(check(failure(id="a"), failure(id="b", line=30), failure("preexisting", id="c", line=11)))
    assert "2 failures are from this change; 1 is not" in ci.summary
    assert "cart.py:30" in ci.summary
    assert ci.inline == [("cart.py", 10)]
    assert "2 failures are from this change" in ci.shown
    assert (len(ci.github.writes), len(ci.github.requests)) == (2, 7)


def test_a_bare_report_is_posted_from_a_job_with_no_event_file(ci, whyred):
    failures = [{"file": "cart.py", "line": 10, "message": "no", "verdict": each} for each in ("new", "preexisting")]
    checks = [{"name": "test", "status": "failed", "failures": failures}]
    bare = {"version": 1, "ok": False, "commit": ci.repo.git("rev-parse", "cart"), "checks": checks}
    (ci.folder / "bare.json").write_text(json.dumps(bare))
    env = {"GITHUB_REPOSITORY": "acme/shop", "GITHUB_REF": "refs/pull/31/merge", "GITHUB_BASE_REF": "main"}
    env |= {"GITHUB_API_URL": ci.github.url, "GITHUB_TOKEN": ci.github.TOKEN}
    assert whyred("publish", ci.folder / "bare.json", env=env).returncode == 0
    assert "Already failing on <code>main</code>" in ci.summary
    assert ci.inline == [("cart.py", 10)]


def test_a_green_run_only_fills_the_job_summary(ci):
    ci.publish(check())
    assert not ci.github.writes
    assert "All checks passed" in ci.shown


def test_a_fix_turns_the_same_comment_green_and_then_all_is_quiet(ci):
    ci.publish(RED)
    ci.repo.commit("Fix")
    ci.publish(check())
    assert "All checks passed" in ci.summary
    ci.publish(check(), check(name="lint"))
    assert not ci.github.writes


@pytest.mark.parametrize("token", [FakeGitHub.TOKEN, FakeGitHub.PERSONAL_TOKEN, FakeGitHub.APP_TOKEN])
def test_a_repeat_with_other_timings_and_links_writes_nothing(ci, token):
    for run, seconds in (("77", "0.91s"), ("78", "12.5s")):
        slow = check(failure(id="total"), output=f"1 failed in {seconds}", duration_ms=int(run))
        ci.publish(slow, env={"GITHUB_RUN_ID": run, "GITHUB_TOKEN": token})
    assert not ci.github.writes
    assert "0.91s" in ci.summary


def test_a_changed_message_updates_the_summary_but_is_not_repeated_inline(ci):
    ci.publish(RED)
    ci.publish(check(failure(id="total", message="assert 8 == 10", line=11)))
    assert "assert 8 == 10" in ci.summary
    assert ci.inline == [("cart.py", 10)]


@pytest.mark.parametrize("login", ["contributor", "other-app[bot]"])
def test_our_comment_is_found_past_a_pasted_marker_and_the_first_page(ci, login):
    ci.publish(RED)
    ours = ci.pull.comments.pop()
    pasted = ci.github.add_comment(ci.pull, ours["body"], login)
    for number in range(150):
        ci.github.add_comment(ci.pull, f"Comment {number}")
    ci.pull.comments.append(ours)
    ci.publish(check())
    assert "All checks passed" in ours["body"]
    assert "All checks passed" not in pasted["body"]


@pytest.mark.parametrize(
    ("variant", "env"), [("windows", {}), ("", {"GITHUB_JOB": "nightly"}), ("", {"WHYRED_STEP": "lint"})]
)
def test_another_leg_job_or_step_leaves_our_summary_alone(ci, variant, env):
    ci.publish(RED)
    ci.publish(check(variant=variant), env=env)
    assert "1 failure is from this change" in ci.summary


def test_an_older_run_does_not_overwrite_a_newer_head(ci):
    old, event = ci.repo.git("rev-parse", "HEAD"), ci.github.event(ci.pull)
    ci.repo.commit("Break it")
    ci.publish(RED)
    said = ci.publish(check(), commit=old, event=event)
    assert not ci.github.writes
    assert "not the commit that was checked" in said


def test_lines_of_a_tested_merge_are_moved_to_the_head(ci):
    ci.publish(check(failure(id="moved", line=25, head_line=12), failure(id="only-in-merge")), tested_commit="f" * 40)
    assert ci.inline == [("cart.py", 12)]
    assert "Could not mark 1 failure inline" in ci.shown


def test_inline_comments_stop_at_thirty_however_often_it_runs(ci):
    many = check(*(failure(id=f"f{line}", file="big.py", line=line) for line in range(1, 41)))
    ci.publish(many)
    ci.publish(many)
    assert (len(ci.inline), len(ci.pull.reviews), ci.github.writes) == (30, 1, [])
    assert "all 40" in ci.pull.reviews[0]["body"]


@pytest.mark.parametrize(("method", "path", "status"), [("POST", "/reviews", 422), ("GET", "/files", 500)])
def test_findings_that_cannot_go_inline_stay_in_the_summary(ci, method, path, status):
    ci.github.fail(method, path, status)
    assert "The findings are in the summary" in ci.publish(RED)
    assert "cart.py:10" in ci.summary
    assert not ci.inline


@pytest.mark.parametrize(
    ("env", "fault", "words"),
    [
        ({"GITHUB_TOKEN": FakeGitHub.READ_ONLY_TOKEN}, None, "pull-requests: write"),
        ({"GITHUB_TOKEN": "expired"}, None, "Bad credentials"),
        ({"GITHUB_TOKEN": ""}, None, "GITHUB_TOKEN is not set"),
        ({"GITHUB_TOKEN": "\ufeffpasted"}, None, "a character that no token has"),
        ({"GITHUB_API_URL": ""}, None, "does not hold the address"),
        ({}, (503, "Unavailable"), "GitHub answered 503"),
        ({}, (403, "You have exceeded a secondary rate limit"), "again later"),
        ({}, (429, "Too Many Requests"), "again later"),
        ({}, (200, "Sign in to the proxy"), "not one that GitHub gives"),
    ],
)
def test_a_forge_that_refuses_costs_only_the_comments(ci, env, fault, words):
    if fault:
        ci.github.fail(".*", "", *fault)
    assert words in ci.publish(RED, env=env)
    assert not ci.pull.comments
    assert "assert 9 == 10" in ci.shown
    assert "Could not" in ci.shown


def test_a_write_that_landed_despite_an_error_is_not_sent_again(ci):
    ci.github.fail("POST", "", 502, landed=True, times=2)
    ci.publish(RED)
    ci.publish(RED)
    assert (len(ci.pull.comments), len(ci.inline)) == (1, 1)


def test_a_rate_limit_is_not_mistaken_for_an_identity(ci):
    personal = {"GITHUB_TOKEN": FakeGitHub.PERSONAL_TOKEN}
    ci.publish(RED, env=personal)
    ci.github.fail("GET", "/user", 403, "Forbidden", headers={"Retry-After": "60"})
    ci.publish(RED, env=personal)
    assert not ci.github.writes


def suspected(*shas):
    suspects = [Suspect(sha=sha, subject="Add tax", confidence="likely", reason="changed tax()") for sha in shas]
    return check(failure("preexisting", suspects=suspects))


def test_a_suspect_is_traced_to_the_pull_request_that_produced_it(ci):
    sha = ci.repo.git("rev-parse", "main")
    for branch in ("release", "shop-37_tax"):
        ci.repo.git("branch", branch, "main")
    ci.github.mark_merged(ci.github.open_pull("release", number=29, title="SHOP-1"), sha, "e" * 40)
    ci.github.mark_merged(ci.github.open_pull("shop-37_tax", number=28, body="For SHOP-38, in UTF-8"), sha)
    ci.publish(suspected(sha), ticket_projects=["SHOP"])
    assert f"([`#28`]({ci.github.url}/acme/shop/pull/28), SHOP-37, SHOP-38)" in ci.summary
    for shown in (ci.summary, ci.shown):
        assert f"/commit/{sha}) → [`#28`]({ci.github.url}/acme/shop/pull/28) → `SHOP-37`, `SHOP-38`\n" in shown
    ci.publish(suspected(sha), ticket_projects=["SHOP"])
    assert not ci.github.writes


def test_a_refused_lookup_is_said_and_not_repeated(ci):
    ci.github.fail("GET", "/commits/", 403)
    said = ci.publish(suspected("a" * 40, "b" * 40))
    assert sum("/commits/" in seen.path for seen in ci.github.requests) == 1
    assert "Could not look up the suspects' changes" in said


def test_lookups_are_bounded_and_an_unknown_commit_is_no_error(ci):
    said = ci.publish(suspected(*(f"{number:040x}" for number in range(1, 50))))
    assert sum("/commits/" in seen.path for seen in ci.github.requests) == 10
    assert "Could not" not in said


def test_secrets_of_the_publishing_step_appear_nowhere(ci):
    secret = "s3cret*with_[markup]"
    leaky = failure(message=f"{'x' * 230}{secret}", detail=secret, evidence=Evidence(reason=f"saw {secret}"))
    said = ci.publish(check(leaky, output=secret), notes=[secret], env={"DEPLOY_TOKEN": secret})
    assert len(ci.github.writes) == 2
    assert "s3cret" not in said + ci.shown + str(ci.github.writes)


def test_a_secret_that_equals_the_commit_does_not_stop_the_comment(ci):
    ci.publish(RED, env={"CACHE_KEY": ci.repo.git("rev-parse", "HEAD")})
    assert ci.inline == [("cart.py", 10)]


def test_the_report_chooses_neither_the_pull_request_nor_a_link(ci):
    lure = failure(evidence=Evidence(reason="see this", url="https://elsewhere.invalid/"))
    run = {"id": "1", "url": "https://elsewhere.invalid/run"}
    ci.publish(check(lure), repository="other/repo", change="other/repo#1", run=run)
    assert "elsewhere" not in ci.summary


def test_a_push_gets_the_job_summary_alone(ci):
    ci.publish(RED, event={})
    assert not ci.github.requests
    assert "assert 9 == 10" in ci.shown


def test_a_dry_run_in_ci_reads_but_does_not_write(ci):
    said = ci.publish(check(failure(detail="::error::boo")), args=["--dry-run"])
    assert "Would post a review with 1 inline comment.\n  cart.py:10" in said
    assert "\n::error" not in said
    assert not ci.github.writes
    assert not ci.page.exists()


def test_reads_do_not_grow_with_findings_or_tools(ci):
    tools = [check(failure(id=f"f{line}", file="big.py", line=line), name=f"tool{line}") for line in range(1, 31)]
    ci.publish(*tools)
    assert (len(ci.inline), len(ci.github.writes), len(ci.github.requests)) == (30, 2, 7)
    ci.publish(*tools)
    assert (len(ci.github.writes), len(ci.github.requests)) == (0, 6)
    ci.publish(*(check(name=tool.name) for tool in tools))
    assert (len(ci.pull.resolved), len(ci.github.writes)) == (30, 2)


@pytest.mark.parametrize("graphql", [True, False])
def test_a_token_that_cannot_resolve_marks_the_comment_once(ci, graphql):
    env = {"GITHUB_TOKEN": FakeGitHub.COMMENTING_TOKEN}
    if not graphql:
        ci.github.fail("POST", "/graphql", 404, "Not Found")
    ci.publish(RED, env=env)
    ci.publish(check(), env=env)
    assert ci.pull.review_comments[0]["body"].endswith("\n**Fixed:** test · `assert 9 == 10`")
    ci.publish(check(), env=env)
    assert not ci.github.writes


def test_a_review_that_is_always_refused_is_given_up(ci):
    ci.github.fail("POST", "/reviews", 422)
    said = ci.publish(check(*(failure(id=f"f{line}", file="big.py", line=line) for line in range(1, 31))))
    assert len(ci.github.writes) == 17
    assert "Gave up" in said
