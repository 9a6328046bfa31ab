from pathlib import Path

import pytest

from bot.triage.identity import get_fingerprint, identify, is_truncated, signature
from checks import parsers
from checks.paths import Paths
from checks.report import Check, Failure


def of_test(message):
    return signature(Failure(test="test_a.py::test_total", message=message))


def ids(name, *failures):
    check = Check(name=name, status="failed", failures=list(failures))
    identify(check)
    return [failure.id for failure in check.failures]


@pytest.mark.parametrize(
    ("text", "one", "other"),
    [
        ("no file '/tmp/{}/a'", "tmpab_cd", "tmpxyzzy"),
        ("no file '/tmp/pytest-of-ci/{}/test_a0/a'", "pytest-1", "pytest-20/popen-gw3"),
        (r"no file C:\Users\ci\AppData\Local\Temp\{}\a", "tmpab", "tmpcd"),
        ("<Cart object at {}>", "0x7f3a2b1c4d90", "0x10a2b3c40"),
        ("assert <shop.Cart ob...{}> == 1", "x7f3a2b1c4d90", "x7f0000aa1110"),
        ("order {}-1111-4222-8333-444444444444", "0a1b2c3d", "ffffffff"),
        ("refused by 127.0.0.1:{}", "41234", "50001"),
        ("gave up after {}", "1.52s", "980ms"),
        ("where get = environ({{'RUN': '{}'}}).get", "7", "8"),
        ("took {} seconds", "3", "4"),
        ("assert {} < 0.5\nassert elapsed < 0.5", "0.61234", "0.70001"),
        ("raised at cart.py:{}", "3", "40"),
        ('File "cart.py", line {}', "3", "40"),
        ("<module 'shop.cart' from '{}/shop/cart.py'> has no total", "/env/python3.11/site-packages", "/shop/src"),
        ("cannot import name 'total' from 'shop.cart' ({}/shop/cart.py)", "/env/site-packages", r"C:\shop\src"),
    ],
)
def test_what_varies_between_runs_is_the_same_failure(text, one, other):
    assert of_test(text.format(one)) == of_test(text.format(other))


@pytest.mark.parametrize(
    "text",
    [
        "assert {} == 10",
        "0x{} != 0xff",
        "'retry in {}s'",
        "'bad line {}'",
        "shop.com:{}",
        "assert 1.4285{} < 1",
        "<module 'v{}' from '/a.py'>",
        "cannot import name 'a' from 'v{}' (/a.py)",
        "bad file (/v{}.py)",
    ],
)
def test_another_value_is_another_failure(text):
    assert of_test(text.format(8)) != of_test(text.format(9))


def test_id_outlives_its_shard_and_line_and_tells_copies_apart():
    def copies(*lines):
        return [Failure(file="a.py", line=line, rule="F821", message="Undefined name") for line in lines]

    first, second = ids("lint-2", *copies(7, 9))
    assert ids("lint-1", *copies(1)) == [first] != [second]


def test_exit_codes_of_two_checks_have_different_ids():
    assert ids("build", Failure(message="Exited with code 1.")) != ids("docs", Failure(message="Exited with code 1."))


CASES = Path(__file__).parents[2] / "checks" / "cases"
ROWS = "".join(f"    cart_test.go:9: row {index} failed\n" for index in range(900))
DIFF = "".join(f"E   - {index}\n" for index in range(900))
OUTPUTS = {
    "go-rows": f"--- FAIL: TestRows (0.00s)\n{ROWS}FAIL\nFAIL\tshop\t0.1s\nFAIL\n",
    "pytest-long": f"=== FAILURES ===\n___ test_a ___\n>   assert a\nE   assert 1\n{DIFF}a.py:3: Error\n1 failed in 1s",
    "cargo-long": f"running 1 test\ntest a ... FAILED\nfailures:\n---- a stdout ----\n{ROWS}",
    "vitest-soft": "⎯⎯ Failed Tests 1 ⎯⎯\n FAIL  a.js > b\nError: one\n⎯\n FAIL  a.js > b\nError: two\n",
    "junit-records": '<testsuite><testcase name="a"><failure message="one"/><system-out>out</system-out>'
    "<system-err>err</system-err></testcase></testsuite>",
}


