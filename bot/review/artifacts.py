"""A Report in the formats that CI systems show by themselves, with no token: Code Quality and JUnit."""

import json
import posixpath
import re
from collections import Counter
from collections.abc import Iterator
from hashlib import sha256
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from bot.review.wording import label, plural, unlisted
from checks.report import Check, Failure, Report, Suspect, Verdict
from checks.text.clean import clean

_VERDICTS: dict[Verdict, tuple[str, str]] = {
    "new": ("critical", "From this change"),
    "unknown": ("major", "May or may not be from this change"),
    "preexisting": ("minor", "Already failing"),
    "flaky": ("info", "Flaky"),
    "infrastructure": ("info", "Infrastructure"),
}
_OUTSIDE = re.compile(r"[/\\]|[A-Za-z]:|\.\.?(/|$)")
_NOT_XML = re.compile("[\ud800-\udfff\ufffe\uffff]")  # `clean` takes the control characters


def code_quality(report: Report) -> str:
    """Every failure and warning. One that has no file in the repository is put on the file of recipes."""
    recipes = posixpath.join(report.project or "", "dsh-checks.json")
    seen: Counter[str] = Counter()
    issues = []
    for check in report.checks:
        for failure in _failures(check):
            # GitLab compares fingerprints with the base's, so lines and verdicts stay out, and it folds equal ones.
            identity = failure.id or [failure.file, failure.rule, failure.test, failure.message]
            key = json.dumps([report.project, _title(check), identity])
            seen[key] += 1
            path = _path(failure)
            line = (failure.head_line or failure.line or 1) if path else 1
            issues.append(
                {
                    "check_name": clean(": ".join(filter(None, [_title(check), failure.rule]))),
                    "description": _description(check, failure),
                    "fingerprint": sha256(f"{key}{seen[key]}".encode()).hexdigest(),
                    "severity": _severity(check, failure),
                    "location": {"path": path or recipes, "lines": {"begin": max(line, 1)}},
                }
            )
    return json.dumps(issues, indent=1) + "\n"


def junit(report: Report) -> str:
    """A suite for each check, with a case for each failure. A check that did not fail is one case."""
    root = Element("testsuites", name="whyred")
    seen: Counter[tuple[str, str]] = Counter()
    for check in report.checks:
        title = _title(check)
        # Readers take a suite called `pytest` to be pytest's own, hence the prefix.
        suite = _add(root, "testsuite", name=f"whyred: {title}", time=check.duration_ms / 1000)
        for failure in _failures(check) if check.failed else ():
            name = _xml(_name(failure) or title)
            seen[title, name] += 1  # GitLab keeps one case of a name
            name += f" ({seen[title, name]})" if seen[title, name] > 1 else ""
            case = _add(suite, "testcase", classname=title, name=name, file=failure.file, line=failure.line)
            text = "\n\n".join(filter(None, ["\n".join(_blame(failure)), failure.message, failure.detail]))
            _add(case, "failure", message=failure.message, type=failure.verdict or "unknown").text = _xml(text)
        if not check.failed:
            case = _add(suite, "testcase", classname=title, name=title, time=check.duration_ms / 1000)
            if check.status == "skipped":
                _add(case, "skipped", message=check.skip_reason)
    for parent in (root, *root):
        for total, tag in {"tests": "testcase", "failures": "failure", "skipped": "skipped"}.items():
            parent.set(total, str(sum(1 for _ in parent.iter(tag))))
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'


def _failures(check: Check) -> Iterator[Failure]:
    """Those listed, and one that stands for any that are not, so that a red check never reads as green."""
    yield from check.failures
    if more := unlisted(check):
        yield Failure(id="unlisted", message=f"{plural(more, 'more failure')}, past the limit of a report")
    elif check.failed and not check.failures:
        yield Failure(id="unexplained", message=label(check) or "failed", detail=check.output)


def _title(check: Check) -> str:
    return f"{check.name} ({check.variant})" if check.variant else check.name


def _name(failure: Failure) -> str:
    place = failure.file and ":".join(map(str, filter(None, [failure.file, failure.line])))
    return failure.test or " ".join(filter(None, [failure.rule, place]))


def _path(failure: Failure) -> str | None:
    path = posixpath.normpath(failure.file or ".")
    return None if _OUTSIDE.match(path) else path


def _severity(check: Check, failure: Failure) -> str:
    if not check.failed:
        return "info"
    severity = _VERDICTS[failure.verdict or "unknown"][0]
    return "minor" if failure.severity == "warning" and severity != "info" else severity


def _description(check: Check, failure: Failure) -> str:
    subject = failure.test or (None if _path(failure) else failure.file)
    what = ": ".join(filter(None, [subject, failure.message.strip().partition("\n")[0]]))
    return " ".join(clean(" · ".join([what, *(_blame(failure) if check.failed else ())])).split())


def _blame(failure: Failure) -> list[str]:
    """The verdict with its evidence, then the best suspect."""
    verdict = _VERDICTS[failure.verdict or "unknown"][1]
    return [f"{verdict}: {failure.evidence.reason}" if failure.evidence else verdict, *map(_who, failure.suspects[:1])]


def _who(suspect: Suspect) -> str:
    commit = " ".join(filter(None, [(suspect.sha or "")[:7], suspect.subject]))
    references = [each for each in (suspect.change, *suspect.tickets) if each and each not in suspect.subject]
    return ", ".join([f"Suspect ({suspect.confidence}): {commit}", *references])


def _add(parent: Element, tag: str, **attributes: object) -> Element:
    return SubElement(parent, tag, {name: _xml(str(value)) for name, value in attributes.items() if value is not None})


def _xml(text: str) -> str:
    return _NOT_XML.sub("\ufffd", clean(text))
