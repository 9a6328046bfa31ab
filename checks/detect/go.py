"""Recipes for a Go module."""

from checks.detect.draft import Draft
from checks.detect.project import Project


def add(project: Project, draft: Draft) -> None:
    if not project.has("go.mod"):
        return
    draft.add("go", "vet", "go vet ./...")
    if project.has(".golangci.*"):
        draft.add("go", "lint", "golangci-lint run --fix=false")
    draft.add("go", "test", "go test ./...")
