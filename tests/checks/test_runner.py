import json
import os
import sys
from dataclasses import replace
from pathlib import Path

import psutil
import pytest

from checks.recipes import Recipe, loads
from checks.runner import Workspace, run_recipe, run_recipes
from checks.text.redact import redactor

PYTHON = f'"{Path(sys.executable).as_posix()}"'
RED_REPORT = (
    '<testsuite tests="2" failures="1"><testcase name="good"/>'
    '<testcase name="bad"><failure message="9 is not 10"/></testcase></testsuite>'
)
GREEN_REPORT = '<testsuite tests="1"><testcase name="good"/></testsuite>'
TSC = "printf '%s\\n' 'a.ts(1,2): error TS2304: No such name.' 'Found 1 error in a.ts:1'"

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="uses POSIX signals and sessions")


@pytest.fixture
def workspace(tmp_path):
    environ = os.environ | {"API_TOKEN": "hunter2hunter2"}
    return Workspace(tmp_path, "", environ, list, redactor(environ))


@pytest.fixture
def install_stub(workspace, tmp_path_factory):
    directory = tmp_path_factory.mktemp("bin")
    workspace.environ["PATH"] = os.pathsep.join([str(directory), workspace.environ["PATH"]])

    def write_program(name, source):
        (directory / name).write_text(f"#!/bin/sh\n{source}\n")
        (directory / name).chmod(0o755)

    return write_program


@pytest.fixture
def run(workspace):
    return lambda command, **keys: run_recipe(Recipe(name="test", run=command, **keys), workspace)


@pytest.fixture
def run_all(workspace):
    def run_all(checks, **options):
        recipes = loads(json.dumps({"checks": checks}).encode(), "recipes").select([])
        return {check.name: check for check in run_recipes(recipes, workspace, **options)}

    return run_all


def statuses(checks):
    return [f"{name} {check.status}" for name, check in checks.items()]


