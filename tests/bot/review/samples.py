"""Small Reports to vary."""

from checks.report import Check, Failure, Report

HEAD = "9c01d7e" + "0" * 33


def failure(verdict="new", **fields):
    return Failure(**{"file": "cart.py", "line": 10, "message": "assert 9 == 10", "verdict": verdict} | fields)


def check(*failures, **fields):
    status = "failed" if failures else "passed"
    return Check(
        **{"name": "test", "command": "pytest", "status": status, "complete": True, "failures": failures} | fields
    )


def report(*checks, **fields):
    usual = {"commit": HEAD, "change": "acme/shop#31", "base_branch": "main"}
    return Report(ok=not any(each.failed for each in checks), checks=checks, **usual | fields)
