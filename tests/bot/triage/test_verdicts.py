import pytest

from bot.triage.evidence import CheckRun
from bot.triage.verdicts import MAX_BASE_RUNS, MAX_FLAKE_RETRIES, UNRETRIED_FLAKE, FailureEvidence, classify_failure
from checks.report import Check, Evidence, Failure

TEST = Failure(test="a.py::test_total", message="assert 9 == 10")
LINT = Failure(file="a.py", rule="F821", message="Undefined name")
EXIT = Failure(message="Exited with code 1.")
FLAKE = Evidence(reason="failed and passed on one commit")
RED = Check(name="check", status="failed", failures=[EXIT])


@pytest.mark.parametrize(
    ("failure", "on_base", "known", "verdict", "next_run"),
    [
        (TEST, [], {}, "unknown", "base"),
        (TEST, ["same"], {}, "preexisting", None),
        (TEST, ["same", "absent"], {}, "unknown", "change"),
        (TEST, ["same", "absent"], {"retries": ["same", "absent"]}, "flaky", None),
        (TEST, ["same", "absent"], {"retries": ["same"] * MAX_FLAKE_RETRIES}, "unknown", None),
        (TEST, ["similar"], {}, "unknown", "verbose"),
        (TEST, ["similar"], {"verbose_match": "same"}, "preexisting", None),
        (TEST, ["similar"], {"verbose_match": "different"}, "new", None),
        (LINT, ["same", "absent"], {}, "preexisting", None),
        (TEST, [], {"earlier_flake": FLAKE}, "unknown", "change"),
        (TEST, [], {"earlier_flake": FLAKE, "retries": ["absent"]}, "flaky", None),
        (TEST, ["same"], {"earlier_flake": FLAKE, "retries": ["same"]}, "unknown", "base"),
        (TEST, ["same"] * 3, {"earlier_flake": FLAKE, "retries": ["same"]}, "preexisting", None),
        (LINT, ["absent"], {}, "new", None),
        (TEST, ["absent"], {}, "new", "change"),
        (TEST, ["absent"], {"retries": ["same"]}, "new", None),
        (TEST, ["absent"], {"retries": ["absent"]}, "unknown", "base"),
        (TEST, ["absent"] * MAX_BASE_RUNS, {"retries": ["absent"]}, "unknown", None),
        (TEST, ["absent"], {"retries": ["absent"], "is_added": True}, "new", None),
        (TEST, ["absent"], {"retry_doubt": "the rerun lacks dist"}, "unknown", None),
        (TEST, ["different"], {}, "unknown", "base"),
        (TEST, ["different"] * 2, {"is_base_stable": True}, "new", None),
        (EXIT, ["inconclusive"], {}, "unknown", None),
        (EXIT, ["inconclusive"], {"infrastructure_sign": "disk full"}, "infrastructure", None),
        (EXIT, ["absent"], {"infrastructure_sign": "disk full"}, "unknown", "change"),
        (EXIT, ["absent"], {"infrastructure_sign": "disk full", "retries": ["inconclusive"]}, "new", None),
        (TEST, ["absent"], {"infrastructure_sign": "disk full", "retries": ["absent"]}, "infrastructure", None),
    ],
)
def test_verdict_and_the_run_that_could_change_it(failure, on_base, known, verdict, next_run):
    evidence = FailureEvidence(failure, "main", base_runs=[(CheckRun("abc", RED), seen) for seen in on_base], **known)
    result = classify_failure(evidence, confirmations=1)
    assert (result.verdict, result.next_run) == (verdict, next_run)


def test_known_flake_that_cannot_be_retried_says_so():
    evidence = FailureEvidence(TEST, "main", earlier_flake=FLAKE, run_errors={"change": "reruns are off"})
    assert classify_failure(evidence, 1)[:2] == ("unknown", f"{UNRETRIED_FLAKE} (reruns are off); retry the job")


def test_run_that_the_change_may_have_reached_cannot_excuse():
    run = CheckRun("abc", RED, doubt="it imported the change's code")
    result = classify_failure(FailureEvidence(TEST, "main", base_runs=[(run, "same")]), confirmations=1)
    assert result[:2] == ("unknown", "also fails on main, but it imported the change's code")


@pytest.mark.parametrize(
    ("message", "on_base", "reason"),
    [
        (EXIT.message, "FAILED: tax", "fails on main too, but without this line: FAILED: totals"),
        (EXIT.message, "FAILED: tax\n" * 40, "does not show whether for the same reason"),
        ("cc was not found. Install it, or put it on PATH.", "", "cannot run on main either"),
    ],
)
def test_unparsed_failure_says_how_the_base_compares(message, on_base, reason):
    failure = Failure(message=message)
    run = CheckRun("abc", Check(name="check", status="failed", failures=[failure], output=on_base))
    result = classify_failure(
        FailureEvidence(failure, "main", output="FAILED: tax\nFAILED: totals", base_runs=[(run, "inconclusive")]), 1
    )
    assert result.verdict == "unknown"
    assert result.reason.endswith(reason)
