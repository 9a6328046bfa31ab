import re

import pytest
from hypothesis import given

from bot.review import render
from bot.review.links import Links
from checks.report import Evidence, Suspect
from tests.bot.review.samples import HEAD, check, failure, report
from tests.checks.text.hostile import ACTS, hostile, parse

LINKS = Links("acme/shop", "https://forge.invalid/acme/shop")
VERDICTS = ["infrastructure", "flaky", "preexisting", "unknown", "new"]
OUR_HTML = re.compile(r"<details><summary>([\w ,]|<code>[^<>\n]*</code>|\(\d+\):?)+</summary>|</details>")
OUR_BLOCKS = {"paragraph", "blockquote", "inline", "fence", "html_block"}
OUR_SPANS = {"text", "code_inline", "softbreak", "link_open", "link_close", "strong_open", "strong_close"}


def test_a_mixed_run_reads_as_an_answer():
    suspect = Suspect(
        sha=HEAD, subject="Round totals", confidence="likely", reason="changed total()", tickets=["SHOP-42"]
    )
    evidence = Evidence(reason="does not fail on main at 1a2b3c4")
    mixed = report(
        check(name="lint"),
        check(name="docs", status="skipped", skip_reason="no path matched"),
        check(
            failure("preexisting", line=3, rule="F401", message="unused"),
            failure(test="cart.py::test_total", evidence=evidence, suspects=[suspect]),
            summary={"tests_passed": 41, "tests_failed": 2},
        ),
        notes=["The clone is shallow."],
    )
    assert render.summary(mixed, Links(), 60_000).split("\n\n") == [
        "**1 failure is from this change; 1 is not**",
        "`cart.py:10` · test_total · `assert 9 == 10`\n"
        "Does not fail on main at 1a2b3c4. Likely from `9c01d7e` Round totals (SHOP-42): changed total().",
        "<details><summary>Already failing on <code>main</code> (1)</summary>",
        "`cart.py:3` · F401 · `unused`",
        "</details>",
        "> The clone is shallow.",
        "lint ✓ · docs skipped: no path matched · test ✗ 41 passed, 2 failed · to reproduce: `whyred run test`",
    ]


def test_what_may_be_theirs_is_open_and_the_rest_is_folded():
    text = render.summary(report(check(*(failure(each, message=f"is {each}") for each in VERDICTS))), LINKS, 60_000)
    assert [re.findall(r"`is (\w+)`", part) for part in text.split("<details>")] == [
        ["new", "unknown"],
        ["preexisting"],
        ["flaky"],
        ["infrastructure"],
    ]


def old(sha, confidence="proven"):
    fields = {"subject": "Add tax", "reason": "bisected", "change": "acme/shop#28", "tickets": ["SHOP-37"]}
    return failure("preexisting", suspects=[Suspect(sha=sha, confidence=confidence, **fields)])


def flaky(reason):
    return failure("flaky", evidence=Evidence(reason=reason))


@pytest.mark.parametrize(
    ("failures", "ending"),
    [
        ([old(HEAD), old(HEAD)], "(2): since <code>9c01d7e</code>, <code>#28</code>, <code>SHOP-37</code>"),
        ([old(HEAD, "possible")], "(1): possibly since <code>9c01d7e</code>, <code>#28</code>, <code>SHOP-37</code>"),
        ([old(HEAD), old("f" * 40)], "(2)"),
        ([old(HEAD), failure("preexisting")], "(2)"),
        ([flaky("failed, then passed, in 4 of 60 runs")], "(1): failed, then passed, in 4 of 60 runs"),
        ([flaky("ask @team")], "(1): <code>ask @team</code>"),
        ([flaky("one"), flaky("another")], "(2)"),
    ],
)
def test_a_folded_heading_says_what_all_its_failures_share(failures, ending):
    assert f" {ending}</summary>\n" in render.summary(report(check(*failures)), LINKS, 60_000)


@pytest.mark.parametrize("message", ["short", "𝄞" * 5_000], ids=["short", "long"])
def test_a_huge_run_keeps_new_failures_and_counts_the_rest(message):
    old = [failure("preexisting", message=message)] * 5_000
    new = [failure(file="new.py", message=message, detail=message, evidence=Evidence(reason=message))] * 5_000
    text = render.summary(report(check(*old), check(*new, failure_total=5_007)), LINKS, 60_000)
    shown = text.count("`new.py:10`")
    assert len(text.encode()) <= 60_000
    assert shown >= 5
    assert f"{5_000 - shown:,} more failures left out" in text
    assert "7 more failures left out" in text


def test_a_red_check_is_listed_however_many_passed():
    checks = [*(check(name=f"leg{number}") for number in range(200)), check(failure(), name="last")]
    text = render.summary(report(*checks), LINKS, 60_000)
    assert "last ✗" in text
    assert "141 more checks" in text


@given(hostile, hostile)
def test_no_field_of_a_report_can_act(one, other):
    suspect = Suspect(sha=one, subject=other, confidence="proven", reason=one, change=other, tickets=[one])
    fields = {"file": one, "test": other, "message": one, "detail": other, "suspects": [suspect]}
    failures = [failure(each, evidence=Evidence(reason=other, url=one), **fields) for each in VERDICTS]
    red = check(*failures, name=one, variant=other, output=one)
    made = report(
        red, check(name=other, status="skipped", skip_reason=one), notes=[one], base_branch=one, project=other
    )
    for text in (render.summary(made, LINKS, 60_000), render.finding(made, LINKS, red, failures[0])):
        blocks = parse(text)
        html = [block.content.strip() for block in blocks if block.type == "html_block"]
        spans = [span for block in blocks for span in block.children or []]
        assert {block.type.removesuffix("_open").removesuffix("_close") for block in blocks} <= OUR_BLOCKS
        assert all(map(OUR_HTML.fullmatch, html))
        assert html.count("</details>") * 2 == len(html)
        assert {span.type for span in spans} <= OUR_SPANS
        assert all(span.attrs["href"].startswith(LINKS.home) for span in spans if span.type == "link_open")
        assert not any(ACTS.search(span.content) for span in spans if span.type == "text")


@pytest.mark.parametrize(("verdict", "is_shown"), [("preexisting", True), ("unknown", True), ("new", False)])
def test_incomplete_reason_is_shown_as_inert_text_unless_a_failure_is_new(verdict, is_shown):
    incomplete = check(failure(verdict), complete=False, incomplete_reason="It runs <b>x</b>.\n/close")
    summary = render.summary(report(incomplete), LINKS, 60_000)
    assert ("> `test` may have other failures. It runs \\<b\\>x\\</b\\>. /close\n" in summary) == is_shown
