import pytest

from bot.executors.reproducibility.ci_inputs import CiInputs

FILES = {
    "jobs/env.yml": "script: [python tools/export.py]\n",
    "actions/setup/action.yml": "run: node prepare.js\n",
    "tools/export.py": "import settings\nprint('A=1', file=open(GITHUB_ENV, 'a'))\n",
    "tools/build.py": "import settings\n",
    "package.json": {"scripts": {"prepare-ci": "node prepare.js"}},
    "prepare.js": "",
    "settings.py": "",
    "test_shop.py": "",
}


@pytest.mark.parametrize(
    ("config", "expected"),
    [
        ("run: python tools/build.py", {"tools/build.py"}),
        ("run: python -m tools.build", {"tools/build.py"}),
        ('run: python "$GITHUB_WORKSPACE/tools/build.py"', {"tools/build.py"}),
        ("run: eval $(python tools/build.py)", {"tools/build.py", "settings.py"}),
        ("run: python tools/export.py", {"tools/export.py", "settings.py"}),
        ("include:\n  - local: 'jobs/*.yml'", {"jobs/env.yml", "tools/export.py", "settings.py"}),
        ("- uses: ./actions/setup", {"actions/setup/action.yml", "prepare.js"}),
        ("run: npm run prepare-ci", {"prepare.js"}),
        ("run: pytest test_shop.py # see settings.py", set()),
        ("paths:\n  - settings.py\n  - 'test_shop.py'", set()),
    ],
)
def test_files_that_the_configuration_runs_or_includes_are_found(repo, config, expected):
    files = FILES | {"ci.yml": f"{config}\n"}
    repo.write(files)
    assert CiInputs(repo.path, files.keys(), ["ci.yml"]).files == {"ci.yml", *expected}
