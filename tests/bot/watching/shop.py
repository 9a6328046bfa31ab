"""The shop's code, and what its jobs print."""

import pytest

from tests.fakes.github import FakeGitHub

on_one_forge = pytest.mark.parametrize("bot", [FakeGitHub], ids=["github"], indirect=True)
"""For a decision in which the forge has no part."""

CART = "def total(prices):\n    return sum(prices)\n" + "".join(f"\n\nRATE_{n} = {n}\n" for n in range(5))
FILES = {
    "cart.py": CART,
    "tax.py": "def tax(price):\n    return price / 5\n",
    "tests/test_cart.py": "from cart import total\n\n\ndef test_total():\n    assert total([4.5, 5.5]) == 10\n",
}
BROKEN = {"cart.py": CART.replace("sum(prices)", "sum(map(int, prices))")}
MENDED = {"cart.py": CART.replace("sum(prices)", "round(sum(prices))")}
UNRELATED = {"tax.py": "def tax(price):\n    return price / 4\n"}

FAILING = """\
============================= test session starts ==============================
collected 1 item

tests/test_cart.py F                                                     [100%]

=================================== FAILURES ===================================
__________________________________ test_total __________________________________

    def test_total():
>       assert total([4.5, 5.5]) == 10
E       assert 9 == 10

tests/test_cart.py:5: AssertionError
=========================== short test summary info ============================
FAILED tests/test_cart.py::test_total - assert 9 == 10
============================== 1 failed in 0.01s ===============================
"""
MISTYPED = (
    "/home/runner/work/shop/shop/cart.py:2: error: Incompatible return value type  [return-value]\n"
    "Found 1 error in 1 file (checked 3 source files)\n"
)
JUNIT = """\
<testsuite name="pytest" tests="2" failures="1">
<testcase classname="tests.test_cart" name="test_empty" file="tests/test_cart.py"/>
<testcase classname="tests.test_cart" name="test_total" file="tests/test_cart.py">
<failure message="assert 9 == 10">tests/test_cart.py:5: AssertionError</failure></testcase>
</testsuite>
"""
GREEN, RED = {"test": None}, {"test": FAILING}

LOG = "/(logs|trace)$"
COMMENTS = "/(issues/[0-9]+/comments|notes)$"


def said(pull):
    (comment,) = pull.comments
    return comment["body"]
