import gzip
import json

import pytest
from click.testing import CliRunner

from bot.cli import cli

LOG = b"10%\r100%\n\nsrc/cart.c:3:7: error: no hunter2hunter2\n"
LOG += b"::stop-commands::x\n##[error]Process completed with exit code 1.\n"


@pytest.fixture
def explain(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("API_TOKEN", "hunter2hunter2")
    (tmp_path / "job.log").write_bytes(LOG)
    (tmp_path / "job.gz").write_bytes(gzip.compress(LOG))
    return lambda *args: CliRunner().invoke(cli, ["explain", *args], input=LOG)


def test_json_is_one_object_a_line_for_each_log(explain):
    output = explain("job.log", "-", "--json").stdout
    file, piped = map(json.loads, output.splitlines())
    assert file | {"log": "-"} == piped
    assert file["lines"][:2] == [{"number": 1, "text": "100%"}, {"number": 3, "text": "src/cart.c:3:7: error: no ***"}]
    assert [(failure["file"], failure["message"]) for failure in file["failures"]] == [("src/cart.c", "no ***")]
    assert file["lines"][-1]["text"].startswith("##[error]")
    assert "##[" not in output


def test_people_get_numbered_lines_that_no_runner_obeys(explain):
    assert explain("job.log").stdout.splitlines()[1:] == [
        "     3 | src/cart.c:3:7: error: no ***",
        "     4 | ::stop-commands::x",
        "     5 | ## [error]Process completed with exit code 1.",
    ]


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["job.log", "gone.log"], "gone.log"),
        (["job.log", "--passing", "gone.log"], "gone.log"),
        (["job.gz"], "is compressed"),
        (["-", "--passing", "-"], "only once"),
        (["job.log", "--lines", "0"], "--lines"),
    ],
)
def test_bad_input_is_named_before_anything_is_printed(explain, args, cause):
    done = explain(*args)
    assert (done.exit_code, done.stdout) == (2, "")
    assert cause in done.stderr
