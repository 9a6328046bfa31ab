import pytest

from bot.cli import reports
from tests.bot.review.samples import check, failure, report

RED = report(check(failure())).model_dump_json()


def test_a_dry_run_joins_reports_outside_ci(whyred, tmp_path):
    (tmp_path / "a.json").write_text(RED, encoding="utf-8-sig")
    (tmp_path / "b.json").write_text(report(check(name="lint")).model_dump_json())
    done = whyred("publish", "a.json", "b.json", "--dry-run", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert done.stdout.startswith("**1 failure is from this change**")
    assert "test ✗ · lint ✓" in done.stdout
    assert "Would create the summary comment" in done.stdout


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_report_saved_by_powershell_means_the_same(tmp_path, encoding):
    (tmp_path / "a.json").write_text(RED, encoding=encoding)
    assert reports.read(tmp_path / "a.json").model_dump_json() == RED


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (None, "b.json: No such file"),
        (b"{", "b.json is not a Report: Invalid JSON"),
        (b'{"ok": true, "checks": []}', "b.json is not a Report: checks"),
        (b'{"ok": false, "checks": [{"name": "a", "status": "passed"}]}', "none of its checks failed"),
        (b'{"ok": "\xe9"}', "not UTF-8"),
        (report(check(), commit="f" * 40).model_dump_json().encode(), "different commits (9c01d7e, fffffff)"),
        (RED.encode(), "nowhere to post"),
    ],
    ids=["missing", "broken", "empty", "contradictory", "latin-1", "another commit", "outside CI"],
)
def test_bad_input_is_named(whyred, tmp_path, content, words):
    (tmp_path / "a.json").write_text(RED)
    if content:
        (tmp_path / "b.json").write_bytes(content)
    done = whyred("publish", "a.json", "b.json", cwd=tmp_path)
    assert done.returncode == 2
    assert words in done.stderr


@pytest.mark.parametrize(
    ("args", "code", "said"),
    [
        (["--expect=1", "--fail-on=any"], 0, "All checks passed"),
        (["--expect=2", "--fail-on=new"], 1, "No report came from 1 of 2 legs"),
        (["--expect", 'test, "linux, 22"'], 0, "no report came from linux, 22"),
        (["--expect", '"linux'], 2, "No closing quotation"),
    ],
)
def test_legs_are_counted_in_folders_and_lost_files_are_missing(whyred, tmp_path, args, code, said):
    (tmp_path / "legs/one").mkdir(parents=True)
    (tmp_path / "legs/one/report.json").write_text(report(check()).model_dump_json())
    done = whyred("publish", "legs", "lost.json", "--dry-run", *args, cwd=tmp_path)
    assert done.returncode == code
    assert said in done.stdout + done.stderr
