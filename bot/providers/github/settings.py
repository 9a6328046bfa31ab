"""The operator's settings for GitHub. The addresses of its site and its issuer follow from that of its API."""

from typing import Self
from urllib.parse import urlsplit

from pydantic import ConfigDict, FilePath, SecretStr, field_validator, model_validator

from bot.providers.connection import ForgeConnection


class Settings(ForgeConnection):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    url: str = "https://api.github.com"
    web_url: str | None = None  # where people and git go
    issuer: str | None = None  # of Actions' identity tokens
    app_id: str | None = None
    private_key: SecretStr | None = None
    private_key_file: FilePath | None = None

    @field_validator("web_url", "issuer")
    @classmethod
    def _is_address(cls, address: str | None) -> str | None:
        if address and not address.startswith(("https://", "http://")):
            raise ValueError("must start with https://")
        return address

    @model_validator(mode="after")
    def _has_one_credential(self) -> Self:
        if self.private_key and self.private_key_file:
            raise ValueError("give private_key or private_key_file, not both")
        if bool(self.app_id) != bool(self.private_key or self.private_key_file):
            raise ValueError("a GitHub App needs both app_id and its key, as private_key_file or private_key")
        if self.app_id and self.token:
            raise ValueError("give a token or a GitHub App (app_id and its key), not both")
        return self

    @property
    def configured(self) -> bool:
        return super().configured or bool(self.app_id)

    @property
    def site(self) -> str:
        if self.web_url:
            return self.web_url.rstrip("/")
        api = self.url.rstrip("/")
        return api.removesuffix("/api/v3") if api.endswith("/api/v3") else api.replace("://api.", "://", 1)

    @property
    def actions_issuer(self) -> str:
        if self.issuer:
            return self.issuer.rstrip("/")
        host = urlsplit(self.site).hostname or ""
        if host == "github.com":
            return "https://token.actions.githubusercontent.com"
        return f"https://token.actions.{host}" if host.endswith(".ghe.com") else f"{self.site}/_services/token"
