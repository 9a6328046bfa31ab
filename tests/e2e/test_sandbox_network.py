"""Real clients in a real sandbox, against servers that the test starts."""

import json
import os
import shutil
import ssl
import tarfile
import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import psutil
import pytest

from checks.sandbox import Sandbox, probe
from checks.sandbox.network import Network

FETCH = "python3 -c 'import sys, urllib.request as u; print(u.urlopen(sys.argv[1], timeout=20).status)'"


class Files(SimpleHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_request(self, *_):
        self.server.asked.append(self.path)


@pytest.fixture
def serve(tmp_path):
    servers = []

    def start(tls=None):
        (folder := tmp_path / f"served{len(servers)}").mkdir()
        server = ThreadingHTTPServer(("127.0.0.1", 0), partial(Files, directory=folder))
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        server.folder, server.asked, server.host = folder, [], f"localhost:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        servers.append(server)
        return server

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.fixture
def work(tmp_path):
    (tmp_path / "work").mkdir()
    return tmp_path / "work"


@pytest.fixture
def shell(work, programs):
    """Runs a command with the given hosts listed, and gives what it printed."""
    toolchains = [programs / "conda/old-python", programs / "conda/programs"]
    path = os.pathsep.join([*(str(each / "bin") for each in toolchains), "/usr/bin", "/bin"])

    def run(command, *allowed):
        output = bytearray()
        sandbox = Sandbox([work], toolchains, network=Network(allowed))
        environ = {"PATH": path, "HOME": str(work)}
        sandbox(command, work, environ, write=output.extend, timeout=60, interrupted=threading.Event())
        return output.decode()

    return run


def test_pip_installs_from_a_listed_mirror_whose_files_are_on_another_server(serve, shell, work):
    index, files, name = serve(), serve(), "left-1-py3-none-any.whl"
    with zipfile.ZipFile(files.folder / name, "w") as wheel:
        wheel.writestr("left.py", "#" * 5_000_000)
        wheel.writestr("left-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: left\nVersion: 1\n")
        wheel.writestr("left-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr("left-1.dist-info/RECORD", "")
    (index.folder / "left").mkdir()
    (index.folder / "left/index.html").write_text(f'<a href="http://{files.host}/{name}">{name}</a>')

    pip = f"python3 -m pip install --disable-pip-version-check --target lib --index-url http://{index.host} left"
    assert "Successfully installed left-1" in shell(pip, index.host, files.host)
    assert (work / "lib/left.py").stat().st_size == 5_000_000


def test_npm_installs_from_a_listed_mirror_over_tls(serve, shell, work, tmp_path, execute, programs):
    key, certificate = tmp_path / "key.pem", work / "ca.pem"
    openssl = [programs / "conda/programs/bin/openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes"]
    execute(*openssl, "-subj", "/CN=m", "-addext", "subjectAltName=DNS:localhost", "-keyout", key, "-out", certificate)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    mirror, package = serve(tls), {"name": "left", "version": "1.0.0"}
    (tmp_path / "package.json").write_text(json.dumps(package))
    with tarfile.open(mirror.folder / "left.tgz", "w:gz") as tar:
        tar.add(tmp_path / "package.json", "package/package.json")
    versions = {"1.0.0": package | {"dist": {"tarball": f"https://{mirror.host}/left.tgz"}}}
    (mirror.folder / "left").write_text(json.dumps({"name": "left", "versions": versions}))

    npm = f"npm install --no-audit --no-update-notifier --cafile ca.pem --registry https://{mirror.host} left@1.0.0"
    assert "added 1 package" in shell(npm, mirror.host)
    assert json.loads((work / "node_modules/left/package.json").read_text()) == package


def test_server_that_is_not_listed_hears_nothing(serve, shell):
    listed, other = serve(), serve()
    port = other.server_port
    urls = [f"http://localhost:{port}", f"https://localhost:{port}", f"http://127.0.0.1:{port}"]
    proxied = "; ".join(f"no_proxy= NO_PROXY= {FETCH} {url} 2>&1 | tail -n 1" for url in urls)
    direct = f"no_proxy='*' {FETCH} {urls[2]} 2>&1 | tail -n 1"

    output = shell(f"{proxied}; {direct}; {FETCH} http://{listed.host}", listed.host)
    *refused, unreachable, reached = output.splitlines()
    assert ["403" in line and "sandbox.allow" in line for line in refused] == [True] * 3
    assert "Connection refused" in unreachable
    assert (reached, listed.asked, other.asked) == ("200", ["/"], [])


def test_reader_that_is_slower_than_the_server_gets_the_whole_file(serve, shell):
    mirror = serve()
    (mirror.folder / "big").write_bytes(bytes(30_000_000))
    answer = f'u.urlopen("http://{mirror.host}/big", timeout=20)'
    reader = f"import time, urllib.request as u; answer = {answer}; time.sleep(1); print(len(answer.read()))"
    assert shell(f"python3 -c '{reader}'", mirror.host) == "30000000\n"


def test_proxy_ends_with_the_opening():
    before = set(psutil.Process().children())
    with Network().opened() as opening:
        [proxy] = set(psutil.Process().children()) - before
    assert not proxy.is_running()
    assert not Path(opening.options[1]).exists()


def test_doctor_says_whether_the_sandbox_and_its_network_work(whyred, tmp_path):
    def doctor(**more):
        env = {"WHYRED_DATA_DIR": str(tmp_path), "WHYRED_OWNERS": "a", "WHYRED_RUN_RECIPES": "a/b", **more}
        checks = json.loads(whyred("doctor", "--json", env={"WHYRED_SANDBOX_NETWORK": "setup", **env}).stdout)["checks"]
        return [(check["ok"], check["text"]) for check in checks if check["name"] == "sandbox"]

    assert probe(Network()) is None
    assert [ok for ok, _ in doctor()] == [True, True]

    (folder := tmp_path / "bin").mkdir()
    [(ok, text)] = doctor(PATH=str(folder))
    assert not ok
    assert "bubblewrap" in text
    assert [ok for ok, _ in doctor(PATH=str(folder), WHYRED_SANDBOX_SLOTS="0")] == [True]

    (folder / "bwrap").symlink_to(shutil.which("bwrap"))
    [(sandbox, _), (network, text)] = doctor(PATH=str(folder))
    assert (sandbox, network) == (True, False)
    assert "Install socat" in text
