"""Finds the lines of a note that GitLab would run as commands."""

import re

NAMES = (
    "approve|assign|assign_reviewer|award|cc|close|draft|estimate|label|lock|merge|milestone|ready|react|rebase"
    "|relabel|reopen|request_review|shrug|spend|submit_review|subscribe|target_branch|title|todo|unapprove"
    "|unassign|unlabel|unlock"
)


def extract(body):
    """The note without its commands, and the commands. Where in doubt, as inside HTML, a line runs."""
    kept, commands, fence = [], [], None
    for line in body.replace("\r", "").split("\n"):
        if fence:
            fence = None if re.fullmatch(rf" {{0,3}}{fence}{fence[0]}*[ \t]*", line) else fence
        elif opening := re.match(r" {0,3}(`{3,}(?=[^`]*$)|~{3,})", line):
            fence = opening[1]
        elif re.match(rf"(?i)/({NAMES})(\s|$)", line):
            commands.append(line.strip())
            continue
        kept.append(line)
    return "\n".join(kept).strip(), commands
