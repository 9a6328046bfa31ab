"""The operator's settings for GitLab."""

from base64 import b64decode

from pydantic import SecretStr, field_validator

from bot.providers.connection import ForgeConnection


class Settings(ForgeConnection):
    """`webhook_secret` is the hook's secret token, or its signing token."""

    url: str = "https://gitlab.com/api/v4"
    status: bool = False  # add the result of the bot's own run to the commit's pipeline

    @property
    def server(self) -> str:
        return self.url.rstrip("/").removesuffix("/api/v4")

    @field_validator("webhook_secret")
    @classmethod
    def _is_whole(cls, secret: SecretStr | None) -> SecretStr | None:
        try:
            if secret and signing_key(secret.get_secret_value()) == b"":
                raise ValueError
        except ValueError:
            raise ValueError("starts with whsec_, but is not a whole signing token. Copy it again") from None
        return secret


def signing_key(secret: str) -> bytes | None:
    return b64decode(secret.removeprefix("whsec_"), validate=True) if secret.startswith("whsec_") else None
