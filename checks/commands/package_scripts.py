"""Expands calls of package.json scripts, by a package manager or by a script runner."""

import re
import shlex
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase

from checks.commands.tree import Node, Parallel, ScriptExpander, Step, Unsupported, UnsupportedError, join_with_and
from checks.commands.words import resolve_path
from checks.detect.project import Project, table

_MANAGERS = ("npm", "pnpm", "yarn", "bun")
_SCRIPT_RUNNERS = ("run-s", "run-p", "npm-run-all", "npm-run-all2")
_DIRECTORY_OPTIONS = ("--prefix", "-C", "--dir", "--cwd")
_PACKAGE_OPTIONS = ("-w", "--workspace", "-F", "--filter")
_ALL_PACKAGES_OPTIONS = frozenset({"-r", "--recursive", "--workspaces", "-ws", "--ws"})
_BUILTIN_COMMANDS = frozenset({"install", "i", "ci", "add", "audit", "pack", "publish", "dedupe", "workspaces"})


@dataclass
class _Invocation:
    """A package manager's command line. `command` is a script or a program, and its arguments."""

    project: Project
    options: set[str] = field(default_factory=set)
    selectors: list[str] = field(default_factory=list)
    command: list[str] = field(default_factory=list)
    verb: str = ""


def expand_package_call(step: Step, project: Project, expand_script: ScriptExpander) -> Node | None:
    """None if `step` calls no script and launches no program."""
    program = step.arguments[0]
    if program in _SCRIPT_RUNNERS:
        return _expand_script_runner(step, project, expand_script)
    if program in ("concurrently", "conc"):
        return _expand_concurrently(step, expand_script)
    invocation = _parse_invocation(step.arguments, project)
    if not invocation:
        return None
    if not invocation.selectors and not invocation.options & _ALL_PACKAGES_OPTIONS:
        return _expand_command(invocation, invocation.project, step, expand_script)
    nodes = [_expand_command(invocation, package, step, expand_script) for package in _select_packages(invocation)]
    calls = [node for node in nodes if node]
    if len(calls) > 1 and program != "npm" and "--no-bail" not in invocation.options:
        return Unsupported(step, "a recursive run that stops at the first failed package", Parallel(calls))
    return Parallel(calls) if calls else None


def get_called_scripts(arguments: list[str], project: Project) -> list[str]:
    """The scripts of `project` that the command with these `arguments` names."""
    if arguments[0] in _SCRIPT_RUNNERS:
        return [name for task in arguments[1:] for name in _match_scripts(task, project)]
    invocation = _parse_invocation(arguments, project)
    if not invocation or invocation.selectors or invocation.project.folder != project.folder:
        return []
    return [name for name in invocation.command[:1] if name in project.scripts]


def _parse_invocation(arguments: list[str], project: Project) -> _Invocation | None:
    manager, *words = arguments
    if manager not in _MANAGERS and arguments[:2] != ["node", "--run"]:
        return None
    invocation = _Invocation(project)
    while words:
        word, *words = words
        option, has_value, value = word.partition("=")
        # Only npm reads options after the script's name.
        if word == "--" or (invocation.command and manager != "npm"):
            invocation.command += words if word == "--" else [word, *words]
            break
        if option in (*_DIRECTORY_OPTIONS, *_PACKAGE_OPTIONS) or (manager, word) == ("yarn", "workspace"):
            if words and not has_value:
                value, *words = words
            if option in _DIRECTORY_OPTIONS:
                invocation.project = replace(project, folder=resolve_path(project.folder, value))
            else:
                invocation.selectors.append(value)
        elif word.startswith("-"):
            invocation.options.add(option)
        elif word in ("run", "run-script", "exec", "dlx", "x") and not invocation.verb and not invocation.command:
            invocation.verb = word
        else:
            invocation.command.append(word)
    if not invocation.command:
        return None
    if not invocation.verb:
        name = invocation.command[0]
        if name in _BUILTIN_COMMANDS or (manager, name) in (("bun", "test"), ("bun", "build"), ("yarn", "check")):
            return None
        if name in ("t", "tst"):
            invocation.command[0] = "test"
    return invocation


