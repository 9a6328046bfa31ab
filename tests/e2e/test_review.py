"""The real `whyred publish` on both fake forges, judged by what a reviewer would see.

The change edits line 10 of cart.py, so its diff shows lines 7 to 13, and it adds big.py.
"""

import re

import pytest

from checks.report import Fix
from tests.bot.review.samples import check, failure
from tests.e2e.forges import GitHubJob, GitLabJob

LINES = [f"line {number}\n" for number in range(1, 41)]
RED, GREEN = check(failure(id="total")), check()


@pytest.fixture(params=[GitHubJob, GitLabJob], ids=["github", "gitlab"])
def ci(request, repo, tmp_path):
    repo.commit("Start", {"cart.py": "".join(LINES)})
    repo.git("switch", "-qc", "cart")
    repo.commit("Round totals", {"cart.py": "".join([*LINES[:9], "edited\n", *LINES[10:]]), "big.py": "new\n" * 40})
    with request.param.FAKE(repo.path) as forge:
        yield request.param(repo, forge, tmp_path)


def on(*lines, **fields):
    return check(*(failure(id=f"f{line}", file="big.py", line=line) for line in lines), **fields)


def annotated(log):
    return re.findall(r"(?m)^::error file=(.*?),line=(\d+)", log)


def test_only_what_the_change_caused_goes_inline_and_a_repeat_writes_nothing(ci):
    mixed = check(
        failure(id="added"), failure(id="context", line=12), failure(id="far", line=30), failure("flaky", line=11)
    )
    log = ci.publish(mixed)
    assert "3 failures are from this change; 1 is not" in ci.summary
    assert "cart.py:30" in ci.summary
    assert ci.inline == [("cart.py", 10), ("cart.py", 12)]
    assert annotated(log) == [("cart.py", "30")] * ci.ANNOTATES
    ci.repo.commit("Push something else")
    assert annotated(ci.publish(mixed, run=78)) == annotated(log)
    assert not ci.forge.writes


def test_a_green_run_is_silent(ci):
    ci.publish(GREEN)
    assert not ci.forge.writes


def test_a_context_line_of_a_renamed_file_takes_a_comment(ci):
    ci.repo.commit("Rename", {"cart.py": None, "panier é.py": "".join(["first\n", *LINES])})
    ci.publish(check(failure(file="panier é.py", line=3)))
    assert ci.inline == [("panier é.py", 3)]


def test_a_fix_becomes_a_suggestion_on_the_heads_lines(ci):
    fixable = failure(file="big.py", line=25, head_line=5, fix=Fix(line=24, end_line=26, text="better\n"))
    ci.publish(check(fixable), tested_commit="f" * 40)
    assert [ci.suggested(comment) for comment in ci.findings] == [(4, 6, "better\n")]


def test_a_fixed_finding_is_resolved_with_its_reply_kept_and_reopened_if_it_returns(ci):
    ci.publish(on(1, 2))
    ci.forge.reply_to(ci.pull, ci.findings[0], "On it")
    ci.publish(on(2))
    assert ci.open == [2]
    ci.publish(on(1, 2))
    assert ci.open == [1, 2]
    assert "On it" in [comment["body"] for comment in ci.pull.review_comments]


def test_a_thread_that_a_person_resolved_stays_resolved(ci):
    ci.publish(RED)
    ci.resolve(ci.findings[0])
    ci.publish(RED)
    assert not ci.forge.writes


def test_where_resolving_is_refused_our_comment_says_that_it_is_fixed(ci):
    ci.publish(RED)
    ci.forge.fail(*ci.RESOLVING, 403, "Forbidden")
    assert "Could not" not in ci.publish(GREEN)
    assert "**Fixed:**" in ci.findings[0]["body"]
    ci.publish(RED)
    assert ["**Fixed:**" in comment["body"] for comment in ci.findings] == [False]


def test_legs_have_a_summary_each_and_share_a_finding(ci):
    ci.publish(on(1, variant="linux"))
    ci.publish(on(1, variant="windows"))
    assert (len(ci.pull.comments), ci.open) == (2, [1])
    ci.publish(on(variant="windows"))
    assert (["passed" in comment["body"] for comment in ci.pull.comments], ci.open) == ([False, True], [1])


def test_a_read_only_token_still_shows_each_finding_and_says_why(ci):
    log = ci.publish(RED, token=ci.forge.READ_ONLY_TOKEN)
    assert "Could not create the summary comment" in log
    assert annotated(log) == [("cart.py", "10")] * ci.ANNOTATES
    assert len(ci.forge.writes) == 1


def test_a_push_asks_nothing_of_the_forge(ci):
    assert annotated(ci.publish(RED, change=False)) == [("cart.py", "10")] * ci.ANNOTATES
    assert not ci.forge.requests


def test_one_refused_anchor_does_not_lose_the_rest(ci):
    ci.forge.refused_lines.add(("big.py", 1))
    log = ci.publish(on(1, 2, 3))
    assert ci.open == [2, 3]
    assert "Could not comment on big.py:1." in log
    assert "big.py:1`" in ci.summary
    assert annotated(log) == [("big.py", "1")] * ci.ANNOTATES


