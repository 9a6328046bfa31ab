"""Recipes for a Rust package or workspace."""

from checks.detect.draft import Draft
from checks.detect.project import Project, table


def add(project: Project, draft: Draft) -> None:
    if not project.has("Cargo.toml"):
        return
    manifest = project.toml("Cargo.toml")
    scope = " --workspace" if "workspace" in manifest else ""
    if project.has("rustfmt.toml", ".rustfmt.toml"):
        draft.add("cargo", "format", "cargo fmt --all --check")
    lints = table(manifest, "lints") | table(manifest, "workspace", "lints")
    if "clippy" in lints or project.has("clippy.toml", ".clippy.toml"):
        draft.add("cargo", "lint", f"cargo clippy{scope} --all-targets")
    draft.add("cargo", "test", f"cargo test{scope} --no-fail-fast")
