import pytest

from bot.triage.infrastructure import find_sign
from checks.report import Check, Failure


@pytest.mark.parametrize(
    ("message", "place", "is_sign"),
    [
        ("write error: No space left on device", {}, True),
        ("The runner has received a shutdown signal.", {}, True),
        ("npm error code E503", {}, True),
        ("OSError: [Errno 28] No space left on device", {"test": "test_save"}, True),
        ("npm error code E404", {}, False),
        ("GET /cart: 503 Service Unavailable", {}, False),
        ("Timed out after 60 s.", {}, False),
        ("JavaScript heap out of memory", {}, False),
        ("AssertionError: No space left on device", {"test": "test_save"}, False),
        ("Unused string 'No space left on device'", {"file": "a.py"}, False),
    ],
)
def test_only_the_machine_or_a_package_index_gives_a_sign(message, place, is_sign):
    assert find_sign(Failure(message=message, **place), Check(name="a", status="failed")) == (
        message if is_sign else None
    )


DISK_FULL = "cp: error writing 'a': No space left on device"
NAME_ERROR = "Traceback (most recent call last):\n  File \"a.py\", line 1\nNameError: name 'total' is not defined"
STEP_EXIT = "##[error]Process completed with exit code 1."
PIP_RETRY = (
    "WARNING: Retrying (Retry(total={}, connect=None)) after connection broken by"
    " 'NewConnectionError('[Errno -3] Temporary failure in name resolution')': /simple/shop/"
)
PIP_NO_VERSIONS = (
    "ERROR: Could not find a version that satisfies the requirement shop (from versions: none)\n"
    "ERROR: No matching distribution found for shop"
)
NPM_OUTAGE = """npm error code ECONNRESET
npm error syscall read
npm error errno ECONNRESET
npm error network This is a problem related to network connectivity.
npm error network
npm error A complete log of this run can be found in: /home/ci/.npm/_logs/1-debug-0.log"""
NODE_DISK_FULL = """Error: ENOSPC: no space left on device, write
    at Object.writeSync (node:fs:933:3)
    at node:internal/main/run_main_module:28:49 {
  errno: -28,
  syscall: 'write',
  code: 'ENOSPC'
}
Node.js v22.1.0"""


def find_output_sign(output, message="Exited with code 1.", **fields):
    return find_sign(Failure(message=message), Check(**{"name": "a", "status": "failed", "output": output, **fields}))


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        (f"Building\n…\n{DISK_FULL}", DISK_FULL),
        (f"{DISK_FULL}\nmake[1]: *** [Makefile:2: a] Error 1\nmake[1]: Leaving directory '/a'", DISK_FULL),
        (f"{DISK_FULL}\n{STEP_EXIT}\nPost job cleanup.\n…\nCleaning up orphan processes", DISK_FULL),
        (f"{DISK_FULL}\nRunning after_script\nrm: no such file\nERROR: Job failed: exit code 1", DISK_FULL),
        (f"##[error]{DISK_FULL}\nPost job cleanup.", DISK_FULL),
        ("##[error]The runner has received a shutdown signal.\n##[error]The operation was canceled.", "shutdown"),
        ("Building\nERROR: Job failed (system failure): aborted", "system failure"),
        (NPM_OUTAGE, "ECONNRESET"),
        (NODE_DISK_FULL, "ENOSPC"),
        (f"{PIP_RETRY.format(1)}\n{PIP_RETRY.format(0)}\n{PIP_NO_VERSIONS}", "name resolution"),
        (
            "E: Failed to fetch http://mirror.test/a.deb  503  Service Unavailable\nE: Unable to fetch some archives",
            "503",
        ),
        ("docker: Cannot connect to the Docker daemon at unix:///docker.sock.\nSee 'docker run --help'.", "daemon"),
        ("go: a@v1: reading https://proxy.golang.test/a/@v/v1.mod: 502 Bad Gateway", "502"),
    ],
)
def test_a_sign_that_only_trailers_follow_ended_the_step(output, expected):
    assert expected in find_output_sign(output)


@pytest.mark.parametrize(
    "output",
    [
        f"{PIP_RETRY.format(4)}\nSuccessfully installed shop\n{NAME_ERROR}",
        f"{PIP_RETRY.format(4)}\n{PIP_NO_VERSIONS}",
        PIP_RETRY.format(4),
        f"npm warn tar TAR_ENTRY_ERROR ENOSPC: no space left on device\n{STEP_EXIT}",
        "Failed to download a.tgz: 503 Service Unavailable, retrying in 1s",
        f"{DISK_FULL}\n{NAME_ERROR}",
        f"{DISK_FULL}\nthe totals differ",
        f"{DISK_FULL}\nDone.",
        f"{DISK_FULL}\nat least one total differs",
        f"{DISK_FULL}\n…\n{STEP_EXIT}",
        f"{DISK_FULL}\n…",
        f"{DISK_FULL}\nmake: [Makefile:2: a] Error 1 (ignored)\nmake: *** [Makefile:3: a] Error 1",
        f"{DISK_FULL}\n##[error]Process completed with exit code 139.",
        f"{NPM_OUTAGE}\nnpm error Missing script: build",
        f"##[error]{DISK_FULL}\n{NAME_ERROR}",
        f"{NAME_ERROR}\n{STEP_EXIT}\n##[group]Run upload\n{DISK_FULL}\n{STEP_EXIT}",
        f"{DISK_FULL}\n{STEP_EXIT}\n##[group]Run test\n{NAME_ERROR}\n{STEP_EXIT}",
        f"{NAME_ERROR}\nRunning after_script\n{DISK_FULL}\nERROR: Job failed: exit code 1",
        "error: a\n…\n" * 49 + DISK_FULL,
        "KeyError: 'No space left on device'",
        "ValueError: no handler for No space left on device",
        "+ grep -q No space left on device log.txt",
        "shop/registry.py:503: bad total",
        "RuntimeError: the service registry answered 503",
    ],
)
def test_a_sign_that_did_not_end_the_step_is_none(output):
    assert find_output_sign(output) is None


@pytest.mark.parametrize(
    "fields",
    [
        {"status": "timedout", "message": "Timed out after 60 s."},
        {"message": "Ended by signal 11."},
        {"message": "The job ran out of time."},
        {"exit_code": 137},
        {"exit_code": 0, "status": "errored"},
    ],
)
def test_a_step_that_ended_in_another_way_has_no_sign(fields):
    assert find_output_sign(DISK_FULL, **fields) is None


@pytest.mark.parametrize(
    "failure",
    [
        Failure(message="Unknown compiler option.", rule="TS5023"),
        Failure(message="NameError: total", test="test_total"),
        Failure(message=f"The log was:\n{DISK_FULL}\nand the total is 9", test="test_total"),
    ],
)
def test_the_steps_sign_does_not_excuse_a_parsed_failure(failure):
    assert find_sign(failure, Check(name="a", status="failed", output=f"{failure.message}\n{DISK_FULL}")) is None
