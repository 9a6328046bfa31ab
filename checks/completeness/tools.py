"""The allow-list of tools whose run can be accounted for."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from checks.commands.tree import Step
from checks.completeness import limitations, tsconfig
from checks.completeness.invocation import Invocation
from checks.completeness.limitations import HAS_THRESHOLD, Option, OutputLine, RequiredOption, Rule, Setting

_REPORT_ADVICE = "Make it write a JUnit report, and list that in the recipe's `reports`."
_HIDES_FIXES = "fails on findings that it fixes and does not list, because of `{}`. Check without `--fix`."
_LINT_REPORTS = "sarif checkstyle code-quality rdjson"
_NODE_VALUE_OPTIONS = r"-r|--require|--import|--loader|--test-[\w-]+"
_BAIL = Option(r"--bail")
_VITEST_FILES = ("vitest.config.*", "vite.config.*", "vitest.workspace.*")
_JEST_FILES = ("jest.config.*",)
_RSPEC_FILES = (".rspec", ".simplecov", "spec/*_helper.rb", "spec/support/*.rb")
_PHPUNIT_FILES = ("phpunit.xml", "phpunit.xml.dist", "phpunit.dist.xml")


@dataclass(frozen=True, eq=False)
class Tool:
    """`pattern` matches the start of the command line, and `formats` are the parsers that can read its results."""

    name: str
    pattern: str
    formats: list[str]
    rules: list[Rule]
    runs_tests: bool
    output_advice: str

    def list_formats(self, step: Step) -> list[str]:
        """Any test runner may be configured to write JUnit. A linter is taken to do so only if an argument says so."""
        writes_junit = self.runs_tests or any("junit" in word for word in step.arguments)
        return [*self.formats, "junit"] if writes_junit else self.formats

    def find_limitation(self, invocation: Invocation) -> str | None:
        return next(self.iterate_limitations(invocation), None)

    def iterate_limitations(self, invocation: Invocation) -> Iterator[str]:
        return filter(None, (rule(invocation) for rule in self.rules))


def _define_runner(name: str, pattern: str, formats: str, *rules: Rule, advice: str = _REPORT_ADVICE) -> Tool:
    return Tool(name, pattern, formats.split(), list(rules), runs_tests=True, output_advice=advice)


def _define_linter(name: str, pattern: str, formats: str, *rules: Rule) -> Tool:
    advice = "Make it write a SARIF or Checkstyle report, and list that in the recipe's `reports`."
    all_formats = [*formats.split(), *_LINT_REPORTS.split()]
    return Tool(name, pattern, all_formats, list(rules), runs_tests=False, output_advice=advice)


_TOOLS = [
    _define_runner(
        "pytest", r"pytest|py\.test", "pytest", limitations.find_pytest_limitation, OutputLine(r"^(?:=+ )?no tests ran")
    ),
    _define_runner(
        "vitest",
        "vitest",
        "vitest jest-json tap",
        _BAIL,
        Option(r"--coverage\.thresholds[\w.]*", HAS_THRESHOLD),
        Setting("bail", _VITEST_FILES),
        Setting("thresholds", _VITEST_FILES, message=HAS_THRESHOLD, only_if=r" --coverage|enabled\W*:(?!\s*false)"),
    ),
    _define_runner(
        "jest",
        r"jest|(?:react-scripts|craco) test",
        "jest jest-json",
        Option(r"--bail|-b"),
        Option(r"--onlyFailures|-f", "runs only some tests because of `{}`. Remove that option in CI."),
        Option(r"--coverageThreshold", HAS_THRESHOLD),
        Setting("bail", _JEST_FILES, "jest"),
        Setting(
            "coverageThreshold",
            _JEST_FILES,
            "jest",
            HAS_THRESHOLD,
            only_if=r" --coverage|collectCoverage\b(?!\W*[Ff]alse)",
        ),
    ),
    _define_runner(
        "node",
        rf"(?:node|tsx)(?: (?:{_NODE_VALUE_OPTIONS}) [^\s-]\S*| -\S+)* --test",
        "tap",
        Option(r"--test-coverage-(?:lines|branches|functions)", HAS_THRESHOLD, variables=("NODE_OPTIONS",)),
        advice="Add `--test-reporter=tap`.",
    ),
    _define_runner(
        "mocha",
        r"_?mocha",
        "mocha-json tap",
        Option(r"--bail|-b", variables=("MOCHA_OPTIONS",), files=("test/mocha.opts",)),
        Setting("bail", (".mocharc*",), "mocha"),
        advice="Add `--reporter json`.",
    ),
    _define_runner("tape", "tape", "tap"),
    _define_runner("ava", "ava", "tap", Option("--fail-fast"), Setting("failFast", ("ava.config.*",), "ava")),
    _define_runner("bun", "bun test", "", _BAIL, Setting("coverageThreshold", ("bunfig.toml",), message=HAS_THRESHOLD)),
    _define_runner(
        "playwright",
        "playwright test",
        "",
        Option(r"-x|--max-failures|--last-failed"),
        Setting("maxFailures", ("playwright.config.*",)),
        OutputLine(r"^ +\d+ (?:did not run|interrupted|errors? w\w+ not a part of any test)"),
    ),
    _define_runner(
        "go",
        r"go test|gotestsum",
        "go-test go-test-json",
        Option(r"--?(?:test\.)?failfast|--max-fails", variables=("GOFLAGS",)),
        limitations.find_go_crash,
    ),
    _define_runner("nextest", r"cargo(?: \+\S+)? nextest run", "", limitations.find_nextest_fail_fast),
    _define_runner(
        "cargo",
        r"cargo(?: [-+]\S+)* (?:test|t)",
        "cargo-test cargo-json",
        RequiredOption(("--no-fail-fast",)),
        Option("--fail-fast"),
    ),
    _define_runner(
        "ctest",
        "ctest",
        "",
        Option(r"--stop-on-failure|--stop-time|--rerun-failed"),
        Setting("stopOnFailure", ("CMakePresets.json", "CMakeUserPresets.json"), only_if=" --preset"),
    ),
    _define_runner(
        "mvn",
        "mvnw?",
        "",
        RequiredOption(("-fae", "--fail-at-end"), ("MAVEN_ARGS",), (".mvn/maven.config",)),
        limitations.find_later_maven_goal,
        Option(r"-D\S*skipAfterFailureCount", variables=("MAVEN_ARGS",), files=(".mvn/maven.config",)),
        Setting("skipAfterFailureCount", ("pom.xml",)),
        OutputLine(
            r"^\[INFO\] .* SKIPPED$|Failed to execute goal (?!\S*surefire)\S+|forked VM terminated|COMPILATION ERROR"
        ),
    ),
    _define_runner(
        "gradle",
        "gradlew?",
        "",
        RequiredOption(("--continue",)),
        Option("--fail-fast"),
        Setting("failFast", ("build.gradle*", "*/build.gradle*")),
        Option(
            r"\S*(?:[cC]overageVerification|koverVerify)|(?:\S*:)?(?:build|check)",
            "skips the tasks of `{}` that depend on a failed test. Give the test task its own recipe.",
        ),
        OutputLine(r"Execution failed for task '[^']*(?<![tT]est)'|finished with non-zero exit value"),
    ),
    _define_runner(
        "dotnet",
        "dotnet test",
        "trx nunit xunit",
        Option(r"\S*(?i:StopOnFail|StopOnError)|--stop-on-fail|--fail-fast|--maximum-failed-tests"),
        Option(r"[-/](?:p|property):(?i:Threshold)", HAS_THRESHOLD),
        Setting(
            "(?i:StopOnFail|StopOnError)",
            ("*.runsettings", "xunit.runner.json", "*/xunit.runner.json", "*/*/xunit.runner.json"),
        ),
        OutputLine(r": error \w*:?|[Tt]est [Rr]un (?:was )?[Aa]borted"),
    ),
    _define_runner(
        "rspec",
        "rspec",
        "rspec-json",
        Option(r"--fail-fast|--only-failures|--next-failure|-n", variables=("SPEC_OPTS",), files=(".rspec",)),
        Setting("fail_fast", _RSPEC_FILES),
        Setting(r"minimum_coverage\w*|\w+_coverage_drop", _RSPEC_FILES, message=HAS_THRESHOLD),
        OutputLine(r"\d+ errors? occurred outside of examples"),
    ),
    _define_runner(
        "phpunit",
        r"phpunit(?:\.phar)?|pest|paratest",
        "",
        Option(r"--stop-on-[\w-]+|--bail"),
        Option(r"--min|--fail-on-[\w-]+", HAS_THRESHOLD),
        Setting(r"stopOn[A-Z]\w+", _PHPUNIT_FILES),
    ),
    _define_runner(
        "dart", r"(?:dart|flutter) test", "dart-json", Option("--fail-fast"), advice="Add `--reporter json`."
    ),
    Tool("whyred", r"(?:python \S*)?whyred(?:\.py)? browse", ["browse"], [], False, "See its output."),
    _define_linter("ruff", "ruff", "ruff ruff-json diff", Option("--exit-non-zero-on-fix", _HIDES_FIXES)),
    _define_linter("mypy", "mypy", "mypy"),
    _define_linter("flake8", "flake8", "diagnostics"),
    _define_linter("black", "black", "ruff diff"),
    _define_linter("pyright", r"(?:based)?pyright", "diagnostics"),
    _define_linter("eslint", r"eslint|next lint", "eslint eslint-json", limitations.find_warning_limit),
    _define_linter("stylelint", "stylelint", "eslint diagnostics", limitations.find_warning_limit),
    _define_linter("biome", "biome", "biome biome-json"),
    _define_linter("prettier", "prettier", "diff"),
    _define_linter(
        "tsc",
        r"(?:vue-)?tsc",
        "tsc",
        Option("--stopBuildOnErrors"),
        limitations.find_tsc_build_stop,
        tsconfig.find_declaration_limitation,
    ),
    _define_linter("vet", "go vet", "diagnostics"),
    _define_linter("golangci-lint", "golangci-lint run", "diagnostics"),
    _define_linter("rustfmt", r"cargo(?: \+\S+)? fmt", "diff"),
    _define_linter("clippy", r"cargo(?: \+\S+)? (?:clippy|check)", "diagnostics cargo-json"),
    _define_linter("rubocop", "rubocop", "diagnostics", Option(r"--fail-fast|-F", files=(".rubocop",))),
    _define_linter(
        "shellcheck", r"shellcheck|hadolint|actionlint|swiftlint|ktlint|phpcs|phpstan|semgrep|oxlint", "diagnostics"
    ),
]


def list_test_runners() -> list[Tool]:
    return [tool for tool in _TOOLS if tool.runs_tests]


def find_tool(step: Step) -> Tool | None:
    line = " ".join(step.arguments)
    return next((tool for tool in _TOOLS if re.match(rf"(?:{tool.pattern})(?: |$)", line)), None)
