"""Reports as files: those that `publish` is given, and what `run` and `publish` leave for a job's later steps."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import get_args

from pydantic import ValidationError

from bot.providers.ci import Job
from bot.review.reports import first_fault
from bot.review.wording import tally
from checks.errors import InputError
from checks.report import Report, Verdict
from checks.text.workflow import inert

ADVICE = "Make one with `whyred run --output FILE`."
MAX_UNTRUSTED_FILES = 256
MAX_UNTRUSTED_BYTES = 20 << 20


def find(paths: Iterable[Path]) -> list[Path]:
    """A folder stands for the JSON files in it, at any depth."""
    found = (sorted(path.rglob("*.json")) if path.is_dir() else [path] for path in paths)
    return list(dict.fromkeys(file for files in found for file in files))


def refuse_if_unbounded(files: Sequence[Path]) -> None:
    """For a stranger's files, before any is read."""
    plain = len(files) <= MAX_UNTRUSTED_FILES and all(file.is_file() and not file.is_symlink() for file in files)
    if not plain or sum(file.stat().st_size for file in files) > MAX_UNTRUSTED_BYTES:
        limits = f"{MAX_UNTRUSTED_FILES} plain files, of {MAX_UNTRUSTED_BYTES >> 20} MiB in all"
        raise InputError(f"The reports of another run may be at most {limits}. See that run's own summary.")


def read(file: Path) -> Report:
    try:
        data = file.read_bytes()
        report = Report.model_validate_json(data.decode(json.detect_encoding(data)))  # PowerShell's > writes UTF-16
    except OSError as error:
        raise _refusal(f"{file}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise _refusal(f"{file} is not UTF-8 text, as a Report is.") from error
    except ValidationError as error:
        raise _refusal(f"{file} is not a Report: {first_fault(error)}.") from error
    if not report.ok and not any(check.failed for check in report.checks):
        raise _refusal(f"{file} says that it is not ok, yet none of its checks failed.")
    return report


def _refusal(problem: str) -> InputError:
    return InputError(inert(f"{problem} {ADVICE}"))  # an artifact names its own files


def hand_on(report: Report, output: Path | None, job: Job | None) -> None:
    """Saves the Report, and sets the outputs of the CI step."""
    if output:
        try:
            output.parent.mkdir(parents=True, exist_ok=True)
            output.write_text(report.model_dump_json(), encoding="utf-8")
        except OSError as error:
            raise InputError(f"--output {output} cannot be written: {error.strerror}.") from None
    if job and job.outputs:
        counts = tally(report)
        verdicts = {verdict: counts[verdict] for verdict in get_args(Verdict)}
        values = {"ok": str(report.ok).lower(), **verdicts, "report": output.absolute() if output else ""}
        with Path(job.outputs).open("a", encoding="utf-8") as outputs:
            outputs.writelines(f"{name}={value}\n" for name, value in values.items())
