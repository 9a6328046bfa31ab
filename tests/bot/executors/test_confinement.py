"""What a rerun can reach. Every server and file here belongs to the test."""

import os
import shlex
import socket
import sys

import psutil
import pytest

from bot.checkout import LocalCheckout
from bot.providers.ci import Job
from checks.report import Check, Run

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux confines reruns")

CI_JOB = Job(repository="acme/shop", run=Run(id="7"), name="test")
# Code under test often swallows the error, so only the supervisor can tell that an access was denied.
SWALLOW_ERRORS = "import os, socket, sqlite3\ntry:\n    {}\nexcept (OSError, sqlite3.Error):\n    raise SystemExit(1)\n"


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    directory = tmp_path / "home"
    (directory / ".config/shop").mkdir(parents=True)
    (directory / ".config/shop/settings").write_text("from the change")
    (directory / ".npm").mkdir()
    monkeypatch.setenv("HOME", str(directory))
    return directory


def rerun_base(repo, statement, *, job=None, setup=None):
    recipes = {"setup": setup, "checks": {"test": {"run": f"{shlex.quote(sys.executable)} probe.py"}}}
    base = repo.commit("Base", {"dsh-checks.json": recipes, "probe.py": SWALLOW_ERRORS.format(statement)})
    repo.commit("Change", {"shop.py": ""})
    checkout = LocalCheckout(repo.path, os.environ, job, None)
    with checkout.create_executor(checkout.repository) as executor:
        return executor.run_check(Check(name="test", status="failed"), base)


@pytest.mark.parametrize(
    "statement",
    [
        "open({checkout!r} + '/shop.py')",
        "os.listdir({checkout!r})",
        "os.symlink({checkout!r} + '/shop.py', 'link'); open('link')",
        "open(os.path.expanduser('~/.config/shop/settings'))",
        "open({outside!r} + '/data')",
        "open({outside!r} + '/data', 'a')",
        "open({outside!r} + '/created', 'w')",
        "os.chdir({outside!r}); open('data', 'w')",
        "sqlite3.connect({outside!r} + '/shop.db')",
        "os.remove({outside!r} + '/data')",
        "os.rename({outside!r} + '/data', 'data')",
        "os.chmod({outside!r} + '/data', 0)",
        "os.truncate({outside!r} + '/data', 0)",
        "os.mkdir({outside!r} + '/directory')",
        "open(os.path.expanduser('~/.npm/entry'), 'w')",
    ],
)
def test_access_outside_the_rerun_is_denied_and_recorded(repo, tmp_path, statement):
    outside = tmp_path / "outside"
    outside.mkdir()
    (outside / "data").write_text("intact")
    before = (outside / "data").stat()

    run = rerun_base(repo, statement.format(checkout=str(repo.path), outside=str(outside)))

    assert (run.check.status, run.denied) == ("failed", True)
    assert f"it needs {tmp_path}/" in run.doubt
    assert [file.name for file in outside.iterdir()] == ["data"]
    assert (outside / "data").stat() == before


@pytest.mark.parametrize(
    "statement",
    [
        "import tempfile; tempfile.TemporaryFile().write(b'x')",
        "os.makedirs(os.path.expanduser('~/.cache/tool')); open(os.path.expanduser('~/.toolrc'), 'w')",
        "os.makedirs('a/b'); open('a/b/c', 'w'); os.rename('a/b/c', 'c')",
        "import multiprocessing; multiprocessing.Lock()",
        "import pty; pty.openpty()",
        "open('/dev/stdout', 'w'); open(os.devnull, 'w')",
        "server = socket.create_server(('127.0.0.1', 0)); socket.create_connection(server.getsockname())",
        "server = socket.socket(); server.listen(); socket.create_connection(('localhost', server.getsockname()[1]))",
        "server = socket.create_server('s', family=socket.AF_UNIX); socket.socket(socket.AF_UNIX).connect('s')",
        "assert os.system('git status --short && git log') == 0",
    ],
)
def test_ordinary_test_code_runs_undisturbed(repo, home, statement):
    entries = set(home.rglob("*"))
    run = rerun_base(repo, statement)
    assert (run.check.status, run.doubt) == ("passed", None)
    assert set(home.rglob("*")) == entries


@pytest.mark.parametrize(
    ("family", "kind", "address", "statement"),
    [
        ("AF_INET", "SOCK_STREAM", ("127.0.0.1", 0), "client.connect(address)"),
        ("AF_INET", "SOCK_STREAM", ("127.0.0.1", 0), "client.bind(address)"),
        ("AF_INET", "SOCK_DGRAM", ("127.0.0.1", 0), "client.sendto(b'x', address)"),
        ("AF_INET", "SOCK_DGRAM", ("127.0.0.1", 0), "client.sendmsg([b'x'], [], 0, address)"),
        ("AF_UNIX", "SOCK_STREAM", "{tmp_path}/s", "client.connect(address)"),
        ("AF_UNIX", "SOCK_STREAM", f"\0whyred-test-{os.getpid()}", "client.connect(address)"),
    ],
    ids=["TCP", "taken port", "UDP", "UDP message", "Unix socket", "abstract socket"],
)
def test_service_that_was_already_running_is_not_reached(repo, tmp_path, family, kind, address, statement):
    with socket.socket(getattr(socket, family), getattr(socket, kind)) as server:
        server.bind(address.format(tmp_path=tmp_path) if isinstance(address, str) else address)
        server.setblocking(False)
        if kind == "SOCK_STREAM":
            server.listen()
        client = f"client = socket.socket(socket.{family}, socket.{kind}); address = {server.getsockname()!r}"

        run = rerun_base(repo, f"{client}; {statement}")

        assert (run.check.status, run.denied) == ("failed", True)
        assert "it needs the service at" in run.doubt
        with pytest.raises(BlockingIOError):
            server.accept() if kind == "SOCK_STREAM" else server.recv(1)


def test_setup_cannot_reach_a_service_either(repo):
    with socket.create_server(("127.0.0.1", 0)) as server:
        run = rerun_base(repo, "pass", setup=f"(: > /dev/tcp/127.0.0.1/{server.getsockname()[1]}) || true")
    assert (run.check.status, run.denied) == ("passed", True)


def test_second_run_in_ci_may_use_the_service_and_shows_only_a_pass(repo):
    with socket.create_server(("127.0.0.1", 0)) as server:
        run = rerun_base(repo, f"socket.create_connection({server.getsockname()!r})", job=CI_JOB)
    assert (run.check.status, run.denied) == ("passed", True)


def test_server_that_nothing_started_is_named(repo):
    with socket.socket() as reserved:
        port = next(port for port in range(20000, 21000) if try_bind(reserved, port))
        run = rerun_base(repo, f"socket.create_connection(('127.0.0.1', {port}))")
    assert (run.check.status, run.denied) == ("failed", False)
    assert f"no server listened on localhost:{port}" in run.doubt


def try_bind(unbound_socket, port):
    try:
        unbound_socket.bind(("127.0.0.1", port))
    except OSError:
        return False
    return True


def test_signal_that_ends_the_command_is_reported(repo):
    run = rerun_base(repo, "os.kill(os.getpid(), 15)")
    assert run.check.failures[0].message == "Ended by signal 15."


def test_daemon_does_not_outlive_its_command(repo):
    marker = f"{os.getpid()}.5"
    run = rerun_base(repo, f"assert os.system('setsid sh -c \"sleep {marker} & wait\" & sleep 0.2') == 0")
    assert run.check.status == "passed"
    assert not [process for process in psutil.process_iter(["cmdline"]) if process.info["cmdline"] == ["sleep", marker]]
