"""What the operator's settings for every provider have in common."""

from typing import Self

from pydantic import BaseModel, ConfigDict, FilePath, SecretStr, model_validator


class Connection(BaseModel):
    """The operator's settings for one provider. A provider that needs more has a subclass in its `settings` module."""

    model_config = ConfigDict(extra="forbid", frozen=True, str_strip_whitespace=True, hide_input_in_errors=True)

    url: str  # the API root
    token: SecretStr | None = None
    webhook_secret: SecretStr | None = None
    ca_bundle: FilePath | None = None

    @property
    def configured(self) -> bool:
        return bool(self.token or self.webhook_secret)


class ForgeConnection(Connection):
    """With the application through which people sign in to the pages."""

    client_id: str | None = None
    client_secret: SecretStr | None = None

    @model_validator(mode="after")
    def _has_whole_client(self) -> Self:
        if bool(self.client_id) != bool(self.client_secret):
            raise ValueError("signing in needs both client_id and client_secret")
        return self


def words(value: object) -> object:
    """A variable gives a list as words."""
    return value.replace(",", " ").split() if isinstance(value, str) else value
