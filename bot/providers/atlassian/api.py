"""Requests to Jira or Confluence, and what their failures mean."""

from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic.alias_generators import to_camel

from bot.errors import Cause, ProviderError
from bot.providers.atlassian.settings import Account
from bot.providers.host import Diagnosis
from bot.providers.replies import read_as
from bot.providers.retry import Patience, refusal

if TYPE_CHECKING:
    from atlassian.rest_client import AtlassianRestAPI

TIMEOUT = 10
MAX_WAIT_SECONDS = 2  # someone is waiting for the answer

_T = TypeVar("_T")


class Record(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, coerce_numbers_to_str=True)


class User(Record):
    display_name: str = ""
    type: str = "known"


class Api:
    """Paths are spelled out, as the library's own methods guess the edition from the host's name."""

    def __init__(self, product: str, account: Account, whoami: str) -> None:
        self._product = product
        self._account = account
        self._whoami = whoami
        self._prefix = f"WHYRED_{product.upper()}"
        self._advice = (
            f"Check {self._prefix}_TOKEN. Cloud needs {self._prefix}_EMAIL too, and Data Center must not have it. "
            "A scoped token works only with Atlassian's gateway as `url`."
        )

    def get(self, path: str, shape: type[_T], **query: str) -> _T:
        return self._read(Patience().call(lambda: self._once("GET", path, query), reads=True), shape)

    def write(self, method: str, path: str, body: dict[str, Any], shape: type[_T]) -> _T:
        """Is not sent again after an answer that leaves it in doubt."""
        return self._read(Patience().call(lambda: self._once(method, path, {}, body), reads=False) or b"{}", shape)

    def _read(self, reply: bytes, shape: type[_T]) -> _T:
        try:
            return read_as(shape, reply)
        except ValidationError as error:
            said = f"The answer is not one that {self._product} gives. Check {self._prefix}_URL."
            raise ProviderError("unavailable", said) from error

    def find(self, path: str, shape: type[_T], **query: str) -> _T | None:
        """None for what is not there, or is hidden from this account."""
        try:
            return self.get(path, shape, **query)
        except ProviderError as error:
            if error.cause in ("missing", "forbidden", "rejected"):
                self.confirm()
            if error.cause == "missing":
                return None
            raise

    def confirm(self) -> None:
        """A caller with a bad token is taken for anonymous and finds nothing, so "nothing" has to be confirmed."""
        try:
            self.user()
        except ProviderError as error:
            if "scope does not match" not in str(error):  # a good token, which may not ask who it is
                raise

    def user(self) -> str:
        try:
            user = self.get(self._whoami, User)
        except ProviderError as error:
            if error.cause == "forbidden":
                raise ProviderError("unauthorized", f"{error} {self._advice}") from error
            if error.cause == "missing":
                said = f"{self._product}'s API is not at {self._prefix}_URL, or is of the other edition."
                raise ProviderError("unavailable", f"{said} Only Cloud takes {self._prefix}_EMAIL.") from error
            raise
        if user.type == "anonymous":
            raise ProviderError("unauthorized", f"{self._product} does not know the token. {self._advice}")
        return user.display_name

    def diagnose(self) -> Iterator[Diagnosis]:
        edition = "Cloud" if self._account.cloud else "Data Center"
        yield Diagnosis(True, f"{self._product} {edition} knows the token as {self.user()}.")

    @cached_property
    def _client(self) -> "AtlassianRestAPI":
        from atlassian.rest_client import AtlassianRestAPI

        from bot.providers.session import InstanceSession

        account = self._account
        if not account.token:
            raise ProviderError("unauthorized", f"There is no token for {self._product}. Set {self._prefix}_TOKEN.")
        token = account.token.get_secret_value()
        try:
            session = InstanceSession(str(account.ca_bundle) if account.ca_bundle else None)
        except OSError as error:
            raise ProviderError("rejected", f"{self._prefix}_CA_BUNDLE cannot be read. Give a PEM file.") from error
        session.auth = lambda request: request  # or a .netrc file would replace the bearer token
        return AtlassianRestAPI(
            account.root,
            username=account.email,
            password=token if account.email else None,
            token=None if account.email else token,
            session=session,
            timeout=TIMEOUT,
            retry_with_header=False,
        )

    def _once(self, method: str, path: str, query: dict[str, str], body: dict[str, Any] | None = None) -> bytes:
        try:
            response = self._client.request(
                method, path, json=body, params=query, advanced_mode=True, allow_redirects=False
            )
        except OSError as error:
            if "CERTIFICATE_VERIFY_FAILED" in str(error):
                advice = f"If a private authority signed it, name its PEM file in {self._prefix}_CA_BUNDLE."
                raise ProviderError(
                    "unauthorized", f"{self._product}'s certificate is not trusted. {advice}"
                ) from error
            raise ProviderError("unavailable", f"{self._product} did not answer ({type(error).__name__}).") from error
        if response.is_redirect:
            said = f"{self._product} redirects, as to a sign-in page. Check {self._prefix}_URL and the token."
            raise ProviderError("unauthorized", said)
        if response.ok:
            return response.content
        # The reply's own words may quote a title, so they are left out.
        scope = ": the token's scope does not match" if "scope does not match" in response.text else ""
        advice_for: dict[Cause, str] = {"unauthorized": self._advice, "limited": "Its rate limit is used up."}
        said = f"{self._product} answered {response.status_code}{scope}."
        refused = refusal(response.status_code, response.headers, said, advice_for)
        if refused.wait and refused.wait > MAX_WAIT_SECONDS:
            refused.wait = None
        raise refused
