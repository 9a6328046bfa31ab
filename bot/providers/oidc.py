"""Verifies the identity tokens that a CI system signs for its jobs."""

import threading
import time
from pathlib import Path
from typing import Any

import jwt
import requests

from bot.errors import ProviderError
from bot.providers.host import ForgedError

KEYS_LAST = 3600  # seconds, after which a key that was withdrawn stops working
ASK_AGAIN_AFTER = 15  # anyone can send a token with an unknown key, and must not make us flood the issuer
CLOCK_SKEW = 60


class Issuer:
    """The one issuer that is trusted. Nothing in a token chooses where its key comes from. Safe between threads."""

    def __init__(self, url: str, ca_bundle: Path | None = None) -> None:
        self.url = url.rstrip("/")
        self._verify = str(ca_bundle) if ca_bundle else True
        self._lock = threading.Lock()
        self._keys: dict[str | None, jwt.PyJWK] = {}
        self._asked = self._fetched = float("-inf")

    def claims(self, token: str, audience: str) -> dict[str, Any] | None:
        """None if the token is not this issuer's. Raises ForgedError, or ProviderError if the keys cannot be had."""
        try:
            unverified = jwt.decode_complete(token, options={"verify_signature": False})
        except (jwt.PyJWTError, UnicodeError):
            return None
        if unverified["payload"].get("iss") != self.url:
            return None
        key = self._key(unverified["header"].get("kid"))
        try:
            return jwt.decode(
                token, key.key, ["RS256"], {"require": ["exp"]}, audience=audience, issuer=self.url, leeway=CLOCK_SKEW
            )
        except jwt.InvalidAudienceError as error:
            raise ForgedError(f"The identity token is not for {audience}. Ask for it with that audience.") from error
        except jwt.PyJWTError as error:
            raise ForgedError(f"The identity token is not valid: {error}.") from error

    def fetch_keys(self) -> dict[str | None, jwt.PyJWK]:
        try:
            address = self._get(f"{self.url}/.well-known/openid-configuration")["jwks_uri"]
            keys = jwt.PyJWKSet(self._get(address)["keys"]).keys
        except (requests.RequestException, jwt.PyJWTError, LookupError, TypeError) as error:
            raise ProviderError("unavailable", f"{self.url} did not give its keys ({type(error).__name__}).") from error
        return {key.key_id: key for key in keys if key.key_type == "RSA"}

    def _key(self, id: str | None) -> jwt.PyJWK:
        with self._lock:
            now = time.monotonic()
            if id in self._keys and now - self._fetched < KEYS_LAST:
                return self._keys[id]
            if now - self._asked > ASK_AGAIN_AFTER:
                self._asked = now
                self._keys, self._fetched = self.fetch_keys(), now
            if self._fetched < self._asked:
                raise ProviderError("unavailable", f"{self.url} did not give its keys a moment ago.")
            if id not in self._keys:
                raise ForgedError(f"The identity token is not signed with a key of {self.url}.")
            return self._keys[id]

    def _get(self, url: str) -> Any:
        answer = requests.get(url, timeout=10, verify=self._verify)
        answer.raise_for_status()
        return answer.json()
