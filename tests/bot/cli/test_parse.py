import json
import subprocess
import sys

import pytest

from tests.conftest import ROOT

RUFF = "a.py:1:8: F401 `os` imported but unused\nFound 1 error.\n"


def test_files_give_one_check_placed_from_the_repository_root(repo, whyred):
    repo.commit("Start", {"api/a.py": "", "api/one.txt": RUFF, "api/two.txt": RUFF.replace(":1:", ":2:")})
    done = whyred("parse", "one.txt", "two.txt", "--json", cwd=repo.path / "api")
    assert done.returncode == 0
    assert [(f["file"], f["line"]) for f in json.loads(done.stdout)["failures"]] == [("api/a.py", 1), ("api/a.py", 2)]


def test_a_dash_is_standard_input(tmp_path):
    command = [sys.executable, ROOT / "whyred.py", "parse", "-"]
    assert "a.py:1:8" in subprocess.check_output(command, input=RUFF, cwd=tmp_path, encoding="utf-8")


@pytest.mark.parametrize(
    ("content", "cause"),
    [(None, "No such file"), (b"", "is empty"), (b"hello", "found no")],
)
def test_nothing_to_read_exits_2_with_the_cause(whyred, tmp_path, content, cause):
    if content is not None:
        (tmp_path / "out").write_bytes(content)
    done = whyred("parse", "out", "--json", cwd=tmp_path)
    assert (done.returncode, done.stdout) == (2, "")
    assert cause in done.stderr


@pytest.mark.parametrize("text", [RUFF, '[{"filePath": "é.js", "messages": [{"message": "No", "severity": 2}]}]'])
def test_utf_16_reads_as_utf_8_does(whyred, tmp_path, text):
    for encoding in ("utf-8", "utf-16"):
        (tmp_path / encoding).write_text(text, encoding=encoding)
    plain, wide = (json.loads(whyred("parse", name, "--json", cwd=tmp_path).stdout) for name in ("utf-8", "utf-16"))
    assert wide == plain
    assert wide["summary"]["errors"] == 1


@pytest.mark.parametrize(("content", "cause"), [("", "b.xml is cut off: it is empty"), ("<testsu", "b.xml is cut off")])
def test_an_unreadable_file_fails_the_check_and_keeps_the_others(whyred, tmp_path, content, cause):
    (tmp_path / "a.xml").write_text('<testsuite><testcase name="a"/></testsuite>')
    (tmp_path / "b.xml").write_text(content)
    check = json.loads(whyred("parse", "a.xml", "b.xml", "--json", cwd=tmp_path).stdout)
    assert (check["status"], check["complete"], check["summary"]["testsPassed"]) == ("failed", False, 1)
    assert [failure["message"][: len(cause)] for failure in check["failures"]] == [cause]


@pytest.mark.parametrize("options", [[], ["--json"]])
def test_a_message_is_no_workflow_command(whyred, tmp_path, options):
    (tmp_path / "out").write_text(RUFF.replace("unused", "##[group]unused"))
    printed = whyred("parse", "out", *options, cwd=tmp_path).stdout
    assert "group]unused" in printed
    assert "##[" not in printed
