import json
import os
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from checks import parsers
from checks.errors import InputError
from checks.paths import Paths


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def sarif(*results, **run):
    return {"version": "2.1.0", "runs": [{"tool": {"driver": {"name": "lint"}}, "results": list(results), **run}]}


def result(artifact=None, **more):
    location = {"artifactLocation": artifact or {"uri": "a.py"}, "region": {"startLine": 2}}
    return {"level": "error", "message": {"text": "bad"}, "locations": [{"physicalLocation": location}], **more}


def eslint(source=None, fix=None):
    message = {"ruleId": "semi", "severity": 2, "message": "bad", "line": 2, "column": 1, "fix": fix}
    return [{"filePath": "/ci/shop/a.py", "messages": [message], "errorCount": 1, "source": source}]


def ruff(start=(2, 1), end=(3, 1), content="", applicability="safe", file="a.py"):
    start, end = ({"row": row, "column": column} for row, column in (start, end))
    fix = {"applicability": applicability, "edits": [{"content": content, "location": start, "end_location": end}]}
    return {"code": "F401", "message": "bad", "filename": file, "location": start, "fix": fix}


def rdjson(**more):
    return {"message": "bad", "location": {"path": "a.py", "range": {"start": {"line": 2}}}, **more}


def cargo(applicability="MachineApplicable"):
    span = {"file_name": "a.py", "is_primary": True, "line_start": 2, "line_end": 2, "column_start": 5, "column_end": 9}
    offer = {"text": [{"text": "let mut a;"}], "suggested_replacement": "", "suggestion_applicability": applicability}
    message = {"message": "bad", "level": "error", "spans": [span], "children": [{"spans": [span | offer]}]}
    return {"reason": "compiler-message", "message": message}


def go(*events):
    return [{"Action": action, "Package": "shop", "Test": test, "Output": "bad\n"} for action, test in events]


BUILT = {"reason": "build-finished", "success": True}
MOCHA_FAILURE = {"fullTitle": "adds", "file": "a.py", "err": {"message": "bad", "stack": "bad\n    at f (a.py:2:1)"}}
JEST_TESTS = [
    {"title": "adds", "status": "failed", "failureMessages": ["bad\n    at f (/ci/shop/a.py:2:1)"]},
    {"title": "fine", "status": "passed"},
]
EXAMPLE = {"full_description": "adds", "file_path": "./a.py", "line_number": 2, "exception": {"message": "bad"}}

# Each says "bad" about a.py:2.
DOCUMENTS = {
    "sarif": sarif(result()),
    "eslint-json": eslint("a\nb\n", {"range": [3, 3], "text": ";"}),
    "ruff-json": [ruff()],
    "rdjson": {"source": {"name": "lint"}, "diagnostics": [rdjson()]},
    "code-quality": [{"description": "bad", "severity": "major", "location": {"path": "a.py", "lines": {"begin": 2}}}],
    "biome-json": {
        "summary": {"unchanged": 1, "errors": 1},
        "diagnostics": [{"severity": "error", "message": "bad", "location": {"path": "a.py", "start": {"line": 2}}}],
    },
    "mocha-json": {
        "stats": {"passes": 1, "failures": 1},
        "tests": [MOCHA_FAILURE, {"err": {}}],
        "failures": [MOCHA_FAILURE],
        "passes": [{"err": {}}],
    },
    "rspec-json": {"examples": [EXAMPLE | {"status": "failed"}], "summary": {"example_count": 1, "failure_count": 1}},
    "jest-json": {
        "numFailedTestSuites": 1,
        "numFailedTests": 1,
        "numTotalTests": 2,
        "testResults": [{"name": "/ci/shop/a.py", "status": "failed", "assertionResults": JEST_TESTS}],
    },
}
STREAMS = {
    "ruff-json": [ruff()],
    "rdjson": [rdjson()],
    "cargo-json": [cargo(), cargo(), BUILT],
    "dart-json": [
        {"type": "start", "protocolVersion": "0.1.1", "time": 0},
        {"type": "suite", "suite": {"id": 0, "path": "a.py"}, "time": 0},
        {"type": "testStart", "test": {"id": 1, "name": "adds", "suiteID": 0, "line": 2}, "time": 0},
        {"type": "testDone", "testID": 1, "result": "success", "time": 0},
        {"type": "error", "testID": 1, "error": "bad", "time": 0},
        {"type": "done", "success": False, "time": 0},
    ],
}
GO = go(("run", "TestA"), ("output", "TestA"), ("fail", "TestA"), ("run", "TestB"), ("pass", "TestB"), ("fail", None))
REPORTS = [
    *((name, json.dumps(report, indent=indent)) for name, report in DOCUMENTS.items() for indent in (None, 2)),
    *((name, lines(*records)) for name, records in STREAMS.items()),
]
WRAPPINGS = {
    "alone": lambda text: text,
    "saved on Windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "among other text": lambda text: f'\n> shop@1.0.0 check\n[warn] old\n{{"log": 1}}\n{text}npm error code 1\n',
}


