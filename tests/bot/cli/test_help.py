"""The overview of the commands, and each one's help."""

import click
from click.testing import CliRunner

from bot.cli import COMMANDS, cli
from tests.conftest import run_whyred


def test_overview_groups_the_commands_and_imports_none():
    done = run_whyred("--help", env={"PYTHONPROFILEIMPORTTIME": "1"})

    assert "In a checkout:\n  init " in done.stdout
    assert all(f"\n  {name} " in done.stdout for name in COMMANDS)
    assert "click" in done.stderr
    assert "pydantic" not in done.stderr


def test_misspelt_command_is_answered_with_the_right_one():
    done = CliRunner().invoke(cli, ["docter"])

    assert done.exit_code == 2
    assert "Did you mean 'doctor'?" in done.stderr


def test_every_command_and_option_is_explained():
    loaded = [cli.get_command(click.Context(cli), name) for name in COMMANDS]

    for command in [*loaded, *(each for group in loaded for each in getattr(group, "commands", {}).values())]:
        assert command.help
        options = [each for each in command.params if isinstance(each, click.Option) and not each.hidden]
        assert [each.name for each in options if not each.help] == [], command.help
