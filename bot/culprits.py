"""The suspects of a range that a person names, for the failures of a log or of a recipe."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import get_args

from bot.correlation.changes import Ledger
from bot.git import Repository, diff, log
from bot.git.fetch import boundary, find
from bot.triage.suspects import MAX_SUSPECTS, MAX_TRACED, Lineup
from checks import logs, parsers, recipes
from checks.errors import InputError
from checks.paths import Paths
from checks.report import Check, Confidence, Failure, Model, Suspect
from checks.text.redact import Redact, redactor


class Culprits(Model):
    """Best first. `runs` counts the recipe's runs in search of a proof, and `note` says why there is none."""

    suspects: list[Suspect]
    runs: int = 0
    note: str | None = None


@dataclass(frozen=True)
class Range:
    """The commits after `good` up to `bad`, and the `uncommitted` edits on top of them."""

    repository: Repository
    good: str
    bad: str
    uncommitted: frozenset[str]

    def lineup(self) -> Lineup:
        return Lineup(self.repository, self.good, self.bad, self.uncommitted)

    def diff_since(self, sha: str) -> list[diff.FileDiff]:
        if self.uncommitted:
            return log.since(self.repository, sha, self.uncommitted)
        return diff.between(self.repository, sha, self.bad)


def find_range(start: Path, good: str, bad: str | None, *, ignoring: Path | None = None) -> Range:
    """Without `bad`, up to the working tree. `ignoring` is a file there that is no edit."""
    if not (repository := Repository.find(start)):
        raise InputError(f"git finds no repository at {start}. Run this in a checkout.")
    _, first = find(repository, "--good", good)
    _, last = find(repository, "--bad", bad or "HEAD")
    edits = frozenset(name for name in repository.uncommitted() if not bad and repository.root / name != ignoring)
    shared = repository.merge_base(first, last)
    if not shared:
        advice = "This clone is shallow: fetch more of it." if boundary(repository) else "Give one of its ancestors."
        raise InputError(f"--good {good} shares no history with {bad or 'HEAD'}. {advice}")
    if shared == last and not (edits and first == last):
        raise InputError(f"--good {good} already holds all of {bad or 'HEAD'}. Give an older commit as --good.")
    return Range(repository, first, last, edits)


def of_log(span: Range, file: Path, paths: Paths, start: Path, environ: Mapping[str, str]) -> Culprits:
    redact = redactor(environ)
    if not (failures := _read(file, paths, redact)):
        raise InputError("The log shows no failure. Give that of the run that failed.")
    settings = recipes.find(start, span.repository.root)
    rankings = list(map(span.lineup().suspects, failures[:MAX_TRACED]))
    return _culprits(span, rankings, recipes.load(settings).tickets if settings else [], redact)


def of_recipe(span: Range, name: str, start: Path, environ: Mapping[str, str], *, prove: bool) -> Culprits:
    from bot.checkout import LocalCheckout  # a log needs none of these
    from bot.providers import current_job
    from bot.proving import Prover
    from bot.triage.evidence import NoEvidenceError
    from checks.runner import run_recipes

    if (job := current_job(environ)) and job.refusal:
        raise InputError(job.refusal)
    checkout = LocalCheckout(start, environ, None, None)
    known, workspace = checkout.recipes, checkout.workspace
    if name not in known.checks:
        raise InputError(f"--check {name}: there is no such recipe. The recipes are: {', '.join(known.checks)}.")
    if prove and not known.checks[name].rerun:
        raise InputError(f'--prove has to run {name} on other commits, and its recipe says "rerun": false.')
    is_checked_out = (span.bad, span.uncommitted) == (span.repository.resolve("HEAD"), checkout.uncommitted)
    with checkout.create_executor(span.repository) as executor:
        if is_checked_out:
            check = _the_check(name, run_recipes(known.select([name]), workspace))
        else:
            try:
                check = executor.run_check(Check(name=name, status="failed"), span.bad).check
            except NoEvidenceError as lack:
                raise InputError(workspace.redact(f"--bad: {lack}. Check it out, or give --log.")) from None
        if not check.failed:
            return Culprits(suspects=[], note=f"No commit did this: {name} passes at the bad end.")
        check.failures = _telling(check.failures)[:MAX_TRACED]
        suspected = span.lineup()
        rankings = [
            suspected.suspects(failure.model_copy(update={"detail": failure.detail or check.output}))
            for failure in check.failures
        ]
        if not prove:
            return _culprits(span, rankings, known.tickets, workspace.redact)
        prover = Prover(span.repository, check, executor, cache(span.diff_since))
        found = [prover.conclude(index, suspected.commits, ranked) for index, ranked in enumerate(rankings)]
    answer = _culprits(span, [each.suspects for each in found], known.tickets, workspace.redact)
    note = " ".join(dict.fromkeys(each.note for each in found if each.note))
    return Culprits(suspects=answer.suspects, runs=prover.runs, note=workspace.redact(note) or None)


def _read(file: Path, paths: Paths, redact: Redact) -> list[Failure]:
    """What a parser finds in the file or in its failed steps, or else the lines that explain it, as one failure."""
    check = parsers.read([file], paths, redact=redact)
    if check.parser != "generic" and check.complete and check.failures:
        return _telling(check.failures)
    found = logs.explain(file, redact, paths=paths)
    if failures := found.failures or (check.failures if check.parser != "generic" else []):
        return _telling(failures)
    if not found.lines or (check.complete and not found.headline):
        return []
    return [Failure(message=found.headline or "", detail="\n".join(line.text for line in found.lines))]


def _telling(failures: list[Failure]) -> list[Failure]:
    """Warnings do not make a run red while there are errors."""
    return [failure for failure in failures if failure.severity == "error"] or failures


def _the_check(name: str, ran: Sequence[Check]) -> Check:
    if any(check.status == "cancelled" for check in ran):
        raise KeyboardInterrupt
    check = next(check for check in ran if check.name == name)
    if check.status == "skipped":
        raise InputError(f"{name} did not run: it {check.skip_reason}. Give that to --check.")
    return check


def _culprits(span: Range, rankings: Sequence[Sequence[Suspect]], projects: Sequence[str], redact: Redact) -> Culprits:
    """One ranking out of each failure's. Every failure's best suspect stays in it."""
    strength = get_args(Confidence).index
    votes: defaultdict[str | None, float] = defaultdict(float)
    best: dict[str | None, Suspect] = {}
    for ranking in rankings:
        for place, suspect in enumerate(ranking, 1):
            votes[suspect.sha] += 1 / place**2
            best[suspect.sha] = min(best.get(suspect.sha, suspect), suspect, key=lambda each: strength(each.confidence))
    ranked = sorted(best.values(), key=lambda suspect: (suspect.confidence != "proven", -votes[suspect.sha]))
    firsts = {ranking[0].sha for ranking in rankings if ranking}
    ledger = Ledger(span.repository, span.bad, span.repository.name(), projects, redact)
    suspects = [ledger.credit(each) for place, each in enumerate(ranked) if place < MAX_SUSPECTS or each.sha in firsts]
    return Culprits(suspects=suspects, note=None if suspects else "Nothing ties a commit of the range to the failure.")