@pytest.mark.parametrize("wrapping", WRAPPINGS)
@pytest.mark.parametrize(("name", "text"), REPORTS, ids=[name for name, _ in REPORTS])
def test_report_is_recognised_by_its_content(read, name, text, wrapping):
    check = read(WRAPPINGS[wrapping](text))
    assert (check.parser, check.status, check.complete) == (name, "failed", True)
    assert [(failure.file, failure.line, failure.message) for failure in check.failures] == [("a.py", 2, "bad")]


@pytest.mark.parametrize("name", ["eslint", "ruff", "biome", "jest"])
def test_name_of_a_tool_accepts_its_json(read, name):
    check = read(json.dumps(DOCUMENTS[f"{name}-json"]), format=name)
    assert (len(check.failures), check.complete) == (1, True)


@pytest.mark.parametrize("report", [[], sarif(), {"diagnostics": []}, {"results": [], "metadata": {"rulesMeta": {}}}])
def test_report_with_no_findings_passes(whyred, tmp_path, report):
    (tmp_path / "report").write_text(json.dumps(report))
    check = json.loads(whyred("parse", "report", "--json", cwd=tmp_path).stdout)
    assert (check["status"], check["complete"]) == ("passed", True)


def test_text_round_a_report_is_read_too(read):
    check = read(lines(eslint()) + "b.ts(1,2): error TS2322: wrong\n" + lines([ruff(file="c.py")]))
    assert {failure.file for failure in check.failures} == {"a.py", "b.ts", "c.py"}


def test_run_that_jest_prints_twice_counts_once(read):
    text = "FAIL a.test.js\n  ● adds\n\n    bad\n\nTest Suites: 1 failed, 1 total\nTests: 1 failed, 1 passed, 2 total\n"
    check = read(text + lines(DOCUMENTS["jest-json"]))
    assert (check.summary.tests_failed, check.summary.tests_passed, check.complete) == (1, 1, True)


@pytest.mark.parametrize(
    ("events", "passed", "failed", "complete"),
    [
        (GO, 1, 1, True),
        (go(("run", "TestHangs"), ("fail", None)), 0, 1, False),
        (go(("output", None), ("fail", None)), 0, 1, False),
        (go(("run", "BenchmarkA"), ("pass", None)), 1, 0, True),
        (GO[3:5], 1, 0, False),
    ],
)
def test_go_counts_tests_and_packages(read, events, passed, failed, complete):
    check = read(lines(*events))
    assert (check.summary.tests_passed, check.summary.tests_failed, check.complete) == (passed, failed, complete)
    assert check.failed or complete


@pytest.mark.parametrize(
    ("more", "count"),
    [
        ({"suppressions": [{"kind": "inSource"}]}, 0),
        ({"suppressions": [{"status": "rejected"}]}, 1),
        ({"suppressions": []}, 1),
        ({"kind": "pass"}, 0),
        ({"baselineState": "absent"}, 0),
    ],
)
def test_sarif_leaves_out_what_is_not_a_finding(read, more, count):
    assert len(read(lines(sarif(result(**more)))).failures) == count


