import json

import pytest

from tests.bot.review.samples import check, failure, report


@pytest.fixture
def export(whyred, tmp_path):
    red = report(check(failure(test="test_total", message="9 ≠ 10 with hunter2-hunter2"), name="pytest"))
    (tmp_path / "red.json").write_text(red.model_dump_json(), encoding="utf-8-sig")
    (tmp_path / "green.json").write_text(report(check(name="lint")).model_dump_json())
    return lambda *arguments: whyred("export", *arguments, cwd=tmp_path, env={"SHOP_PASSWORD": "hunter2-hunter2"})


def test_reports_become_both_files_without_secrets_and_parse_reads_the_junit_back(export, whyred, tmp_path):
    done = export("red.json", "green.json", "--code-quality=out/quality.json", "--junit=out/junit.xml")

    assert done.returncode == 0, done.stderr
    assert len(json.loads((tmp_path / "out/quality.json").read_bytes())) == 1
    assert not any(b"hunter2" in file.read_bytes() for file in (tmp_path / "out").iterdir())
    read = json.loads(whyred("parse", "--json", "out/junit.xml", cwd=tmp_path).stdout)
    assert (read["complete"], read["summary"]["testsPassed"]) == (True, 1)
    assert [(each["file"], each["line"], each["message"][:6]) for each in read["failures"]] == [
        ("cart.py", 10, "9 ≠ 10")
    ]


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["red.json"], "nothing to write"),
        (["lost.json", "--junit=out"], "lost.json"),
        (["red.json", "--code-quality=red.json"], "would be overwritten"),
        (["red.json", "--code-quality=out", "--junit=out"], "would be overwritten"),
        (["red.json", "--junit=green.json/out"], "cannot be written"),
    ],
)
def test_bad_usage_is_named(export, arguments, said):
    done = export(*arguments)
    assert done.returncode == 2
    assert said in done.stderr
