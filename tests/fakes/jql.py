"""The part of JQL that selects by project, assignee, status and dates. It refuses the rest."""

import re
from datetime import date

from tests.fakes.server import RefusalError

_CLAUSE = re.compile(r'(\w+) (=|!=|<=|>|in|is) (\w+\(\)|\w+|"[^"\\]*"|\([^()]*\))')
_CATEGORIES = {"To Do": "new", "In Progress": "indeterminate", "Done": "done"}


def select(query, issues, me):
    """The keys of `issues`, which are given oldest first."""
    where, _, order = query.partition(" ORDER BY ")
    keys = [key for key, issue in issues.items() if _holds(where, key, issue["fields"], me)]
    if order == "duedate ASC":
        return sorted(keys, key=lambda key: issues[key]["fields"].get("duedate") or "never")
    return keys[::-1] if order == "created DESC" else _refuse()


def _holds(where, key, fields, me):
    """Each clause becomes 0 or 1. Then AND binds before OR, from the innermost brackets out."""
    rest = _CLAUSE.sub(lambda clause: str(int(_clause(*clause.groups(), key, fields, me))), f"({where})")
    while inner := re.search(r"\(([01](?: (?:AND|OR) [01])*)\)", rest):
        rest = rest.replace(inner[0], str(int(any("0" not in each for each in inner[1].split(" OR ")))))
    return rest == "1" if rest in ("0", "1") else _refuse()


def _clause(field, operator, value, key, fields, me):
    due, today, assignee = fields.get("duedate"), date.today().isoformat(), fields["assignee"] or {}
    match field, operator, value:
        case "project", "in", _:
            return f'"{key.rpartition("-")[0]}"' in value
        case "assignee", "=", _:
            name = me if value == "currentUser()" else value.strip('"')
            return name in (assignee.get("accountId"), assignee.get("name"))
        case "statusCategory", "=" | "!=", _:
            return (fields["status"]["statusCategory"]["key"] == _CATEGORIES[value.strip('"')]) == (operator == "=")
        case "duedate", "is", "EMPTY":
            return not due
        case "duedate", "<=" | ">", "now()":
            return bool(due) and (due <= today) == (operator == "<=")
    return _refuse()


def _refuse():
    raise RefusalError(400, "Bad Request", errorMessages=["Error in the JQL Query"])
