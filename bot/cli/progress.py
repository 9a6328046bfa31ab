"""What `whyred run` shows on standard error while recipes run."""

import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from secrets import token_hex
from threading import Lock
from typing import TYPE_CHECKING

from checks.recipes import Recipe
from checks.report import Check
from checks.runner import Progress
from checks.spool import Spool
from checks.text import workflow
from checks.text.clean import clean
from checks.text.redact import redactor

if TYPE_CHECKING:
    import rich.progress


@contextmanager
def display(environ: Mapping[str, str]) -> Iterator[Progress]:
    if environ.get("CI", "").lower() not in ("", "0", "false") or environ.get("GITHUB_ACTIONS"):
        yield JobLog(environ)
    elif sys.stderr.isatty() and environ.get("TERM") != "dumb":
        from rich import console, progress

        columns = progress.SpinnerColumn(), progress.TextColumn("{task.description}", markup=False)
        terminal = console.Console(stderr=True)
        with progress.Progress(
            *columns, progress.TimeElapsedColumn(), console=terminal, transient=True, redirect_stdout=False
        ) as spinners:
            yield Live(spinners)
    else:
        yield Lines()


class Lines(Progress):
    """One line as each recipe ends."""

    def ended(self, check: Check, output: Spool | None) -> None:
        _say(_headline(check))


class Live(Progress):
    """A spinner and a clock for each recipe that is running."""

    def __init__(self, spinners: "rich.progress.Progress") -> None:
        self._spinners = spinners
        self._tasks: dict[str, rich.progress.TaskID] = {}

    def started(self, recipe: Recipe) -> None:
        self._tasks[recipe.name] = self._spinners.add_task(clean(recipe.name), total=None)

    def ended(self, check: Check, output: Spool | None) -> None:
        if check.name in self._tasks:
            self._spinners.remove_task(self._tasks.pop(check.name))
        colour = "red" if check.failed else "green" if check.status == "passed" else "dim"
        self._spinners.console.print(_headline(check), style=colour, markup=False, highlight=False, emoji=False)


class JobLog(Progress):
    """Each recipe's whole output as it ends, folded where the CI service can fold it."""

    def __init__(self, environ: Mapping[str, str]) -> None:
        self._fold = next((fold for name, fold in _FOLDS.items() if environ.get(name)), _no_fold)
        self._redact = redactor(environ)
        self._lock = Lock()

    def ended(self, check: Check, output: Spool | None) -> None:
        with self._lock:
            if output is None:
                _say(_headline(check))
                return
            with self._fold(_headline(check)):
                _say(f"$ {clean(check.command)}")
                for block in output.blocks(self._redact):
                    _say(block.removesuffix("\n"))


@contextmanager
def _github_group(title: str) -> Iterator[None]:
    token = token_hex(16)
    _write(workflow.command("group", title))
    _write(workflow.command("stop-commands", token))
    yield
    _write(workflow.command(token))
    _write(workflow.command("endgroup"))


@contextmanager
def _gitlab_section(title: str) -> Iterator[None]:
    name = f"whyred_{token_hex(4)}"
    _write(f"\x1b[0Ksection_start:{int(time.time())}:{name}[collapsed=true]\r\x1b[0K{title}")
    yield
    _write(f"\x1b[0Ksection_end:{int(time.time())}:{name}\r\x1b[0K")


@contextmanager
def _no_fold(title: str) -> Iterator[None]:
    yield
    _say(title)


_FOLDS = {"GITHUB_ACTIONS": _github_group, "GITLAB_CI": _gitlab_section}


def _headline(check: Check) -> str:
    if check.status == "skipped":
        line = f"- {check.name} skipped: {check.skip_reason}"
    else:
        status = "timed out" if check.status == "timedout" else check.status
        line = f"{'✗' if check.failed else '✓'} {check.name} {status} ({_duration(check.duration_ms)})"
    return workflow.inert(" ".join(clean(line).split()))


def _duration(ms: int) -> str:
    if ms < 1000:
        return f"{ms}ms"
    minutes, seconds = divmod(round(ms / 1000), 60)
    return f"{minutes}m {seconds:02}s" if minutes else f"{ms / 1000:.1f}s"


def _say(text: str) -> None:
    """Prints text that others wrote, once it is clean. GitLab's markers need the CR and escape that are then gone."""
    _write(workflow.inert(text))


def _write(line: str) -> None:
    with suppress(OSError):  # a closed pipe or terminal must not cost the Report
        sys.stderr.write(f"{line}\n")
        sys.stderr.flush()
