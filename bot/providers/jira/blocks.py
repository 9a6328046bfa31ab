"""A person's tickets in the listed projects: those in hand or due, and those that wait."""

from collections.abc import Callable, Sequence
from functools import partial

from bot.providers.blocks import account
from bot.providers.jira.api import Issue
from digest.model import Ask, Block, Item, Rows

Search = Callable[[str, int, str], Sequence[Issue]]  # within the listed projects: a query, a limit and fields

_ACCOUNT = r"[\w .@:+'-]{1,255}"  # an account id, a user name or an address. Nothing in it can end a quoted string
_ACTIVE = 'statusCategory != Done AND (statusCategory = "In Progress" OR duedate <= now()) ORDER BY duedate ASC'
_QUEUED = 'statusCategory = "To Do" AND (duedate is EMPTY OR duedate > now()) ORDER BY created DESC'


def blocks(search: Search, url: Callable[[str], str]) -> list[Block]:
    def load(selection: str, ask: Ask) -> Rows:
        name = account(ask, "jira", _ACCOUNT)
        who = f'"{name}"' if name else "currentUser()"
        found = search(f"assignee = {who} AND {selection}", ask.limit + 1, "summary,status,priority,duedate")
        return Rows([Item(id=it.key, title=it.fields.summary, url=url(it.key), meta=_meta(it)) for it in found])

    return [
        Block("jira-active", "Tickets in hand or due", "jira", 35, partial(load, _ACTIVE), personal=True),
        Block("jira-queued", "Tickets to do", "jira", 70, partial(load, _QUEUED), personal=True),
    ]


def _meta(issue: Issue) -> str | None:
    fields = issue.fields
    names = [each.name for each in (fields.status, fields.priority) if each]
    return " · ".join([*names, *([f"due {fields.duedate}"] if fields.duedate else [])]) or None