def test_sarif_follows_references_to_rules_and_artifacts(read):
    rule = {"id": "R1", "defaultConfiguration": {"level": "error"}, "messageStrings": {"m": {"text": "{{{0}}} is bad"}}}
    report = sarif(
        result({"index": 0}, level=None, ruleIndex=0, message={"id": "m", "arguments": ["x"]}),
        tool={"driver": {"rules": [rule]}},
        artifacts=[{"location": {"uri": "my%20a.py", "uriBaseId": "SRC"}}],
        originalUriBaseIds={"SRC": {"uri": "src/", "uriBaseId": "TOP"}, "TOP": {"uri": "file:///ci/shop/"}},
    )
    [found] = read(lines(report)).failures
    assert (found.file, found.rule, found.severity, found.message) == ("src/my a.py", "R1", "error", "{x} is bad")


def sarif_fix(region, **run):
    change = {"artifactLocation": {"uri": "a.py"}, "replacements": [{"deletedRegion": region}]}
    return sarif(result(fixes=[{"artifactChanges": [change]}]), **run)


AFTER_EMOJI = {"startLine": 2, "startColumn": 3, "endColumn": 4}
SUGGESTION = {"range": {"start": {"line": 1, "column": 1}, "end": {"line": 1, "column": 2}}, "text": "O"}


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("report", "fix"),
    [
        (ruff(), (2, 2, "")),
        (ruff((2, 2), (2, 3), "X"), (2, 2, "😀Xb\n")),
        (ruff((1, 4), (2, 1)), (1, 2, "one😀ab\n")),
        (ruff((3, 5), (3, 5), "\n"), (3, 3, "last\n")),
        (ruff(applicability="unsafe"), None),
        (ruff((2, 1), (2, 40)), None),
        (ruff((2, 1), (9, 1)), None),
        (ruff(file="../outside.py"), None),
        (eslint("x\n😀ab\n", {"range": [4, 5], "text": "X"}), (2, 2, "😀Xb\n")),
        (eslint("x\n😀ab\n", {"range": [3, 5], "text": "X"}), None),
        (sarif_fix(AFTER_EMOJI, columnKind="utf16CodeUnits"), (2, 2, "😀b\n")),
        (sarif_fix(AFTER_EMOJI, columnKind="unicodeCodePoints"), (2, 2, "😀a\n")),
        (sarif_fix(AFTER_EMOJI), None),
        (rdjson(suggestions=[SUGGESTION]), (1, 1, "One\n")),
        (rdjson(suggestions=[SUGGESTION, SUGGESTION]), None),
        (cargo(), (2, 2, "let a;\n")),
        (cargo("MaybeIncorrect"), None),
    ],
)
def test_fix_is_whole_lines_or_nothing(read, tmp_path, newline, report, fix):
    (tmp_path / "shop").mkdir()
    for name in ("shop/a.py", "outside.py"):
        (tmp_path / name).write_text("one\n😀ab\nlast", encoding="utf-8", newline=newline)
    found = read(lines(report), root=str(tmp_path / "shop")).failures[0].fix
    assert (found and (found.line, found.end_line, found.text)) == fix


@pytest.mark.parametrize("output", ["json", "json-lines"])
def test_fix_from_real_ruff_is_what_ruff_writes(read, tmp_path, output):
    file = tmp_path / "a.py"
    file.write_text('print("😀é", f"a")\n', encoding="utf-8")
    command = [sys.executable, "-m", "ruff", "check", "--isolated", "--no-cache", "--select=F541", file]
    printed = subprocess.run([*command, f"--output-format={output}"], capture_output=True, check=False).stdout
    [failure] = read(printed, root=str(tmp_path.resolve())).failures
    subprocess.run([*command, "--fix"], capture_output=True, check=True)
    assert failure.fix.text == file.read_text(encoding="utf-8") == 'print("😀é", "a")\n'


