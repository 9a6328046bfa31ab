"""`/whyred fix`: runs a recipe's `fix`, shows the diff, and once it is confirmed pushes it to the change's branch."""

import posixpath
from base64 import b64decode, b64encode
from collections.abc import Sequence

from bot import providers
from bot.commands import pushing
from bot.commands.command import Asking, Command, Draft, Plan
from bot.comparison import NoBaseError
from bot.git import GitError, Repository, writing
from bot.running import repair, runs
from bot.running.aim import Aim, fetch
from checks.errors import InputError
from checks.recipes import FILE_NAME, Recipes
from checks.text import markdown
from checks.text.redact import Redact

YOURSELF = "Run it in your own checkout."
UNSHOWN = f"The fix changes a binary file, or its diff is too large to show (over {pushing.MAX_SHOWN_BYTES:,} bytes)."


def _draft(asking: Asking, words: Sequence[str]) -> Draft:
    branch, head = _branch(asking), asking.head.commit
    if not asking.service.settings.runs_recipes(asking.head.repository):
        raise InputError("The bot runs no recipes of this repository. Its operator can add it to WHYRED_RUN_RECIPES.")
    aim = Aim(code := fetch(asking.watch, [head]), head, NoBaseError("a fix is made on the head alone"))
    names = _chosen(recipes := aim.recipes(), " ".join(words))
    message = [f"Repair what {', '.join(map(pushing.plain, names))} found", pushing.asker(asking)]
    date = asking.comment.written.isoformat(timespec="seconds")
    with runs.site_for(asking.watch, aim, runs.subject(asking.watch), asking.cancel) as site:
        tree = _tree(code, head, repair.patch(site, recipes, head, names, pushing.MAX_SHOWN_BYTES + 1))
        _vet(asking, writing.edits(code, head, tree))
        patch = writing.patch(code, head, tree)  # the mirror's own account, whatever the sandbox said
        block = _block(patch, site.redact)
        checks = repair.recheck(site, recipes, writing.commit(code, tree, head, message, date), names)
    results = ", ".join(
        f"{markdown.code(check.name)} {'passes' if check.status == 'passed' else '**does not pass**'}"
        for check in checks
    )
    return Draft(
        f"This would be pushed to {markdown.code(branch)}, as one commit after {pushing.linked(asking, head)}. "
        f"With it, {results}.\n\n{block}",
        {"branch": branch, "head": head, "patch": b64encode(patch).decode(), "message": message, "date": date},
    )


def _do(asking: Asking, plan: Plan) -> str:
    branch, head = plan["branch"], plan["head"]
    now = pushing.tip(asking, branch)
    code = fetch(asking.watch, [head, now or head])
    tree = writing.patched(code, head, b64decode(plan["patch"]))
    commit = writing.commit(code, tree, head, plan["message"], plan["date"])
    if not now or code.merge_base(commit, now) != commit:
        if (_branch(asking), now) != (branch, head):
            raise InputError(f"{branch} has changed since the draft, so nothing was pushed. Ask for the fix again.")
        pushing.push(asking, branch, head, commit)
    return f"Pushed {pushing.linked(asking, commit)} to {markdown.code(branch)}."


def _branch(asking: Asking) -> str:
    head = asking.head
    if head.fork or not head.branch:
        raise InputError(f"This change comes from a fork, to which whyred never pushes a fix. {YOURSELF}")
    if head.branch == head.default_branch or asking.desk.is_protected(head.branch):
        raise InputError(f"whyred never pushes a fix to a protected or default branch, as {head.branch} is. {YOURSELF}")
    return head.branch


def _chosen(recipes: Recipes, name: str) -> list[str]:
    able = [each.name for each in recipes.checks.values() if each.fix]
    if not able:
        raise InputError(f'No recipe in {FILE_NAME} has a "fix". Give one the command that repairs what it finds.')
    if name and name not in able:
        raise InputError(f'There is no recipe {name!r} with a "fix". These have one: {", ".join(able)}.')
    return [name] if name else able


def _tree(code: Repository, head: str, patch: bytes) -> str:
    # git would unpack a binary patch to any size.
    if len(patch) > pushing.MAX_SHOWN_BYTES or b"\0" in patch or b"\nGIT binary patch" in patch:
        raise InputError(f"{UNSHOWN} {YOURSELF}")
    try:
        return writing.patched(code, head, patch) if patch else f"{head}^{{tree}}"
    except GitError:
        raise InputError(f"The fix does not fit the commit, as when setup edits the same lines. {YOURSELF}") from None


def _vet(asking: Asking, edits: Sequence[writing.Edit]) -> None:
    if not edits:
        raise InputError("The fix changes no tracked file, so there is nothing to push.")
    for edit in edits:
        path = edit.path
        if not edit.is_plain:
            raise InputError(
                f"The fix adds {path} or changes its kind or mode, and whyred only edits files. {YOURSELF}"
            )
        if posixpath.basename(path).lower() == FILE_NAME or providers.is_ci_file(path) or asking.desk.is_ci_file(path):
            raise InputError(f"The fix changes {path}, and whyred never changes what CI runs. {YOURSELF}")


def _block(patch: bytes, redact: Redact) -> str:
    if redact(text := patch.decode(errors="replace")) != text:
        raise InputError(f"The fix's diff holds what looks like a secret, so it is not shown or pushed. {YOURSELF}")
    if not (block := pushing.shown(patch)):
        raise InputError(f"{UNSHOWN} {YOURSELF}")
    return block


COMMAND = Command(
    "fix", "[NAME]", "runs a recipe's fix, and pushes it to this branch", _draft, _do, writes="code", sandbox=True
)
