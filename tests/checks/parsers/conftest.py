import pytest

from checks import parsers
from checks.paths import Paths
from checks.text.redact import redactor


@pytest.fixture(scope="session")
def read(tmp_path_factory):
    file = tmp_path_factory.mktemp("parsers") / "output"

    def read(content, *, root="/ci/shop", files=None, format=None, env=None):
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return parsers.read([file], Paths(root, files=files), format=format, redact=redactor(env or {}))

    return read
