"""Sets a watched run's failures before the same triage as a checkout's, with stored runs as the only evidence."""

from collections import defaultdict
from contextlib import suppress
from functools import cache
from math import inf

from bot import chaining, judging, tracing
from bot.comparison import Comparison
from bot.git import GitError, diff, mirror
from bot.triage import classifier, identity
from bot.triage.matching import DiffSince
from bot.watching.history import OtherAttempts, StoredHistory, ancestry
from bot.watching.watch import A_MERGE, Watch
from checks import recipes
from checks.errors import InputError
from checks.report import Check, Report

NO_CODE = "The repository could not be fetched, so suspects are missing."
NO_MERGE = "The merge that CI tested could not be rebuilt, so suspects are missing."


def explain(report: Report, watch: Watch) -> None:
    """Gives each failure of a red Report its id, verdict and suspects."""
    red = [check for check in report.checks if check.failed and not check.failures[0].verdict]
    for check in report.checks:
        identity.identify(check)
    for check in red:
        judging.judge_alone(check, "no earlier run is stored to compare with")
    if not red:
        return
    if watch.on_default_branch:
        report.base, report.base_branch = _last_run(red, watch), watch.run.branch
    if comparison := _compare(report, watch):
        _judge_and_trace(report, red, comparison, watch)
        return
    report.tested_commit = report.tested_commit or A_MERGE
    if report.base:
        _judge(report, red, [report.base], lambda sha: (), watch)
    if report.base or not watch.code:
        report.notes.append(NO_MERGE if watch.code else NO_CODE)


def _last_run(red: list[Check], watch: Watch) -> str | None:
    """The nearest earlier commit of the default branch on which one of these jobs ran."""
    if not watch.code:
        return None
    earlier = ancestry(watch.code, watch.run.commit)[1:]
    history = StoredHistory(watch.evidence(watch.run.default_branch), earlier)
    known = {run.sha for check in red for run in history.list_runs(check)}
    return next((sha for sha in earlier if sha in known), None)


def _compare(report: Report, watch: Watch) -> Comparison | None:
    """Works out what was tested, and corrects the Report's base by it."""
    code, head, base = watch.code, watch.run.commit, report.base
    if not code or not base:
        return None
    tested = report.tested_commit
    if not (tested and code.resolve(tested)):
        try:
            tested = head if code.merge_base(base, head) == base else mirror.merge(code, base, head)
        except GitError:
            return None
    parents = code.parents(tested)
    # The forge's base may be older than what was merged, or newer than where a branch left it.
    report.base = parents[0] if parents[1:] == [head] else code.merge_base(base, tested) or base
    return Comparison(code, tested, head, report.base, report.base_branch)


def _judge(
    report: Report, red: list[Check], ancestors: list[str], diff_since: DiffSince, watch: Watch
) -> classifier.TriageContext:
    """`ancestors` starts with the base."""
    base, branch = ancestors[0], report.base_branch or watch.run.default_branch
    base_name = f"{branch} at {base[:7]}"
    context = classifier.TriageContext(
        base=base,
        base_name=base_name,
        diff_since=diff_since,
        history=StoredHistory(watch.evidence(branch), ancestors),
        executor=OtherAttempts(own_runs([watch.run.commit], watch), base_name),
    )
    for check in red:
        classifier.classify_check(check, context, budget=inf)
    return context


def _judge_and_trace(report: Report, red: list[Check], comparison: Comparison, watch: Watch) -> None:
    code, base, tested = comparison.repository, comparison.base, comparison.tested
    context = _judge(report, red, ancestry(code, base), cache(lambda sha: diff.between(code, sha, tested)), watch)
    if tested == report.tested_commit:
        judging.place_on_head(report, comparison)
    else:
        _place_where_certain(report, comparison)
    report.ticket_projects = _ticket_projects(comparison, watch.service.settings.tickets)
    own = own_runs(ancestry(code, f"{base}..{tested}"), watch)
    subject = tracing.Subject(comparison, own, watch.run.description, watch.service.redact)
    tracing.trace(report, subject, context, left=defaultdict(float))
    chaining.trace(report, watch.forge())


def _place_where_certain(report: Report, comparison: Comparison) -> None:
    """The head may have been merged with any commit of its target. Only files that none touched keep their lines."""
    code, head = comparison.repository, comparison.head
    tips = [comparison.base, *([mirror.tip(report.base_branch)] if report.base_branch else [])]
    touched = set(code.names("log", "--format=", "--name-only", "--no-renames", *tips, f"^{head}", "--"))
    report.tested_commit = report.tested_commit or (A_MERGE if touched else head)
    for _, failure in report.failures():
        failure.head_line = None if failure.file in touched else failure.line


def own_runs(commits: list[str], watch: Watch) -> StoredHistory:
    run = watch.run
    return StoredHistory(watch.evidence(run.branch) if run.own_code and run.branch else [], commits)


def _ticket_projects(comparison: Comparison, allowed: list[str]) -> list[str]:
    named: list[str] = []
    if text := comparison.repository.read(comparison.tested, recipes.FILE_NAME):
        with suppress(InputError):
            named = recipes.loads(text.encode(), recipes.FILE_NAME).tickets
    return narrowed_projects(allowed, named)


def narrowed_projects(allowed: list[str], named: list[str]) -> list[str]:
    """The repository can only narrow the operator's list of ticket projects."""
    if allowed and named:
        return [key for key in allowed if key.upper() in map(str.upper, named)]
    return allowed or named
