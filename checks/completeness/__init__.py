"""Decides whether a failed check lists all of its failures, which needs every step of its command accounted for."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from checks.commands.expansion import expand_command
from checks.commands.tree import UNKNOWN_PATHS, UNKNOWN_VALUE
from checks.completeness.accounting import find_unaccounted_step
from checks.completeness.early_stop import find_early_stop
from checks.completeness.evidence import Evidence
from checks.completeness.no_totals import is_fully_parsed
from checks.detect.project import Project
from checks.errors import InputError
from checks.incomplete import UNCONFIRMED_END, mark_incomplete
from checks.recipes import Recipe
from checks.report import Check
from checks.text.clean import clean
from checks.text.cut import clip
from checks.text.redact import Redact

_MAX_QUOTED_CHARACTERS = 80
_UNREADABLE_CONFIG = "A configuration file of the command's tools cannot be read or parsed. Fix that file."


def assess_completeness(
    check: Check, recipe: Recipe, project: Project, output_file: Path, printed_formats: Sequence[str], redact: Redact
) -> None:
    """Sets `complete` and `incomplete_reason` on the `check` of a command that exited with a failure."""
    # A sandboxed recipe does not inherit this process's environment.
    environment = recipe.env if project.confined else {**os.environ, **recipe.env}
    formats = {*check.parser.split("+"), *printed_formats}
    if not check.summary.errors:  # any step may print a warning
        formats.discard("diagnostics")
    evidence = Evidence(check, output_file, formats)
    try:
        tree = expand_command(recipe.run, project, environment)
        if not check.complete and not recipe.reports and is_fully_parsed(tree, evidence):
            check.complete, check.incomplete_reason = True, None
        reason = find_unaccounted_step(tree, evidence, project)
    except InputError:
        reason = _UNREADABLE_CONFIG
    except RecursionError:
        reason = "The command is nested too deeply to follow. Give each step its own recipe."
    if reason:
        mark_incomplete(check, _shorten_commands(redact(clean(reason))))
    elif not check.complete:
        mark_incomplete(check, UNCONFIRMED_END)


def assess_report_completeness(
    check: Check, projects: Sequence[Project], ci_config: str, environ: Mapping[str, str], redact: Redact
) -> None:
    """Marks a `check` that was read from existing reports incomplete, if their runner may stop at a failure."""
    try:
        reason = find_early_stop(check, projects, ci_config, environ)
    except InputError:
        reason = _UNREADABLE_CONFIG
    if reason:
        mark_incomplete(check, _shorten_commands(redact(clean(reason))))


def _shorten_commands(reason: str) -> str:
    reason = re.sub(f"[{UNKNOWN_VALUE}{UNKNOWN_PATHS}]+", "…", " ".join(reason.split()))
    return re.sub(r"`([^`]*)`", lambda match: f"`{clip(match[1], _MAX_QUOTED_CHARACTERS)}`", reason)
