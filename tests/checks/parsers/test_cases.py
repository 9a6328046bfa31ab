import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

CASES = Path(__file__).parent.parent / "cases"
EXPECTED = json.loads((CASES / "expected.json").read_text(encoding="utf-8"))
INCOMPLETE = {"tsc-pnpm-recursive.txt", "pytest-collection-errors.txt"}


@pytest.mark.parametrize("name", EXPECTED)
def test_each_case_gives_its_expected_result(read, name):
    want = EXPECTED[name]
    check = read((CASES / name).read_bytes(), root=want["root"])
    summary = check.summary
    got = {
        "format": check.parser,
        "tests": summary.tests_passed + summary.tests_failed + summary.tests_skipped + summary.tests_flaky,
        "failed": summary.tests_failed,
        "skipped": summary.tests_skipped,
        "flaky": summary.tests_flaky,
    }
    assert {key: want.get(key, value) for key, value in got.items()} == got
    assert sorted(f"{f.file}:{f.line}" for f in check.failures if f.line) == sorted(want["locations"])
    assert check.complete == (name not in INCOMPLETE)


@given(name=st.sampled_from(sorted(EXPECTED)), share=st.floats(0, 0.7))
def test_cut_off_output_is_never_complete(read, name, share):
    whole = (CASES / name).read_bytes()
    assert not read(whole[: int(len(whole) * share)]).complete


@given(st.lists(st.sampled_from([line for n in EXPECTED for line in (CASES / n).read_bytes().splitlines(True)])))
def test_jumbled_output_still_explains_a_failed_status(read, lines):
    check = read(b"".join(lines))
    assert check.failed == any(failure.severity == "error" for failure in check.failures)
