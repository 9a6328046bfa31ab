"""Detects that tsc is set to emit declarations, whose diagnostics it skips while there are type errors."""

import re
from itertools import pairwise
from os.path import normpath
from pathlib import Path

from checks.completeness.invocation import Invocation
from checks.detect.project import Project

_STRING_OR_COMMENT = re.compile(r'("(?:\\.|[^"\\\n])*+")|//[^\n]*+|/\*.*?(?:\*/|\Z)', re.DOTALL)
_EXTENDS = re.compile(r'"extends"\s*+:\s*+("[^"]*+"|\[[^]]*+\])')
_REFERENCE = re.compile(r'"path"\s*+:\s*+"([^"]++)"')


def find_declaration_limitation(invocation: Invocation) -> str | None:
    if not any((failure.rule or "").startswith("TS") for failure in invocation.evidence.check.failures):
        return None
    for option in ("declaration", "composite"):
        if _is_enabled(option, invocation):
            return f"skips the diagnostics of `{option}` while there are type errors. Fix those errors first."
    return None


def _is_enabled(option: str, invocation: Invocation) -> bool:
    command_line = invocation.join_arguments().replace(" -d ", " --declaration ")
    if f" --{option} " in command_line:
        return f" --{option} false " not in command_line
    return any(_read_option(option, file, invocation.project, set()) for file in _list_projects(invocation))


def _list_projects(invocation: Invocation) -> list[Path]:
    """The configuration file of each project that tsc compiles."""
    project, arguments = invocation.project, invocation.step.arguments
    is_build = bool({"-b", "--build"}.intersection(arguments))
    names = [value for option, value in pairwise(arguments) if option in ("-p", "--project")]
    if is_build:
        names = [word for word in arguments[1:] if not word.startswith("-")]
    candidates = [project.folder / name for name in names]
    if not candidates:
        candidates = [level.folder for level in project.lineage() if level.text("tsconfig.json")][:1]
    files: list[Path] = []
    while candidates:
        file = _resolve_config(candidates.pop(), project)
        if not file or file in files:
            continue
        files.append(file)
        if is_build:
            candidates += [file.parent / path for path in _REFERENCE.findall(_read_config(file, project))]
    return files


def _read_option(option: str, file: Path, project: Project, visited: set[Path]) -> bool | None:
    """None if neither `file` nor a file that it extends sets `option`."""
    visited.add(file)
    config = _read_config(file, project)
    setting = re.search(rf'"{option}"\s*:\s*(true|false)', config)
    if setting:
        return setting[1] == "true"
    for name in reversed(re.findall(r'"([^"]+)"', "".join(_EXTENDS.findall(config)))):
        directories = [file.parent, *(level.folder / "node_modules" for level in project.lineage())]
        base = next(filter(None, (_resolve_config(directory / name, project) for directory in directories)), None)
        if base and base not in visited:
            value = _read_option(option, base, project, visited)
            if value is not None:
                return value
    return None


def _resolve_config(path: Path, project: Project) -> Path | None:
    name = normpath(path)
    return next((Path(file) for file in (name, f"{name}.json", f"{name}/tsconfig.json") if project.text(file)), None)


def _read_config(file: Path, project: Project) -> str:
    return _STRING_OR_COMMENT.sub(r"\1", project.text(str(file)))
