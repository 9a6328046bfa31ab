import pytest
from hypothesis import given
from hypothesis import strategies as st

FILES = ["cart/a_test.go", "internal/cart/a_test.go"]
END = "FAIL\texample.com/shop/internal/cart\t0.003s\nFAIL\n"
PLAIN = f"""--- FAIL: TestSum (0.00s)
    --- FAIL: TestSum/a (0.00s)
        a_test.go:6: got 9
    a_test.go:9: cleanup
FAIL
{END}"""
VERBOSE = f"""=== RUN   TestSum
=== RUN   TestSum/a
=== PAUSE TestSum/a
=== RUN   TestSum/b
    a_test.go:2: fine
=== CONT  TestSum/a
    a_test.go:6: got 9
=== NAME  TestSum
    a_test.go:9: cleanup
--- FAIL: TestSum (0.00s)
    --- PASS: TestSum/b (0.00s)
    --- FAIL: TestSum/a (0.00s)
FAIL
{END}"""
STACK = "\ngoroutine 1 [running]:\ncart.TestSum(0x1)\n\t/ci/shop/internal/cart/a_test.go:3 +0x25\n"


@pytest.mark.parametrize(("output", "passed"), [(PLAIN, 0), (VERBOSE, 1)])
def test_each_test_gets_its_own_output_and_the_file_of_its_package(read, output, passed):
    check = read(output, files=lambda: FILES)
    found = [(one.file, one.line, one.message) for one in check.failures]
    assert found == [(FILES[1], 9, "cleanup"), (FILES[1], 6, "got 9")]
    assert (check.complete, check.summary.tests_passed) == (True, passed)


@pytest.mark.parametrize(
    ("output", "test", "line", "message"),
    [
        (f"--- FAIL: TestSum (0.00s)\npanic: boom [recovered]\n{STACK}{END}", "TestSum", 3, "panic: boom"),
        (
            f"panic: test timed out after 1s\n\trunning tests:\n\t\tTestSum (1s)\n{STACK}{END}",
            "TestSum",
            3,
            "panic: test timed out after 1s",
        ),
        (f"=== RUN   TestSum\nno database\n{END}", "TestSum", None, "no database"),
        ("FAIL\texample.com/shop/cart [build failed]\nFAIL\n", "shop/cart", None, "build failed"),
    ],
)
def test_a_package_that_stops_early_fails_and_is_incomplete(read, output, test, line, message):
    check = read(output)
    [failure] = check.failures
    assert (failure.test.endswith(test), failure.line, failure.message, check.complete) == (True, line, message, False)


def test_a_green_run_is_complete(read):
    check = read("ok  \texample.com/shop\t(cached)\n?   \texample.com/shop/cmd\t[no test files]\n")
    assert (check.parser, check.failed, check.complete) == ("go-test", False, True)


@given(st.sampled_from([PLAIN, VERBOSE]), st.data())
def test_no_prefix_of_a_red_run_is_complete(read, output, data):
    cut = output[: data.draw(st.integers(0, output.rindex("FAIL")))]
    assert not read(cut).complete
