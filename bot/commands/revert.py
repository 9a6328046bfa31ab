"""`/whyred revert`: opens a change that undoes one commit of the target branch."""

import re
from collections.abc import Sequence

from bot.commands import pushing
from bot.commands.command import Asking, Command, Draft, Plan
from bot.errors import ProviderError
from bot.git import Repository, mirror, writing
from bot.providers.desk import Opened
from bot.publishing import may_pass
from bot.running.aim import fetch
from checks.errors import InputError
from checks.report import Report
from checks.text import markdown

NAME_IT = "Name the commit: /whyred revert SHA."
MOST_FILES = 30


def _draft(asking: Asking, words: Sequence[str]) -> str | Draft:
    if not re.fullmatch("([0-9a-f]{7,40})?", named := " ".join(words).lower()):
        raise InputError(f"A commit is named by 7 to 40 characters of its sha. {NAME_IT}")
    target = asking.head.base_branch or asking.head.default_branch
    code = fetch(asking.watch, [], target)
    onto = code.git("rev-parse", mirror.tip(target)).strip()
    candidates = [named] if named else _culprits([each.report for each in asking.watch.at_commit(asking.head.commit)])
    sha = _only(code, candidates, onto, target)
    if opened := asking.desk.find_change(branch := _branch(sha)):
        return _told(asking, opened, sha)
    if pushing.tip(asking, branch):
        raise _taken(branch)
    tree = _tree(code, sha, onto, target)
    subject = code.git("log", "-1", "--format=%s", sha, "--").strip()
    merged = " It is a merge, so all that it brought in is undone." if code.parents(sha)[1:] else ""
    # The commit's own words stay out: a "Fixes #12" in them would close that issue.
    message = [f"Revert {sha[:7]}", f"This reverts commit {sha}.", pushing.asker(asking)]
    date = asking.comment.written.isoformat(timespec="seconds")
    return Draft(
        f"This would open a change from a new branch {markdown.code(branch)} into {markdown.code(target)}, which "
        f"reverts {pushing.linked(asking, sha)} {markdown.code(asking.service.redact(subject)[:200])}.{merged}"
        f"\n\n{_effect(asking, code, onto, tree)}",
        {"sha": sha, "onto": onto, "target": target, "message": message, "date": date},
    )


def _do(asking: Asking, plan: Plan) -> str:
    sha, onto, target = plan["sha"], plan["onto"], plan["target"]
    if opened := asking.desk.find_change(branch := _branch(sha)):
        return _told(asking, opened, sha)
    code = fetch(asking.watch, [], target)
    if code.merge_base(onto, mirror.tip(target)) != onto:
        raise InputError(f"{target} has been rewritten since the draft. Ask for the revert again.")
    commit = writing.commit(code, _tree(code, sha, onto, target), onto, plan["message"], plan["date"])
    if (now := pushing.tip(asking, branch)) is None:
        pushing.push(asking, branch, None, commit)
    elif now != commit:
        raise _taken(branch)
    return _told(asking, _open(asking, plan, commit), sha)


def _open(asking: Asking, plan: Plan, commit: str) -> Opened:
    branch, (title, *body) = _branch(plan["sha"]), plan["message"]
    try:
        return asking.desk.open_change(branch, plan["target"], title, "\n\n".join(body))
    except ProviderError as error:
        if opened := asking.desk.find_change(branch):
            return opened
        if not error.landed:  # otherwise the change may yet appear, and would lose its branch
            pushing.push(asking, branch, commit, None)
        if may_pass(error):
            raise
        raise InputError(f"The change could not be opened, so its branch was removed. {error}") from error


def _culprits(reports: Sequence[Report]) -> list[str]:
    """The proven ones, or else the likely ones, of each run's latest attempt."""
    attempts = dict(sorted((report.run.id, report.run.attempt) for report in reports if report.run))
    latest = [report for report in reports if not report.run or report.run.attempt == attempts[report.run.id]]
    suspects = [suspect for report in latest for _, failure in report.failures() for suspect in failure.suspects]
    for confidence in ("proven", "likely"):
        if found := sorted({each.sha for each in suspects if each.sha and each.confidence == confidence}):
            return found
    raise InputError(f"No failure of this change has a proven or likely culprit. {NAME_IT}")


def _only(code: Repository, candidates: Sequence[str], onto: str, target: str) -> str:
    found = [sha for each in candidates if (sha := code.resolve(each)) and code.merge_base(sha, onto) == sha]
    if not found:
        names = ", ".join(each[:7] for each in candidates)
        raise InputError(f"{names} is not on {target}. Only a commit of the target branch can be reverted.")
    if found[1:]:
        raise InputError(f"The failures have several culprits: {', '.join(sha[:7] for sha in found)}. {NAME_IT}")
    return found[0]


def _tree(code: Repository, sha: str, onto: str, target: str) -> str:
    if not code.parents(sha):
        raise InputError(f"{sha[:7]} is the first commit, so there is nothing to go back to.")
    if not (tree := writing.reverted(code, sha, onto)):
        raise InputError(f"Reverting {sha[:7]} conflicts with later commits on {target}. Revert it in your checkout.")
    if not code.changed(onto, tree):
        raise InputError(f"Reverting {sha[:7]} would change nothing on {target}. It may have been undone already.")
    return tree


def _effect(asking: Asking, code: Repository, onto: str, tree: str) -> str:
    patch = writing.patch(code, onto, tree)
    text = patch[: pushing.MAX_SHOWN_BYTES].decode(errors="replace")
    if asking.service.redact(text) == text and (block := pushing.shown(patch)):
        return block
    paths = sorted(code.changed(onto, tree))
    rest = [f"- and {len(paths) - MOST_FILES} more"] if paths[MOST_FILES:] else []
    listed = [f"- {markdown.code(path[:300])}" for path in paths[:MOST_FILES]]
    return "\n".join(["The diff cannot be shown in a comment. It changes:", "", *listed, *rest])


def _branch(sha: str) -> str:
    return f"whyred/revert-{sha[:12]}"


def _taken(branch: str) -> InputError:
    return InputError(f"The branch {branch} exists, and has no open change. Open one from it, or delete it.")


def _told(asking: Asking, opened: Opened, sha: str) -> str:
    return f"{markdown.link(markdown.code(opened.label), opened.url)} is open to revert {pushing.linked(asking, sha)}."


COMMAND = Command("revert", "[SHA]", "opens a change that reverts the culprit", _draft, _do, writes="code", slow=True)
