"""SARIF 2.1."""

import re
from collections.abc import Iterable
from urllib.parse import unquote

from checks.parsers.fixes import Edit, Text, Unit
from checks.parsers.frames import Place
from checks.parsers.node import Node
from checks.parsers.results import Results
from checks.report import Fix

_NOT_A_FINDING = ("pass", "notapplicable")
_PLACEHOLDER = re.compile(r"\{(\d{1,3})\}|([{}])\2")
_UNITS: dict[str, list[Unit]] = {"utf16CodeUnits": ["utf-16-le"], "unicodeCodePoints": ["utf-32-le"]}
_MOST_BASES = 10
_LONGEST_EXPANSION = 1 << 20


def recognises(record: Node) -> bool:
    run = record["runs"][0]
    declared = "sarif" in record["$schema"].text.lower() or (record["version"].text == "2.1.0" and record.has("runs"))
    return declared or run["tool"].has("driver") or run["results"][0]["message"].has("text")


def parse(records: Iterable[Node], results: Results) -> bool:
    complete = [_run(run, results) for log in records for run in log["runs"]]
    return all(complete)


def _run(run: Node, results: Results) -> bool:
    driver, extensions = run["tool"]["driver"], run["tool"]["extensions"]
    rules = {rule["id"].text: rule for component in (*extensions, driver) for rule in component["rules"]}
    for result in run["results"]:
        kind = result["kind"].text.lower() or "fail"
        if kind in _NOT_A_FINDING or result["baselineState"].text == "absent" or _suppressed(result):
            continue
        name = result["ruleId"].text or result["rule"]["id"].text
        component = extensions[result["rule"]["toolComponent"]["index"].number] or driver
        listed = component["rules"][result["ruleIndex"].number] or component["rules"][result["rule"]["index"].number]
        rule = listed or rules.get(name, listed)
        level = result["level"].text or (rule["defaultConfiguration"]["level"].text if kind == "fail" else "")
        location = result["locations"][0]["physicalLocation"]
        file, region = _path(location["artifactLocation"], run), location["region"]
        results.diagnostic(
            _message(result["message"], rule, component),
            Place(file, region["startLine"].number, region["startColumn"].number) if file else None,
            severity="error" if level.lower() == "error" else "warning",
            rule=name or rule["id"].text,
            fix=_fix(result["fixes"][0]["artifactChanges"], file, run, results),
        )
    crashed = [call for call in run["invocations"] if call["executionSuccessful"].value is False]
    if crashed and not run["results"]:
        why = crashed[0]["toolExecutionNotifications"][0]["message"]["text"].text
        results.unreadable(f"{driver['name'].text or 'The tool'} did not finish. {why}")
    return not crashed and run["results"].value is not None


def _suppressed(result: Node) -> bool:
    """Drafts of the standard called the status `state`."""
    states = {each["status"].text or each["state"].text or "accepted" for each in result["suppressions"]}
    return states == {"accepted"}


def _message(message: Node, rule: Node, component: Node) -> str:
    key, arguments = message["id"].text, message["arguments"].texts
    choices = message, rule["messageStrings"][key], component["globalMessageStrings"][key], rule["shortDescription"]
    text = next(filter(None, (choice["text"].text or choice["markdown"].text for choice in choices)), "")
    if not arguments or text.count("{") * max(map(len, arguments)) > _LONGEST_EXPANSION:
        return text
    given = {str(index): argument for index, argument in enumerate(arguments)}
    return _PLACEHOLDER.sub(lambda match: match[2] or given.get(match[1], match[0]), text)


def _path(location: Node, run: Node) -> str:
    if not location["uri"]:
        location = run["artifacts"][location["index"].number]["location"]
    uri = location["uri"].text
    for _ in range(_MOST_BASES):
        location = run["originalUriBaseIds"][location["uriBaseId"].text]
        if not (uri and location["uri"].text) or re.match(r"/|\w+:", uri):
            break
        uri = f"{location['uri'].text.removesuffix('/')}/{uri}"
    return re.sub(r"^file:/(?!/)", "file:///", uri) if uri.startswith("file:") else unquote(uri)


def _fix(changes: Node, file: str, run: Node, results: Results) -> Fix | None:
    """Where the run does not say what a column is, both readings must agree."""
    if not changes or changes[1] or _path(changes[0]["artifactLocation"], run) != file:
        return None
    units = _UNITS.get(run["columnKind"].text, ["utf-16-le", "utf-32-le"])
    texts = (results.source(file, unit) for unit in units)
    fixes = [text.fix(_edit(each, text) for each in changes[0]["replacements"]) if text else None for text in texts]
    return fixes[0] if fixes[0] == fixes[-1] else None


def _edit(replacement: Node, text: Text) -> Edit:
    region, inserted = replacement["deletedRegion"], replacement["insertedContent"]
    new = inserted["text"].value if inserted else ""
    if not (line := region["startLine"].number):
        start = region["charOffset"].number
        return Edit(start, (start or 0) + (region["charLength"].number or 0), new)
    last, column = region["endLine"].number or line, region["endColumn"].number
    end = text.offset(last, column) if column else text.end_of(last)
    return Edit(text.offset(line, region["startColumn"].number or 1), end, new)
