"""Why a known tool may report fewer failures than it has. Each rule returns a relative clause and a remedy."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from checks.commands.tree import UNKNOWN_VALUE
from checks.completeness.invocation import Invocation
from checks.detect.project import table

Rule = Callable[[Invocation], str | None]

STOPS_EARLY = "stops at a failure because of `{}`. Remove that setting in CI."
STOPS_BY_DEFAULT = "stops at the first failure by default. Add `{}`."
HAS_THRESHOLD = "can also fail on the threshold `{}`. Enforce that in its own recipe."

_PYTEST_CONFIG_FILES = (
    "pytest.ini",
    ".pytest.ini",
    "pytest.toml",
    ".pytest.toml",
    "pyproject.toml",
    "tox.ini",
    "setup.cfg",
)
_ADDOPTS = re.compile(r"^addopts\s*[=:](.*(?:\n(?:[ \t#\]\"'].*)?$)*)", re.MULTILINE)
_PYTEST_STOPS = re.compile(r"(?<= )(?:-[qvsl]*x\w*|--exitfirst|--sw\S*|--stepwise\S*)(?= )")
_PYTEST_SELECTS = re.compile(r"(?<= )--(?:lf|last-failed|testmon|picked)(?=[ =])")
_MAVEN_VALUE_OPTION = re.compile(r" (?:-[PDTfs]|-pl|--(?:projects|file|settings|threads|activate-profiles)) \S+")


@dataclass(frozen=True)
class Option:
    """Applies if `pattern` matches at the start of a word of the command line, of `variables` or of `files`."""

    pattern: str
    message: str = STOPS_EARLY
    variables: tuple[str, ...] = ()
    files: tuple[str, ...] = ()

    def __call__(self, invocation: Invocation) -> str | None:
        options = invocation.join_arguments(*self.variables)
        if self.files:
            options += invocation.read_config(*self.files)
        if f" {UNKNOWN_VALUE}" in options:
            return "gets options that are computed at run time. Write them in the command."
        match = re.search(rf"(?<!\S)(?:{self.pattern})(?![\w-])(?![= ](?:false|0)\b)", options)
        return self.message.format(match[0]) if match else None


@dataclass(frozen=True)
class Setting:
    """Applies if the configuration has a `key` that is not false or 0, and `only_if` matches it or the options."""

    key: str
    files: tuple[str, ...]
    package_key: str = ""
    message: str = STOPS_EARLY
    only_if: str = ""

    def __call__(self, invocation: Invocation) -> str | None:
        config = invocation.read_config(*self.files, package_key=self.package_key)
        match = re.search(rf"\b(?:{self.key})\b(?![\"']?\s*[:=]\s*[\"']?(?:[Ff]alse|0)\b)", config)
        if match and re.search(self.only_if, invocation.join_arguments() + config):
            return self.message.format(match[0])
        return None


@dataclass(frozen=True)
class RequiredOption:
    """Applies unless one of `names` is in the command line, in `variables` or in `files`."""

    names: tuple[str, ...]
    variables: tuple[str, ...] = ()
    files: tuple[str, ...] = ()

    def __call__(self, invocation: Invocation) -> str | None:
        options = invocation.join_arguments(*self.variables) + invocation.read_config(*self.files)
        if set(self.names).intersection(options.split()):
            return None
        return STOPS_BY_DEFAULT.format(self.names[0])


@dataclass(frozen=True)
class OutputLine:
    """Applies if a line of the output matches `pattern`."""

    pattern: str

    def __call__(self, invocation: Invocation) -> str | None:
        match = re.search(self.pattern, invocation.evidence.output, re.MULTILINE)
        return f"left work undone or unreported: `{match[0].strip()}`. Fix that failure first." if match else None


def is_stop_option(limitation: str) -> bool:
    return limitation.startswith(STOPS_EARLY.partition("{}")[0])


def is_default_stop(limitation: str) -> bool:
    return limitation.startswith(STOPS_BY_DEFAULT.partition("{}")[0])


def find_pytest_limitation(invocation: Invocation) -> str | None:
    options = invocation.join_arguments("PYTEST_ADDOPTS") + _read_addopts(invocation)
    if f" {UNKNOWN_VALUE}" in options:
        return "gets options that are computed at run time. Write them in the command."
    if stops := _PYTEST_STOPS.search(options):
        return STOPS_EARLY.format(stops[0])
    for limit in re.finditer(r"--maxfail[= ](\d{1,9})", options):
        if 0 < int(limit[1]) <= invocation.evidence.check.summary.tests_failed:
            return STOPS_EARLY.format(limit[0])
    if selects := _PYTEST_SELECTS.search(options):
        return f"runs only some tests because of `{selects[0]}`. Remove that option in CI."
    if " --cov" in options and " --no-cov " not in options:
        config = invocation.read_config(".coveragerc", "pyproject.toml", "setup.cfg", "tox.ini")
        threshold = re.search(r"--cov-fail-under|\bfail_under", options + config)
        if threshold and not re.search(r"^Required test coverage of \S+ reached", invocation.evidence.output, re.M):
            return HAS_THRESHOLD.format(threshold[0])
    return None


def _read_addopts(invocation: Invocation) -> str:
    """pytest also looks for its configuration in the directories of its path arguments."""
    files = invocation.list_config_files(*_PYTEST_CONFIG_FILES)
    for argument in invocation.step.arguments[1:]:
        if re.fullmatch(r"\w[\w./-]{0,200}", argument):
            parts = argument.split("/")
            files += [
                "/".join([*parts[: index + 1], name]) for index in range(len(parts)) for name in _PYTEST_CONFIG_FILES
            ]
    values = [value for file in files for value in _ADDOPTS.findall(invocation.project.text(file))]
    values += [word.removeprefix("addopts=") for word in invocation.step.arguments if word.startswith("addopts=")]
    words = re.findall(r"""[^\s"',\[\]]+""", re.sub(r"#.*", "", "\n".join(values)))
    return " ".join([*words, ""])


