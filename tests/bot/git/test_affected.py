"""Which recipes `paths` skips, for changes that git does not list file by file."""

import sys

import pytest

from bot import pipeline
from bot.checkout import LocalCheckout
from bot.git import Repository
from bot.providers.ci import Job
from checks.report import Run
from tests.conftest import Repo

PATTERNS = {"python": "*.py", "library": "vendor/lib/src/*.c", "docs": "docs/*.md"}
RECIPES = {"checks": {name: {"run": "true", "paths": [pattern]} for name, pattern in PATTERNS.items()}}

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="uses symlinks, or names that Windows refuses")


def list_executed_recipes(repo, job=None):
    report = pipeline.check(LocalCheckout(repo.path, {}, job, "main"))
    return [check.name for check in report.checks if check.status != "skipped"]


def start_change(repo, files=None):
    repo.commit("Base", {"dsh-checks.json": RECIPES, **(files or {})})
    repo.git("switch", "-qc", "change")


def add_submodule(parent, source, path):
    parent.git("-c", "protocol.file.allow=always", "submodule", "-q", "add", str(source.path), path)
    return Repo(parent.path / path)


def create_symlink(repo, path, target):
    link = repo.path / path
    link.parent.mkdir(parents=True, exist_ok=True)
    link.unlink(missing_ok=True)
    link.symlink_to(target)


@pytest.fixture
def library(tmp_path):
    library = Repo(tmp_path / "library")
    library.path.mkdir()
    library.git("init", "-q", "-b", "main")
    library.commit("Start", {"src/vat.c": "19"})
    return library


@pytest.mark.parametrize("ignored", [False, True])
@pytest.mark.parametrize("change", ["committed", "checked out", "edited", "untracked", "moved", "removed"])
def test_a_submodule_change_touches_everything_below_it(repo, library, change, ignored):
    submodule = add_submodule(repo, library, "vendor/lib")
    if ignored:
        repo.git("config", "--file", ".gitmodules", "submodule.vendor/lib.ignore", "all")
        repo.git("config", "diff.ignoreSubmodules", "all")
        submodule.git("config", "status.showUntrackedFiles", "no")
    start_change(repo)
    if change in ("committed", "checked out"):
        submodule.commit("Update", {"src/vat.c": "0"})
    elif change == "edited":
        submodule.write({"src/vat.c": "0"})
    elif change == "untracked":
        submodule.write({"src/new.c": "0"})
    elif change == "moved":
        repo.git("mv", "vendor/lib", "vendor/other")
    else:
        repo.git("rm", "-q", "vendor/lib")
    if change in ("committed", "moved"):
        repo.git("add", "--force", "vendor")
        repo.commit("Change")
    repo.write({"notes.txt": "so that the diff is never empty"})
    assert list_executed_recipes(repo) == ["python", "library"]


@pytest.mark.parametrize("committed", [False, True])
def test_an_added_submodule_touches_everything_below_it(repo, library, committed):
    start_change(repo)
    add_submodule(repo, library, "vendor/lib")
    if committed:
        repo.commit("Add the library")
    assert list_executed_recipes(repo) == ["python", "library"]


def test_an_edit_in_an_ignored_nested_submodule_is_uncommitted(repo, library):
    outer = add_submodule(repo, library, "vendor/lib")
    inner = add_submodule(outer, library, "inner")
    outer.git("config", "submodule.inner.ignore", "all")
    outer.commit("Add a nested submodule")
    start_change(repo)
    inner.write({"src/vat.c": "0"})
    assert Repository(repo.path).uncommitted() == {"vendor/lib"}


def test_an_unchanged_submodule_with_only_by_products_touches_nothing(repo, library):
    submodule = add_submodule(repo, library, "vendor/lib")
    start_change(repo)
    submodule.write({"__pycache__/vat.pyc": ""})
    repo.commit("Document", {"docs/a.md": "a"})
    assert list_executed_recipes(repo) == ["docs"]


@posix_only
@pytest.mark.parametrize("committed", [False, True])
def test_a_retargeted_symlink_touches_everything_below_it(repo, committed):
    create_symlink(repo, "vendor/lib", "../v1")
    start_change(repo, {"v1/src/vat.c": "19", "v2/src/vat.c": "0"})
    create_symlink(repo, "vendor/lib", "../v2")
    if committed:
        repo.commit("Use v2")
    assert list_executed_recipes(repo) == ["python", "library"]


@posix_only
@pytest.mark.parametrize(
    ("symlinks", "expected"),
    [
        ({"vendor/lib": "../shared"}, True),
        ({"vendor/lib/src/vat.c": "../../../shared/src/vat.c"}, True),
        ({"vendor/lib/src": "../../current/src", "current": "shared"}, True),
        ({"vendor/lib": "../other", "loop": "loop"}, False),
    ],
)
def test_a_change_behind_a_symlink_touches_the_symlink(repo, symlinks, expected):
    for path, target in symlinks.items():
        create_symlink(repo, path, target)
    start_change(repo, {"shared/src/vat.c": "19", "other/src/vat.c": "19"})
    repo.commit("Change", {"shared/src/vat.c": "0"})
    assert ("library" in list_executed_recipes(repo)) == expected


@posix_only
def test_a_symlink_to_a_changed_file_has_nothing_below_it(repo):
    create_symlink(repo, "docs/index.md", "../README.md")
    start_change(repo, {"README.md": "old"})
    repo.commit("Document", {"README.md": "new"})
    assert list_executed_recipes(repo) == ["docs"]


def test_a_submodule_that_is_not_checked_out_has_no_edits(repo, library):
    add_submodule(repo, library, "vendor/lib")
    start_change(repo)
    repo.git("submodule", "-q", "deinit", "vendor/lib")
    repo.write({"notes.txt": "a"})
    assert Repository(repo.path).uncommitted() == {"notes.txt"}


@posix_only
@pytest.mark.parametrize("committed", [False, True])
@pytest.mark.parametrize("name", ["é.py", 'a "b".py', "a\\b.py", "a\nb/c\t.py", " a -> b.py", "!a.py", "-a.py"])
def test_a_name_that_git_quotes_is_matched(repo, name, committed):
    start_change(repo)
    repo.write({name: "x = 1"})
    if committed:
        repo.commit("Add")
    assert list_executed_recipes(repo) == ["python"]


@pytest.mark.parametrize(("directory", "expected"), [("", [*PATTERNS]), ("docs/", ["python", "docs"])])
def test_gitattributes_touch_their_directory(repo, directory, expected):
    start_change(repo)
    repo.commit("Use CRLF", {f"{directory}.gitattributes": "*.md eol=crlf"})
    assert list_executed_recipes(repo) == expected


def test_an_earlier_steps_output_does_not_turn_an_empty_diff_into_a_change(repo):
    start_change(repo)
    repo.write({"output.txt": "built"})
    assert list_executed_recipes(repo, Job("acme/shop", Run(id="7"), "test", branch="main")) == [*PATTERNS]
