"""The changed files that act only from inside the checkout, so that checking out the base undoes them."""

import re
from collections.abc import Collection, Iterator

from bot.executors.local.layout import Layout
from bot.executors.reproducibility import manifests
from bot.executors.reproducibility.ci_inputs import CiInputs
from bot.executors.reproducibility.unversioned_files import is_cache
from bot.triage.evidence import PUSH_RUN_REMEDY

_DOCUMENTATION = re.compile(
    r"(.*/)?(README|CHANGE(LOG|S)|HISTORY|NEWS|NOTES?|TODO|LICEN[CS]E|COPYING|NOTICE|AUTHORS|CONTRIBUT\w+|CODEOWNERS"
    r"|SECURITY)(\.(txt|md|rst))?|(docs?|\.github|\.gitlab)/.*\.(md|rst|adoc)"
    r"|\.github/(dependabot|FUNDING|ISSUE_TEMPLATE/.*)\.ya?ml",
    re.IGNORECASE,
)
# Whatever their extension, these configure the job or run during installation.
_JOB_CONFIGURATION = re.compile(
    r"\.(github|gitlab|gitea|forgejo|circleci|buildkite|devcontainer|ci|cargo|yarn|mvn)/.*|(ci|docker)/.*"
    r"|(.*/)?(\.pnpmfile\.cjs|(hatch|pdm)_build\.py|conanfile\..*|(site|user)customize\.py|[^/]*compose[^/]*\.ya?ml"
    r"|(runtime|apt|packages|[^/]*versions?)\.txt)"
)
_SOURCE_OR_ASSET = re.compile(
    r".*\.(pyi?|pyx|pxd|[cm]?[jt]sx?|vue|svelte|astro|mdx|go|rs|c|cc|cpp|cxx|h|hh|hpp|java|kt|scala|cs|fs|rb|php|swift"
    r"|dart|exs?|erl|hs|ml|lua|zig|sql|graphql|html?|s?css|sass|less|jinja2?|j2|erb|hbs|tmpl|po|txt|[ct]sv|snap|ambr"
    r"|md|markdown|rst|adoc|golden|ipynb|png|jpe?g|gif|svg|webp|ico|woff2?|ttf|pdf)"
)
_TOOL_CONFIGURATION = re.compile(
    r"(.*/)?(\.git(ignore|-blame-ignore-revs)|\.mailmap|\.editorconfig|dsh-checks\.json|py\.typed|\.git?keep"
    r"|\.?(ruff|mypy|pytest|clippy|rustfmt)\.(toml|ini)|\.(flake8|coveragerc|pylintrc)|[jt]sconfig[\w.-]*\.json"
    r"|\.(eslint|prettier|mocha|stylelint|babel)(rc[\w.]*|ignore)|biome\.jsonc?|\.golangci\.\w+)"
)
_IN_SOURCE_DIRECTORY = re.compile(
    r"(.*/)?(src|lib|tests?|__tests__|spec|testdata|fixtures|docs?|locales?|changelog\.d|\.changeset)/(.*/)?[^./][^/]*"
)
# Harmless where the rerun read its own version of the file.
_DATA_OR_SCRIPT = re.compile(r".*\.(json|ya?ml|xml|ini|cfg|sh|bash|mk|cmake)|(.*/)?((GNUm|m|M)akefile|[a-z][\w-]*)")
_TOOL_VERSION_FILE = re.compile(r"(.*/)?(rust-toolchain|global\.json|composer\.json|pom\.xml|environment\.ya?ml)")


def is_documentation(name: str) -> bool:
    """Other Markdown may be a template or another input of a build."""
    return bool(_DOCUMENTATION.fullmatch(name))


def is_manifest(name: str) -> bool:
    patterns = (manifests.PYTHON_MANIFEST, manifests.NODE_MANIFEST, manifests.BUILD_MANIFEST)
    return any(pattern.fullmatch(name) for pattern in patterns)


def find_changed_file_doubts(layout: Layout, ci_inputs: CiInputs, read_paths: Collection[str]) -> Iterator[str]:
    for name in sorted(layout.changed):
        if name in layout.submodules:
            yield f"the change updates the submodule {name}; {PUSH_RUN_REMEDY}"
        elif not _is_harmless(name, layout, ci_inputs, read_paths):
            yield f"the change edits {name}, which may act on the job from outside the checkout; {PUSH_RUN_REMEDY}"


def _is_harmless(name: str, layout: Layout, ci_inputs: CiInputs, read_paths: Collection[str]) -> bool:
    old_file, new_file = layout.checkout / name, layout.original / name
    if is_manifest(name):  # the rules for borrowed packages cover "installation"
        if new_file.name == "package.json":
            changed_keys = manifests.list_changed_keys(old_file, new_file)
            if any(f"scripts.{script}" in changed_keys for script in ci_inputs.package_scripts):
                return False
        return manifests.classify_manifest_change(old_file, new_file) != "environment"
    if is_documentation(name):
        return True
    if name in ci_inputs.files or _JOB_CONFIGURATION.fullmatch(name) or _TOOL_VERSION_FILE.fullmatch(name):
        return False
    if any(pattern.fullmatch(name) for pattern in (_SOURCE_OR_ASSET, _TOOL_CONFIGURATION, _IN_SOURCE_DIRECTORY)):
        return True
    if is_cache(name.rpartition("/")[2]) and not new_file.name.startswith("."):  # an untracked report or log
        return True
    return bool(_DATA_OR_SCRIPT.fullmatch(name)) and str(old_file) in read_paths
