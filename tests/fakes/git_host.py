"""A private repository over git's HTTP protocol: it answers only those who have the token."""

import gzip
import os
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from werkzeug import Response

from tests.fakes.server import FakeServer, RefusalError, route

PRE_RECEIVE = """#!/bin/sh
set -f
while read -r old new ref; do
    for pattern in $PROTECTED; do
        case $ref in refs/heads/$pattern) echo "Protected branch update failed for $ref." >&2; exit 1;; esac
    done
    case $new in *[!0]*) ;; *) continue;; esac
    if [ -n "$GUARDED" ] && [ -n "$(git rev-list "$new" --not --all -- "$GUARDED")" ]; then
        echo "refusing to create or update $GUARDED without permission" >&2; exit 1
    fi
done
"""


def is_git(request):
    return request.path.endswith(("/info/refs", "/git-upload-pack", "/git-receive-pack"))


def serve_git(request, path, passwords, *, writers=(), protected=(), guarded=""):
    """Answers a fetch from the repository at `path` to those who give one of the passwords, and a push to `writers`.

    No push may move a branch that matches one of `protected`, or change a file in the folder `guarded`.
    """
    password = request.authorization and request.authorization.get("password")
    if password not in passwords:
        refusal = RefusalError(401, "Bad credentials")
        refusal.response.headers["WWW-Authenticate"] = 'Basic realm="git"'
        raise refusal
    pushing = request.args.get("service", request.path).endswith("git-receive-pack")
    if pushing and password not in writers:
        raise RefusalError(403, "Write access to repository not granted.")
    service = "receive-pack" if pushing else "upload-pack"
    kind, options = ("advertisement", ["--advertise-refs"]) if request.method == "GET" else ("result", [])
    sent = request.get_data()
    with TemporaryDirectory() as hooks:
        (hook := Path(hooks, "pre-receive")).write_text(PRE_RECEIVE)
        hook.chmod(0o755)
        settings = ["-c", f"core.hooksPath={hooks}", "-c", "receive.denyCurrentBranch=updateInstead"]
        answer = subprocess.check_output(
            ["git", *settings, service, "--stateless-rpc", *options, path],
            input=gzip.decompress(sent) if request.content_encoding == "gzip" else sent,
            env=os.environ | {"GIT_PROTOCOL": "version=2", "PROTECTED": " ".join(protected), "GUARDED": guarded},
        )
    if pushing and options:
        answer = b"001f# service=git-receive-pack\n0000" + answer
    return Response(answer, content_type=f"application/x-git-{service}-{kind}")


class GitHost(FakeServer):
    def __init__(self, path, token):
        super().__init__()
        self.path = path
        self.token = token

    @route("GET", "/acme/shop/info/refs")
    def advertise(self, request):
        return serve_git(request, self.path, [self.token])

    @route("POST", "/acme/shop/git-upload-pack")
    def upload(self, request):
        return serve_git(request, self.path, [self.token])
