"""The shell that runs a rerun's commands through the launcher."""

import json
import sys
import threading
from collections.abc import Callable, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

from bot.executors.confinement.protocol import AccessLog, FileAccess, Policy, create_access_log
from checks import process
from checks.browser import handover

_PACKAGE_ROOT = Path(__file__).resolve().parents[3]
_LAUNCHER = "import sys; sys.path.append(sys.argv.pop(1)); from bot.executors.confinement.launcher import main; main()"


class ConfinedShell:
    """Runs one command. Where the system cannot confine it, it runs unconfined and `log` gives the reason."""

    def __init__(self, policy: Policy) -> None:
        self.log: AccessLog = create_access_log()
        self._policy = policy

    def __call__(
        self,
        command: str,
        cwd: Path,
        environ: Mapping[str, str],
        *,
        write: Callable[[bytes], None],
        timeout: float,
        interrupted: threading.Event,
    ) -> process.Ending:
        with TemporaryDirectory(prefix="whyred-") as directory:
            policy_file, log_file = Path(directory, "policy.json"), Path(directory, "log.json")
            launcher = []
            if sys.platform == "linux":
                paths = self._policy["paths"] | _get_browse_paths(environ)
                policy_file.write_text(json.dumps(self._policy | {"paths": paths}))
                launcher = [sys.executable, "-I", "-S", "-Wignore", "-c", _LAUNCHER, str(_PACKAGE_ROOT)]
                launcher += [str(policy_file), str(log_file)]
            ending = process.run(
                command,
                cwd,
                environ,
                write=write,
                timeout=timeout,
                interrupted=interrupted,
                sweep=not launcher,  # the launcher ends what its command leaves running
                launcher=launcher,
            )
            try:
                self.log = json.loads(log_file.read_bytes())
            except (OSError, ValueError):
                self.log = create_access_log("the launcher did not finish" if launcher else "it is not Linux")
        return ending


def _get_browse_paths(environ: Mapping[str, str]) -> dict[str, FileAccess]:
    """A recipe that calls `whyred browse` runs whyred itself, and writes its result to a directory of the caller's."""
    if handover.VARIABLE not in environ:
        return {}
    paths: dict[str, FileAccess] = {str(Path(environ[handover.VARIABLE]).resolve()): "write"}
    for path in (_PACKAGE_ROOT, sys.prefix, sys.base_prefix):
        paths[str(Path(path).resolve())] = "read"
    return paths
