"""The gate as root, as an ordinary user, and on a kernel that cannot confine a rerun."""

import json
import os
import socket
import subprocess
import sys

import pytest

from tests.conftest import ROOT

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux confines reruns")

IS_ROOT = sys.platform == "linux" and os.geteuid() == 0
# A user namespace changes the user and the capabilities, and keeps the installed programs readable.
AS_ROOT = [] if IS_ROOT else ["unshare", "--map-root-user"]
AS_USER = ["unshare", "--map-user=1000", "--map-group=1000"] if IS_ROOT else []
TESTS = {
    "old": "assert shop.OLD == 1",
    "new": "assert shop.NEW == 1",
    "service": "socket.create_connection(('127.0.0.1', int(os.environ['PORT']))); assert shop.OLD == 1",
    "file": "open(os.environ['JOURNAL'], 'a').write(str(shop.NEW)); assert shop.OLD == 1",
}


def block_feature(name):
    return [sys.executable, ROOT / "tests/e2e/block_syscall.py", name]


def run_gate(repo, tmp_path, prefix, test_names, *options):
    """Returns each recipe's one failure, by name."""
    files = {f"test_{name}.py": f"import os, socket, shop\ndef test_it():\n    {TESTS[name]}\n" for name in test_names}
    recipes = {"checks": {name: {"run": f"pytest -q test_{name}.py"} for name in test_names}}
    repo.commit("Base", files | {"dsh-checks.json": recipes, "shop.py": "OLD, NEW = 0, 1\n"})
    repo.commit("Change", {"shop.py": "OLD, NEW = 0, 22\n"})
    with socket.create_server(("127.0.0.1", 0)) as server:
        environ = os.environ | {"PORT": str(server.getsockname()[1]), "JOURNAL": str(tmp_path / "journal")}
        command = [*prefix, sys.executable, ROOT / "whyred.py", "run", "--json", "--base", "HEAD~", *options]
        result = subprocess.run(command, cwd=repo.path, env=environ, capture_output=True, text=True, timeout=200)
    assert result.returncode == 1, result.stderr
    return {check["name"]: check["failures"][0] for check in json.loads(result.stdout)["checks"]}


@pytest.mark.parametrize("prefix", [AS_ROOT, AS_USER], ids=["root", "ordinary user"])
def test_rerun_is_confined(repo, tmp_path, prefix):
    if subprocess.run([*prefix, "true"]).returncode:
        pytest.skip("needs user namespaces")

    failures = run_gate(repo, tmp_path, prefix, TESTS)

    verdicts = {name: failure["verdict"] for name, failure in failures.items()}
    assert verdicts == {"old": "preexisting", "new": "new", "service": "unknown", "file": "unknown"}
    assert "it needs the service at localhost:" in failures["service"]["evidence"]["reason"]
    assert (tmp_path / "journal").read_text() == "22"


@pytest.mark.parametrize("feature", ["Landlock", "seccomp"])
def test_failure_on_an_unconfined_base_is_reported_and_not_excused(repo, tmp_path, feature):
    failures = run_gate(repo, tmp_path, block_feature(feature.lower()), ["old", "new"], "--prove")

    assert (failures["old"]["verdict"], failures["new"]["verdict"]) == ("unknown", "new")
    reason = failures["old"]["evidence"]["reason"]
    assert reason.startswith("also fails on the base")
    assert f"could not be confined ({feature}: " in reason
    assert [suspect["confidence"] for suspect in failures["new"]["suspects"]] == ["likely"]