def _expand_command(
    invocation: _Invocation, package: Project, step: Step, expand_script: ScriptExpander
) -> Node | None:
    name, *arguments = invocation.command
    if invocation.verb not in ("exec", "dlx", "x"):
        package = next((level for level in package.lineage() if level.package), package)
        if name in package.scripts:
            return _expand_with_hooks(name, shlex.join(arguments), package, step, expand_script)
        if step.arguments[0] in ("npm", "node") or invocation.options & _ALL_PACKAGES_OPTIONS:
            return None
    return expand_script(shlex.join(invocation.command), replace(step, directory=package.folder))


def _expand_with_hooks(name: str, arguments: str, package: Project, step: Step, expand_script: ScriptExpander) -> Node:
    scripts = package.scripts
    sources = [scripts.get(f"pre{name}"), f"{scripts[name]} {arguments}", scripts.get(f"post{name}")]
    step = replace(step, directory=package.folder)
    return join_with_and([expand_script(source, step) for source in sources if source])


def _select_packages(invocation: _Invocation) -> list[Project]:
    packages = _list_workspace_packages(invocation.project)
    selected = []
    for selector in invocation.selectors:
        directory = resolve_path(invocation.project.folder, selector)
        matches = [
            package
            for package in packages
            if fnmatchcase(str(package.package.get("name")), selector) or package.folder.is_relative_to(directory)
        ]
        if not matches:
            raise UnsupportedError(f"the workspace selector `{selector}`")
        selected += matches
    if "--include-workspace-root" in invocation.options:
        raise UnsupportedError("`--include-workspace-root`")
    return selected or packages


def _list_workspace_packages(project: Project) -> list[Project]:
    for level in project.lineage():
        declared = table(level.package, "workspaces").get("packages") or level.package.get("workspaces")
        pnpm_list = re.search(r"^packages:.*((?:\n[ #-].*|\n$)*)", level.text("pnpm-workspace.yaml"), re.MULTILINE)
        if pnpm_list:
            declared = re.findall(r"""^ *- *["']?([^"'\s]+)""", pnpm_list[1], re.MULTILINE)
        if not isinstance(declared, list):
            continue
        patterns = [str(pattern) for pattern in declared if not str(pattern).startswith(("!", "/"))]
        manifests = {file for pattern in patterns for file in level.folder.glob(f"{pattern}/package.json")}
        return [
            replace(level, folder=file.parent)
            for file in sorted(manifests)
            if "node_modules" not in file.relative_to(level.folder).parts
        ]
    return []


def _match_scripts(task: str, project: Project) -> list[str]:
    """In a task's pattern, `*` matches within one `:` segment and `**` across segments."""
    pattern = re.escape(task.partition(" ")[0]).replace(r"\*\*", ".*").replace(r"\*", "[^:]*")
    return [name for name in project.scripts if re.fullmatch(pattern, name)]


def _expand_script_runner(step: Step, project: Project, expand_script: ScriptExpander) -> Node:
    options = {word for word in step.arguments[1:] if word.startswith("-")}
    calls = []
    for task in step.arguments[1:]:
        names = _match_scripts(task, project)
        if not names and task not in options:
            raise UnsupportedError(f"the task `{task}`")
        calls += [_expand_with_hooks(name, task.partition(" ")[2], project, step, expand_script) for name in names]
    if options & {"-c", "--continue-on-error"}:
        return Parallel(calls)
    if step.arguments[0] == "run-p" or options - {"-s", "--serial", "--sequential", "--silent", "-l", "-n"}:
        return Unsupported(step, "parallel tasks without `--continue-on-error`", Parallel(calls))
    return join_with_and(calls)


def _expand_concurrently(step: Step, expand_script: ScriptExpander) -> Node:
    tasks = [word for word in step.arguments[1:] if not word.startswith("-")]
    calls = Parallel([expand_script(re.sub(r"^(?:npm|pnpm|yarn|bun):", "run-s -c ", task), step) for task in tasks])
    if any(word.startswith(("-k", "--kill")) for word in step.arguments):
        return Unsupported(step, "`--kill-others`", calls)
    return calls
