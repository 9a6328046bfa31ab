"""What a failed command's output and reports show about the tools that ran."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from checks.browser import handover
from checks.parsers.dispatch import read_file
from checks.parsers.results import Results
from checks.paths import Paths
from checks.report import Check
from checks.text.clean import clean

# One process gives exactly one run in these formats. In any other, it may give several.
_COUNTABLE_FORMATS = frozenset({"pytest", "vitest", "jest", "tap", "ruff", "mypy", "eslint"})


@dataclass
class Evidence:
    """`formats` names each parser that read something."""

    check: Check
    output_file: Path
    formats: set[str]

    @cached_property
    def output(self) -> str:
        return clean(self.output_file.read_text("utf-8", errors="replace"))

    def count_runs(self, format: str) -> int:
        """The number of processes that are shown to have written `format`."""
        if format not in self.formats:
            return 0
        if format == "browse":
            return len(handover.list_results(self.output_file.parent / handover.FOLDER))
        return max(self._run_counts[format], 1) if format in _COUNTABLE_FORMATS else 1

    @cached_property
    def _run_counts(self) -> Counter[str]:
        results = _RunCounter()
        read_file(self.output_file, None, results)
        return results.run_counts


class _RunCounter(Results):
    def __init__(self) -> None:
        super().__init__(Paths(""), redact=str)
        self.run_counts: Counter[str] = Counter()

    def finish(self, tool: str, **outcome: Any) -> None:
        super().finish(tool, **outcome)
        self.run_counts[tool] += 1
