"""One run of a known tool, and the places that its options come from."""

import re
from dataclasses import dataclass
from pathlib import Path

from checks.commands.tree import Step
from checks.completeness.evidence import Evidence
from checks.detect.project import Project

_COMMENT = re.compile(r"(?:^|(?<=\s))(?:#|//).*", re.MULTILINE)
_RELATIVE_IMPORT = re.compile(r"""["'](\.\.?/[\w./-]+)["']""")
_CONFIG_OPTIONS = ("-c", "--config", "--configuration", "--config-file", "--options", "--settings")
_MODULE_SUFFIXES = ("", ".js", ".ts", ".mjs", ".cjs", ".mts", ".json")


@dataclass(frozen=True)
class Invocation:
    """`project` is at the step's working directory."""

    step: Step
    project: Project
    evidence: Evidence

    def join_arguments(self, *variable_names: str) -> str:
        """The command line and the values of `variable_names`, with a space before and after each word."""
        values = [self.step.variables.get(name, "") for name in variable_names]
        return " ".join(["", *self.step.arguments, *values, ""])

    def list_config_files(self, *patterns: str) -> list[str]:
        """The paths of the files that an option names, or that match `patterns` at or above the directory."""
        words = [part for word in self.step.arguments for part in word.split("=", 1)]
        files = [
            self.project.folder / words[index + 1] for index, word in enumerate(words[:-1]) if word in _CONFIG_OPTIONS
        ]
        for level in self.project.lineage():
            files += [file for pattern in patterns for file in sorted(level.folder.glob(pattern))]
        return [str(file) for file in files]

    def read_config(self, *patterns: str, package_key: str = "") -> str:
        """The text of the configuration files and of their relative imports, without comments."""
        texts = [str(level.package.get(package_key, "")) for level in self.project.lineage() if package_key]
        for file in self.list_config_files(*patterns):
            text = self.project.text(file)
            imports = [path + suffix for path in _RELATIVE_IMPORT.findall(text) for suffix in _MODULE_SUFFIXES]
            texts += [text, *(self.project.text(str(Path(file).parent / path)) for path in imports)]
        return _COMMENT.sub("", "\n".join(texts))
