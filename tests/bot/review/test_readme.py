"""The comment that the README shows is the one that whyred writes."""

from textwrap import indent

from bot.review import render
from bot.review.links import Links
from checks.report import Evidence, Summary, Suspect
from tests.bot.review.samples import check, failure, report
from tests.conftest import ROOT


def failed_test(verdict, area, name, line, message, reason, *suspects):
    file, evidence = f"tests/test_{area}.py", Evidence(reason=reason)
    fields = {"file": file, "line": line, "test": f"{file}::{name}", "message": message}
    return failure(verdict, evidence=evidence, suspects=suspects, **fields)


def suspect(sha, subject, reason, change, ticket):
    return Suspect(sha=sha, subject=subject, confidence="likely", reason=reason, change=change, tickets=[ticket])


ROUNDING = suspect("9c01d7e", "Round totals", "changed total(), which the test calls", "acme/shop#31", "SHOP-42")
RATES = suspect("5be11a0", "Update tax rates", "changed RATES, which the test uses", "acme/shop#28", "SHOP-37")
FLAKE = "failed the same way in 1 of 3 runs on main at 1a2b3c4, and passed in the others"
MIXED = report(
    check(name="lint"),
    check(name="types"),
    check(
        failed_test("new", "cart", "test_total", 12, "assert 9 == 10", "does not fail on main at 1a2b3c4", ROUNDING),
        failed_test("preexisting", "tax", "test_vat", 8, "assert 19 == 20", "also fails on main at 1a2b3c4", RATES),
        failed_test("flaky", "stock", "test_reserve", 31, "TimeoutError", FLAKE),
        summary=Summary(tests_passed=41, tests_failed=3),
    ),
)


def test_readme_shows_the_summary_of_a_mixed_run():
    summary = render.summary(MIXED, Links(repository="acme/shop"), 60_000)
    quoted = "\n".join(line.rstrip() for line in indent(summary, "> ", lambda _: True).split("\n"))
    assert quoted in (ROOT / "README.md").read_text(encoding="utf-8"), quoted
