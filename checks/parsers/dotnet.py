"""What TRX, NUnit and xUnit reports share: a failed test with a .NET stack trace."""

from checks.parsers.frames import frames, own_file
from checks.parsers.results import Results
from checks.parsers.xml import KEPT_TEXT
from checks.text.clean import clean


def failure(
    name: str, message: str, stack: str, results: Results, *, file: str = "", line: int = 0, error_type: str = ""
) -> None:
    """`name` is the test's full name. Only the project's own frames have files, so the outermost is the test."""
    trace = clean(stack).split("\n")
    classname = name.partition("(")[0].rpartition(".")[0].rpartition(".")[2]
    own = file or own_file(classname, trace) or next((frame.file for frame in reversed(frames(trace))), None)
    records = ["\n".join(trace)]
    if error_type not in message:
        records.append(error_type)
    truncated = max(len(message), len(stack)) >= KEPT_TEXT
    results.failed_test(
        name, message, trace, file=own, joiner=" > ", line=line or None, records=records, truncated=truncated
    )
