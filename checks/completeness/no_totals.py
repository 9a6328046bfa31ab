"""Accounts for the linters that print no totals, by recognising every line of their output."""

import re

from checks.commands.tree import Node, Step
from checks.completeness.evidence import Evidence
from checks.completeness.executions import list_checking_steps
from checks.completeness.tools import find_tool

# By tool: the first line of a finding, and any other line of a run that reached its end.
# flake8's E9 codes and go's `vet:` prefix mark a file that was not analysed, and so match neither.
_LINE_PATTERNS = {
    "flake8": (r"\S.*:\d+:\d+: (?!E9\d\d)[A-Z]+\d+ ", r"\d*$"),
    "vet": (r"\S+\.go:\d+:\d+: ", r"# \S+$|# \[\S+\]$|$"),
    "rustfmt": (r"Diff in .*:$", r"[ +-]|$"),
}


def is_fully_parsed(tree: Node, evidence: Evidence) -> bool:
    """Whether the only checking step is such a linter, and each of its findings is a failure of the check."""
    steps = list_checking_steps(tree)
    tool = find_tool(steps[0]) if len(steps) == 1 else None
    if not tool or tool.name not in _LINE_PATTERNS:
        return False
    finding_pattern, other_pattern = _LINE_PATTERNS[tool.name]
    finding_count = 0
    for line in evidence.output.split("\n"):
        if re.match(finding_pattern, line):
            finding_count += 1
        elif not re.match(other_pattern, line) and not _is_from_make(line, steps[0]):
            return False
    summary = evidence.check.summary
    return finding_count == summary.errors + summary.warnings


def _is_from_make(line: str, step: Step) -> bool:
    return line == step.text or bool(re.match(r"make(?:\[\d+\])?: ", line))
