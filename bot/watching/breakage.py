"""Tells the change that turned the default branch red, once, and says there when it is fixed."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache

from bot.git import Repository
from bot.providers.forge import Forge
from bot.review import render
from bot.review.change import MARK, Comment
from bot.review.marks import digest
from bot.review.writes import SummaryWrite
from bot.store.notices import Notice, Notices
from bot.watching.history import StoredHistory, ancestry
from bot.watching.watch import Watch, unless_refused
from checks.report import Check, Failure, Report

MAX_LOOKUPS = 10

_Found = Sequence[tuple[Check, Failure]]


def tell(report: Report, watch: Watch) -> None:
    """The comment is written before its row. After a crash between the two, its mark keeps it from being doubled."""
    notices = Notices(watch.provider, watch.run.repository, watch.run.default_branch)
    with watch.service.database.read() as c:
        standing, told = notices.standing(c), notices.has(c, watch.run.name, watch.run.commit)
    for notice in [each for each in standing if each.name == watch.run.name and _is_fixed(each, report, watch)]:
        standing.remove(notice)
        if all(other.change != notice.change for other in standing):
            # Left standing, the notice on a locked change would fail every later run of the branch.
            with unless_refused(f"tell {notice.change} that the branch is fixed"):
                _say_fixed(notice, report, watch)
        with watch.service.database.write() as c:
            notices.close(c, notice, watch.run.commit)
    if not told and not report.ok and watch.code and (change := _say_broken(report, watch.code, watch)):
        with watch.service.database.write() as c:
            notices.add(c, Notice(watch.run.name, watch.run.commit, change))


def tell_proof(report: Report, code: Repository, watch: Watch) -> None:
    """Tells the change that runs have shown to be the cause, and clears one that was told on a wrong guess."""
    notices = Notices(watch.provider, watch.run.repository, watch.run.default_branch)
    with watch.service.database.read() as c:
        standing, told = notices.standing(c), notices.has(c, watch.run.name, watch.run.commit)
    notice = next((each for each in standing if (each.name, each.commit) == (watch.run.name, watch.run.commit)), None)
    new = _unmended(report, code, watch)
    if (told and not notice) or not (culprits := _culprits(new, report, code, watch)):
        return
    if notice and notice.change not in culprits:
        if sum(map(len, culprits.values())) < len(new):  # the guess may hold for the rest
            return
        if sum(each.change == notice.change for each in standing) == 1:
            with unless_refused(f"tell {notice.change} that it is cleared"):
                forge = watch.forge(notice.change)
                _put(render.cleared(report, forge.links, new[0][1].suspects[0]), forge, watch)
        with watch.service.database.write() as c:
            notices.withdraw(c, notice)
        notice = None
    if change := notice.change if notice else next(filter(None, culprits), None):
        forge = watch.forge(change)
        _put(render.broken(report, forge.links, culprits[change], alone=False, proven=True), forge, watch)
        if not notice:
            with watch.service.database.write() as c:
                notices.add(c, Notice(watch.run.name, watch.run.commit, change))


def _culprits(new: _Found, report: Report, code: Repository, watch: Watch) -> dict[str | None, _Found]:
    """The failures with a proven culprit, by the change that brought it to the branch."""
    forge, landed = watch.forge(), _landed(report, code)

    @cache
    def change_of(sha: str) -> str | None:
        holding = {sha, *code.git("rev-list", "--ancestry-path", f"{sha}..{report.commit}", "--").split()}
        merged = forge.merged_change(next((each for each in reversed(landed) if each in holding), sha))
        return merged.name if merged else None

    found = defaultdict(list)
    for check, failure in new:
        if failure.suspects and (best := failure.suspects[0]).confidence == "proven":
            found[change_of(best.sha)].append((check, failure))
    return dict(found)


def _landed(report: Report, code: Repository) -> list[str]:
    return code.git("rev-list", "--first-parent", f"{report.base}..{report.commit}", "--").split()


def _say_broken(report: Report, code: Repository, watch: Watch) -> str | None:
    """Gives the change that was told, if the evidence is good enough to tell one."""
    if not (found := _turned_red(report, code, watch)):
        return None
    repository = watch.forge()
    change_of = cache(lambda sha: merged.name if (merged := repository.merged_change(sha)) else None)
    landed = _landed(report, code)
    change = change_of(landed[0])
    alone = bool(change) and len(landed) <= MAX_LOOKUPS and all(change_of(sha) == change for sha in landed)
    if not alone:
        likely = [pair for pair in found if pair[1].suspects and pair[1].suspects[0].confidence == "likely"]
        found = [pair for pair in likely if pair[1].suspects[0].sha == likely[0][1].suspects[0].sha]
        change = change_of(found[0][1].suspects[0].sha) if found else None
    if change and not _comment(forge := watch.forge(change), watch):
        forge.write(SummaryWrite(f"{_mark(watch)}\n{render.broken(report, forge.links, found, alone=alone)}"))
    return change


def _turned_red(report: Report, code: Repository, watch: Watch) -> _Found:
    """Only in jobs that were green on the last run."""
    base = StoredHistory(watch.evidence(watch.run.default_branch), [report.base or ""])
    green = {
        check.name for check in report.checks if {each.check.status for each in base.list_runs(check)} == {"passed"}
    }
    return [pair for pair in _unmended(report, code, watch) if pair[0].name in green]


def _unmended(report: Report, code: Repository, watch: Watch) -> _Found:
    """The new failures of jobs that no later run has seen pass."""
    stored, ancestors = watch.evidence(watch.run.default_branch), set(ancestry(code, watch.run.commit)[1:])
    later = [each for each in stored if each.report.commit not in ancestors and each.started >= watch.run.started]
    mended = {name for each in later for name in _passed(each.report)}
    return [pair for pair in report.failures() if pair[1].verdict == "new" and pair[0].name not in mended]


def _is_fixed(notice: Notice, report: Report, watch: Watch) -> bool:
    """Whether every job that was red has passed, on that commit or a later one."""
    then = [each.report for each in watch.evidence(watch.run.default_branch) if each.report.commit == notice.commit]
    red = {check.name for each in then for check, failure in each.failures() if failure.verdict == "new"}
    passed = _passed(report)
    if not (red <= passed if red else report.ok and passed):
        return False
    return bool(watch.code and watch.code.merge_base(notice.commit, watch.run.commit) == notice.commit)


def _say_fixed(notice: Notice, report: Report, watch: Watch) -> None:
    forge = watch.forge(notice.change)
    if comment := _comment(forge, watch):
        text = render.mended(report, forge.links, notice.commit)
        forge.write(SummaryWrite(f"{_mark(watch)}\n{text}", replaces=comment.id))


def _put(text: str, forge: Forge, watch: Watch) -> None:
    body, comment = f"{_mark(watch)}\n{text}", _comment(forge, watch)
    if not comment or comment.body != body:
        forge.write(SummaryWrite(body, replaces=comment.id if comment else None))


def _passed(report: Report) -> set[str]:
    return {check.name for check in report.checks if check.status == "passed"}


def _mark(watch: Watch) -> str:
    return f"{MARK}notice {digest(watch.run.default_branch)} -->"


def _comment(forge: Forge, watch: Watch) -> Comment | None:
    return next((comment for comment in forge.comments() if comment.body.startswith(_mark(watch))), None)