def parse_case(name, directory):
    file = CASES / name
    if name in OUTPUTS:
        file = directory / name
        file.write_text(OUTPUTS[name], encoding="utf-8")
    return parsers.read([file], Paths("/ci/shop"), redact=str)


# Computed at 2392cba. Stored history refers to these ids, so never update them.
RELEASED_IDS = {
    "biome-ci-colour.txt": ["090a716ea0", "a1322055ca", "2607e54fc2"],
    "eslint-windows-crlf.txt": ["200d0b4c3b", "7ba7d677ad", "3a61def874", "8eaeb75674"],
    "jest-suite-fails-to-load.txt": ["9a61eb5186", "f7fe9eafbc"],
    "junit-control-characters.xml": ["3c682a767c", "a009a9f6f6"],
    "junit-nested-bom-commas.xml": ["8f60a88c33"],
    "junit-pytest-reruns.xml": ["19118b436a"],
    "junit-pytest-setup-teardown.xml": ["7ebc4d5269", "1014d94ec3"],
    "mypy-pretty-notes.txt": ["c73f4fed50", "56ff731135", "566dfe4635"],
    "pytest-collection-errors.txt": ["55c1e90099", "369d21d6c6"],
    "pytest-xdist-odd-ids-colour.txt": ["c82bf943a3", "7f4ad0b6e4", "187b4650e0"],
    "ruff-full-syntax-error.txt": ["bf7f2fa2b1", "e15afef7c6", "30e547d069", "2a2acd7d21", "3e8d66b381"],
    "tsc-pnpm-recursive.txt": ["ae6311abbf", "8b462f791a", "3ccdf3cd14"],
    "tsc-pretty-colour.txt": ["65939fc473", "190834996d", "7894406ff0"],
    "vitest-unhandled-rejection.txt": ["6dbd4a6a1e"],
    "go-rows": ["77cfdc3bda"],
    "pytest-long": ["5cb08a23cb"],
    "cargo-long": ["ee5fc7edab"],
    "vitest-soft": ["713b903c45"],
    "junit-records": ["30b5a4d3c2"],
}


@pytest.mark.parametrize("name", RELEASED_IDS)
def test_ids_equal_those_that_earlier_releases_stored(name, tmp_path):
    check = parse_case(name, tmp_path)
    identify(check)
    assert [failure.id for failure in check.failures] == RELEASED_IDS[name]


@pytest.mark.parametrize(
    ("name", "is_equal"),
    [
        ("pytest-collection-errors.txt", True),
        ("jest-suite-fails-to-load.txt", True),
        ("vitest-unhandled-rejection.txt", True),
        ("ruff-full-syntax-error.txt", True),
        ("tsc-pretty-colour.txt", True),
        ("go-rows", False),
        ("vitest-soft", False),
    ],
)
def test_failure_stored_without_a_fingerprint_matches_unless_text_was_omitted(name, is_equal, tmp_path):
    failure = parse_case(name, tmp_path).failures[0]
    stored = failure.model_copy(update={"fingerprint": None})
    assert get_fingerprint(failure) == failure.fingerprint
    assert (get_fingerprint(stored) == failure.fingerprint) == is_equal


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"message": "assert 9 == 10"}, False),
        ({"message": "assert 9 in [0, 1, 2, ...]"}, True),
        ({"message": "row 1", "detail": "row 1…row 900"}, True),
        ({"message": "row 1…row 900", "fingerprint": "f"}, False),
        ({"message": "assert 9 == 10", "fingerprint": "f", "truncated": True}, True),
    ],
)
def test_truncation_is_read_from_the_stored_text_only_without_a_fingerprint(fields, expected):
    assert is_truncated(Failure(test="test_total", **fields)) == expected
