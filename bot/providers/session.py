"""An HTTP session that trusts an instance's own certificate authority, and keeps its tokens on that instance."""

import ssl
from typing import Any

from requests import PreparedRequest, Response, Session
from requests.adapters import HTTPAdapter


class InstanceSession(Session):
    def __init__(self, ca_bundle: str | None) -> None:
        """Raises OSError if the bundle cannot be read."""
        super().__init__()
        if ca_bundle:
            self.mount("https://", _AlsoTrusting(ssl.create_default_context(cafile=ca_bundle)))

    def rebuild_auth(self, prepared_request: PreparedRequest, response: Response) -> None:
        """Artifacts are often a redirect to object storage, and requests knows of no header but Authorization."""
        if self.should_strip_auth(response.url, prepared_request.url):  # type: ignore[no-untyped-call]
            prepared_request.headers.pop("Job-Token", None)
            prepared_request.headers.pop("Authorization", None)


class _AlsoTrusting(HTTPAdapter):
    """Adds to the public authorities, which object storage needs. `verify=` would replace them."""

    def __init__(self, context: ssl.SSLContext) -> None:
        super().__init__()
        self._context = context

    def build_connection_pool_key_attributes(self, *args: Any, **kwargs: Any) -> Any:
        host, pool = super().build_connection_pool_key_attributes(*args, **kwargs)
        return host, {**pool, "ssl_context": self._context}
