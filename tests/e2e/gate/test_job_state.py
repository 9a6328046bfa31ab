"""What an earlier CI step, another job or an earlier run left behind cannot make a regression look old."""

import pytest

WORKFLOW = ".github/workflows/ci.yml"
PASSING_APP = {"test_app.py": "import app\ndef test_app():\n    result = app.check()\n    assert result\n"}


def create_app(expression):
    return {"app.py": f"import glob, os\ndef check():\n    return {expression}\n"}


def test_empty_directory_of_an_earlier_step_is_needed(project):
    project.commit_base("pytest -q", PASSING_APP | create_app("os.path.isdir('exports')"))
    project.commit_change(create_app("os.path.isdir('export')"))
    project.run_shell("mkdir exports")
    project.run_gate(event="pull_request").assert_blocked("unknown", "the rerun lacks exports")


@pytest.mark.parametrize(
    ("passing", "failing", "verdict", "reason"),
    [
        (
            "bool(glob.glob('../locales/*.json'))",
            "bool(glob.glob('../locales/*.yaml'))",
            "unknown",
            "locales, which is",
        ),
        ("os.path.exists('../locales/de.json')", "os.path.exists('../locales/de.yaml')", "new", "does not fail on"),
    ],
)
def test_directory_beside_the_checkout_is_not_silently_missing(project, passing, failing, verdict, reason):
    project.commit_base("pytest -q", PASSING_APP | create_app(passing))
    project.commit_change(create_app(failing))
    project.run_shell("mkdir ../locales && touch ../locales/de.json")
    project.run_gate().assert_blocked(verdict, reason)


def test_file_mode_of_an_earlier_step_is_kept(project):
    project.commit_base("pytest -q", PASSING_APP | {"key": ""} | create_app("os.stat('key').st_mode & 0o077 == 0"))
    project.commit_change(create_app("os.stat('key').st_mode & 0o777 == 0"))
    project.run_shell("chmod 600 key")
    project.run_gate(event="pull_request").assert_blocked("new", "does not fail on main")


def test_tracked_file_that_an_earlier_step_regenerates_is_doubted(project):
    project.commit_base("pytest -q", PASSING_APP | create_app("False") | {"generate.py": ""})
    project.commit_change({"generate.py": "# now writes what git has\n"})
    project.run_shell("sleep 0.1 && cp app.py copy && mv copy app.py")
    project.run_gate(event="pull_request").assert_blocked("unknown", "an earlier step rewrote app.py")


@pytest.mark.parametrize(
    ("workflow", "value", "reason"),
    [
        ("", "1.3", "$APP_VERSION may come from the change's shop/__init__.py"),
        (
            """- run: echo "APP_VERSION=v$(python -c 'import shop; print(shop.VERSION)')" >> $GITHUB_ENV\n""",
            "v1.3",
            "the change edits shop/__init__.py",
        ),
    ],
)
def test_variable_that_is_derived_from_the_change_is_doubted(project, workflow, value, reason):
    files = PASSING_APP | create_app("os.environ['APP_VERSION'].count('.') == 2")
    project.commit_base("pytest -q", files | {WORKFLOW: workflow, "shop/__init__.py": "VERSION = '1.2.0'\n"})
    project.commit_change({"shop/__init__.py": "VERSION = '1.3'\n"})
    project.environ["APP_VERSION"] = value
    project.run_gate(event="pull_request").assert_blocked("unknown", reason)


@pytest.mark.parametrize(
    ("workflow", "push_job"),
    [
        ("strategy:\n  matrix:\n    backend: [mysql, sqlite]\n", "test"),
        ("env:\n  BACKEND: ${{ github.event_name == 'push' && 'mysql' || 'sqlite' }}\n", "test"),
        ("", "test-mysql"),
    ],
)
def test_stored_run_of_another_leg_event_or_job_does_not_excuse(project, workflow, push_job):
    project.commit_base(
        "pytest -q", PASSING_APP | create_app("os.environ['BACKEND'] == 'sqlite'") | {WORKFLOW: workflow}
    )
    project.environ |= {"BACKEND": "mysql", "GITHUB_JOB": push_job}
    project.store_push_run()
    project.commit_change(create_app("os.environ['BACKEND'] == 'mysql'"))
    project.environ |= {"BACKEND": "sqlite", "GITHUB_JOB": "test"}
    project.run_gate(event="pull_request").assert_blocked("new", "does not fail on main")


