"""The operator's settings for Sentry."""

import re
from typing import Self

from pydantic import Field, field_validator, model_validator

from bot.providers.connection import Connection

_SLUG = r"[a-z0-9_][a-z0-9_-]*"


class Settings(Connection):
    """`token` and `webhook_secret` are an internal integration's token and client secret."""

    url: str = "https://sentry.io/api/0"
    organization: str = ""
    projects: list[str] = Field(default=[])  # `web`, or with its repository `web=acme/shop`
    environments: list[str] = Field(default=["production"])  # whose errors a change hears of; none means all
    tell_changes: bool = False  # comment on the change behind a new or regressed error

    @field_validator("projects", "environments", mode="before")
    @classmethod
    def _as_list(cls, value: object) -> object:
        if isinstance(value, dict):
            return [f"{slug}={repository}" if repository else slug for slug, repository in value.items()]
        return re.sub(r"\s*=\s*", "=", value).replace(",", " ").split() if isinstance(value, str) else value

    @field_validator("organization")
    @classmethod
    def _is_slug(cls, slug: str) -> str:
        if slug and not re.fullmatch(_SLUG, slug.lower()):
            raise ValueError("must be the organization's slug, such as acme")
        return slug.lower()

    @field_validator("projects")
    @classmethod
    def _are_slugs(cls, projects: list[str]) -> list[str]:
        projects = [re.sub(r"\s*=\s*", "=", each) for each in projects]
        if not all(re.fullmatch(rf"{_SLUG}(=[\w.-]+(/[\w.-]+)+)?", each.lower()) for each in projects):
            raise ValueError("must be slugs of projects, each with or without its repository: web or web=acme/shop")
        return projects

    @model_validator(mode="after")
    def _has_organization(self) -> Self:
        if self.projects and not self.organization:
            raise ValueError("projects need their organization. Set organization to its slug")
        return self

    @property
    def repositories(self) -> dict[str, str | None]:
        """By the slug of each listed project."""
        pairs = (each.partition("=") for each in self.projects)
        return {slug.lower(): repository or None for slug, _, repository in pairs}

    @property
    def server(self) -> str:
        return self.url.rstrip("/").removesuffix("/api/0")
