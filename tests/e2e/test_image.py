"""What is shipped: the wheel, the image, and the files that release and deploy them."""

import json
import subprocess
import time
import zipfile
from contextlib import suppress

import environments
import image
import psutil
import pytest
import requests
import system_packages

from tests.conftest import ROOT
from tests.e2e.postgres import free_port


@pytest.fixture
def buildah(tmp_path, monkeypatch, execute):
    """The command line of a buildah with a store of its own, in which there is localhost/base."""
    if not system_packages.is_usable():
        pytest.skip("Building the image needs root on Debian or Ubuntu: sudo scripts/test tests/e2e/test_image.py")
    monkeypatch.setenv("BUILDAH_ISOLATION", "chroot")
    command = ["buildah", f"--root={tmp_path}/store", f"--runroot={tmp_path}/run", "--storage-driver=vfs"]
    execute(*command, "from", "--name=base", "scratch")
    execute(*command, "add", "base", image.base(), "/")
    execute(*command, "commit", "base", "localhost/base")
    yield command
    execute(*command, "rm", "--all")
    execute(*command, "rmi", "--all", "--force")


def test_image_builds_and_answers_as_a_user_who_is_not_root(buildah, source, execute, tmp_path):
    python = execute(*buildah, "run", "base", "--", "/usr/bin/python3", "--version").split()[-1]
    (tmp_path / "pip.conf").write_text("[global]\nno-index = true\nfind-links = /wheels\n")
    index = [f"--volume={image.wheels(python)}:/wheels:ro", f"--volume={tmp_path}/pip.conf:/etc/pip.conf:ro"]
    options = ["--format=docker", "--pull-never", "--build-arg=BASE=localhost/base", "--tag=localhost/whyred"]
    execute(*buildah, "build", *options, *index, source.path)

    config = json.loads(execute(*buildah, "inspect", "--type=image", "localhost/whyred"))["Docker"]["config"]
    execute(*buildah, "from", "--pull-never", "--name=bot", "localhost/whyred")
    inside, port = [*buildah, "run", "bot", "--"], str(free_port())
    health_check = [word.replace("8080", port) for word in config["Healthcheck"]["Test"][1:]]
    versions = execute(*inside, "sh", "-c", "git --version && bwrap --version && socat -V")
    assert all(name in versions for name in ("git version", "bubblewrap", "socat version"))
    assert "Connection refused" in execute(*inside, *health_check, status=1)

    # This container shares the machine's network, so it is told to keep to loopback.
    serve = [*config["Entrypoint"], *config["Cmd"], "--host", "127.0.0.1", "--port", port]
    server = psutil.Popen([*inside, *serve], stdin=subprocess.DEVNULL)
    try:
        assert first_answer(f"http://127.0.0.1:{port}/healthz", server).status_code == 200
        execute(*inside, *health_check)
        [init] = [process for process in server.children(recursive=True) if process.name() == "tini"]
        assert {process.uids().effective for process in [init, *init.children()]} == {10001}
        init.terminate()
        assert server.wait(60) == 0
    finally:
        with suppress(psutil.NoSuchProcess):
            for process in [*server.children(recursive=True), server]:
                process.kill()


def first_answer(url, server):
    for _ in range(300):
        assert server.poll() is None
        with suppress(requests.ConnectionError):
            return requests.get(url, timeout=30)
        time.sleep(0.2)
    pytest.fail(f"{url} never answered")


def test_wheel_carries_every_file_of_the_packages(source, execute):
    execute(environments.python("build"), "-m", "hatchling", "build", "--target=wheel", cwd=source.path)

    [wheel] = source.path.glob("dist/*.whl")
    carried = {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name}
    assert carried == set(source.git("ls-files", "whyred.py", "bot", "checks", "digest").splitlines())
    assert {"bot/store/migrations/env.py", "bot/review/templates/summary.md.jinja"} < carried


def test_release_workflow_and_compose_file_are_valid(execute):
    execute("actionlint", ".github/workflows/release.yml", cwd=ROOT)
    execute(ROOT / ".venv/bin/check-jsonschema", "--builtin-schema=vendor.compose-spec", "compose.yaml", cwd=ROOT)
