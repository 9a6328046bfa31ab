"""`/whyred help`, and the name that a mistyped one is nearest to."""

from difflib import get_close_matches

from bot.commands.command import Command
from bot.commands.table import COMMANDS
from bot.settings import Settings
from checks.errors import InputError
from checks.text import markdown


def named(name: str) -> Command:
    for command in COMMANDS:
        if command.name == name:
            return command
    [nearest] = get_close_matches(name, ["help", "confirm", *(each.name for each in COMMANDS)], n=1, cutoff=0)
    raise InputError(f"There is no such command. Did you mean /whyred {nearest}? /whyred help lists them all.")


def switched_off(command: Command, settings: Settings, repository: str) -> str | None:
    """What the operator would have to set."""
    switches = settings.commands
    if command.writes == "code" and not switches.code:
        return "Writing code is off. The bot's operator can turn it on with commands.code."
    if command.writes == "trackers" and not (switches.trackers or switches.issues):
        return (
            "Writing to trackers is off. The bot's operator can turn it on with commands.trackers or commands.issues."
        )
    if command.sandbox and not settings.runs_recipes(repository):
        return "The bot runs no recipes for this repository. Its operator can add it to run_recipes."
    return None


def overview(settings: Settings, repository: str) -> str:
    rows = [
        (f"{each.name} {each.usage}", each.about + (" (off here)" if switched_off(each, settings, repository) else ""))
        for each in COMMANDS
    ]
    rows += [("confirm ID", "does what your draft said"), ("help", "shows this list")]
    lines = [f"- {markdown.code(f'/whyred {usage}')} {about}" for usage, about in rows]
    rules = (
        "Start a line of a new comment with one command. All but `help` need write access. "
        "One that changes code or a tracker first answers with a draft."
    )
    return "\n".join([*lines, "", rules])
