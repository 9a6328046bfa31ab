"""The `project` fixture of the merge gate's scenarios."""

import socket

import pytest

from tests.e2e.gate.project import Project


@pytest.fixture
def project(repo, monkeypatch):
    """Its forge URL is a port that is bound but not listening, so every request to it is refused."""
    for name in ("VIRTUAL_ENV", "UV_PYTHON", "PYTHONDONTWRITEBYTECODE"):
        monkeypatch.delenv(name, raising=False)
    with socket.socket() as forge_socket:
        forge_socket.bind(("127.0.0.1", 0))
        yield Project(repo, f"http://127.0.0.1:{forge_socket.getsockname()[1]}")
