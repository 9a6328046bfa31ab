import re

import pytest
from sqlalchemy import make_url

from bot.settings import Settings, load
from bot.settings.given import Given
from bot.settings.sandbox import Sandbox
from checks.errors import InputError
from checks.text.redact import redactor
from tests.conftest import ROOT

SECRET = "s3cr3t-of-ours"


@pytest.fixture
def given(tmp_path, monkeypatch):
    """Loads a file, if there is text for one, and variables, which are named without their prefix."""

    def loaded(text=None, **variables):
        for name, value in variables.items():
            monkeypatch.setenv(f"WHYRED_{name}", value)
        if text is None:
            return load(None)
        (tmp_path / "whyred.toml").write_bytes(text if isinstance(text, bytes) else text.encode())
        return load(tmp_path / "whyred.toml")

    return loaded


@pytest.mark.parametrize("name", ["data", "my données", "50%41?#"])
def test_data_folder_is_all_that_is_needed(given, tmp_path, name):
    settings = given(DATA_DIR=str(tmp_path / name))
    assert make_url(settings.database_url).database == str(tmp_path / name / "whyred.db")
    assert (settings.providers, settings.owners) == ({}, [])


def test_file_is_read_only_when_it_is_named(given, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    given('owners = ["acme"]')
    assert given().owners == []
    assert given(CONFIG="whyred.toml").owners == ["acme"]


def test_variables_outrank_the_file_key_by_key_unless_empty(given):
    text = 'owners = ["acme"]\nretention_days = 7\n[gitlab]\ntoken = "old"\nurl = "https://git.example.com/api/v4/"'
    settings = given(text, OWNERS="one, @two/ ,three/four\r", RETENTION_DAYS="", GITLAB_TOKEN="new\n")
    assert (settings.owners, settings.retention_days) == (["one", "two", "three/four"], 7)
    [gitlab] = settings.providers.values()
    assert (gitlab.token.get_secret_value(), gitlab.url) == ("new", "https://git.example.com/api/v4")


def test_file_saved_on_windows_means_the_same(given):
    clean = given('log_level = "DEBUG"\ntickets = ["SHOP"]\n[github]\ntoken = "abc"\n')
    assert given('\ufeffLog-Level = "debug"\r\nTICKETS = "shop"\r\n[GitHub]\r\nToken = "abc"\r\n') == clean


def test_relative_path_starts_at_the_file(given, tmp_path):
    assert given('data_dir = "data"').data_dir == tmp_path / "data"


@pytest.mark.parametrize("scheme", ["postgres", "postgresql", "postgresql+psycopg"])
def test_postgresql_means_psycopg_3(given, scheme):
    rest = "://bot:p%40ss@db:5433/ci?sslmode=require"
    assert given(DATABASE_URL=scheme + rest).database_url == f"postgresql+psycopg{rest}"


@pytest.mark.parametrize(
    ("text", "variables", "said"),
    [
        ("ownres = []", {}, "whyred.toml: ownres is not a setting. Did you mean owners?"),
        (f'github_token = "{SECRET}"', {}, "Did you mean github.token?"),
        (f'[gihub]\ntoken = "{SECRET}"', {}, "Did you mean github?"),
        (f'[gitlab]\nwebhook_secert = "{SECRET}"', {}, "Did you mean webhook_secret?"),
        ('[github]\nowners = ["acme"]', {}, "Move owners above the first [table]"),
        (f'github = "{SECRET}"', {}, "github must be a table"),
        (f'[gitlab]\ntoken = ["{SECRET}"]', {}, "whyred.toml: gitlab.token should be a valid string"),
        (f"[gitlab]\ntoken = {SECRET}", {}, "line 2"),
        ("owners = []".encode("utf-16"), {}, "Save it as UTF-8"),
        ("a = " + "[" * 5000, {}, "not valid TOML"),
        (f'[gitlab]\ntoken = "{SECRET}"\n[GitLab]\nstatus = true', {}, "gitlab is spelt in two ways"),
        ('[sandbox]\nnetwork = "off"\nNetwork = "all"', {}, "sandbox.network is spelt in two ways"),
        (r'data_dir = "C:\temp\bot"', {}, "data_dir holds a control character"),
        ("data_dir = 5", {}, "data_dir is not a valid path"),
        (None, {"CONFIG": "nowhere.toml"}, "nowhere.toml: No such file"),
        (None, {"OWNER": "acme"}, "Did you mean WHYRED_OWNERS?"),
        (None, {"GITHUB_SECRET": SECRET}, "WHYRED_GITHUB_SECRET is not a setting"),
        (None, {"OWNERS": "https://example.com/acme"}, "WHYRED_OWNERS must be names of owners"),
        (None, {"GITHUB_WEBHOOK_SECRET": SECRET}, "no owners are listed"),
        (None, {"GITHUB_APP_ID": "7"}, "github: a GitHub App needs both"),
        (None, {"GITHUB_APP_ID": "7", "GITHUB_PRIVATE_KEY_FILE": SECRET}, "KEY_FILE names no file"),
        (None, {"GITHUB_APP_ID": "7", "GITHUB_PRIVATE_KEY_FILE": SECRET * 200}, "KEY_FILE names no file"),
        (None, {"GITLAB_URL": f"https://me:{SECRET}@example.com"}, "WHYRED_GITLAB_URL must be an address"),
        (None, {"URL": "example.com"}, "WHYRED_URL must be an address"),
        (None, {"DATABASE_URL": f"mysql://me:{SECRET}@db/ci"}, "must be postgresql://"),
        (None, {"DATABASE_URL": f"postgres://me:{SECRET}"}, "must be postgresql://"),
        (None, {"DATABASE_URL": f"postgres://me:a@{SECRET}@db/ci"}, "Write it as %40"),
        (None, {"DATABASE_URL": "sqlite://"}, "sqlite:///FILE"),
        (None, {"SENTRY_DSN": SECRET}, "WHYRED_SENTRY_DSN must be"),
        (None, {"RUN_RECIPES": "acme"}, "WHYRED_RUN_RECIPES must be full names"),
        (None, {"RUN_RECIPES": "acme/shop"}, "Add its owner"),
        (None, {"SANDBOX_NETWORK": "on"}, "WHYRED_SANDBOX_NETWORK should be"),
        (None, {"SANDBOX_ENV": SECRET}, "WHYRED_SANDBOX_ENV must be variables"),
        (None, {"SANDBOX_ALLOW": "http://mirror/"}, "WHYRED_SANDBOX_ALLOW must be hosts"),
        (None, {"SANDBOX_MEMORY": "1"}, "Did you mean WHYRED_SANDBOX_MEMORY_MB?"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_problem_is_named_and_no_value_is_shown(given, text, variables, said):
    with pytest.raises(InputError, match=re.escape(said)) as refusal:
        given(text, **variables)
    assert SECRET not in str(refusal.value)


def test_every_problem_is_listed_at_once(given):
    with pytest.raises(InputError) as refusal:
        given('retention_days = 0\ncolour = 1\n[gitlab]\nca_bundle = "no.pem"', LOG_LEVEL="loud", GITHUB_TOKN="x")
    lines = str(refusal.value).splitlines()[1:]
    names = ["colour", "WHYRED_GITHUB_TOKN", "gitlab.ca_bundle", "retention_days", "WHYRED_LOG_LEVEL"]
    assert all(name in line for name, line in zip(names, lines, strict=True)), lines


def test_variables_of_the_ci_step_and_of_kubernetes_are_left_alone(given):
    others = dict.fromkeys(["TOKEN", "VARIANT", "CI_BASE", "ACTION_MODE", "PORT", "SERVICE_HOST"], "x")
    assert given() == given(**others)


@pytest.mark.parametrize(
    ("repository", "served"),
    [
        ("ACME/shop", True),
        ("acme/deep/down", True),
        ("corp/platform/api", True),
        ("corp/platform", True),
        ("acme-labs/shop", False),
        ("corp/platforms/api", False),
        ("corp/other", False),
        ("other/acme", False),
        ("acme/../other/shop", False),
        ("", False),
    ],
)
def test_only_listed_owners_are_served(repository, served):
    assert Settings(owners=["Acme", "corp/platform"]).serves(repository) is served
    assert not Settings().serves(repository)


def test_every_secret_is_redacted_and_none_is_printed(given):
    settings = given(
        OWNERS="acme",
        DATABASE_URL="postgres://me:hidden%2F1@db/ci",
        SENTRY_DSN="https://hidden2@sentry.example.com/1",
        GITHUB_APP_ID="7",
        GITHUB_PRIVATE_KEY="hidden3",
        GITLAB_TOKEN="hidden4",
        GITLAB_WEBHOOK_SECRET="hidden5",
    )
    text = "hidden/1 https://hidden2@sentry.example.com/1 hidden3 hidden4 hidden5"
    assert "hidden" not in redactor(settings.secrets())(text) + repr(settings)


def test_example_loads_as_it_is_and_with_every_line_turned_on(given, tmp_path):
    example = (ROOT / "whyred.example.toml").read_text(encoding="utf-8")
    assert given(example) == Settings(owners=["acme"])
    for name in ("app.pem", "ca.pem"):
        (tmp_path / name).touch()
    settings = given(re.sub(r"(?m)^# (\w+ = |\[[\w.]+\]$)", r"\1", example))
    assert settings.model_fields_set == set(Settings.model_fields)
    assert list(settings.providers) == ["github", "gitlab"]
    assert list(settings.trackers) == ["jira", "confluence", "sentry", "figma"]


def test_jira_answers_for_the_known_tickets_unless_it_has_its_own_list(given):
    jira = {"TICKETS": "shop", "JIRA_URL": "https://jira.example.com", "JIRA_TOKEN": SECRET}
    settings = given(**jira)
    assert (settings.trackers["jira"].projects, settings.providers) == (["SHOP"], {})
    assert SECRET in settings.secrets().values()
    assert given(**jira, JIRA_PROJECTS="OPS").trackers["jira"].projects == ["OPS"]


@pytest.mark.parametrize(("query", "variable"), [("?password=hidden", ""), ("", "hidden")])
def test_database_password_is_a_secret_wherever_it_is_given(given, monkeypatch, query, variable):
    monkeypatch.setenv("PGPASSWORD", variable)
    assert redactor(given(DATABASE_URL=f"postgres://me@db/ci{query}").secrets())("hidden") == "***"


def test_sandbox_is_closed_and_runs_nothing_by_default(given):
    settings = given(OWNERS="acme")
    assert not settings.runs_recipes("acme/shop")
    assert (settings.sandbox.network, settings.sandbox.toolchains, settings.sandbox.env) == ("off", [], {})


def test_recipes_run_only_for_the_very_repositories_listed(given):
    settings = given(OWNERS="acme", RUN_RECIPES="Acme/Shop, acme/team")
    names = ["acme/shop", "acme/shop2", "acme/team/api"]
    assert [settings.runs_recipes(name) for name in names] == [True, False, False]


def test_sandbox_means_the_same_in_the_file_and_in_variables(given, tmp_path):
    text = '[Sandbox]\ntoolchains = ["my tools", "/opt/go"]\nnetwork = "setup"\nallow = ["mirror:81"]\nMemory-MB = 9\n'
    in_file = given(text + '[Sandbox.env]\nGoFlags = "a,b"\nJOBS = 2').sandbox
    assert (in_file.toolchains[0], in_file.env) == (tmp_path / "my tools", {"GoFlags": "a,b", "JOBS": "2"})
    variables = {"TOOLCHAINS": f"{tmp_path}/my tools, /opt/go,", "NETWORK": "Setup", "ALLOW": "mirror:81"}
    variables |= {"MEMORY_MB": "9", "ENV": "GoFlags=a,b, JOBS=2"}
    assert given(**{f"SANDBOX_{name}": value for name, value in variables.items()}).sandbox == in_file


@pytest.mark.parametrize(
    ("toolchain", "said"),
    [
        ("var", "the data folder"),
        ("var/data/mirrors", "the data folder"),
        ("link", "the data folder"),
        ("keys", "github.private_key_file"),
        ("db", "the database"),
        (".", "the settings file"),
    ],
)
def test_toolchain_that_would_show_something_private_is_refused(given, tmp_path, toolchain, said):
    (tmp_path / "keys").mkdir()
    (tmp_path / "keys/app.pem").touch()
    (tmp_path / "link").symlink_to("var")
    text = 'data_dir = "var/data"\n[github]\napp_id = 7\nprivate_key_file = "keys/app.pem"\n[sandbox]\n'
    with pytest.raises(InputError, match=f"sandbox.toolchains would show {said}"):
        given(f'{text}toolchains = ["{toolchain}"]', DATABASE_URL=f"sqlite:///{tmp_path}/db/bot.db")


def test_named_tables_keep_their_names_and_are_checked_each(tmp_path):
    (tmp_path / "whyred.toml").write_text("[boxes.Night-Shift]\nSlots = 3\n[boxes.bad]\nslots = -1")
    given = Given(tmp_path / "whyred.toml", {}, {"boxes": Sandbox})
    assert given.named("boxes", Sandbox) == {"Night-Shift": Sandbox(slots=3)}
    assert "boxes.bad.slots should be greater" in given.problems[0]
