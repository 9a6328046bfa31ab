"""Builds the example: a small shop, with a branch on which the second of three commits breaks a test."""

import json
import os
import subprocess
from pathlib import Path

RECIPES = {
    "tickets": ["SHOP"],
    "checks": {"lint": {"run": "ruff check ."}, "test": {"run": "python -m pytest -q", "parse": "pytest"}},
}
CART = '''\
def total(prices):
    """What the cart costs."""
    return sum(prices)
'''
CART_TESTS = """\
from shop.cart import total


def test_empty_cart_is_free():
    assert total([]) == 0


def test_total_keeps_cents():
    assert total([4.25, 5.5]) == 9.75
"""
SHIPPING = """\
def shipping(total):
    return 0 if total >= 50 else 5
"""
SHIPPING_TESTS = """\
from shop.shipping import shipping


def test_large_order_ships_free():
    assert shipping(80) == 0
"""
RECEIPT = """\
def line(name, price):
    return f"{name:<20}{price:>8.2f}"
"""

HISTORY = {
    "main": {
        "Open the shop": {
            ".gitignore": "__pycache__/\n",
            "README.md": "# Shop\n",
            "dsh-checks.json": json.dumps(RECIPES, indent=2) + "\n",
            "shop/__init__.py": "",
        },
        "Add up the cart (SHOP-12)": {"shop/cart.py": CART, "tests/test_cart.py": CART_TESTS},
        "Ship large orders free (SHOP-30)": {"shop/shipping.py": SHIPPING, "tests/test_shipping.py": SHIPPING_TESTS},
    },
    "receipts": {
        "Print receipt lines (SHOP-41)": {"shop/receipt.py": RECEIPT},
        "Round totals (SHOP-42)": {"shop/cart.py": CART.replace("sum(prices)", "round(sum(prices))")},
        "Describe receipts": {"README.md": "# Shop\n\nEvery order gets a receipt.\n"},
    },
}


def build(folder: Path) -> None:
    # The user's own git settings could ask for signatures or run hooks.
    environ = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    environ |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}

    def git(*arguments: str) -> None:
        author = ["-c", "user.name=whyred example", "-c", "user.email=shop@example.com"]
        subprocess.run(["git", *author, *arguments], cwd=folder, env=environ, check=True)

    git("init", "--quiet")
    for branch, commits in HISTORY.items():
        git("checkout", "--quiet", "-b", branch)
        for subject, files in commits.items():
            for name, text in files.items():
                (folder / name).parent.mkdir(exist_ok=True)
                (folder / name).write_text(text, newline="\n")
            git("add", "--all")
            git("commit", "--quiet", "--message", subject)
