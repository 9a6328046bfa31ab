import pytest
from hypothesis import given
from hypothesis import strategies as st

UNIT = """     Running unittests src/lib.rs (target/debug/deps/shop-0123456789abcdef)

running 3 tests
test cart::slow ... ignored, needs a database
test cart::empty ... ok
test cart::adds ... FAILED

failures:

---- cart::adds stdout ----
test printed ... FAILED

thread 'cart::adds' (7) panicked at src/cart.rs:12:9:
got 9
note: run with `RUST_BACKTRACE=1` environment variable to display a backtrace

failures:
    cart::adds

test result: FAILED. 1 passed; 1 failed; 1 ignored; 0 measured; 0 filtered out; finished in 0.00s

error: test failed, to rerun pass `--lib`
"""
DOC = """   Doc-tests shop

running 1 test
test src/lib.rs - total (line 4) ... FAILED

test result: FAILED. 0 passed; 1 failed; 0 ignored; 0 measured; 0 filtered out; finished in 0.20s

error: doctest failed, to rerun pass `--doc`
"""
CRASH = """     Running tests/api.rs (target/debug/deps/api-0123456789abcdef)

running 1 test
error: test failed, to rerun pass `--test api`
"""
ALL_RAN = "error: 2 targets failed:\n    `--lib`\n    `--doc`\n"


def test_failures_of_every_binary_are_placed(read):
    check = read(UNIT + DOC + ALL_RAN)
    found = [(one.test, one.line) for one in check.failures]
    assert found == [("src/cart.rs > cart::adds", 12), ("src/lib.rs > total (doc test)", 4)]
    assert (check.failures[0].message, check.summary.tests_passed, check.summary.tests_skipped) == ("got 9", 1, 1)


@pytest.mark.parametrize(
    ("output", "failed", "complete"),
    [(UNIT, 1, False), (UNIT + DOC + ALL_RAN, 2, True), (UNIT + CRASH + ALL_RAN, 2, False)],
)
def test_a_red_run_is_complete_only_if_every_binary_ran_to_its_end(read, output, failed, complete):
    check = read(output)
    assert (check.summary.tests_failed, check.complete) == (failed, complete)


@given(st.integers(0, len(UNIT + DOC)))
def test_no_prefix_of_a_red_run_is_complete(read, length):
    assert not read((UNIT + DOC)[:length]).complete


def test_verbose_run_without_fail_fast_is_complete(read):
    binary = "     Running `/ci/shop/target/debug/deps/shop-0123456789abcdef`\n" + UNIT.partition("\n")[2]
    failed_binary = f"{binary}\nerror: test failed, to rerun pass `--lib`\n"
    check = read(f"{failed_binary}{failed_binary}error: 2 targets failed:\n")
    assert (check.complete, check.summary.tests_failed) == (True, 2)


def test_doc_test_that_shows_its_panic_is_not_truncated(read):
    check = read(
        "running 1 test\ntest src/lib.rs - total (line 20) ... FAILED\n\nfailures:\n\n"
        "---- src/lib.rs - total (line 20) stdout ----\nTest executable failed (exit status: 101).\n\nstderr:\n\n"
        "thread 'main' (7) panicked at src/lib.rs:3:1:\nassertion failed: total() == 10\n\n"
        "failures:\n    src/lib.rs - total (line 20)\n\n"
        "test result: FAILED. 0 passed; 1 failed; 0 ignored; 0 measured; 0 filtered out; finished in 0.10s\n"
    )
    assert [failure.truncated for failure in check.failures] == [None]