@pytest.mark.parametrize("directory", [".cache", "$TMPDIR/state", "$HOME/.cache/shop"])
def test_retry_does_not_pass_on_what_an_earlier_run_left_behind(project, tmp_path, directory):
    project.commit_base("pytest -q", PASSING_APP | create_app("True"))
    path = f"os.path.expandvars({directory!r})"
    project.commit_change(create_app(f"os.path.isdir({path}) or os.makedirs({path})"))
    project.environ |= {"TMPDIR": str(tmp_path), "HOME": str(tmp_path)}
    project.run_gate().assert_blocked("new", "does not fail on main")


def test_dotenv_file_that_an_earlier_step_writes_from_the_change_is_doubted(project):
    files = PASSING_APP | create_app("'=eu-west' in open('.env').read()")
    project.commit_base("pytest -q", files | {"settings.py": "REGION = 'eu-west'\n"})
    project.commit_change({"settings.py": "REGION = 'eu-east'\n"})
    project.run_shell("echo REGION=eu-east > .env")
    project.run_gate(event="pull_request").assert_blocked("unknown", "$REGION may come from the change's settings.py")


def test_version_file_of_the_change_is_doubted(project):
    files = PASSING_APP | create_app("__import__('_version').version == '1.0'")
    project.commit_base("pytest -q", files | {".gitignore": "_version.py\n", "about.py": "version = '1.0'\n"})
    project.commit_change({"about.py": "version = '2.0'\n"})
    project.run_shell("cp about.py _version.py")
    project.run_gate().assert_blocked("unknown", "it read the change's version from _version.py")


def test_requirements_that_setup_py_computes_from_source_are_doubted(project):
    setup_script = "import about, setuptools\nsetuptools.setup(install_requires=about.REQUIRES)\n"
    files = PASSING_APP | create_app("__import__('removed_package')") | {"setup.py": setup_script}
    project.commit_base("pytest -q", files | {"about.py": "REQUIRES = ['removed_package']\n"})
    project.commit_change({"about.py": "REQUIRES = []\n"})
    project.run_gate().assert_blocked("unknown", "the change edits about.py; give a `setup`")


@pytest.mark.parametrize(("target", "exit_code"), [("deps", 0), ("serve", 1)])
def test_only_the_make_targets_that_ci_runs_name_its_inputs(project, target, exit_code):
    files = {
        "Makefile": "deps:\n\tpip install pytest\nserve:\n\tpython server.py\n",
        WORKFLOW: f"- run: make {target}\n",
    }
    project.commit_base("pytest -q", files | PASSING_APP | create_app("False") | {"server.py": ""})
    project.commit_change({"server.py": "PORT = 80\n"})
    assert project.run_gate(event="pull_request").exit_code == exit_code


@pytest.mark.parametrize("edits_tests", [False, True])
def test_passing_test_may_disappear_only_if_the_change_removes_tests(project, edits_tests):
    test = "import app, pytest\n@pytest.mark.parametrize('plan', list({}))\ndef test_plan(plan):\n    pass\n".format
    files = {"app.py": "PLANS = 'ab'\n", "test_old.py": "def test_old():\n    assert 0\n"}
    project.commit_base("pytest -q", files | {"test_plans.py": test("app.PLANS")})
    if edits_tests:
        project.commit_change({"test_plans.py": test("'a'")})
        project.run_gate().assert_excused()
    else:
        project.commit_change({"app.py": "PLANS = 'a'\n"})
        project.run_gate().assert_incomplete("1 fewer of its tests than on the base")


@pytest.mark.parametrize("name", ["RUNNER_TEMP", "HOME", "PATH"])
def test_broken_directory_in_the_environment_does_not_cost_the_verdict(project, tmp_path, name):
    project.commit_base("pytest -q", PASSING_APP | create_app("True"))
    project.commit_change(create_app("False"))
    (tmp_path / "loop").symlink_to("loop")
    if name == "PATH":
        project.prepend_path(tmp_path)
    else:
        project.environ[name] = str(tmp_path / "loop")
    project.run_gate().assert_blocked("new", "does not fail on main")


@pytest.mark.parametrize(("setup", "exit_code"), [("cp seed.txt build/rows", 0), ("touch build/rows", 1)])
def test_setup_has_to_create_the_content_that_the_job_had(project, setup, exit_code):
    files = PASSING_APP | create_app("open('build/rows').read() == 'pear'") | {"seed.txt": "apple"}
    project.commit_base("pytest -q", files, setup=f"mkdir build && {setup}")
    project.commit_change({"seed.txt": "apricot"})
    project.run_shell("mkdir build && cp seed.txt build/rows")
    result = project.run_gate(event="pull_request")
    assert result.exit_code == exit_code
    assert ("build/rows is not the one" in result.report_text) == bool(exit_code)
