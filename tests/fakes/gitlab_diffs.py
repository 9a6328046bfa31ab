"""A merge request's diff as GitLab lists it, and the positions in it that take a comment."""

import re


def files(git, base, head):
    names = iter(git("diff", "-M", "--name-status", "-z", base, head, "--").split("\0"))
    listed = []
    for text in re.split(r"(?m)^diff --git ", git("diff", "-M", base, head, "--"))[1:]:
        status, old = next(names)[0], next(names)
        listed.append(
            {
                "old_path": old,
                "new_path": next(names) if status == "R" else old,
                "new_file": status == "A",
                "renamed_file": status == "R",
                "deleted_file": status == "D",
                "collapsed": False,
                "too_large": False,
                "diff": text[text.index("\n@@") + 1 :] if "\n@@" in text else "",
            }
        )
    return listed


def positions(diff):
    """Each (old_line, new_line). An added line has no old number, and a removed line has no new one."""
    old = new = 0
    for line in diff.split("\n"):
        if header := re.match(r"@@ -(\d+)\S* \+(\d+)", line):
            old, new = map(int, header.groups())
        elif line[:1] in (" ", "+", "-"):
            yield None if line[0] == "+" else old, None if line[0] == "-" else new
            old, new = old + (line[0] != "+"), new + (line[0] != "-")
