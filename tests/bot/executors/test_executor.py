import os
import shutil
import signal
import sys
import tempfile

import pytest

from bot.checkout import LocalCheckout
from bot.git import Repository
from bot.triage.evidence import NoEvidenceError
from checks.report import Check, Failure
from tests.bot.executors.snapshot import snapshot
from tests.conftest import Repo

CHECK = Check(name="test", variant="linux", command="as typed", status="failed")
PYTEST = f"{sys.executable} -m pytest -q"
TESTS = "import os\n\ndef test_a():\n    raise OSError(os.getcwd())\n\ndef test_b():\n    assert 0\n"


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    directory = tmp_path / "scratch"
    directory.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(directory))
    yield directory
    assert not list(directory.iterdir())


def commit(repo, run, files=None, *, setup=None, **more):
    checks = {"test": {"run": run, "needs": list(more)}, **more}
    return repo.commit("Work", {"dsh-checks.json": {"setup": setup, "checks": checks}, **(files or {})})


def create_executor(repo):
    checkout = LocalCheckout(repo.path, os.environ, None, None)
    return checkout.create_executor(checkout.repository)


def run_check(repo, sha, **options):
    before = snapshot(repo.path)
    with create_executor(repo) as executor:
        run_result = executor.run_check(CHECK, sha, **options)
    assert snapshot(repo.path) == before
    return run_result


def test_change_is_rerun_with_its_uncommitted_edits(repo):
    sha = commit(repo, "grep new edited && test -f added/file && test ! -e gone", {"edited": "old", "gone": ""})
    repo.write({"edited": "new", "added/file": "", "gone": None})
    assert (run_check(repo, None).check.status, run_check(repo, sha).check.status) == ("passed", "failed")


def test_run_reads_as_if_made_in_the_users_checkout(repo):
    check = run_check(repo, commit(repo, PYTEST, {"test_x.py": TESTS})).check
    assert (check.variant, check.command, check.failures[0].message) == ("linux", "as typed", f"OSError: {repo.path}")


@pytest.mark.parametrize(
    ("run", "test", "failed"),
    [
        (f"{PYTEST} test_x.py", "test_x.py::test_b", 1),
        (PYTEST, "test_x.py::test_gone", 2),
        (PYTEST, "test_x.py::test_b[$(x)]", 2),
        (f"true && {PYTEST}", "test_x.py::test_b", 2),
        (f"{PYTEST} -k test", "test_x.py::test_b", 2),
    ],
)
def test_run_is_restricted_only_where_that_is_certain(repo, run, test, failed):
    commit(repo, run, {"test_x.py": TESTS})
    run_result = run_check(repo, None, only=[Failure(test=test, message="")])
    assert (run_result.check.summary.tests_failed, run_result.partial) == (failed, failed == 1)


def test_timeout_covers_needs_and_not_setup(repo):
    assert run_check(repo, commit(repo, "sleep 60"), timeout=0.1).check.status == "timedout"
    assert run_check(repo, commit(repo, "true", setup="sleep 1.1"), timeout=1).check.status == "passed"
    with pytest.raises(NoEvidenceError, match="build fails"):
        run_check(repo, commit(repo, "true", build={"run": "sleep 60"}), timeout=0.1)


def test_need_that_may_not_be_rerun_is_not(repo):
    with pytest.raises(NoEvidenceError, match="reruns are off for deploy"):
        run_check(repo, commit(repo, "true", deploy={"run": "true", "rerun": False}))


def test_bisection_keeps_few_checkouts(repo, scratch):
    shas = [commit(repo, "true") for _ in range(5)]
    with create_executor(repo) as executor:
        assert [executor.run_check(CHECK, sha).sha for sha in shas] == shas
        assert len(list(scratch.iterdir())) == 3


