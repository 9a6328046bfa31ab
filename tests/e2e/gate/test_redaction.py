"""A secret from the environment reaches neither the report nor the history."""

SECRETS = {
    "AZURE_STORAGE_CONNECTION_STRING": "AccountName=shop;AccountKey=FAKEazure0123456789abcdef==",
    "JDBC_URL": "jdbc:postgresql://db.invalid/shop?user=shop&password=FAKEjdbc0123456789",
    "SSHPASS": "FAKEsshpass0123456789",
    "API_KEYS": "FAKEapikeys0123456789",
    "PRIVATEKEY": "FAKEprivatekey0123456789",
    "DB_PASSWORD": "FAKEpassword0123456789",
    "SERVICE_CREDENTIALS": '{"client_id": "shop", "client_secret": "FAKEnested0123456789"}',
}
LEAKING_TEST = f"""\
import json, os, pytest

@pytest.mark.parametrize("name", {list(SECRETS)})
def test_connect(name):
    value = os.environ[name]
    if name == "SERVICE_CREDENTIALS":
        value = json.loads(value)
    raise ValueError(f"rejected {{value}}")
"""
VITEST_OUTPUT = """\
 RUN  v2.1.9 /shop

⎯⎯⎯⎯⎯⎯⎯ Failed Tests 1 ⎯⎯⎯⎯⎯⎯⎯

 FAIL  key.test.js > has no key
AssertionError: expected '%s…' to be undefined

 Test Files  1 failed (1)
      Tests  1 failed (1)
"""


def assert_redacted(project, result, expected_message_prefixes):
    """Each failure keeps the text before its secret. Every secret starts with FAKE."""
    assert result.exit_code == 1
    for failure, prefix in zip(result.check["failures"], expected_message_prefixes, strict=True):
        assert failure["message"].startswith(prefix)
    (history_file,) = (project.path / ".git/whyred/history").iterdir()
    assert "FAKE" not in result.report_text
    assert "FAKE" not in history_file.read_text(encoding="utf-8")


def test_secrets_are_redacted_whatever_their_name_or_structure(project):
    project.environ |= SECRETS
    project.commit_base("pytest -q", {"test_settings.py": LEAKING_TEST})
    assert_redacted(project, project.run_gate(fail_on="any"), ["ValueError: rejected "] * len(SECRETS))


def test_secret_that_vitest_truncates_with_an_ellipsis_is_redacted(project):
    secret = "FAKE0123456789abcdef0123456789abcdef0123"
    project.environ["PAYMENT_API_KEY"] = secret
    project.commit_base("cat output.txt; exit 1", {"output.txt": VITEST_OUTPUT % secret[:37]})
    assert_redacted(project, project.run_gate(fail_on="any"), ["AssertionError: expected '"])
