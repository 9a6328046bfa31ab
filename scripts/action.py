"""The first steps of action.yml. They run on the job's own Python, which may be as old as 3.8."""

from __future__ import annotations

import json
import os
import platform
import sys
from pathlib import Path
from uuid import uuid4

sys.path.insert(0, str(Path(__file__).parent))  # `python -I` leaves it out
sys.path.insert(1, str(Path(__file__).parent.parent))

import venvs
from checks.text.names import split_names

SCRATCH = Path(os.environ["RUNNER_TEMP"], "whyred")
CACHED = SCRATCH / "cached"
# A digest may ask any provider. Its packages stay apart, or the job's next use of the Action would cache them.
DIGEST = os.environ.get("WHYRED_ACTION_MODE") == "digest"
VENV = SCRATCH / "digest" if DIGEST else CACHED / "venv"


def given(name: str) -> str:
    """An input of the Action."""
    return os.environ.get(f"WHYRED_ACTION_{name.upper()}", "")


def packages() -> str:
    if given("mode") in ("all", "run"):
        return venvs.for_recipes(Path(os.environ.get("GITHUB_WORKSPACE", ""), given("folder")), "action")
    return "runtime" if DIGEST else "action"


def plan() -> dict[str, str]:
    """What the later steps need to know."""
    if problem := misuse():
        sys.exit(f"::error::{problem}")
    machine = (sys.version, sys.base_prefix, platform.machine(), *platform.libc_ver())
    stamp = venvs.fingerprint(venvs.REQUIREMENTS / f"{packages()}.txt", Path(__file__), *machine)
    variant = given("variant") or label(json.loads(given("matrix") or "null"))
    step = (os.environ.get("GITHUB_JOB", ""), given("checks"), given("reports"), given("folder"))
    history = "whyred-history-" + venvs.fingerprint(sys.platform, platform.machine(), variant, *step)
    unique = uuid4().hex  # neither a cache entry nor an artifact can be written twice
    legs = Path(os.environ["GITHUB_WORKSPACE"], given("legs")) if given("legs") else SCRATCH / f"legs-{unique}"
    return {
        "runs": json.dumps(given("mode") in ("all", "run")),
        "history": (SCRATCH / history).as_posix(),
        "history-prefix": f"{history}-",
        "history-key": f"{history}-{unique}",
        "key": f"whyred-{sys.platform}-{stamp}",
        "cached": CACHED.as_posix(),
        "python": venvs.python_in(VENV).as_posix(),
        "report": ((legs if given("mode") == "run" else SCRATCH) / f"report-{unique[:12]}.json").as_posix(),
        "legs": legs.as_posix(),
        "artifact": f"whyred-{'leg' if given('mode') == 'run' else 'report'}-{unique[:12]}",
        "arguments": "\n".join(arguments()),
        "step": "\n".join(checks() or globs()),
        "variant": variant,
    }


def misuse() -> str | None:
    mode = given("mode")
    if mode not in ("all", "run", "publish", "digest"):
        return "The `mode` input must be all, run, publish or digest."
    if mode == "digest" and (given("checks") or given("reports")):
        return "`mode: digest` runs no checks and reads no reports. Give `checks` and `reports` to another step."
    if mode == "publish" and given("reports"):
        return "`mode: publish` posts what other jobs uploaded. Give `reports` to those jobs."
    if mode == "publish" and not given("expect") and os.environ.get("GITHUB_EVENT_NAME") != "workflow_run":
        return "`mode: publish` needs `expect`, the number or names of the legs, or a lost leg would go unnoticed."
    if given("outcome") and not given("reports"):
        return "The `outcome` input goes with `reports`."
    if given("reports") and len(checks()) > 1:
        return "With `reports`, the `checks` input is the one name to show them under."
    return None


def arguments() -> list[str]:
    """What `whyred run` is to run or read."""
    if not given("reports"):
        return ["--", *checks()]
    outcome = [f"--outcome={given('outcome')}"] if given("outcome") else []
    return ["--reports", *outcome, *(f"--name={name}" for name in checks()), "--", *globs()]


def globs() -> list[str]:
    """One a line, as a glob may hold commas and spaces."""
    return [line.strip() for line in given("reports").splitlines() if line.strip()]


def checks() -> list[str]:
    try:
        return split_names(given("checks"))
    except ValueError as error:
        sys.exit(f'::error::The `checks` input is not a list of names: {error}. Write it as: lint "unit tests"')


def label(matrix: object) -> str:
    """A matrix leg's values, as GitHub shows them after the job's name."""
    if isinstance(matrix, dict):
        matrix = list(matrix.values())
    if isinstance(matrix, list):
        return ", ".join(filter(None, map(label, matrix)))
    return "" if matrix is None else matrix if isinstance(matrix, str) else json.dumps(matrix)


def install() -> dict[str, str]:
    # uv keeps nothing in the job's own cache, and a Python that it has to download is cached with the packages.
    env = {"UV_NO_CACHE": "1", "UV_COMPILE_BYTECODE": "1", "UV_PYTHON_INSTALL_DIR": str(CACHED / "python")}
    return {"built": json.dumps(venvs.sync(VENV, packages(), SCRATCH, env))}


if __name__ == "__main__":
    outputs, end = {"plan": plan, "install": install}[sys.argv[1]](), uuid4().hex
    with Path(os.environ["GITHUB_OUTPUT"]).open("a", encoding="utf-8", newline="\n") as file:
        file.writelines(f"{name}<<{end}\n{value}\n{end}\n" for name, value in outputs.items())
