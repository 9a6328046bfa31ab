"""Splits a Go test's output into log entries and race reports, which goroutines print in any order."""

import re

_RACE_REPORT = re.compile(r"^(?: *+={18}\n)? *+WARNING: DATA RACE\n(.*?)(?:^ *+={18}$|\Z)", re.MULTILINE | re.DOTALL)
_MEMORY_ACCESS = re.compile(r"^.* at 0x[0-9a-f]++ by .*:$", re.MULTILINE)
_GOROUTINE_CREATION = re.compile(r"^ *+Goroutine \d++ .*created at:$", re.MULTILINE)
_FRAME = re.compile(
    r"^[ \t]*+(?:created by )?(?P<function>\S+?)(?:\([^()\n]*+\)| in goroutine \d++)?\n"
    r"[ \t]*+[^\s:][^:\n]*+(?::[/\\][^:\n]*+)?(?:(?<=\.go)|(?<=\.s)):\d++(?: \+0x.*)?$",
    re.MULTILINE,
)
_RUNTIME_FUNCTION = re.compile(r"(?:testing|runtime)[./]|panic$")
_LOG_ENTRY = re.compile(r"^(?=[ \t]*+[^\s:]+\.go:\d++:(?: |$))", re.MULTILINE)


def split_go_output(record: str) -> list[str]:
    """Output of any other language is returned whole."""
    if ".go:" not in record:
        return [record]
    races = [_describe_race(report) for report in _RACE_REPORT.findall(record)]
    rest = _RACE_REPORT.sub("", record)
    if "goroutine " in rest:
        rest = _FRAME.sub(_get_function_name, rest)
    return [*races, *_LOG_ENTRY.split(rest)]


def _describe_race(report: str) -> str:
    """The call stacks of the two accesses. Scheduling decides which comes first, and which is the write."""
    accesses = _GOROUTINE_CREATION.split(report)[0]
    stacks = [" ".join(_FRAME.sub(_get_function_name, stack).split()) for stack in _MEMORY_ACCESS.split(accesses)]
    return "\n".join(["DATA RACE", *sorted(stacks)])


def _get_function_name(frame: re.Match[str]) -> str:
    return "" if _RUNTIME_FUNCTION.match(frame["function"]) else frame["function"]
