"""Removes the launchers that run one command and pass on its output and exit status."""

import re
from dataclasses import dataclass, replace

from checks.commands.tree import Step, UnsupportedError
from checks.commands.words import ASSIGNMENT, resolve_path
from checks.detect.project import Project, table


@dataclass(frozen=True)
class _Wrapper:
    """`value_options` take the next word. After its options come `operand_count` words, then the command."""

    value_options: str = ""
    directory_options: str = ""
    operand_count: int = 0


_UV = _Wrapper(
    "--with -w --with-editable --with-requirements --extra --group --only-group --no-group --no-extra --package"
    " --python -p --project --from --index --index-url --resolution",
    "--directory",
)
_NPX = _Wrapper("-p --package")
_COVERAGE = _Wrapper("-r --reporter -x --exclude -n --include -o --reports-dir --lines --branches --functions")
_WRAPPERS = {
    "env": _Wrapper("-u --unset", "-C --chdir"),
    "timeout": _Wrapper("-s --signal -k --kill-after", operand_count=1),
    "nice": _Wrapper("-n"),
    "time": _Wrapper("-f -o"),
    "stdbuf": _Wrapper("-i -o -e"),
    "nohup": _Wrapper(),
    "xvfb-run": _Wrapper("-s --server-args -n --server-num -e --error-file -f --auth-file -w --wait"),
    "cross-env": _Wrapper(),
    "npx": _NPX,
    "pnpx": _NPX,
    "bunx": _NPX,
    "c8": _COVERAGE,
    "nyc": _COVERAGE,
    "uvx": _UV,
    "uv run": _UV,
    "poetry run": _Wrapper(),
    "pdm run": _Wrapper(),
    "pipenv run": _Wrapper(),
    "pipx run": _Wrapper("--spec"),
    "bundle exec": _Wrapper(),
    "coverage run": _Wrapper("--source --rcfile --include --omit --data-file --context --concurrency"),
}
_INSTALLED_PROGRAM = re.compile(
    r"(?:^|/)(?:[^/]*env[^/]*/(?:bin|Scripts)|node_modules/(?:\.bin|[^/]+(?:/bin)?)|vendor/bin)/[^/]+$"
    r"|(?:^|/)(?:mvnw|gradlew|bin/rspec)$"
)
_COVERAGE_FILES = (
    ".c8rc",
    ".c8rc.json",
    ".nycrc",
    ".nycrc.json",
    ".nycrc.yml",
    ".nycrc.yaml",
    "nyc.config.js",
    "nyc.config.cjs",
)
_COVERAGE_THRESHOLD = re.compile(r"""(?:check-?coverage|--100|["']100["'])(?!\W*false)""", re.IGNORECASE)
_PYTHON = re.compile(r"(?:python|pypy)[\d.]*|py")
_PYTHON_MODULE = re.compile(r"(?:(?:-[bBdEIOPqsSu]+|-3[\d.]*|-[WX] ?\S+) )*-[bBdEIOPqsSu]*m ")


def remove_wrappers(step: Step, project: Project) -> Step:
    """`step` with the innermost command as its `arguments`, and the directory and variables that it gets."""
    while step.arguments:
        assignment = ASSIGNMENT.match(step.arguments[0])
        if assignment:
            variables = {**step.variables, assignment[1]: assignment[3]}
            step = replace(step, arguments=step.arguments[1:], variables=variables)
            continue
        step = replace(step, arguments=[_get_program_name(step, project), *step.arguments[1:]])
        inner = _remove_wrapper(step, project)
        if not inner or not inner.arguments:
            break
        step = inner
    return step


def _get_program_name(step: Step, project: Project) -> str:
    """An installed program's bare name. A program of the repository keeps its path, whatever it is called."""
    path = step.arguments[0].replace("\\", "/")
    if "/" in path and not _INSTALLED_PROGRAM.search(path):
        file = resolve_path(step.directory, path)
        if not file.is_absolute() or file.is_relative_to(project.root.resolve()):
            return path
    name = re.sub(r"\.(?:exe|cmd|[cm]?js)$|(?<=.)@[\w.^~-]+$", "", path.rpartition("/")[2])
    return "python" if _PYTHON.fullmatch(name) else name


def _remove_wrapper(step: Step, project: Project) -> Step | None:
    program, *rest = step.arguments
    module_options = _PYTHON_MODULE.match(" ".join(rest))
    if program == "python" and module_options:
        return replace(step, arguments=rest[len(module_options[0].split()) :])
    if program in ("node", "php"):
        operands = _skip_options(step, rest, _Wrapper("-r --require --import -d"))
        is_installed = operands.arguments and _INSTALLED_PROGRAM.search(operands.arguments[0])
        return operands if is_installed else None
    if program in ("c8", "nyc") and _has_coverage_threshold(step, project):
        raise UnsupportedError("a coverage threshold")
    for length in (1, 2):
        wrapper = _WRAPPERS.get(" ".join(step.arguments[:length]))
        if wrapper:
            inner = _skip_options(step, step.arguments[length:], wrapper)
            return None if _is_manifest_script(program, inner, project) else inner
    return None


def _skip_options(step: Step, words: list[str], wrapper: _Wrapper) -> Step:
    directory = step.directory
    while words and words[0].startswith("-"):
        option, *words = words
        name, has_value, value = option.partition("=")
        changes_directory = name in wrapper.directory_options.split()
        if words and not has_value and (changes_directory or name in wrapper.value_options.split()):
            value, *words = words
        if changes_directory:
            directory = resolve_path(directory, value)
    return replace(step, arguments=words[wrapper.operand_count :], directory=directory)


def _has_coverage_threshold(step: Step, project: Project) -> bool:
    """With a threshold, the exit status of c8 and nyc is not that of their command."""
    settings = list(step.arguments)
    for level in replace(project, folder=step.directory).lineage():
        settings += [str(level.package.get(step.arguments[0])), *map(level.text, _COVERAGE_FILES)]
    return bool(_COVERAGE_THRESHOLD.search(" ".join(settings)))


def _is_manifest_script(manager: str, step: Step, project: Project) -> bool:
    """pdm and pipenv prefer a script of their manifest to the program of that name."""
    if manager not in ("pdm", "pipenv") or not step.arguments:
        return False
    project = replace(project, folder=step.directory)
    scripts = table(project.toml("pyproject.toml"), "tool", "pdm", "scripts") | table(
        project.toml("Pipfile"), "scripts"
    )
    return bool(scripts.keys() & {step.arguments[0], f"pre_{step.arguments[0]}", f"post_{step.arguments[0]}"})
