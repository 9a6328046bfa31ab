import pytest
from hypothesis import given
from hypothesis import strategies as st

from checks.parsers import xml

STACK = "   at Shop.Cart.Sum() in /ci/shop/Cart.cs:line 3\n   at Shop.Sums.Adds() in /ci/shop/Checks.cs:line 12"
FAILURE = f"<failure><message>café</message><stack-trace>{STACK}</stack-trace></failure>"
TESTS = {
    "trx": f"""<TestRun><Results><UnitTestResult outcome="Passed"/><UnitTestResult outcome="NotExecuted"/>
        <UnitTestResult testId="1" testName="Adds" outcome="Timeout"><Output><ErrorInfo><Message>café</Message>
        <StackTrace>{STACK}</StackTrace></ErrorInfo></Output></UnitTestResult></Results>
        <TestDefinitions><UnitTest id="1"><TestMethod className="Shop.Sums, Shop"/></UnitTest></TestDefinitions>
        <ResultSummary outcome="Failed"><Counters total="3"/></ResultSummary></TestRun>""",
    "nunit 3": f"""<test-run total="3"><test-suite result="Failed"><failure><message>A child</message></failure>
        <test-case result="Passed"/><test-case result="Inconclusive"/>
        <test-case fullname="Shop.Sums.Adds" result="Failed">{FAILURE}</test-case></test-suite></test-run>""",
    "nunit 2": f"""<test-results total="3"><test-suite success="False"><results><test-case success="True"/>
        <test-case executed="False"/><test-case name="Shop.Sums.Adds" success="False">{FAILURE}</test-case>
        </results></test-suite></test-results>""",
    "xunit 2": f"""<assemblies><assembly total="3"><errors/><collection><test result="Pass"/><test result="Skip"/>
        <test name="Adds" type="Shop.Sums" result="Fail">{FAILURE}</test></collection></assembly></assemblies>""",
    "xunit 1": f"""<assembly total="3"><class><test result="Pass"/><test result="Skip"/>
        <test name="Shop.Sums.Adds" type="Shop.Sums" result="Fail">{FAILURE}</test></class></assembly>""",
}
CHECKSTYLE = """<checkstyle><file name="/ci/shop/a.php"><error line="3" column="2" message="m" source="r"/>
    <error line="0" severity="info" message="n"/></file><file name="b.php"/></checkstyle>"""
JUNIT = '<testsuite><testcase name="a"/><testcase name="b"><failure message="café">x</failure></testcase></testsuite>'
REPORTS = [*TESTS.values(), CHECKSTYLE, JUNIT]


@pytest.mark.parametrize("name", TESTS)
def test_a_dotnet_report_gives_the_counts_and_the_line_of_the_test(read, name):
    check = read(TESTS[name])
    [failure] = check.failures
    assert (check.parser, check.complete) == (name.split()[0], True)
    assert (check.summary.tests_passed, check.summary.tests_failed, check.summary.tests_skipped) == (1, 1, 1)
    assert (failure.test, failure.line, failure.message) == ("Checks.cs > Shop.Sums.Adds", 12, "café")


@pytest.mark.parametrize("name", TESTS)
def test_a_report_that_counts_more_tests_than_it_shows_is_incomplete(read, name):
    assert not read(TESTS[name].replace('total="3"', 'total="4"')).complete


@pytest.mark.parametrize(
    "report",
    [
        '<TestRun><ResultSummary outcome="Failed"><RunInfo outcome="Error"><Text>café</Text></RunInfo>'
        "</ResultSummary></TestRun>",
        f'<test-run><test-suite result="Failed" site="TearDown">{FAILURE}<test-case/></test-suite></test-run>',
        f"<assemblies><assembly><errors><error>{FAILURE}</error></errors></assembly></assemblies>",
        f'<assembly total="0"><class>{FAILURE}</class></assembly>',
        '<checkstyle><file name="A.java"><exception>café</exception></file></checkstyle>',
    ],
)
def test_an_error_outside_any_test_is_a_failure(read, report):
    check = read(report)
    assert (check.failed, [failure.message for failure in check.failures]) == (True, ["café"])


def test_checkstyle_gives_each_diagnostic_its_place_rule_and_severity(read):
    found = [(one.file, one.line, one.column, one.rule, one.severity) for one in read(CHECKSTYLE).failures]
    assert found == [("a.php", 3, 2, "r", "error"), ("a.php", None, None, None, "warning")]


@pytest.mark.parametrize(
    ("declared", "actual"),
    [
        ("ISO-8859-1", "latin-1"),
        ("windows-1252", "cp1252"),
        ("UTF-16", "utf-16"),
        ("UTF-8", "utf-8-sig"),
        ("UTF-8", "utf-16"),
        ("utf-16", "utf-8"),
        ("unheard-of", "utf-8"),
    ],
)
def test_a_report_reads_in_its_own_encoding(read, declared, actual):
    check = read(f'<?xml version="1.0" encoding="{declared}"?>\r\n{JUNIT}'.encode(actual))
    assert (check.complete, check.failures[0].message) == (True, "café")


@pytest.mark.parametrize("root", ["testsuite", "TestRun"])
@pytest.mark.parametrize("tag", ["testsuite", "testcase", "other"])
def test_nesting_past_the_limit_is_refused(read, root, tag):
    assert "more than 1,000 deep" in read(f"<{root}>" + f"<{tag}>" * 2_000).failures[-1].message


@pytest.mark.parametrize(("limit", "reason"), [("LARGEST_FILE", "is larger"), ("LONGEST_TAG", "has a tag longer")])
def test_size_past_a_limit_is_refused(read, monkeypatch, limit, reason):
    monkeypatch.setattr(xml, limit, 1 << 20)
    assert reason in read(f'<testsuite><testcase name="{"a" * (3 << 20)}"/></testsuite>').failures[0].message


@pytest.mark.parametrize("report", REPORTS)
@given(data=st.data())
def test_no_prefix_of_a_report_is_complete_or_passes(read, report, data):
    whole = report.encode()
    check = read(whole[: data.draw(st.integers(0, len(whole) - 1))])
    assert not check.complete
    assert check.failed or check.parser == "generic"


@given(st.sampled_from(REPORTS), st.integers(0, 600), st.binary(max_size=8))
def test_a_damaged_report_that_fails_says_why(read, report, at, damage):
    check = read(report.encode()[:at] + damage + report.encode()[at:])
    assert check.failures or not check.failed
