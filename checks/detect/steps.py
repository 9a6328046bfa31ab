"""The steps of a command line as lists of words, for drafting, which needs no control flow."""

from checks.commands import tree
from checks.commands.expansion import expand_command
from checks.commands.package_scripts import get_called_scripts
from checks.commands.tokens import split_commands
from checks.commands.wrappers import remove_wrappers
from checks.detect.project import Project

Step = list[str]


def split(line: str) -> list[Step]:
    """The words of each simple command, without quotes, comments and mere messages."""
    return _remove_messages([[word.strip("\"'") for word in words] for words in split_commands(line)])


def follow(line: str, project: Project) -> list[Step]:
    """The steps of `line`, and of everything that they call."""
    steps = []
    for node in tree.walk_tree(expand_command(line, project, {})):
        if isinstance(node, tree.Step):
            steps.append(node.words)
        elif isinstance(node, tree.Scope | tree.Unsupported) and node.step:
            steps.append(node.step.words)
    return _remove_messages(steps)


def called_scripts(step: Step, project: Project) -> list[str]:
    """The package scripts that this step names."""
    try:
        arguments = remove_wrappers(tree.Step("", step, step, project.folder), project).arguments
    except tree.UnsupportedError:
        return []
    return get_called_scripts(arguments, project) if arguments else []


def _remove_messages(steps: list[Step]) -> list[Step]:
    return [step for step in steps if step and step[0] not in ("echo", "printf")]
