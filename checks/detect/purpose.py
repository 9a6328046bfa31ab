"""Tells a check from a watcher, a fixer or a release, by its name and by what it runs."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from checks.detect.steps import Step

WATCHES = "it keeps running"
FIXES = "it changes files"
SHIPS = "it publishes"
MEASURES = "it is a benchmark"

_NAMES = {
    WATCHES: {"watch", "dev", "serve", "start", "debug", "open", "interactive", "preview"},
    FIXES: {"fix", "autofix", "write", "update", "apply", "clean", "staged", "install", "setup", "generate"},
    SHIPS: {"deploy", "publish", "release", "upload", "push"},
    MEASURES: {"bench", "benchmark", "benchmarks", "perf"},
}


@dataclass(frozen=True)
class _Rule:
    """Holds for a step that matches `pattern` and does not match `unless`. Both match whole words."""

    reason: str
    pattern: str
    unless: str = ""

    def holds(self, step: str) -> bool:
        return _has(self.pattern, step) and not (self.unless and _has(self.unless, step))


_ONLY_LOOKS = r"--check(-only)?|-check|--diff|-diff|--dry-run|--list-different|--verify-no-changes"
_RULES = [
    _Rule(WATCHES, r"--watch(All|-all|-path\S*)?(=true)?(?! false)|--ui|--looponfail|--inspect-brk|--pdb|--serve"),
    _Rule(WATCHES, r"(vue-)?tsc .*-w|(mocha|ava|vitest|webpack|rollup|babel|sass|swc|postcss|tailwindcss|vite) .*-w"),
    _Rule(WATCHES, r"nodemon|watchexec|watchmedo|ptw|pytest-watch(er)?|chokidar|onchange|entr|tsc-watch|bacon"),
    _Rule(WATCHES, r"^watch|(cargo|tsx|vitest) watch|(vitest|vite|next|nuxt|astro|storybook) dev|cypress open"),
    _Rule(WATCHES, r"(webpack|ng|vite|mkdocs) serve|webpack-dev-server|sphinx-autobuild|^vite$"),
    _Rule(WATCHES, r"karma start", unless=r"--single-?[rR]un(=true)?"),
    _Rule(WATCHES, r"vitest", unless=r"vitest .*(run|--run|--no-watch|--watch=false)|CI=(true|1)"),
    _Rule(WATCHES, r"(react-scripts|craco|ng) test", unless=r"--watch(All)?[= ]false|--no-watch|CI=(true|1)"),
    _Rule(FIXES, r"--(fix|fix-only|write|apply|apply-unsafe|in-place|auto-?correct(-all)?)(=true)?", unless="--diff"),
    _Rule(FIXES, r"--(updateSnapshot|update-snapshots?|snapshot-update|test-update-snapshots|bless)"),
    _Rule(FIXES, r"(jest|vitest|ava|playwright) .*(-u|--update)|rubocop .*-[aA]"),
    _Rule(FIXES, r"(prettier|gofmt|gofumpt|goimports|shfmt|codespell) .*-[ls]?w[ls]?"),
    _Rule(FIXES, r"(sed|autopep8|autoflake|yapf|clang-format) .*-r?ir?"),
    _Rule(FIXES, r"(cargo|go|gts) fix|pre-commit run|lint-staged|pyupgrade"),
    _Rule(FIXES, r"black|isort|rustfmt|oxfmt|(ruff|dotnet) format|go mod tidy", unless=f"{_ONLY_LOOKS}|-c|install"),
    _Rule(FIXES, r"(cargo( \+\S+)?|go|dprint|deno|terraform|golangci-lint|hatch) fmt", unless=_ONLY_LOOKS),
    _Rule(FIXES, r"vue-cli-service lint", unless="--no-fix"),
    _Rule(SHIPS, r"(npm|pnpm|yarn|cargo|uv|poetry) publish|(git|docker) push|twine upload", unless="--dry-run"),
]


def words(name: str) -> set[str]:
    """`test:e2e`, `test-e2e` and `testE2e` have the same words."""
    return {word.lower() for word in re.findall(r"[A-Z]?[a-z0-9]+|[A-Z]+", name)}


def objection(name: str, steps: Iterable[Step]) -> str | None:
    """Why a script or target of this name, which runs these steps, is no check."""
    lines = [_line(step) for step in steps]
    by_body = (rule.reason for rule in _RULES if any(map(rule.holds, lines)))
    by_name = (reason for reason, signs in _NAMES.items() if signs & words(name))
    if reason := next(by_body, None) or next(by_name, None):
        return reason
    formats = words(name) & {"format", "fmt", "prettier"} and not words(name) & {"check", "lint", "test", "verify"}
    looks = any(_has(f"{_ONLY_LOOKS}|-c|-l|biome|dprint check", line) for line in lines)
    return "it may change files" if formats and not looks else None


def _line(step: Step) -> str:
    """`node_modules/.bin/jest` and `jest.js` are jest."""
    return " ".join(re.sub(r"^.*bin/|\.[cm]?js$", "", word[-200:]) for word in step[:200])


def _has(pattern: str, line: str) -> bool:
    return bool(re.search(rf"(?<!\S)(?:{pattern.replace(' .*', ' (?:.* )?')})(?!\S)", line))
