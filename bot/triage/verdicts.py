"""The verdict rules. An excuse needs trusted evidence; anything less is `unknown`, with what would settle it."""

import re
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from bot.triage.evidence import PUSH_RUN_REMEDY, CheckRun
from bot.triage.identity import printed
from bot.triage.matching import MatchResult
from checks.logs import headline
from checks.outcome import NOT_FOUND
from checks.report import Evidence, Failure, Verdict
from checks.spool import EXCERPT_LINES

MAX_BASE_RUNS = 10
MAX_FLAKE_RETRIES = 10
# A known flake counts as broken on the base once it has failed there this often without a pass.
MIN_FAILURES_OF_BROKEN_FLAKE = 3
UNRETRIED_FLAKE = "known to be flaky, but could not be retried on this change"

_DECIMAL = re.compile(r"\d+\.\d+")  # usually a duration

# "verbose" is a run of each side in which the runner truncates nothing.
RunKind = Literal["base", "change", "verbose"]


@dataclass
class FailureEvidence:
    """What is known of one failure."""

    failure: Failure
    base_name: str
    is_added: bool = False  # the change adds this test
    output: str | None = None  # its check's excerpt
    infrastructure_sign: str | None = None
    earlier_flake: Evidence | None = None  # CI saw it fail and pass on one earlier commit
    base_runs: list[tuple[CheckRun, MatchResult]] = field(default_factory=list)
    retries: list[MatchResult] = field(default_factory=list)  # on the change; "absent" is a pass
    history_doubt: str | None = None  # of a CI run of the base that has the same failure, and is not trusted
    retry_doubt: str | None = None  # of a retry that passed, and is not trusted
    verbose_match: MatchResult | None = None
    is_base_stable: bool = False  # the base fails the same way each time, and its checkout lacks nothing
    run_errors: dict[RunKind, str] = field(default_factory=dict)  # why no more runs of a kind can be made

    def list_base_runs(self, *results: MatchResult, trusted: bool = False) -> list[CheckRun]:
        return [run for run, result in self.base_runs if result in results and not (trusted and run.doubt)]


class Classification(NamedTuple):
    """The verdict so far, and the run that could still change it."""

    verdict: Verdict
    reason: str
    url: str | None = None
    next_run: RunKind | None = None


def classify_failure(evidence: FailureEvidence, confirmations: int) -> Classification:
    """`confirmations` is how often a test should fail again before the change is blamed for it."""
    base_name = evidence.base_name
    failed_runs = evidence.list_base_runs("same", "similar", trusted=True)
    passed_runs = evidence.list_base_runs("absent")
    if flake := _find_flake(evidence, failed_runs, passed_runs):
        return _classify_flake(evidence, flake, may_be_broken=bool(failed_runs and not passed_runs))
    if failed_runs:
        return _classify_base_failure(evidence, failed_runs[0])
    if doubted_runs := evidence.list_base_runs("same", "similar"):
        source = "" if doubted_runs[0].check.started_at is None else " when rerun"
        return Classification("unknown", f"also fails on {base_name}{source}, but {doubted_runs[0].doubt}")
    if passed_runs:
        return _classify_change_failure(evidence, passed_runs[0], confirmations)
    if different_runs := evidence.list_base_runs("different"):
        if evidence.is_base_stable:
            return Classification("new", f"fails on {base_name} too, but in another way")
        reason = f"fails on {base_name} too, but not in the same way"
        if doubt := different_runs[-1].doubt:
            return Classification("unknown", f"{reason}, and {doubt}")
        return Classification("unknown", reason, next_run="base" if len(evidence.base_runs) < 2 else None)
    return _classify_without_match(evidence)


def _find_flake(evidence: FailureEvidence, failed_runs: list[CheckRun], passed_runs: list[CheckRun]) -> Evidence | None:
    """Lint, type and build errors are never flaky."""
    if failed_runs and passed_runs and evidence.failure.test:
        runs = f"{len(failed_runs)} of {len(failed_runs) + len(passed_runs)} runs"
        reason = f"failed the same way in {runs} on {evidence.base_name}, and passed in the others"
        return Evidence(reason=reason, url=failed_runs[0].url)
    if len(failed_runs) >= MIN_FAILURES_OF_BROKEN_FLAKE:
        return None
    return evidence.earlier_flake


def _classify_flake(evidence: FailureEvidence, flake: Evidence, *, may_be_broken: bool) -> Classification:
    """A change can turn a flake into a test that always fails, so it has to pass on the change too."""
    if "absent" in evidence.retries:
        return Classification("flaky", flake.reason, flake.url)
    failure_count = 1 + sum(result != "inconclusive" for result in evidence.retries)
    run_error = evidence.run_errors.get("change", "the run was interrupted")
    reason = f"{UNRETRIED_FLAKE} ({run_error}); retry the job"
    if failure_count > 1:
        reason = f"known to be flaky, but failed in all {failure_count} runs on this change"
    next_run: RunKind | None = None
    if may_be_broken and evidence.retries and "base" not in evidence.run_errors:
        next_run = _request_base_run(evidence)
    if not next_run and len(evidence.retries) < MAX_FLAKE_RETRIES:
        next_run = "change"
    return Classification("unknown", reason, flake.url, next_run)


