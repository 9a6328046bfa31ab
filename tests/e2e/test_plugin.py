"""The DSH plugin's JavaScript: its own tests, its linter and its types."""

from tests.conftest import ROOT


def test_host_half_passes_its_tests(execute):
    files = sorted((ROOT / "tests/plugin").glob("*.test.mjs"))
    assert files
    execute("node", "--test", *files, cwd=ROOT)


def test_eslint_finds_nothing(execute):
    execute("eslint", "--max-warnings=0", ".", cwd=ROOT)


def test_types_hold(execute):
    execute("tsc", "--project", "plugin", cwd=ROOT)
