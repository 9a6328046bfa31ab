import os
import sys
import threading
from dataclasses import replace

import psutil
import pytest

from checks.recipes import Recipe
from checks.runner import Workspace, run_recipe
from checks.sandbox import Limits, Sandbox, probe, remove
from checks.text.redact import redactor

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="bubblewrap needs Linux")

REPORT = '<testsuite tests="1" failures="1"><testcase name="bad"><failure message="private"/></testcase></testsuite>'


@pytest.fixture
def root(tmp_path):
    (tmp_path / "checkout/.git").mkdir(parents=True)
    (tmp_path / "outside.xml").write_text(REPORT)
    return tmp_path / "checkout"


@pytest.fixture
def run(root):
    def run(command, limits=None, cancel=None, **keys):
        sandbox = Sandbox([root], [root / ".git"], replace(Limits(seconds=20), **limits or {}))
        workspace = Workspace(root, "", {}, list, redactor({}), sandbox, cancel)
        return run_recipe(Recipe(name="test", run=command, **keys), workspace)

    return run


def test_probe_passes_or_says_what_to_install(monkeypatch, tmp_path):
    assert probe() is None
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "Install the package" in probe()


def test_recipe_sees_its_checkout_and_variables_alone(run, root, monkeypatch):
    monkeypatch.setenv("BOT_TOKEN", "private")
    check = run("cat /proc/*/environ ../outside.xml > seen; touch .git/hook; exit 3", env={"OWN": "it's"})
    seen = (root / "seen").read_text()
    assert (check.exit_code, "OWN=it's" in seen, "private" in seen) == (3, True, False)
    assert not (root / ".git/hook").exists()


@pytest.mark.parametrize(
    ("command", "limits", "named"),
    [
        ("sleep 9", {"seconds": 0.2}, "0.2 s"),
        ("head -c 9M /dev/zero | tr '\\0' '\\n' | sed 's/^/a line of output/'", {"output_mb": 0}, "0 MB of output"),
        ("for n in {1..30}; do sleep 9 & done; wait", {"processes": 20}, "20 processes"),
        ("for n in {1..6}; do dd if=/dev/zero bs=9M count=1 | sleep 9 & done; wait", {"memory_mb": 30}, "of memory"),
        ("for n in a b c; do head -c 1M /dev/zero > $n; done", {"disk_mb": 2}, "2 MB of disk"),
        ("head -c 9M /dev/zero > /tmp/a", {"disk_mb": 2}, "2 MB of disk"),
        ("head -c 9M /dev/zero > /dev/shm/a", {"disk_mb": 2}, "2 MB of disk"),
        ("exec 3> a; rm a; head -c 9M /dev/zero >&3; sleep 9", {"disk_mb": 2}, "2 MB of disk"),
        ("mkdir d; head -c 9M /dev/zero > d/a; chmod 0 d", {"disk_mb": 2}, "2 MB of disk"),
    ],
)
def test_broken_limit_is_named(run, command, limits, named):
    check = run(command, limits)
    assert check.failed
    assert named in check.failures[-1].message


def test_cancel_ends_detached_processes_too(run):
    cancel, seconds = threading.Event(), f"9.{os.getpid()}"
    threading.Timer(0.3, cancel.set).start()
    assert run(f"setsid sleep {seconds} & sleep 9", cancel=cancel).status == "cancelled"
    assert ["sleep", seconds] not in [process.info["cmdline"] for process in psutil.process_iter(["cmdline"])]


def test_localhost_is_the_sandbox(run):
    assert run("grep localhost /etc/hosts && getent hosts localhost").status == "passed"


def test_devices_work_and_are_not_the_recipes_to_change(run):
    sealed = 'test ! -O /dev/$name || grep -q " /dev/$name ro," /proc/self/mountinfo'
    command = f"for name in null zero full random urandom tty; do {sealed} || exit; done; head -c1 /dev/zero >/dev/null"
    assert run(command).status == "passed"


def test_report_is_read(run):
    check = run(f"mkdir out; echo '{REPORT}' > out/r.xml; false", reports=["out/*.xml"])
    assert [failure.message for failure in check.failures] == ["private"]


@pytest.mark.parametrize(
    "command", ["ln -s ../outside.xml r.xml", "ln -s .. up", "mkfifo r.xml", "truncate -s 300M r.xml"]
)
def test_report_that_is_no_plain_file_of_the_checkout_is_an_error(run, command):
    check = run(command, reports=["r.xml", "up/*.xml"])
    assert (check.status, "private" in check.model_dump_json()) == ("errored", False)


def test_cwd_cannot_lead_outside(run, root):
    (root / "up").symlink_to("..")
    assert "outside the checkout" in run("true", cwd="up").failures[0].message


def test_locked_and_deep_folders_are_removed_and_links_are_not_followed(run, root):
    check = run("ln -s .. up; mkdir -p $(printf 'd/%.0s' {1..1200}); chmod 0 d")
    assert "folders inside each other" in check.failures[0].message
    remove(root)
    assert [file.name for file in root.parent.iterdir()] == ["outside.xml"]
