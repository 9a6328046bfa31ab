"""Finds the files that CI configuration includes, runs or reads, directly or through other files."""

import fnmatch
import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from bot.executors.local.layout import read_small_file
from bot.executors.reproducibility.manifests import read_manifest
from checks.commands import tree
from checks.commands.expansion import expand_command
from checks.detect.project import Project, table

_WORD = re.compile(r"[\w./@+-]+")
_COMMENT = re.compile(r"(^|\s)#.*")
# The list under one of these keys selects when a job runs, or what it stores.
_PATH_FILTER = re.compile(r"^ *(paths|paths-ignore|changes|exists):.*(\n *- +[\"']?[^\s:]+ *$)*", re.MULTILINE)
# These read the files that they name and leave the job's environment alone.
_CHECKER_COMMAND = re.compile(
    r"[\s@-]*(run: *)?((uv|poetry) run |npx |python[\d.]* -m )?"
    r"(pytest|ruff|mypy|flake8|black|isort|pylint|eslint|prettier|tsc|vitest|jest|node --test|go (test|vet))\b[^|>;&]*"
)
_PYTHON_MODULE = re.compile(r"\s-m +([\w.]+)")
_LOCAL_DIRECTORY = re.compile(r"(?:uses: *[\"']?|go run )\./([\w./-]+)")
_YAML_GLOB = re.compile(r"[\w./-]+/[\w./-]*\*[\w./*-]*\.ya?ml")  # GitLab's `include` takes one
_PACKAGE_SCRIPT = re.compile(r"\b(?:npm|pnpm|yarn|bun)(?: run)?(?: -[\w=-]+)* ([\w:.-]+)")
_MAKE_COMMAND = re.compile(r"\bmake\b[^;&|>)\n]*")
_MAKEFILES = ("Makefile", "GNUmakefile", "makefile")
_WRITES_VARIABLES = re.compile(r"(?<!process)\.env\b|_(ENV|PATH|OUTPUT)\b")
_EXPORTS_VARIABLES = re.compile(rf"{_WRITES_VARIABLES.pattern}|\b(export|eval|source)\b|\$\(")
_IMPORT = re.compile(r"(?:^|[\"';])\s*(?:from|import|use) [^;\n]*|\brequire[ (][^;\n]*", re.MULTILINE)
_PROGRAM_SUFFIXES = (".py", ".js", ".cjs", ".mjs", ".ts", ".rb", ".go", ".rs", ".php")
_SCRIPT_NAME = re.compile(r".*\.(sh|bash|ya?ml|mk)|[^.]+")


class CiInputs:
    """`files` and `package_scripts` act on the job from outside the checkout."""

    def __init__(self, root: Path, versioned_files: Collection[str], config_files: Iterable[str]) -> None:
        self.files: set[str] = set()
        self.package_scripts: set[str] = set()
        self._root = root
        self._make_commands: set[str] = set()
        self._versioned_files = versioned_files
        self._files_by_basename = defaultdict(list)
        self._files_by_module = defaultdict(list)
        for name in versioned_files:
            directory, basename = posixpath.split(name)
            self._files_by_basename[basename].append(name)
            if basename.endswith(_PROGRAM_SUFFIXES):
                stem = basename.partition(".")[0]
                module = posixpath.basename(directory) if stem in ("__init__", "index") else stem
                self._files_by_module[module].append(name)
        self._pending = [(name, False) for name in config_files]
        visited = set()
        while self._pending:
            entry = self._pending.pop()
            if entry not in visited:
                visited.add(entry)
                self._visit_file(*entry)

    def _visit_file(self, name: str, exports_variables: bool) -> None:
        """A program's imports count only if it can set the job's variables: its files and services have other rules."""
        self.files.add(name)
        text = read_small_file(self._root / name)
        if name.endswith(_PROGRAM_SUFFIXES):
            if exports_variables or _EXPORTS_VARIABLES.search(text):
                self._visit_imports(text)
                for word in _WORD.findall(text):
                    self._pending += [(named, True) for named in self._find_files(word)]
        elif _SCRIPT_NAME.fullmatch(posixpath.basename(name)):
            self._visit_script(text, exports_variables)
            if _EXPORTS_VARIABLES.search(text):  # inline code, as in `python -c`
                self._visit_imports(text)

    def _visit_imports(self, text: str) -> None:
        for word in re.findall(r"[\w-]+", "\n".join(_IMPORT.findall(text))):
            self._pending += [(imported, True) for imported in self._files_by_module.get(word, ())]

    def _visit_script(self, text: str, exports_variables: bool) -> None:
        for raw_line in _PATH_FILTER.sub("", text).splitlines():
            line = _COMMENT.sub("", raw_line)
            if _CHECKER_COMMAND.fullmatch(line):
                continue
            line_exports = exports_variables or bool(_EXPORTS_VARIABLES.search(line))
            self._pending += [(name, line_exports) for name in self._list_named_files(line)]
            for command in set(_MAKE_COMMAND.findall(line)) - self._make_commands:
                self._make_commands.add(command)
                self._visit_make_command(command, line_exports)
            for script_name in set(_PACKAGE_SCRIPT.findall(line)) - self.package_scripts:
                self.package_scripts.add(script_name)
                for manifest in self._files_by_basename.get("package.json", ()):
                    scripts = table(read_manifest(self._root / manifest), "scripts")
                    self._visit_script(str(scripts.get(script_name, "")), line_exports)

    def _visit_make_command(self, command: str, exports_variables: bool) -> None:
        """Visits the commands of the named targets, or every Makefile as a whole if those are not certain."""
        makefiles = [name for basename in _MAKEFILES for name in self._files_by_basename.get(basename, ())]
        self.files.update(makefiles)
        nodes = list(tree.walk_tree(expand_command(command, Project(self._root, self._root), {})))
        lines = [" ".join(node.words) for node in nodes if isinstance(node, tree.Step)]
        is_certain = len(makefiles) == 1 and lines and not any(isinstance(node, tree.Unsupported) for node in nodes)
        if is_certain and not _WRITES_VARIABLES.search(read_small_file(self._root / makefiles[0])):
            self._visit_script("\n".join(lines), exports_variables)
        else:
            self._pending += [(name, exports_variables) for name in makefiles]

    def _list_named_files(self, line: str) -> Iterator[str]:
        words = _WORD.findall(line)
        for module in _PYTHON_MODULE.findall(line):
            words += [module.replace(".", "/") + suffix for suffix in (".py", "/__main__.py")]
        for word in words:
            yield from self._find_files(word)
        for pattern in _YAML_GLOB.findall(line):
            yield from fnmatch.filter(self._versioned_files, pattern.lstrip("/").replace("**/", "*"))
        for directory in _LOCAL_DIRECTORY.findall(line):
            yield from (name for name in self._versioned_files if name.startswith(directory.rstrip("/") + "/"))

    def _find_files(self, word: str) -> list[str]:
        """`word` may be relative to any working directory, or follow a variable that holds the checkout's path."""
        path = "/" + word.lstrip("./") if "/" in word else "/" + word
        candidates = self._files_by_basename.get(posixpath.basename(word), ())
        return [name for name in candidates if f"/{name}".endswith(path) or f"/{word}".endswith(f"/{name}")]