def find_warning_limit(invocation: Invocation) -> str | None:
    """A limit on warnings is accounted for if the output lists the warnings, and they are within it."""
    options = invocation.join_arguments()
    limit = re.search(r"--max-warnings[= ](\d{1,9})", options)
    if limit and (" --quiet " in options or invocation.evidence.check.summary.warnings > int(limit[1])):
        return HAS_THRESHOLD.format(limit[0])
    return None


def find_later_maven_goal(invocation: Invocation) -> str | None:
    words = _MAVEN_VALUE_OPTION.sub("", invocation.join_arguments()).split()[1:]
    goals = [word for word in words if not word.startswith("-")]
    if goals[-1:] in (["test"], ["surefire:test"]):
        return None
    return "skips its remaining phases and goals after a failed test. Give `mvn -fae test` its own recipe."


def find_nextest_fail_fast(invocation: Invocation) -> str | None:
    options = invocation.join_arguments()
    if re.search(r" --(?:no-fail-fast|nff|max-fail[= ]all) ", options):
        return None
    selected = re.search(r" (?:--profile|-P)[= ](\S+)", options)
    name = selected[1] if selected else invocation.step.variables.get("NEXTEST_PROFILE", "default")
    for level in invocation.project.lineage():
        profiles = table(level.toml(".config/nextest.toml"), "profile")
        settings = table(profiles, "default") | table(profiles, name)
        if settings.get("fail-fast") is False and not re.search(r" --(?:fail-fast|ff|max-fail)\b", options):
            return None
    return STOPS_BY_DEFAULT.format("--no-fail-fast")


def find_tsc_build_stop(invocation: Invocation) -> str | None:
    """Before TypeScript 5.6, build mode skips the projects that depend on one with errors."""
    if not {"-b", "--build"}.intersection(invocation.step.arguments):
        return None
    for level in invocation.project.lineage():
        version = re.search(r'"version": *"(\d{1,4})\.(\d{1,4})', level.text("node_modules/typescript/package.json"))
        if version and (int(version[1]), int(version[2])) >= (5, 6):
            return None
    return "may skip the projects that depend on a failed one. Give each project its own recipe."


def find_go_crash(invocation: Invocation) -> str | None:
    """A JUnit report does not say that a panic or a failed build left tests unrun."""
    if "junit" not in invocation.evidence.formats:
        return None
    for failure in invocation.evidence.check.failures:
        if re.search(r"panic: |fatal error: |\[(?:build|setup) failed\]", f"{failure.message} {failure.detail}"):
            return "did not run every test, because of a panic or a failed build. Fix that failure first."
    return None