def test_submodule_is_there_as_each_commit_has_it(repo, tmp_path):
    library = Repo(tmp_path / "library")
    repo.git("init", "-q", str(library.path))
    library.commit("Old", {"file": "old"})
    repo.git("-c", "protocol.file.allow=always", "submodule", "-q", "add", str(library.path), "lib")
    sha = commit(repo, "grep new lib/file")
    Repo(repo.path / "lib").commit("New", {"file": "new"})
    assert (run_check(repo, sha).check.exit_code, run_check(repo, None).check.exit_code) == (1, 0)


def test_shallow_clone_is_rerun_with_its_tags(repo, tmp_path):
    commit(repo, "true")
    sha = commit(repo, "git log && git describe --tags")
    repo.git("tag", "v1")
    repo.git("clone", "-q", "--depth=1", repo.path.as_uri(), str(tmp_path / "clone"))
    assert Repository(tmp_path / "clone").git_path("shallow").exists()
    assert run_check(Repo(tmp_path / "clone"), sha).check.status == "passed"


def test_writes_reach_neither_the_users_packages_nor_their_git_directory(repo):
    run = "echo more >> node_modules/a/index.js && git config a.b c && echo more >> file && git stash && git tag v1"
    sha = commit(repo, run, {".gitignore": "node_modules", "node_modules/a/index.js": "", "file": ""})
    assert run_check(repo, sha).check.status == "passed"


@pytest.mark.skipif(os.name == "nt", reason="POSIX signals")
@pytest.mark.parametrize("name", ["INT", "TERM"])
@pytest.mark.parametrize("during", ["checkout", "setup", "recipe"])
def test_interruption_leaves_nothing_behind(repo, name, during):
    kill = f"kill -{name} {os.getpid()}; exec sleep 1"
    run, setup = (kill, None) if during == "recipe" else ("true", kill if during == "setup" else None)
    sha = commit(repo, run, {".gitattributes": ".gitattributes filter=slow"}, setup=setup)
    if during == "checkout":
        repo.git("config", "filter.slow.smudge", kill)
    before, handler = snapshot(repo.path), signal.getsignal(signal.SIGTERM)
    with pytest.raises(KeyboardInterrupt):
        run_check(repo, sha)
    assert (snapshot(repo.path), signal.getsignal(signal.SIGTERM)) == (before, handler)


@pytest.mark.parametrize(
    ("run", "file", "old", "new", "doubted"),
    [
        (PYTEST, "pyproject.toml", "[project]\ndependencies = ['a']", "[project]\ndependencies = ['b']", True),
        (PYTEST, "pyproject.toml", "[project]\nversion = '1'", "[project]\nversion = '2'\n[tool.ruff]\nx = 1", False),
        (PYTEST, "requirements-dev.txt", "a==1", "a==2", True),
        (PYTEST, "requirements.txt", "a==1", "# pinned\na==1\n", False),
        ("./node -v", "package.json", {"devDependencies": {"a": "1"}}, {"devDependencies": {"a": "2"}}, True),
        ("./node -v", "package.json", {"version": "1"}, {"version": "2", "scripts": {"a": "b"}}, False),
        ("./node -v", "web/yarn.lock", "a@1", "a@2", True),
        ("python3 -V", "web/yarn.lock", "a@1", "a@2", False),
        ("./node -v", "requirements.txt", "a==1", "a==2", False),
    ],
)
def test_borrowed_packages_are_doubted_when_the_change_asks_for_others(repo, run, file, old, new, doubted):
    shutil.copy(shutil.which("true"), repo.path / "node")
    sha = commit(repo, run, {file: old})
    repo.write({file: new})
    assert (file in (run_check(repo, sha).doubt or "")) == doubted


def test_install_into_the_system_is_turned_into_one_into_the_rerun(repo):
    sha = commit(repo, "true", setup='uv() { test "$*" = "pip install -e ."; }; uv pip install --system -e .')
    assert run_check(repo, sha).check.status == "passed"


def test_report_of_an_earlier_run_is_no_part_of_the_change(repo):
    sha = commit(repo, "false")
    assert repo.whyred("run", "--output", "report.json").returncode == 1
    assert run_check(repo, sha).doubt is None
    repo.write({"report.json": {"version": 2}})
    assert "report.json" in run_check(repo, sha).doubt