def running(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.parametrize(
    ("command", "keys", "status", "code", "message"),
    [
        ("exit 3", {}, "failed", 3, "Exited with code 3."),
        ("no-such-tool --x", {}, "failed", 127, "no-such-tool was not found."),
        ("echo 'make: tidy: No such file or directory' && echo '[a] Error 127' && exit 2", {}, "failed", 2, "tidy was"),
        ("echo FAILED: the cart is empty&& echo FAILED: 1&& exit 1", {}, "failed", 1, "1: FAILED: the cart is empty"),
        ("./gone.sh", {}, "failed", 127, "./gone.sh was not found."),
        ("sleep 60", {"timeout_ms": 50}, "timedout", None, "Timed out after 0.05 s."),
        ("true", {"cwd": "gone"}, "errored", None, "gone, is not a folder"),
        ("true\0", {}, "errored", None, "Could not start"),
        ("true", {"reports": ["out/*.xml"]}, "errored", 0, "no report that matches out/*.xml"),
        ("echo '<testsuite><' > r.xml", {"reports": ["r.xml"]}, "errored", 0, "r.xml"),
        pytest.param("kill -9 $$", {}, "failed", None, "signal 9", marks=posix_only),
    ],
)
def test_a_red_check_always_says_why(run, command, keys, status, code, message):
    check = run(command, **keys)
    assert (check.status, check.exit_code, check.complete) == (status, code, False)
    assert message in check.failures[-1].message


def test_both_streams_are_kept_in_order_and_redacted(run):
    check = run("echo one; echo $API_TOKEN > /dev/stderr; cat; [[ hunter2hunter2 ]] && echo three; false")
    assert check.output == "one\n***\nthree"
    assert "hunter2" not in check.model_dump_json()


@pytest.mark.parametrize(
    ("command", "status", "complete"),
    [
        (TSC, "passed", True),
        ("tsc 2", "failed", True),
        ("cd . && tsc 2", "failed", True),
        ("tsc 137", "failed", False),
        ("tsc 2 && npm test", "failed", False),
        (f"{TSC}; exit 2", "failed", False),
        (f"{TSC.replace('error TS', 'warning TS').replace('1 error', '0 errors')}; exit 1", "failed", False),
    ],
)
def test_the_exit_code_decides_and_only_an_explained_one_is_complete(run, install_stub, command, status, complete):
    install_stub("tsc", f"{TSC}; exit $1")
    check = run(command)
    assert (check.status, check.complete, check.failures[0].rule) == (status, complete, "TS2304")
    assert (check.output is None) == complete


def test_cwd_and_env_apply_and_files_are_placed_from_the_root(workspace):
    (workspace.root / "web" / "app").mkdir(parents=True)
    recipe = Recipe(name="types", run=f"touch $NAME; {TSC}; false", cwd="app", env={"NAME": "ran"})
    assert run_recipe(recipe, replace(workspace, folder="web")).failures[0].file == "web/app/a.ts"
    assert (workspace.root / "web" / "app" / "ran").exists()


def test_a_stale_report_is_neither_read_nor_deleted(run, tmp_path):
    (tmp_path / "old.xml").write_text(RED_REPORT)
    assert run("true", reports=["*.xml"]).status == "errored"
    check = run(f"echo '{GREEN_REPORT}' > new.xml", reports=["*.xml"])
    assert (check.status, check.summary.tests_passed, check.summary.tests_failed) == ("passed", 1, 0)
    assert (tmp_path / "old.xml").read_text() == RED_REPORT


def test_a_report_written_again_unchanged_is_fresh(run, install_stub):
    install_stub("ctest", f"sleep 0.02; echo '{RED_REPORT}' > r.xml; false")
    checks = [run("ctest", reports=["r.xml"]) for _ in range(2)]
    assert [(check.summary.tests_failed, check.complete) for check in checks] == [(1, True)] * 2


def test_reports_give_the_tests_once_and_the_output_adds_diagnostics(run, tmp_path):
    (tmp_path / "test_a.py").write_text("def test_a():\n    assert 9 == 10\n")
    check = run(f"{TSC}; {PYTHON} -m pytest --junitxml r.xml", reports=["r.xml"], parse="pytest")
    assert (check.summary.tests_failed, check.summary.errors, len(check.failures)) == (1, 1, 2)


def test_a_shorter_timeout_overrides_the_recipes(workspace):
    assert run_recipe(Recipe(name="slow", run="sleep 60"), workspace, timeout=0.05).status == "timedout"


ESCAPES = """
import os, signal, time
for leaves in ("nothing", "session", "session and parent", "parent and environment"):
    if os.fork() == 0:
        if "session" in leaves:
            os.setsid()
        if "parent" in leaves and os.fork():
            os._exit(0)
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        os.write(1, b"%d\\n" % os.getpid())
        os.execve("/bin/sleep", ["sleep", "60"], {} if "environment" in leaves else os.environ)
time.sleep(60)
"""


@posix_only
def test_a_timeout_ends_the_whole_tree_and_keeps_what_was_printed(run, tmp_path):
    (tmp_path / "escape.py").write_text(ESCAPES)
    check = run(f"{PYTHON} -S escape.py; true", timeout_ms=1500)
    assert [running(int(pid)) for pid in check.output.split()] == [False] * 4


@posix_only
def test_a_server_left_in_the_background_does_not_hold_up_the_check(run, tmp_path):
    check = run("sleep 60 & echo $! > pid")
    server = psutil.Process(int((tmp_path / "pid").read_text()))
    assert check.status == "passed"
    assert running(server.pid)
    server.kill()


@posix_only
@pytest.mark.parametrize("signal", ["INT", "TERM"])
def test_an_interrupt_cancels_the_rest_and_still_gives_every_check(run_all, signal):
    stop = f"sleep 60 & echo $!; kill -{signal} {os.getpid()}; wait"
    checks = run_all({"a": {"run": "true"}, "b": {"run": stop}, "c": {"run": "true"}})
    assert statuses(checks) == ["a passed", "b cancelled", "c cancelled"]
    assert checks["c"].failures
    assert not running(int(checks["b"].output))


def test_recipes_run_in_file_order_after_their_needs_and_go_on_after_a_failure(run_all, tmp_path):
    a, b, c = ({"run": f"echo {name} >> order; test {name} != b"} for name in "abc")
    assert statuses(run_all({"b": b, "a": a | {"needs": ["c"]}, "c": c})) == ["b failed", "a passed", "c passed"]
    assert (tmp_path / "order").read_text().split() == ["b", "c", "a"]


def test_parallel_recipes_overlap_and_wait_for_their_needs(run_all):
    def meets(mine, theirs):
        return {"run": f"touch {mine}; until [ -e {theirs} ]; do sleep 0.01; done; touch {mine}2", "timeoutMs": 20_000}

    last = {"run": "test -e a2 -a -e b2", "needs": ["a", "b"]}
    checks = run_all({"c": last, "a": meets("a", "b"), "b": meets("b", "a")}, parallel=True)
    assert statuses(checks) == ["c passed", "a passed", "b passed"]


@pytest.mark.parametrize("parallel", [False, True])
def test_a_failed_need_skips_what_depends_on_it(run_all, parallel):
    chain = {"a": {"run": "false"}, "b": {"run": "true", "needs": ["a"]}, "c": {"run": "true", "needs": ["b"]}}
    checks = run_all(chain, parallel=parallel)
    assert statuses(checks) == ["a failed", "b skipped", "c skipped"]
    assert checks["b"].skip_reason == "needs a, which did not pass"


@pytest.mark.parametrize(
    ("changed", "ran"),
    [
        (None, "build e2e"),
        (["dsh-checks.json"], "build e2e"),
        (["src/a"], "build"),
        (["e2e/a"], "build e2e"),
        (["a.md"], ""),
    ],
)
def test_paths_skip_only_what_a_known_change_cannot_affect(run_all, changed, ran):
    recipes = {"build": {"run": "true", "paths": ["src"]}, "e2e": {"run": "true", "paths": ["e2e"], "needs": ["build"]}}
    checks = run_all(recipes, changed=changed)
    assert [name for name, check in checks.items() if check.status == "passed"] == ran.split()
    assert all("no changed file" in check.skip_reason for check in checks.values() if check.status != "passed")


@pytest.mark.parametrize(
    "second",
    [GREEN_REPORT.removesuffix("</testsuite>"), GREEN_REPORT.replace("/>", "/><a></b>"), "<testsu", ""],
    ids=["cut off", "malformed", "cut in its first tag", "empty"],
)
def test_exit_zero_with_one_broken_report_is_not_green(run, second):
    check = run(f"echo '{GREEN_REPORT}' > a.xml; printf '{second}' > b.xml", reports=["*.xml"])
    assert (check.status, check.complete) == ("errored", False)
    assert check.summary.tests_passed
    assert "b.xml is cut off" in check.failures[-1].message


def test_a_report_of_warnings_without_totals_is_not_broken(run):
    assert run("echo 'a.c:1:2: warning: unused variable' > lint.txt", reports=["lint.txt"]).status == "passed"


def test_failed_check_tells_whether_its_command_needs_the_recipe(run):
    assert [run("exit 1", **keys).prepared for keys in ({}, {"env": {"A": "1"}}, {"cwd": "."})] == [None, True, True]


def test_an_excerpt_that_omits_the_end_of_the_output_says_so(run, tmp_path):
    errors = [f"ERROR: download {'a' * index} failed: expected 1" for index in range(60)]
    progress = [f"Installing package {index} ok" for index in range(200)]
    (tmp_path / "log.txt").write_text("\n".join([*errors, "cp: error: disk full", *progress, "warning: bad config"]))
    output = run("cat log.txt; false").output
    assert "bad config" not in output
    assert output.endswith("\n…")


@pytest.mark.parametrize("command", ["echo got $DB_PASSWORD; false", "echo got swordfish42\0"])
def test_secrets_in_a_recipes_env_are_redacted(run, command):
    report = run(command, env={"DB_PASSWORD": "swordfish42"}).model_dump_json()
    assert "got ***" in report
    assert "swordfish" not in report


@pytest.mark.parametrize("path", [".env", "web/.env.local", "web/apps/shop/test.env"])
def test_secrets_in_an_ignored_dotenv_file_are_redacted(run, tmp_path, path):
    (tmp_path / "web/apps/shop").mkdir(parents=True)
    command = f"echo 'DB_PASSWORD=swordfish42\nDB_HOST=database' > ../{path}; cat ../{path}; false"
    assert run(command, cwd="web").output == "DB_PASSWORD=***\nDB_HOST=database"


def test_a_tracked_dotenv_file_stays_readable(workspace):
    (workspace.root / ".env").write_text("DB_PASSWORD=swordfish42")
    check = run_recipe(Recipe(name="test", run="cat .env; false"), replace(workspace, files=lambda: [".env"]))
    assert check.output == "DB_PASSWORD=swordfish42"
