from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from checks.logs import explain, lines
from checks.paths import Paths
from checks.text.redact import redactor

redact = redactor({"API_TOKEN": "hunter2hunter2"})

NAMES = ["".join(letters) for letters in product("bdk", "aeiou", "lmnr", "aeiou")]
SETUP = ["error: the cache is cold", *(f"Downloading {name} 1.2" for name in NAMES)]
PASSES = [f"ok shop/{name} 0.1s" for name in NAMES]
CAUSE = ["FAIL cart totals", "    expected 10", "    received 9"]
CLEAN_UP = ["error: no such container", *(f"Stopped {name}" for name in NAMES)]


def section(name, title, body):
    return [
        f"section_start:1700000000:{name}\r\x1b[0K\x1b[36;1m{title}\x1b[0;m",
        *body,
        f"section_end:1:{name}\r\x1b[0K",
    ]


def actions(output):
    steps = ["##[group]Run ./setup", "##[endgroup]", *SETUP, "##[group]Run ./check", "./check", "##[endgroup]", *output]
    steps += ["##[error]Process completed with exit code 1.", "Post job cleanup.", *CLEAN_UP]
    return [f"\ufeff2026-08-22T10:00:00.1234567Z {line}\r" for line in steps]


def gitlab(output):
    return [
        *section("prepare_executor", "Preparing the executor", SETUP),
        *section("step_script", "Executing the script", ["$ ./check", *output]),
        *section("after_script", "Running after_script", CLEAN_UP),
        "\x1b[31;1mERROR: Job failed: exit code 1",
    ]


def gitlab_with_times(output):
    return [f"2026-08-22T10:00:00.123456Z 01O {line}" for line in gitlab(output)]


def jenkins(output):
    return [*SETUP, "[shop] $ sh check", *output, "Build step 'Execute shell' marked build as failure", *CLEAN_UP]


def jenkins_pipeline(output):
    steps = [*SETUP, "[Pipeline] { (Test)", "\x1b[8mha:////AAAA\x1b[0m[Pipeline] sh", *output]
    steps += ["[Pipeline] { (Ship)", 'Stage "Ship" skipped due to earlier failure(s)', "[Pipeline] sh"]
    return [f"[2026-08-22T10:00:00.123Z] {line}" for line in [*steps, *CLEAN_UP, "Finished: FAILURE"]]


def travis(output):
    return [*SETUP, "$ ./check", *output, 'The command "./check" exited with 1.', *CLEAN_UP]


SYSTEMS = [actions, gitlab, gitlab_with_times, jenkins, jenkins_pipeline, travis]


def saved(folder, rows, name="job.log"):
    (folder / name).write_bytes("\n".join(rows).encode())
    return folder / name


def texts(found):
    return [line.text for line in found.lines]


@pytest.mark.parametrize("system", SYSTEMS)
def test_the_cause_is_found_behind_later_passes_and_not_in_other_steps(tmp_path, system):
    rows = system([*PASSES, *CAUSE, *PASSES])
    found = explain(saved(tmp_path, rows), redact, budget=15)
    assert len(found.lines) == 15
    assert set(CAUSE) <= set(texts(found))
    assert not {SETUP[0], CLEAN_UP[0]} & set(texts(found))
    assert all(line.text in rows[line.number - 1] for line in found.lines)


@pytest.mark.parametrize("system", SYSTEMS)
def test_only_the_failed_step_is_parsed(tmp_path, system):
    rows = ["old.c:1:1: error: of an earlier step", *system(["src/cart.c:3:7: error: no total"])]
    found = explain(saved(tmp_path, rows), redact, paths=Paths(""))
    assert [(failure.file, failure.line) for failure in found.failures] == [("src/cart.c", 3)]


def test_a_gitlab_line_that_the_runner_continues_loses_its_prefix_too(tmp_path):
    rows = ["2026-08-22T10:00:00.123456Z 01E+error: no total"]
    assert texts(explain(saved(tmp_path, rows), redact)) == ["error: no total"]


def test_what_a_passing_run_printed_too_is_discounted(tmp_path):
    def job(port, odd):
        return actions([*odd, *(f"{name} error: port {port} refused" for name in NAMES)])

    log, passing = saved(tmp_path, job(80, ["the moon is square"])), saved(tmp_path, job(9000, []), "green.log")
    assert "the moon is square" not in texts(explain(log, redact, budget=3))
    assert "the moon is square" in texts(explain(log, redact, budget=3, passing=passing))


def test_a_repeated_error_does_not_crowd_out_another(tmp_path):
    rows = ["error: no total", *["error: no route"] * 500]
    assert "error: no total" in texts(explain(saved(tmp_path, rows), redact))


def test_past_the_limit_a_cause_far_from_the_end_is_still_found(tmp_path, monkeypatch):
    monkeypatch.setattr(lines, "MAX_LINES", 4000)
    log = saved(tmp_path, [*PASSES * 50, *CAUSE, *PASSES * 50])
    assert len(lines.read(log)) < 6000
    assert (len(PASSES) * 50 + 1, CAUSE[0], "") in explain(log, redact).lines


def test_a_very_long_line_keeps_both_ends_and_counts_once(tmp_path):
    long, last = explain(saved(tmp_path, ["start" + "x" * 500_000 + "end", "last"]), redact).lines
    assert (long.text[:5], long.text[-3:], len(long.text), last.number) == ("start", "end", 500, 2)


def test_secrets_are_redacted_before_a_line_is_shortened(tmp_path):
    key = ["-----BEGIN PRIVATE KEY-----", *["MIIEvQ"] * 30, "-----END PRIVATE KEY-----"]
    found = explain(saved(tmp_path, [*key, "error: " + "hunter2hunter2 " * 200]), redact, paths=Paths(""))
    assert "MIIE" not in repr(found)
    assert "hunter" not in repr(found)
    assert found.lines[-1].number == 33


@pytest.mark.parametrize(
    ("rows", "headline"),
    [
        (["cc cart.o", "ld: cannot find -lshop", "make: *** [all] Error 1"], "ld: cannot find -lshop"),
        (["Traceback (most recent call last):", '  File "a.py", line 1', "KeyError: 'x'"], "KeyError: 'x'"),
        (["12 passed, 0 failed", "done"], None),
    ],
)
def test_the_headline_is_the_line_that_says_most(tmp_path, rows, headline):
    assert explain(saved(tmp_path, rows), redact).headline == headline


PIECES = [
    b"\n",
    b"\r",
    b"\x1b[",
    b"\x1b]",
    b"\xff",
    b"##[error]",
    b"section_start:1:after_script",
    b"ERROR: Job failed",
]


@given(st.lists(st.sampled_from(PIECES) | st.binary(max_size=8)).map(b"".join))
def test_any_bytes_give_ordered_lines_within_the_budget(tmp_path_factory, data):
    log = tmp_path_factory.getbasetemp() / "any.log"
    log.write_bytes(data)
    numbers = [line.number for line in explain(log, redact, budget=3, paths=Paths("")).lines]
    assert numbers == sorted(set(numbers))[:3]
    assert all(1 <= number <= data.count(b"\n") + 1 for number in numbers)
