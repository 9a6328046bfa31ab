import pytest

OUTPUT = """=== FAILURES ===
___ [doctest] shop.total ___
012 Adds up.
013
014     >>> total([4, 5])
{}

/ci/shop/shop.py:14: DocTestFailure
=== short test summary info ===
FAILED shop.py::shop.total
1 failed in 0.01s
"""


@pytest.mark.parametrize(
    ("message", "rest"),
    [
        ("Expected:\n    9\nGot:\n    10", ""),
        ("UNEXPECTED EXCEPTION: KeyError(4)", "\nTraceback (most recent call last):\n  File x\nKeyError: 4"),
    ],
)
def test_doctest_message_is_what_it_got_and_not_its_numbered_source(read, message, rest):
    [failure] = read(OUTPUT.format(message + rest)).failures
    assert (failure.line, failure.message) == (14, message)
