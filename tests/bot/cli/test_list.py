import json

import pytest


def test_list_shows_each_recipe_with_its_own_settings(repo):
    checks = {"unit": {"run": "pytest", "parse": "pytest", "timeoutMs": 90000}, "doc": {"run": "make html"}}
    repo.write({"dsh-checks.json": {"checks": checks}})
    assert repo.whyred("list").stdout == "unit  pytest  (format: pytest; timeout: 90 s)\ndoc   make html\n"


def test_without_a_file_or_a_repository_list_shows_the_draft_and_says_so(tmp_path, whyred):
    (tmp_path / "go.mod").touch()
    done = whyred("list", "--json", cwd=tmp_path)
    listed = json.loads(done.stdout)
    assert (listed["drafted"], listed["checks"]["test"]["run"]) == (True, "go test ./...")
    assert "draft" in done.stderr


@pytest.mark.parametrize("command", ["list", "run"])
def test_an_ignored_key_is_named(repo, command):
    repo.commit("Add recipes", {"dsh-checks.json": {"checks": {"test": {"run": "true", "fix": True}}}})
    done = repo.whyred(command)
    assert done.returncode == 0
    assert "`fix` is ignored" in done.stdout + done.stderr
