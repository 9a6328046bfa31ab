"""Sorts a file into its JSON reports, and the text round them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from importlib import import_module
from mmap import mmap
from typing import IO, Protocol, cast

from checks.parsers import JSON_REPORTS, json
from checks.parsers.node import Node
from checks.parsers.results import Results

_BLOCK = 1 << 20


class JsonParser(Protocol):
    def recognises(self, record: Node) -> bool: ...
    def parse(self, records: Iterable[Node], results: Results) -> bool: ...


@dataclass
class _Report:
    """Where one format's values are. They are decoded again when read, so that a stream is never held whole."""

    spans: list[tuple[int, int]] = field(default_factory=list)
    faults: set[str] = field(default_factory=set)


class JsonReports:
    def __init__(self, data: mmap) -> None:
        self._data = data
        self.found: dict[str, _Report] = {}
        self.empty_list = False  # what several linters print when they find nothing
        self.fault = ""  # of a file that breaks before it says which format it is
        name = None
        end = 0
        for value in json.values(data, 0, len(data)):
            follows = value.start - end < 8 and not data[end : value.start].strip(b" \t\r\n\xef\xbb\xbf")
            previous = name if follows else None
            name = _format_of(value.content, previous) or (previous if value.fault else None)
            if name:
                report = self.found.setdefault(name, _Report())
                report.spans.append((report.spans.pop()[0] if name == previous else value.start, value.end))
                report.faults.update(filter(None, [value.fault]))
            elif not value.fault:
                self.empty_list |= value.content == []
            elif follows and not end:
                self.fault = value.fault
            end = value.end

    def read(self, name: str, label: str, results: Results) -> None:
        report = self.found[name]
        complete = _parser(name).parse(self._records(report), results)
        for fault in sorted(report.faults):
            results.unreadable(f"{label} {fault}.")
        results.finish(name, complete=complete and not report.faults)

    def write_rest(self, rest: IO[bytes]) -> None:
        rest.writelines(self._rest())

    def has_rest(self) -> bool:
        return any(map(bytes.strip, self._rest()))

    def _rest(self) -> Iterator[bytes]:
        start = 0
        spans = sorted(span for report in self.found.values() for span in report.spans)
        for stop, following in [*spans, (len(self._data), 0)]:
            yield from (self._data[at : min(at + _BLOCK, stop)] for at in range(start, stop, _BLOCK))
            start = following

    def _records(self, report: _Report) -> Iterator[Node]:
        for span in report.spans:
            for _, _, content, _ in json.values(self._data, *span):
                yield from Node([content] if isinstance(content, dict) else content, report.faults)


def _format_of(content: object, likely: str | None) -> str | None:
    first = Node(content, set())
    record = first[0] if isinstance(content, list) else first
    if likely and _parser(likely).recognises(record):
        return likely
    return next((name for name in JSON_REPORTS if record and _parser(name).recognises(record)), None)


@cache
def _parser(name: str) -> JsonParser:
    return cast("JsonParser", import_module(f"checks.parsers.{name.replace('-', '_')}"))