def test_cargo_keeps_an_error_without_a_place_and_drops_its_totals(read):
    said = [
        ("error", "linking failed"),
        ("error", "aborting due to 1 previous error"),
        ("warning", "1 warning emitted"),
    ]
    records = [{"reason": "compiler-message", "message": {"level": level, "message": text}} for level, text in said]
    check = read(lines(*records, BUILT | {"success": False}))
    assert ([failure.message for failure in check.failures], check.complete) == (["linking failed"], False)


def test_file_edited_since_the_report_gets_no_fix(read, tmp_path):
    (tmp_path / "a.py").write_text("one\ntwo\n")
    os.utime(tmp_path / "a.py", (2**32, 2**32))
    assert read(lines(ruff()), root=str(tmp_path)).failures[0].fix is None


def test_fix_that_holds_a_secret_is_dropped(read):
    report = eslint("x\nhunter2hunter2\n", {"range": [2, 2], "text": ";"})
    assert read(lines(report)).failures[0].fix
    assert read(lines(report), env={"API_TOKEN": "hunter2hunter2"}).failures[0].fix is None


@pytest.mark.parametrize("tail", ["", ', {"code": "F4', ",]", " oops ]", ", 5]", "," + "[" * 100_000])
def test_broken_report_keeps_what_is_readable_and_fails(read, tail):
    check = read(json.dumps([rdjson(severity="WARNING")])[:-1] + tail)
    assert (check.status, check.complete, check.failures[0].line) == ("failed", False, 2)


def test_bytes_and_escapes_that_are_not_unicode_do_not_spoil_a_report(read):
    check = read(lines(eslint()).encode().replace(b"bad", b"\xff \\ud83d \\ud83d\\ude00"))
    assert (check.complete, check.failures[0].message) == (True, "� � 😀")


@pytest.mark.parametrize("indent", [None, 2])
def test_value_past_the_limit_is_refused(read, monkeypatch, indent):
    monkeypatch.setattr("checks.parsers.json.LARGEST", 100)
    with pytest.raises(InputError, match="smaller reports"):
        read(json.dumps(DOCUMENTS["sarif"], indent=indent))


def test_empty_file_is_nothing_recognised(tmp_path):
    (tmp_path / "output").touch()
    assert parsers.read([tmp_path / "output"], Paths("/"), redact=str).parser == "generic"


@given(st.sampled_from(list(DOCUMENTS.values())), st.sampled_from([None, 2]), st.data())
def test_every_prefix_of_a_document_fails_and_is_incomplete(read, report, indent, data):
    text = json.dumps(report, indent=indent)
    check = read(text[: data.draw(st.integers(1, len(text) - 1))])
    assert (check.status, check.complete) == ("failed", False)


@given(st.sampled_from([GO, STREAMS["dart-json"]]), st.data())
def test_every_prefix_of_a_test_stream_fails_and_is_incomplete(read, records, data):
    text = lines(*records)
    check = read(text[: data.draw(st.integers(1, len(text) - 2))])
    assert (check.status, check.complete) == ("failed", False)


def swaps(value, other):
    """`value` with each of its parts in turn replaced by `other`."""
    yield other
    if isinstance(value, dict):
        yield from (value | {key: new} for key in value for new in swaps(value[key], other))
    elif isinstance(value, list):
        yield from ([*value[:i], new, *value[i + 1 :]] for i in range(len(value)) for new in swaps(value[i], other))


@pytest.mark.parametrize("other", [None, True, -1, 10**30, 1.5, "\0", [[]], {"a": 1}], ids=repr)
def test_value_of_the_wrong_type_still_gives_a_valid_check(read, other):
    for records in [*([report] for report in DOCUMENTS.values()), *STREAMS.values(), GO, [sarif_fix(AFTER_EMOJI)]]:
        for swapped in list(swaps(records, other))[1:]:
            check = read(lines(*swapped))
            assert check.model_validate_json(check.model_dump_json()) == check
            assert check.failures or not check.failed
