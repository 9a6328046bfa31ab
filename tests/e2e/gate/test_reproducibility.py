"""A base rerun that has the change's environment, or lacks main's, is no evidence that main is broken."""

import pytest

from tests.e2e.gate.project import INSTALL_EDITABLE, PYPROJECT

NODE_TEST_COMMAND = "node --test --test-reporter=tap user.test.js"
GENERATED_CLIENT_FILES = {
    "package.json": {"name": "shop", "version": "1.0.0", "scripts": {"postinstall": "node generate.js"}},
    "schema.prisma": "id email",
    "generate.js": """\
const fs = require("fs");
const fields = fs.readFileSync("schema.prisma", "utf8").split(" ");
fs.mkdirSync("node_modules/.prisma/client", { recursive: true });
fs.writeFileSync("node_modules/.prisma/client/index.js", `exports.fields = ${JSON.stringify(fields)};`);
""",
}
GENERATED_CLIENT_TEST = """\
const { fields } = require(".prisma/client");
require("node:test")("user has email", () => require("assert").ok(fields.includes("email")));
"""


def test_failure_from_an_edited_workflow_environment_is_not_excused(project):
    workflow = ".github/workflows/ci.yml"
    test = "import time\ndef test_epoch():\n    assert time.localtime(0).tm_hour == 0\n"
    project.commit_base("pytest -q", {workflow: "env:\n  TZ: UTC\n", "test_time.py": test})
    project.commit_change({workflow: "env:\n  TZ: JST-9\n"})
    project.environ["TZ"] = "JST-9"
    project.run_gate().assert_blocked("unknown", f"the change edits {workflow}")


def test_failure_from_a_client_generated_into_node_modules_is_not_excused(project):
    project.commit_base(NODE_TEST_COMMAND, GENERATED_CLIENT_FILES | {"user.test.js": GENERATED_CLIENT_TEST})
    project.commit_change({"schema.prisma": "id mail"})
    project.run_shell("node generate.js")
    project.run_gate().assert_blocked("unknown", "the postinstall script may have built node_modules from the change")


def test_commit_is_not_proven_with_a_client_generated_from_a_later_commit(project):
    smoke_test = 'require("node:test")("smoke", () => {});\n'
    project.commit_base(NODE_TEST_COMMAND, GENERATED_CLIENT_FILES | {"user.test.js": smoke_test})
    project.commit_change({"user.test.js": smoke_test + GENERATED_CLIENT_TEST}, "Add a passing test")
    project.commit_change({"schema.prisma": "id mail"}, "Rename the column")
    project.run_shell("node generate.js")
    result = project.run_gate("--prove")
    result.assert_blocked("new", "the change adds this test")
    (failure,) = result.check["failures"]
    assert "proven" not in [suspect["confidence"] for suspect in failure["suspects"]]
    assert "Not proven, since the postinstall script may have built node_modules" in result.report_text


def test_renamed_console_script_is_not_excused_by_the_installed_metadata(project):
    files = {
        "pyproject.toml": PYPROJECT + '[project.scripts]\nshop-cli = "shop:main"\n',
        "src/shop/__init__.py": "def main():\n    pass\n",
        "test_shop.py": "import subprocess\ndef test_cli():\n    subprocess.run(['shop-cli'], check=True)\n",
    }
    project.commit_base("python -m pytest -q", files)
    project.commit_change({"pyproject.toml": PYPROJECT + '[project.scripts]\nshopcli = "shop:main"\n'})
    project.activate_new_venv()
    project.run_shell(INSTALL_EDITABLE)
    project.run_gate().assert_blocked("unknown", "edits pyproject.toml")


@pytest.mark.parametrize(
    ("interpreter", "script", "source", "reason"),
    [
        ("sh", "build.sh", "echo {} > dist/%s\n", "the change edits build.sh"),
        ("python", "bundle.py", "open('dist/%s', 'w').write('{}')\n", "the rerun lacks dist"),
    ],
    ids=["shell-script", "source-file"],
)
def test_renamed_build_output_is_not_excused_by_an_unbuilt_base(project, interpreter, script, source, reason):
    test = "def test_manifest():\n    assert open('dist/manifest.json').read()\n"
    project.commit_base("pytest -q", {script: source % "manifest.json", "test_build.py": test})
    project.commit_change({script: source % "assets.json"})
    project.run_shell(f"mkdir dist && {interpreter} {script}")
    project.run_gate().assert_blocked("unknown", reason)


def test_moved_submodule_is_not_excused_by_an_empty_directory_on_the_base(project):
    project.add_submodule("vendor", {"vat.txt": "19"})
    project.commit_base("pytest -q", {"test_vat.py": "def test_vat():\n    assert open('vendor/vat.txt').read()\n"})
    project.repo.git("mv", "vendor", "third_party")
    project.commit_change()
    project.run_gate().assert_blocked("unknown", "the change edits .gitmodules")
