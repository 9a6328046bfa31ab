"""A month of CI in four repositories of `acme`, for tests and screenshots of the pages.

red = showcase.fill(Database(f"sqlite:///{bot.data}/whyred.db"))  # the id of acme/shop#31's run, with every verdict
"""

import random
from datetime import UTC, datetime, timedelta
from hashlib import sha1

from bot.store import runs
from bot.triage.identity import identify
from checks.report import Check, Evidence, Failure, Report, Run, Summary, Suspect

DAYS = 30
REPOSITORIES = {"acme/shop": 6, "acme/payments": 3, "acme/storefront": 2, "acme/docs": 1}  # runs a day
BRANCHES = ["gift-cards", "faster-search", "retry-refunds", "address-form", "bump-dependencies", "export-orders"]
FLAKY = {
    "tests/test_checkout.py::test_pays_with_saved_card": "TimeoutError: no answer from the card reader in 5 s",
    "tests/test_search.py::test_suggests_while_typing": "assert ['mug'] == ['mug', 'mug warmer']",
    "tests/test_stock.py::test_two_buyers_one_item": "assert 2 == 1",
    "tests/test_mail.py::test_receipt_is_sent[de]": "AssertionError: the outbox is empty",
}
TRACEBACK = """\
    def test_total():
        cart = Cart([Item("mug", price=4.75), Item("tea", price=4.75)])
>       assert cart.total() == 10
E       assert 9 == 10
E        +  where 9 = total()

tests/test_cart.py:12: AssertionError"""


def sha(*what):
    return sha1(repr(what).encode()).hexdigest()


def fill(database):
    chance, now = random.Random(1), datetime.now(UTC).replace(microsecond=0)
    with database.write() as c:
        for rank, (repository, daily) in enumerate(REPOSITORIES.items()):
            for number in range(total := DAYS * daily):
                started = now - timedelta(days=(total - number - 1) / daily, minutes=40 + 50 * rank)
                change = None if number % 3 == 2 or daily == 1 else 1 + number * 30 // total
                failures = _by_chance(chance, change) if daily > 1 and number < total - 3 else []
                if repository == "acme/shop" and number >= total - 5:
                    failures = [_tax("preexisting" if change else "new")]
                seconds = (30 + 25 * daily) * (1 + 0.3 * number / total) * chance.uniform(0.85, 1.15)
                _save(c, _report(repository, number, change, _checks(failures, seconds)), started)
            runs.describe(c, repository, provider="github", public=False, default_branch="main")
        return _save(c, _red_change(), now - timedelta(minutes=6))


def _save(c, report, started):
    for check in report.checks:
        identify(check)
    return runs.save(
        c, report, provider="github", source="uploaded", name="CI", evidence=not report.change, started=started
    )


def _report(repository, number, change, checks):
    return Report(
        ok=not any(check.failed for check in checks),
        repository=repository,
        branch=BRANCHES[change % len(BRANCHES)] if change else "main",
        change=change and f"{repository}#{change}",
        commit=sha(repository, number),
        base_branch=change and "main",
        run=Run(id=str(4_000 + number)),
        checks=checks,
    )


def _checks(failures, seconds):
    test = Check(
        name="test",
        command="pytest -q",
        parser="pytest",
        status="failed" if failures else "passed",
        exit_code=int(bool(failures)),
        duration_ms=int(seconds * 1_000),
        complete=True,
        summary=Summary(tests_passed=412 - len(failures), tests_failed=len(failures), tests_skipped=3),
        failures=failures,
    )
    passed = {"status": "passed", "exit_code": 0, "complete": True}
    return [
        Check(name="lint", command="ruff check .", parser="ruff", duration_ms=1_200, **passed),
        Check(name="types", command="mypy", parser="mypy", duration_ms=14_300, **passed),
        test,
    ]


def _failure(test, line, message, verdict, reason, **more):
    place = {"file": test.partition("::")[0], "line": line, "test": test}
    return Failure(**place, message=message, verdict=verdict, evidence=Evidence(reason=reason), **more)


def _flaky(test):
    return _failure(test, 48, FLAKY[test], "flaky", "failed the same way, then passed, on one commit of main")


def _tax(verdict):
    suspect = Suspect(
        sha=sha("acme/shop", 176),
        subject="Read tax rates from the table",
        confidence="proven",
        reason="passes on its parent",
        change="acme/shop#28",
        tickets=["SHOP-37"],
    )
    reason = "passed on the commit before" if verdict == "new" else "fails the same way on main"
    return _failure(
        "tests/test_tax.py::test_reduced_rate", 31, "KeyError: 'books'", verdict, reason, suspects=[suspect]
    )


def _by_chance(chance, change):
    if (luck := chance.random()) < 0.13:
        return [_flaky(*chance.choices(list(FLAKY), [6, 3, 2, 1]))]
    if luck < 0.22 and change:
        return [_failure("tests/test_orders.py::test_export", 77, "assert 3 == 4", "new", "does not fail on main")]
    return []


def _red_change():
    suspect = Suspect(
        sha=sha("acme/shop", 999),
        subject="Round totals",
        confidence="likely",
        reason="changed total()",
        change="acme/shop#31",
        tickets=["SHOP-42"],
    )
    own = {"detail": TRACEBACK, "suspects": [suspect]}
    failures = [
        _failure("tests/test_cart.py::test_total", 12, "assert 9 == 10", "new", "does not fail on main", **own),
        _tax("preexisting"),
        _flaky(next(iter(FLAKY))),
        _failure("tests/test_invoice.py::test_footer", 20, "assert 'VAT' in ''", "unknown", "did not run on main"),
    ]
    full = "write /var/lib/docker/tmp/layer: no space left on device"
    image = Check(
        name="image",
        command="docker build .",
        status="failed",
        exit_code=1,
        duration_ms=41_000,
        failures=[Failure(message=full, verdict="infrastructure", evidence=Evidence(reason="the disk was full"))],
        output=f"#7 [4/5] RUN pip install -r requirements.txt\n#7 DONE 31.2s\n#8 exporting to image\nERROR: {full}",
    )
    report = _report("acme/shop", 999, 31, [*_checks(failures, 228), image])
    return report.model_copy(update={"branch": "round-totals", "base": sha("acme/shop", 179)})
