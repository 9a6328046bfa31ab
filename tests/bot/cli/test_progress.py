import os
import re
import sys

import pytest

from bot.cli.progress import display
from checks.recipes import Recipe
from checks.runner import Workspace, run_recipes
from checks.text.redact import redactor

RECIPES = [
    Recipe(
        name="[lint]", run=r"printf '::error::x\n##[error]y\n\033[0Ksection_end:1:z\r\033[0K%s\n' $API_TOKEN; false"
    ),
    Recipe(name="test\n::notice::z", run="true", needs=["[lint]"]),
]
OUTPUT = ": :error::x\n## [error]y\n***\n"
SKIPPED = "- test ::notice::z skipped: needs [lint], which did not pass\n"


@pytest.fixture
def shown(tmp_path, capsys):
    def shown(**variables):
        environ = os.environ | {"API_TOKEN": "hunter2hunter2", **variables}
        with display(environ) as progress:
            run_recipes(RECIPES, Workspace(tmp_path, "", environ, list, redactor(environ)), progress=progress)
        captured = capsys.readouterr()
        assert captured.out == ""
        return re.sub(r"(?m) \([\d.]+m?s\)|^\$ .*\n", "", captured.err)

    return shown


def test_a_pipe_gets_one_line_for_each_recipe(shown):
    assert shown() == f"✗ [lint] failed\n{SKIPPED}"


def test_any_ci_gets_the_output_redacted_and_inert(shown):
    assert shown(CI="true") == f"{OUTPUT}✗ [lint] failed\n{SKIPPED}"


def test_github_gets_a_group_in_which_commands_are_stopped(shown):
    log = shown(CI="true", GITHUB_ACTIONS="true")
    token = re.search(r"::stop-commands::(\w{32})", log)[1]
    assert log == f"::group::✗ [lint] failed\n::stop-commands::{token}\n{OUTPUT}::{token}::\n::endgroup::\n{SKIPPED}"


def test_gitlab_gets_a_section_that_output_cannot_end(shown):
    log = shown(CI="true", GITLAB_CI="true")
    (start, name), (end, same) = re.findall(r"section_(\w+):\d+:(\w+)", log)
    assert (start, end, name) == ("start", "end", same)
    assert OUTPUT in log


def test_a_terminal_gets_colour_and_its_cursor_back(shown, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("NO_COLOR", raising=False)
    screen = shown()
    assert "\x1b[31m✗ [lint] failed" in screen
    assert screen.rindex("\x1b[?25h") > screen.rindex("\x1b[?25l")
