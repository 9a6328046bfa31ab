"""Fetches the test reports that jobs kept."""

import re
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, tostring

from pydantic import BaseModel

from bot.errors import ProviderError
from bot.providers.gitlab.api import Api, read
from bot.providers.gitlab.records import Job
from bot.providers.unpack import MAX_BYTES, report_files
from checks.parsers import junit
from checks.text.clean import clean

_TAGS = {"failed": "failure", "error": "error", "skipped": "skipped"}
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_BY_PYTEST = re.compile(r"^E {3}", re.MULTILINE)


class _Case(BaseModel):
    status: str
    name: str | None = None
    classname: str | None = None
    file: str | None = None
    system_output: str | None = None


class _Suite(BaseModel):
    name: str
    suite_error: str | None = None
    build_ids: list[int] = []  # only in a summary
    test_cases: list[_Case] = []  # never in a summary


class _TestReport(BaseModel):
    test_suites: list[_Suite]


class Reports:
    def __init__(self, api: Api, to: Path) -> None:
        self._api, self._to = api, to
        self._suites: dict[int, dict[int, _Suite]] = {}  # by pipeline, then by job

    def of(self, id: str) -> Iterator[Path]:
        """The job's own files if it lists them under `artifacts:paths`; else what GitLab read from them."""
        job = self._api.find(f"{self._api.project}/jobs/{id}", Job)  # a bridge is not found
        sizes = {each.file_type: each.size or 0 for each in job.artifacts} if job else {}
        files = self._archived(id) if 0 < sizes.get("archive", 0) <= MAX_BYTES else []
        yield from files
        if job and "junit" in sizes and not any(map(_is_junit, files)) and (suite := self._suite(job)):
            self._to.mkdir(parents=True, exist_ok=True)
            file = self._to / f"{job.id}.xml"
            file.write_bytes(_as_junit(suite).encode())
            yield file

    def _archived(self, id: str) -> list[Path]:
        try:
            archive = self._api.download(f"{self._api.project}/jobs/{id}/artifacts", MAX_BYTES)
            return report_files(BytesIO(archive), self._to)
        except ProviderError as error:
            if _lasts(error):
                return []
            raise

    def _suite(self, job: Job) -> _Suite | None:
        if job.pipeline.id not in self._suites:
            self._suites[job.pipeline.id] = self._read_suites(f"{self._api.project}/pipelines/{job.pipeline.id}")
        return self._suites[job.pipeline.id].get(job.id)

    def _read_suites(self, pipeline: str) -> dict[int, _Suite]:
        """GitLab joins the shards of a parallel job, and then whose test failed cannot be told."""
        try:
            summary = self._api.get(f"{pipeline}/test_report_summary", _TestReport).test_suites
            suites = read(self._api.download(f"{pipeline}/test_report", MAX_BYTES), _TestReport).test_suites
        except ProviderError as error:
            if _lasts(error):
                return {}
            raise
        jobs = {each.name: each.build_ids[0] for each in summary if len(each.build_ids) == 1}
        return {jobs[each.name]: each for each in suites if each.name in jobs and not each.suite_error}


def _lasts(error: ProviderError) -> bool:
    """Expired, kept from our role, too large or damaged: asking again will not help, and the log is still there."""
    return error.cause in ("missing", "forbidden", "rejected")


def _is_junit(file: Path) -> bool:
    with file.open(encoding="utf-8-sig", errors="replace") as text:
        return junit.recognises(text.read(4096))


def _as_junit(suite: _Suite) -> str:
    # GitLab drops the suite's own name, by which pytest's tests are given the names that they have in a log.
    by_pytest = any(_BY_PYTEST.search(case.system_output or "") for case in suite.test_cases)
    root = Element("testsuite", name="pytest" if by_pytest else "", tests=str(len(suite.test_cases)))
    for case in suite.test_cases:
        element = SubElement(
            root, "testcase", case.model_dump(include={"name", "classname", "file"}, exclude_none=True)
        )
        if tag := _TAGS.get(case.status):
            SubElement(element, tag).text = clean(case.system_output or "")
    return _NOT_XML.sub("", tostring(root, encoding="unicode"))