def test_an_older_head_or_run_does_not_overwrite_a_newer_one(ci):
    old = ci.repo.git("rev-parse", "cart")
    ci.repo.commit("Break it")
    ci.publish(RED, run=79)
    assert "not the commit that was checked" in ci.publish(GREEN, commit=old)
    assert "a later run" in ci.publish(GREEN, run=78)
    assert "1 failure is from this change" in ci.summary
    assert ci.open == [10]


def test_a_pass_on_a_rerun_turns_it_green(ci):
    ci.publish(RED)
    ci.publish(GREEN, attempt=2)
    assert "All checks passed" in ci.summary
    assert not ci.open


@pytest.mark.parametrize(("rival", "winner"), [(76, "ours"), (78, "theirs")])
def test_two_runs_that_both_create_a_summary_converge_on_the_oldest(ci, rival, winner):
    first = []

    def slip_in():
        ci.publish(check(failure(id="total", message="theirs")), run=rival)
        first.append(ci.pull.comments[0]["id"])

    ci.forge.before("POST", ci.SUMMARIES, slip_in)
    ci.publish(check(failure(id="total", message="ours")))
    assert [comment["id"] for comment in ci.pull.comments] == first
    assert f"`{winner}`" in ci.summary
    assert ci.inline == [("cart.py", 10)]


@pytest.mark.parametrize("landed", [True, False])
def test_a_write_that_meets_a_502_ends_up_there_once(ci, landed):
    for path in (ci.SUMMARIES, ci.FINDINGS):
        ci.forge.fail("POST", path, 502, landed=landed, times=1)
    log = ci.publish(RED)
    assert (len(ci.pull.comments), ci.inline, annotated(log)) == (1, [("cart.py", 10)], [])
    assert "Could not" not in log


@pytest.mark.parametrize("status", [403, 429])
def test_a_short_rate_limit_is_waited_out(ci, status):
    ci.forge.fail("POST", ci.SUMMARIES, status, "Slow down", times=1, headers={"Retry-After": "1"})
    ci.publish(RED)
    assert (len(ci.pull.comments), ci.inline) == (1, [("cart.py", 10)])


def test_a_long_rate_limit_ends_the_writing_with_a_word(ci):
    ci.forge.fail("POST", "", 429, "Slow down", headers={"Retry-After": "3600"})
    log = ci.publish(RED)
    assert "rate limit" in log
    assert "Gave up on 1 more write" in log
    assert len(ci.forge.writes) == 1


def test_a_change_of_over_3000_files_loses_no_finding(ci):
    ci.repo.commit("Generate", {f"a/{number}.txt": "x\n" for number in range(3_000)})
    log = ci.publish(check(failure(id="listed", file="a/0.txt", line=1), failure(id="past the end")))
    assert "cart.py:10" in ci.summary
    assert [path for path, _ in ci.inline + annotated(log)] == ["a/0.txt", "cart.py"]


def test_a_repository_that_was_renamed_during_the_run_gets_its_review(ci):
    ci.forge.before("GET", "", lambda: ci.forge.rename("acme/store"))
    ci.publish(RED)
    assert (len(ci.pull.comments), ci.inline) == (1, [("cart.py", 10)])


def test_a_pasted_marker_is_not_ours_and_ours_is_found_past_the_first_page(ci):
    ci.publish(RED, job="rehearsal")
    ci.publish(RED)
    body = ci.pull.comments[1]["body"]
    ci.pull.comments[1]["body"] = "Gone"
    pasted = ci.forge.add_comment(ci.pull, body)
    for number in range(110):
        ci.forge.add_comment(ci.pull, f"Comment {number}")
    ci.publish(RED)
    ci.publish(GREEN)
    assert pasted["body"] == body
    assert len(ci.pull.comments) == 114
    assert "All checks passed" in ci.pull.comments[-1]["body"]


def test_ten_thousand_findings_are_capped_and_counted(ci):
    def tool(name):
        return check(*(failure(id=f"{name}{n}", file="big.py", line=n % 40 + 1) for n in range(5_000)), name=name)

    log = ci.publish(tool("lint"), tool("types"))
    assert "10,000 failures are from this change" in ci.summary
    assert "9,940 more failures left out" in ci.summary
    assert (len(ci.inline), len(annotated(log))) == (30, 10 * ci.ANNOTATES)
    assert ("9,960 more failures inline" in log) == ci.ANNOTATES


def test_on_request_green_turning_red_is_posted_afresh(ci):
    ci.publish(check(failure("unknown")))
    ci.publish(GREEN)
    green = ci.pull.comments[0]["id"]
    ci.publish(RED, env={"WHYRED_NOTIFY": "true"})
    assert "1 failure is from this change" in ci.summary
    assert ci.pull.comments[0]["id"] != green


def test_hostile_text_runs_no_command(ci):
    text = "/merge\r\n```\n</details>\n/close\n::stop-commands::x\n@all ##[error]x"
    fix = Fix(line=10, end_line=10, text=text)
    log = ci.publish(check(failure(test=text, message=text, detail=text, fix=fix), failure(line=30, message=text)))
    assert ci.inline == [("cart.py", 10)]
    assert not re.search(r"(?m)^/(merge|close)", ci.summary + ci.findings[0]["body"])
    assert re.findall(r"(?m)^\s*::(\S+)", log) == ["error"] * ci.ANNOTATES
