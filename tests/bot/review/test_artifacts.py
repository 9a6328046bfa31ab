import json
import os
from pathlib import Path
from xml.etree.ElementTree import fromstring

import jsonschema
import pytest
from hypothesis import given
from hypothesis import strategies as st
from junitparser import JUnitXml

from bot.review.artifacts import code_quality, junit
from checks.report import Evidence, Suspect
from tests.bot.review.samples import HEAD, check, failure, report

CONTRACTS = os.environ.get("WHYRED_TEST_CONTRACTS")
SUSPECT = Suspect(sha=HEAD, subject="Round totals", confidence="likely", reason="changed total()", tickets=["SHOP-42"])
BLAMED = failure(test="test_total", evidence=Evidence(reason="does not fail on main"), suspects=[SUSPECT])
PLACES = [
    ({"file": "./src//cart.py"}, "src/cart.py", 10),
    ({"file": ".github/ci.yml"}, ".github/ci.yml", 10),
    ({"head_line": 7}, "cart.py", 7),
    ({"line": None}, "cart.py", 1),
    ({"file": None}, "web/dsh-checks.json", 1),
    ({"file": "/usr/lib/os.py"}, "web/dsh-checks.json", 1),
    ({"file": "C:\\lib\\os.py"}, "web/dsh-checks.json", 1),
    ({"file": "../other/os.py"}, "web/dsh-checks.json", 1),
]


def issues(*checks, **fields):
    return json.loads(code_quality(report(*checks, **fields)))


def fingerprints(*checks):
    return [issue["fingerprint"] for issue in issues(*checks)]


@pytest.mark.parametrize(
    ("red", "severity"),
    [
        (check(failure("new")), "critical"),
        (check(failure("unknown")), "major"),
        (check(failure(None)), "major"),
        (check(failure("preexisting")), "minor"),
        (check(failure("flaky")), "info"),
        (check(failure("infrastructure")), "info"),
        (check(failure("new", severity="warning")), "minor"),
        (check(failure(None, severity="warning"), status="passed"), "info"),
    ],
)
def test_severity_follows_the_verdict(red, severity):
    assert [issue["severity"] for issue in issues(red)] == [severity]


@pytest.mark.parametrize(("fields", "path", "line"), PLACES)
def test_every_issue_is_on_a_line_of_the_repository(fields, path, line):
    [issue] = issues(check(failure(**fields)), project="web")
    assert issue["location"] == {"path": path, "lines": {"begin": line}}


def test_equal_failures_keep_distinct_fingerprints():
    twice = [failure(id="a"), failure(id="a")]
    assert len(set(fingerprints(check(*twice), check(*twice), check(*twice, variant="arm")))) == 6


def test_fingerprint_outlives_a_move_and_a_new_verdict():
    assert fingerprints(check(failure("new", line=1))) == fingerprints(check(failure("preexisting", line=9)))


@pytest.mark.skipif(not CONTRACTS, reason="WHYRED_TEST_CONTRACTS names no folder")
def test_code_quality_meets_gitlabs_schema():
    schema = json.loads(Path(CONTRACTS, "gitlab/code-quality.schema.json").read_text())
    jsonschema.validate(issues(check(BLAMED, *(failure(**fields) for fields, *_ in PLACES), failure_total=99)), schema)


@pytest.mark.parametrize("render", [code_quality, junit])
@pytest.mark.parametrize(
    ("red", "said"),
    [
        (check(BLAMED), "From this change: does not fail on main"),
        (check(BLAMED), "Suspect (likely): 9c01d7e Round totals, SHOP-42"),
        (check(failure(), failure_total=10_001), "10,000 more failures"),
        (check(status="timedout"), "timed out"),
    ],
)
def test_both_formats_say_what_the_report_does(render, red, said):
    assert said in render(report(red))


def test_junit_counts_failures_and_whole_checks_and_keeps_namesakes_apart():
    warned = check(failure(severity="warning"), name="lint", status="passed")
    text = junit(report(check(BLAMED, BLAMED), warned, check(name="docs", status="skipped")))
    suites = JUnitXml.fromstring(text.encode())
    assert (suites.tests, suites.failures, suites.skipped) == (4, 2, 1)
    assert [case.name for suite in suites for case in suite] == ["test_total", "test_total (2)", "lint", "docs"]


@given(st.lists(st.characters() | st.sampled_from(["]]>", "</failure>", "&", "\0", "\x1b", "\uffff"])).map("".join))
def test_any_text_leaves_both_formats_well_formed(text):
    hostile = report(check(failure(file=text, test=text, rule=text, message=text, detail=text), name=text))
    assert len(fromstring(junit(hostile).encode()).findall("testsuite/testcase/failure")) == 1
    assert len(json.loads(code_quality(hostile).encode())) == 1
