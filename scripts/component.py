"""The jobs of templates/whyred.yml. `install` runs on the job's own Python, which may be as old as 3.8."""

from __future__ import annotations

import os
import re
import subprocess
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent))  # `python -I` leaves it out
sys.path.insert(1, str(Path(__file__).parent.parent))

import venvs
from checks.text.names import split_names

SCRATCH = venvs.ROOT / ".cache"
# gitlab-ci-local names a container's folder even when it runs a job in a shell.
PROJECT = next(filter(Path.is_dir, [Path(os.environ["CI_PROJECT_DIR"]), Path()])).absolute()
REPORTS, EXPORTS = PROJECT / "whyred-reports", PROJECT / "whyred-exports"
TOKENS = {name: os.environ.pop(name, "") for name in ("WHYRED_GITLAB_TOKEN", "WHYRED_ID_TOKEN", "WHYRED_TOKEN")}


def install() -> int:
    env = {"UV_NO_CACHE": "1", "UV_PYTHON_INSTALL_DIR": str(SCRATCH / "python")}
    packages = "runtime" if given("PHASE") == "digest" else "component"  # a digest may ask any provider
    if given("PHASE") == "run":
        packages = venvs.for_recipes(PROJECT / given("FOLDER"), packages)
    venvs.sync(SCRATCH / "venv", packages, SCRATCH, env)
    return 0


def run() -> int:
    """The status is that of `whyred run`, whatever becomes of the steps around it."""
    folder, names = PROJECT / given("FOLDER"), recipes(given("CHECKS"))
    if not folder.is_dir():
        sys.exit(f"whyred: the working directory {given('FOLDER')} is not a folder of this checkout.")
    os.environ.setdefault("WHYRED_VARIANT", variant(os.environ["CI_JOB_NAME"]))
    report = REPORTS / f"{prefix()}-{venvs.fingerprint(os.environ['CI_JOB_NAME'])[:8]}.json"
    exports = {"code-quality": EXPORTS / "code-quality.json", "junit": EXPORTS / "junit.xml"}
    for stale in (*REPORTS.glob("*.json"), *exports.values()):  # an earlier job's, which would pass for this one's
        stale.unlink(missing_ok=True)

    base = option("base", given("BASE"))
    whyred("prepare", *base, cwd=folder, trusted=True)
    status = whyred("run", *base, *option("fail-on", given("FAIL_ON")), f"--output={report}", "--", *names, cwd=folder)
    if report.exists():
        whyred("export", report, *(f"--{name}={file}" for name, file in exports.items()))
        if given("JOBS") == "one" and whyred("publish", report, cwd=folder, trusted=True):
            print("whyred could not publish its report. The cause is above; the checks' result stands.")
    return status


def publish() -> int:
    reports = sorted(REPORTS.glob(f"{prefix()}-*.json")) or [REPORTS / "missing.json"]
    return whyred("publish", *option("expect", given("EXPECT") or "1"), *reports, trusted=True)


def digest() -> int:
    os.environ.setdefault("WHYRED_GITLAB_CA_BUNDLE", os.environ.get("CI_SERVER_TLS_CA_FILE", ""))
    return whyred("digest", "--scheduled", trusted=True)


def whyred(*arguments: str | Path, cwd: Path = SCRATCH, trusted: bool = False) -> int:
    access = {**TOKENS, "WHYRED_URL": given("URL")} if trusted else {}
    env = {**os.environ, "PWD": str(cwd), **{name: value for name, value in access.items() if value}}
    return subprocess.call([sys.executable, "-I", venvs.ROOT / "whyred.py", *arguments], cwd=cwd, env=env)


def given(name: str) -> str:
    return os.environ.get(f"WHYRED_CI_{name}", "").strip()


def option(name: str, value: str) -> list[str]:
    return [f"--{name}={value}"] if value else []


def prefix() -> str:
    """Marks our own reports: a job with no checkout also finds what other jobs left on its runner."""
    return f"{os.environ['CI_PIPELINE_ID']}-{venvs.fingerprint(given('NAME'))[:8]}"


def variant(job: str) -> str:
    """GitLab calls the legs of a parallel job `name: [a, b]` or `name 1/3`."""
    leg = re.search(r": \[(.*)\]$| (\d+/\d+)$", job)
    return (leg[1] or leg[2] or "") if leg else ""


def recipes(checks: str) -> list[str]:
    try:
        return split_names(checks)
    except ValueError as error:
        sys.exit(f'whyred: `checks` is not a list of names: {error}. Write it as: lint "unit tests"')


if __name__ == "__main__":
    sys.exit({"install": install, "run": run, "publish": publish, "digest": digest}[sys.argv[1]]())
