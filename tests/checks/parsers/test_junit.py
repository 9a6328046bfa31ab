import pytest

FAILS, PASSES = '<testcase name="a"><failure message="no"/></testcase>', '<testcase name="a"/>'


@pytest.mark.parametrize(("declared", "counts"), [(1, (0, 0, 1)), (2, (1, 1, 0))])
def test_namesakes_are_attempts_only_when_the_suite_counts_them_once(read, declared, counts):
    summary = read(f'<testsuite tests="{declared}">{FAILS}{PASSES}</testsuite>').summary
    assert (summary.tests_passed, summary.tests_failed, summary.tests_flaky) == counts


def test_a_cut_off_report_keeps_what_is_readable_and_fails(read):
    check = read(f"<testsuite>{PASSES}<testc")
    assert (check.summary.tests_passed, check.failed, check.complete) == (1, True, False)


def test_entities_are_never_expanded(read):
    check = read('<!DOCTYPE t [<!ENTITY e "boom">]><testsuite><testcase><error>&e;</error></testcase></testsuite>')
    assert "declares an entity" in check.failures[0].message
    assert "boom" not in check.model_dump_json()


@pytest.mark.parametrize("noise", ["noise\n", "noise "])
def test_a_huge_trace_keeps_its_last_frame(read, noise):
    trace = noise * 400_000 + "\n    at f (test/a.test.js:7:1)"
    [failure] = read(f'<testsuite><testcase name="a"><failure>{trace}</failure></testcase></testsuite>').failures
    assert (failure.file, failure.line) == ("test/a.test.js", 7)
    assert len(failure.detail) <= 4_000


@pytest.mark.parametrize(
    ("cases", "counts"),
    [
        ('<testcase name="a"><flakyFailure><stackTrace>x</stackTrace></flakyFailure></testcase>', (0, 0, 0, 1)),
        ('<testcase name="a"><failure/><rerunFailure/><rerunError/></testcase>', (0, 1, 0, 0)),
        ('<testcase name="a"><skipped/><error/></testcase>', (0, 1, 0, 0)),
        ('<testcase status="run"/><testcase status="notrun"/><testcase status="FAILED"/>', (1, 1, 1, 0)),
        (f"<testsuite><testsuite>{PASSES}</testsuite>{FAILS}</testsuite>{PASSES}", (2, 1, 0, 0)),
        (f'<error message="setup broke"/>{PASSES}', (1, 1, 0, 0)),
        (FAILS * 2, (0, 2, 0, 0)),
        (FAILS.replace("name", 'file="a.rb" line="3" name') * 2, (0, 1, 0, 0)),
        ((FAILS + PASSES).replace("name", 'file="a.rb" line="3" name'), (1, 1, 0, 0)),
    ],
)
def test_each_test_counts_once(read, cases, counts):
    summary = read(f"<testsuite>{cases}</testsuite>").summary
    assert (summary.tests_passed, summary.tests_failed, summary.tests_skipped, summary.tests_flaky) == counts


def test_a_test_that_fails_in_two_ways_shows_both(read):
    check = read('<testsuite><testcase><failure message="one"/><failure message="two"/></testcase></testsuite>')
    assert [failure.message for failure in check.failures] == ["one\ntwo"]


def test_a_failure_with_no_text_takes_the_output_of_its_test(read):
    check = read("<testsuite><testcase><failure/><system-out>got 4</system-out></testcase></testsuite>")
    assert check.failures[0].message == "got 4"


@pytest.mark.parametrize(("declared", "complete"), [(1, True), (2, False)])
def test_a_suite_that_counts_more_failures_than_it_shows_is_incomplete(read, declared, complete):
    assert read(f'<testsuite failures="{declared}">{FAILS}</testsuite>').complete == complete


@pytest.mark.parametrize(
    ("trace", "file"),
    [
        (
            "\tat org.junit.Assert.fail(Assert.java:89)\n\tat app//com.shop.Cart.total(Cart.java:3)\n"
            "\tat app//com.shop.CartTest$Sums.adds(CartTest.java:12)",
            "src/test/java/com/shop/CartTest.java",
        ),
        ("\tat com.shop.CartTest.adds two(CartTest.kt:12)", "kotlin/CartTest.kt"),
        ("   at Shop.CartTest.Adds(Int32 n) in D:\\a b\\Tests\\CartTest.cs:line 12", "Tests/CartTest.cs"),
        ("   bei Shop.CartTest.Adds() in D:\\a\\Tests\\CartTest.cs:Zeile 12.", "Tests/CartTest.cs"),
        ("  at Shop.CartTest.Adds () [0x00001] in /src/Tests/CartTest.cs:12 ", "Tests/CartTest.cs"),
        ("=== RUN   TestAdds\n    cart_test.go:12: no\n--- FAIL: TestAdds (0.00s)", "cart/cart_test.go"),
        ("thread 'adds' (7) panicked at tests/cart.rs:12:5:\nno", "tests/cart.rs"),
        ("package:matcher  expect\ntest/cart_test.dart 12:5  main", "test/cart_test.dart"),
        ("#1      main (file:///ci/shop/test/cart_test.dart:12:5)", "test/cart_test.dart"),
    ],
)
def test_a_test_with_no_file_attribute_is_placed_by_its_trace(read, trace, file):
    case = f'<testcase classname="com.shop.CartTest" name="TestAdds"><failure>{trace}</failure></testcase>'
    [failure] = read(f"<testsuite>{case}</testsuite>", files=lambda: [file]).failures
    assert (failure.file, failure.line) == (file, 12)


@pytest.mark.parametrize("others", [0, 1_500])
@pytest.mark.parametrize(("first", "last", "counts"), [(FAILS, PASSES, (0, 1)), (PASSES, FAILS, (1, 0))])
def test_the_last_attempt_decides_however_far_apart_they_are(read, others, first, last, counts):
    between = "".join(f'<testcase name="{number}"/>' for number in range(others))
    summary = read(f'<testsuite tests="{others + 1}">{first}{between}{last}</testsuite>').summary
    assert (summary.tests_passed, summary.tests_failed, summary.tests_flaky) == (others, *counts)
