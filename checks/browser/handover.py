"""How `whyred browse`, as a recipe, is found, and hands its whole Check to the whyred that runs it."""

import os
import re
import shlex
import sys
from collections.abc import Mapping
from pathlib import Path
from uuid import uuid4

from pydantic import ValidationError

from checks.errors import InputError
from checks.report import MAX_ATTACHMENTS, MAX_FAILURES, Check

VARIABLE = "BROWSE_RESULTS"
FOLDER = "browse"

_BROWSES = re.compile(r"(?<![\w/.-])browse(?![\w/.-])")
_WHYRED = Path(__file__).parents[2] / "whyred.py"


def offer(command: str, environ: Mapping[str, str], scratch: Path) -> dict[str, str]:
    """Variables for a command that browses. Any other gets none: its own tests may browse, and mean to fail."""
    if not _BROWSES.search(command):
        return {}
    # whyred's environment stays off PATH, so the command gets a folder that holds nothing else.
    program = scratch / FOLDER / "whyred"
    program.parent.mkdir()
    start = shlex.join([sys.executable, "-I", str(_WHYRED)])
    program.write_text(f'#!/bin/sh\nexec {start} "$@"\n', encoding="utf-8", newline="\n")
    program.chmod(0o755)
    folder = str(program.parent)
    return {"PATH": os.pathsep.join([environ.get("PATH", os.defpath), folder]), VARIABLE: folder}


def leave(check: Check, folder: Path) -> None:
    partial = folder / f"{uuid4().hex}.part"
    partial.write_text(check.model_dump_json(), encoding="utf-8")
    partial.replace(partial.with_suffix(".json"))


def list_results(directory: Path) -> list[Path]:
    """One file for each run of `whyred browse`, oldest first."""
    return sorted(directory.glob("*.json"), key=lambda file: file.stat().st_mtime_ns)


def collect(printed: Check, folder: Path) -> Check:
    """Adds what was left to what the command's other tools printed."""
    for number, file in enumerate(list_results(folder)):
        try:
            left = Check.model_validate_json(file.read_bytes())
        except ValidationError:
            raise InputError("`whyred browse` left a result that this whyred cannot read. Use one version.") from None
        others = [name for name in printed.parser.split("+") if name != "generic"]
        printed.complete = left.complete and (printed.complete or not others)
        printed.incomplete_reason = left.incomplete_reason or (printed.incomplete_reason if others else None)
        printed.parser = "+".join(dict.fromkeys([*others, left.parser]))
        printed.summary.errors += left.summary.errors
        total = sum(each.failure_total or len(each.failures) for each in (printed, left))
        printed.failures = [*printed.failures, *left.failures][:MAX_FAILURES]
        printed.failure_total = total if total > MAX_FAILURES else None
        for each in left.attachments if number else ():
            each.name = f"{number + 1}.{each.name}"
        both = [left.attachments, printed.attachments] if left.failed else [printed.attachments, left.attachments]
        printed.attachments = [*both[0], *both[1]][:MAX_ATTACHMENTS]
    return printed
