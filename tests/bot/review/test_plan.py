import re

import pytest
from hypothesis import given

from bot.review.change import Change, Comment, Dialect, Thread
from bot.review.diff import FileDiff, hunks
from bot.review.links import Links
from bot.review.plan import Planner, Writer
from bot.review.writes import FindingDelete, ResolveWrite, SummaryDelete, SummaryWrite
from checks.report import Fix, Run
from tests.bot.review.samples import HEAD, check, failure, report
from tests.checks.text.hostile import hostile, parse

# Lines 9 to 12 are shown, of which 10 and 11 are added; and so is line 30.
PATCH = "@@ -9,3 +9,4 @@ def total():\n kept\n-old\n+new\n+@@ -1 +1 @@\n kept\n@@ -29,0 +30 @@\n+last\n\\ No newline"
DIFF = {"cart.py": FileDiff("cart.py", hunks(PATCH))}
RED = check(failure(id="total"))


def plan(*checks, comments=(), threads=(), job="checks", run=("77", 1), head=HEAD, **fields):
    writer = Writer(job, Run(id=run[0], attempt=run[1]))
    return Planner(report(*checks, **fields), writer, Links(), Dialect()).plan(Change(head, comments, threads, DIFF))


def thread(id="1", **state):
    return Thread(id, Comment(id, plan(RED)[1].findings[0].body), **state)


def test_a_patch_gives_each_shown_line_its_old_number():
    assert hunks(PATCH) == [{9: 9, 10: None, 11: None, 12: 11}, {30: None}]


@pytest.mark.parametrize(
    ("now", "job", "resolved"),
    [
        (check(), "checks", True),
        (check(failure("unknown", id="other")), "checks", True),
        (check(failure("flaky", id="total")), "checks", False),
        (check(failure("unknown", id="other"), complete=False), "checks", False),
        (check(failure("unknown", id="other"), failure_total=9), "checks", False),
        (check(failure("unknown", id="other"), status="timedout"), "checks", False),
        (check(status="skipped"), "checks", False),
        (check(name="lint"), "checks", False),
        (check(), "nightly", False),
    ],
)
def test_a_thread_is_resolved_only_when_its_own_check_shows_the_failure_gone(now, job, resolved):
    assert (ResolveWrite([thread()]) in plan(now, threads=[thread()], job=job)) == resolved


@pytest.mark.parametrize("answered", [False, True])
def test_a_repeated_finding_is_deleted_unless_somebody_answered_it(answered):
    spare = thread("2", answered=answered)
    assert plan(RED, threads=[thread(), spare])[1:] == ([] if answered else [FindingDelete(spare)])


@pytest.mark.parametrize(
    ("run", "wins"), [(("77", 1), False), (("77", 2), True), (("77", 3), True), (("76", 1), False), (("76", 2), True)]
)
def test_the_latest_word_on_a_commit_wins(run, wins):
    posted = Comment("1", plan(RED, run=("77", 2))[0].body)
    assert bool(plan(check(), comments=[posted], run=run)) == wins


def test_a_run_whose_head_has_moved_removes_only_its_own_spare_summary():
    newer = plan(RED, commit="f" * 40, head="f" * 40)[0].body
    ours = plan(RED)[0].body
    assert plan(RED, comments=[Comment("1", newer), Comment("2", ours)], head="f" * 40) == [SummaryDelete("2")]
    assert plan(RED, comments=[Comment("1", ours), Comment("2", newer)], head="f" * 40) == []


@pytest.mark.parametrize(
    ("lines", "text", "merge", "anchor"),
    [
        ((10, 10), "", False, (None, 10)),
        ((9, 12), "new\n", False, (9, 12)),
        ((10, 11), "new\n", True, (10, 11)),
        ((9, 10), "new\n", True, None),
        ((10, 13), "new\n", False, None),
        ((10, 30), "new\n", False, None),
        ((10, 9), "new\n", False, None),
        ((10, 10), "token = '***'\n", False, None),
        ((10, 10), "```\n", False, None),
        ((10, 10), "new\r\n", False, None),
    ],
)
def test_a_fix_is_suggested_only_where_a_click_is_sure_to_apply_it_as_it_is(lines, text, merge, anchor):
    fixable = failure(head_line=10, fix=Fix(line=lines[0], end_line=lines[1], text=text))
    (finding,) = plan(check(fixable), tested_commit="f" * 40 if merge else None)[1].findings
    assert (f"```suggestion\n{text}```" in finding.body) == bool(anchor)
    assert (finding.start_line, finding.line) == (anchor or (None, 10))


@given(hostile, hostile)
def test_no_text_escapes_its_mark_or_fence_or_runs_as_a_quick_action(one, other):
    fields = {"id": one, "test": one, "message": other, "detail": f"{one}\n{other}"}
    red = check(failure(fix=Fix(line=10, end_line=10, text=f"{other}\n"), **fields), name=other, output=one)
    summary, review = plan(red, notes=[one])
    assert isinstance(summary, SummaryWrite)
    for body in (summary.body, review.findings[0].body):
        assert re.match(r"<!-- whyred:[^<>\n]+ -->\n", body)
        assert not re.search(r"(?m)^/\w+(\s|$)", body.replace("\r", ""))
        assert all(block.content == f"{other}\n" for block in parse(body) if block.info == "suggestion")
    assert len(plan(red, threads=[Thread("1", Comment("1", review.findings[0].body))])) == 1