def _classify_base_failure(evidence: FailureEvidence, run: CheckRun) -> Classification:
    base_name = evidence.base_name
    if evidence.list_base_runs("same", trusted=True) or evidence.verbose_match == "same":
        is_intermittent = evidence.failure.test and "absent" in evidence.retries
        next_run = _request_base_run(evidence) if is_intermittent else None
        return Classification("preexisting", f"also fails on {base_name}", run.url, next_run)
    if evidence.verbose_match == "different":
        return Classification("new", f"fails on {base_name} too, but differs in the part that the runner truncates")
    remedy = "have the test print the whole difference, or the output of the process that it ran"
    reason = f"also fails on {base_name}, but its report is truncated; {remedy}"
    if run_error := evidence.run_errors.get("verbose"):
        reason += f" (no verbose run settles it: {run_error})"
    return Classification("unknown", reason, run.url, None if evidence.verbose_match else "verbose")


def _classify_change_failure(evidence: FailureEvidence, passed_run: CheckRun, confirmations: int) -> Classification:
    base_name, failure, sign = evidence.base_name, evidence.failure, evidence.infrastructure_sign
    if evidence.is_added:
        return Classification("new", f"the change adds this test; it does not fail on {base_name}", passed_run.url)
    if "absent" in evidence.retries:
        if sign:
            return Classification("infrastructure", f"passed when run again, after: {sign}")
        run_count = len(evidence.list_base_runs("absent"))
        reason = f"intermittent; never seen on {base_name} in {run_count} run{'s' if run_count > 1 else ''}"
        return Classification("unknown", reason, passed_run.url, _request_base_run(evidence) if failure.test else None)
    if evidence.retry_doubt:
        return Classification("unknown", f"did not fail on {base_name} or in a retry, but {evidence.retry_doubt}")
    may_be_intermittent = failure.test or not failure.specific
    next_run: RunKind | None = "change" if may_be_intermittent and len(evidence.retries) < confirmations else None
    if sign and not evidence.retries:
        return Classification("unknown", f"does not fail on {base_name}, but the output says: {sign}", None, next_run)
    return Classification("new", f"does not fail on {base_name}", passed_run.url, next_run)


def _classify_without_match(evidence: FailureEvidence) -> Classification:
    next_run: RunKind | None = None if evidence.base_runs else "base"
    if evidence.infrastructure_sign and not evidence.failure.test:
        return Classification("infrastructure", f"the output says: {evidence.infrastructure_sign}", None, next_run)
    if not evidence.base_runs:
        return Classification("unknown", evidence.run_errors.get("base", "the run was interrupted"), None, next_run)
    if evidence.is_added:
        return Classification("new", "the change adds this test")
    return Classification("unknown", _explain_inconclusive_run(evidence))


def _request_base_run(evidence: FailureEvidence) -> RunKind | None:
    return "base" if len(evidence.base_runs) < MAX_BASE_RUNS else None


def _explain_inconclusive_run(evidence: FailureEvidence) -> str:
    run, _ = evidence.base_runs[-1]
    name, base_name, message = run.check.name, evidence.base_name, evidence.failure.message
    if run.check.status == "timedout":
        return f"{name} did not finish in time on {base_name}; raise --budget; otherwise {PUSH_RUN_REMEDY}"
    if run.denied:
        return f"{name} could not be run on {base_name}: {run.doubt}"
    if not run.check.failed:
        return f"{name} skipped tests on {base_name}, where {run.doubt}"
    if not evidence.failure.specific:
        if NOT_FOUND in message and any(failure.message == message for failure in run.check.failures):
            return f"{name} cannot run on {base_name} either"
        if line := _find_added_line(evidence.output, run.check.output):
            return f"{name} fails on {base_name} too, but without this line: {line[:120]}"
        return f"{name} fails on {base_name} too, but its output does not show whether for the same reason"
    first_error = min(run.check.failures, key=lambda failure: failure.severity != "error")
    cause = first_error.message.partition("\n")[0][:120]
    remedy = f"; {run.doubt}" if run.doubt else ""
    return f"{name} fails on {base_name} too ({cause}), and that run does not show that it got this far{remedy}"


def _find_added_line(output: str | None, base_output: str | None) -> str | None:
    """Returns the most informative line that the base did not print, if all of its output is known."""
    if not base_output or base_output.count("\n") + 1 >= EXCERPT_LINES:
        return None
    base_lines = printed(_DECIMAL.sub("", base_output))
    return headline(
        [line for line in (output or "").split("\n") if not printed(_DECIMAL.sub("", line)).keys() <= base_lines.keys()]
    )
