import base64
import html
import json
import pickle
import random
import string
import textwrap
from urllib.parse import quote_plus

import pytest
from hypothesis import given
from hypothesis import strategies as st

from checks.text.redact import extend_redactor, redactor
from tests.checks.text import environments
from tests.checks.text.environments import BASE62, HEX, generate_token, generate_uuid

SECRET = 's3cr3t/"välue"+x'


@pytest.mark.parametrize("name", ["NPM_TOKEN", "db_password", "AWS_SECRET_ACCESS_KEY", "DEPLOY_KEY", "SENTRY_DSN"])
def test_value_of_a_secret_variable_is_hidden(name):
    assert redactor({name: SECRET})(f"got {SECRET}!") == "got ***!"


@pytest.mark.parametrize(
    "spelling",
    [
        "s3cr3t%2F%22v%C3%A4lue%22%2Bx",
        r"s3cr3t/\"v\u00e4lue\"+x",
        base64.b64encode(SECRET.encode()).decode().strip("="),
    ],
)
def test_encoded_secret_is_hidden(spelling):
    assert redactor({"API_TOKEN": SECRET})(spelling) == "***"


def test_each_line_of_a_secret_is_hidden_when_printed_apart():
    assert redactor({"SSH_KEY": "first-line\nsecond-line"})("E  first-line\nE  second-line") == "E  ***\nE  ***"


def test_secret_that_a_test_runner_shortened_is_hidden():
    redact = redactor({"API_TOKEN": "0123456789abcdefghij"})
    assert redact("assert '0123456...defghij' == 'x...y'") == "assert '***...***' == 'x...y'"


def test_password_inside_an_address_is_hidden_by_itself_too():
    assert redactor({"DATABASE_URL": "postgres://app:hunter22@db/shop"})("bad hunter22") == "bad ***"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("token ghp_" + "a1" * 18 + ".", "token ***."),
        ("ghs_1234_eyJhbGciOi.eyJpc3MiOi.c2ln-bmF0_dXJl done", "*** done"),
        ("glpat-" + "x" * 20, "***"),
        ("whyred_" + "0f" * 32, "***"),
        ("https://ci:p4ss@example.com/a.git", "https://ci:***@example.com/a.git"),
        ("Authorization: Bearer abcdefgh12345", "Authorization: Bearer ***"),
        ("-----BEGIN RSA PRIVATE KEY-----\nMIIE\nabcd", "-----BEGIN RSA PRIVATE KEY-----***"),
    ],
)
def test_well_known_shapes_are_hidden_without_being_told(text, expected):
    assert redactor({})(text) == expected


def test_ordinary_variables_and_text_are_left_alone():
    environ = {"PWD": "/home/shop", "KEYBOARD": "qwertz", "TOKEN_FILE": "/run/token", "USE_AUTH": "true"}
    text = "/home/shop qwertz /run/token true http://localhost:8000/a@b task-proj-with-a-long-name-after-it"
    assert redactor(environ)(text) == text


@given(st.text(), st.text("abcdef0123456789-_", min_size=8), st.text())
def test_secret_never_survives(before, secret, after):
    assert secret not in redactor({"A_TOKEN": secret})(before + secret + after)


TOKEN = generate_token("token", 40)
ALPHABETS = [BASE62, HEX, f"{BASE62}+/", f"{BASE62}-_", f"{string.ascii_uppercase}234567", f"{BASE62}!#$%*@"]


def list_visible_fragments(secret, text, length=8):
    fragments = (secret[start : start + length] for start in range(len(secret) - length + 1))
    return [fragment for fragment in fragments if fragment in text]


@pytest.mark.parametrize("name", ["GITHUB_ACTIONS", "GITLAB_CI", "LAPTOP"])
def test_a_realistic_environment_loses_its_secrets_and_nothing_else(name):
    public, templates, readable = getattr(environments, name)
    secrets = {variable: generate_token(variable) for variable in templates}
    private = {
        variable: template(secrets[variable]) if callable(template) else template.format(secrets[variable])
        for variable, template in templates.items()
    }
    redact = redactor(public | private)
    for variable, secret in secrets.items():
        assert not list_visible_fragments(secret, redact(f"{private[variable]} {secret} {secret[5:20]}")), variable
    for text in (*public.values(), *readable, *environments.TEST_IDS):
        assert redact(text) == text
    dump = "\n".join(f"{variable}={value}" for variable, value in public.items())
    assert redact(dump) == dump


@pytest.mark.parametrize(
    "name", ["SSHPASS", "API_KEYS", "PRIVATEKEY", "PGPASSWORD", "MYSQL_PWD", "STOREPASS", "DB_CREDS", "clientSecret"]
)
def test_a_short_value_is_secret_by_its_name(name):
    assert redactor({name: "hunter22"})("got hunter22") == "got ***"


@pytest.mark.parametrize(
    ("value", "secret"),
    [
        ("redis://:hunter22@cache:6379/0", "hunter22"),
        ("postgres://app:hun%40ter22@db/shop", "hun@ter22"),
        ("postgres://app:hun/ter22@db/shop", "hun/ter22"),
        ("https://x7k2p9q4:x-oauth-basic@example.com/a.git", "x7k2p9q4"),
        ("https://example.com/a?sv=1&sig=hun%2Bter22&sp=r", "hun+ter22"),
        ("Server=db;User Id=app;Password=open sesame now;Encrypt=true", "open sesame now"),
        ("Driver={SQL};UID=app;PWD={hun;ter22}", "hun;ter22"),
        ("host=db password='open sesame' user=app", "open sesame"),
        ("host=db password=hun,ter22 user=app", "hun,ter22"),
        ("jdbc:sqlserver://db:1433;user=app;password=hunter22", "hunter22"),
        ("jdbc:oracle:thin:app/hunter22@db:1521/shop", "hunter22"),
        ("app:hunter22@tcp(db:3306)/shop", "hunter22"),
        ("-Xmx1g -Djavax.net.ssl.keyStorePassword=hunter22", "hunter22"),
        ("--verbose --token hunter22", "hunter22"),
        ("Authorization: Bearer hunter22", "hunter22"),
        ('{"services": [{"db": {"password": "hun\\"ter22"}}]}', 'hun"ter22'),
        ('{"apiKeys": {"live": ["hunter22"]}}', "hunter22"),
        ('{"db": "{\\"uri\\": \\"mysql://app:hunter22@db\\"}"}', "hunter22"),
        ("{'password': 'hunter22'}", "hunter22"),
        (json.dumps({"vendor": TOKEN}), TOKEN),
        (generate_uuid("key"), generate_uuid("key")),
    ],
)
def test_a_secret_inside_a_value_is_masked_by_itself(value, secret):
    assert redactor({"SETTINGS": value})(f"got {secret}.") == "got ***."


@pytest.mark.parametrize("alphabet", ALPHABETS)
def test_nearly_every_random_value_is_masked_whatever_its_name(alphabet):
    values = [generate_token(seed, 32, alphabet) for seed in range(200)]
    visible = [value for value in values if list_visible_fragments(value, redactor({"VENDOR": value})(value), 12)]
    assert len(visible) <= 1


@pytest.mark.parametrize("alphabet", ALPHABETS)
def test_any_long_slice_of_a_secret_is_masked(alphabet):
    generator = random.Random(alphabet)
    for seed in range(100):
        secret = generate_token(seed, 48, alphabet)
        start, padding = generator.randrange(32), " " * generator.randrange(8)
        fragment = secret[start : start + generator.randint(16, 48)]
        assert redactor({"A_TOKEN": secret})(f"{padding}{fragment}") == f"{padding}***"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"'{TOKEN[:37]}…'", "'***…'"),
        (f"'{TOKEN[:5]}…{TOKEN[-6:]}'", "'***…***'"),
        (f"'...{TOKEN[11:21]}...'", "'...***...'"),
        (textwrap.fill(TOKEN, 10), "***\n***\n***\n***"),
        (f"- {TOKEN[:20]}[-!-]{TOKEN[21:]}", "- ***[-!-]***"),
        (f"<{TOKEN[:12]}[{TOKEN[12:]}]>", "<***[***]>"),
    ],
)
def test_a_secret_is_masked_however_it_was_cut(text, expected):
    assert redactor({"A_TOKEN": TOKEN})(text) == expected


@pytest.mark.parametrize(
    "encode",
    [
        quote_plus,
        html.escape,
        json.dumps,
        lambda text: repr(text.encode()),
        lambda text: text.encode().hex(),
        *(lambda text, user=user: base64.b64encode(f"{user}:{text}".encode()).decode() for user in ("a", "ab", "abc")),
        lambda text: base64.urlsafe_b64encode(text.encode()).decode(),
    ],
)
def test_a_fragment_of_an_encoded_secret_is_masked(encode):
    secret = generate_token("encoded", 48, f'{BASE62}<>?&"é /')
    assert redactor({"A_TOKEN": secret})(encode(secret)[12:-8]) == "***"


def test_words_inside_a_secret_stay_readable_unless_they_are_most_of_it():
    redact = redactor({"SECRET_KEY": "integration-testing-signing-phrase"})
    text = "Running integration... test_integration.py signing-phrase"
    assert redact(text) == text
    assert redact("ration-testing-signing 'integration...phrase'") == "*** '***...***'"


def test_a_token_that_shares_a_fragment_with_a_secret_keeps_its_shape():
    header = "eyJhbGciOiJIUzI1NiJ9"
    assert redactor({"A_JWT": f"{header}.eyJzdWIiOiJhIn0.{TOKEN}"})(f"{header}.eyJvdGhlciI6MX0.c2lnbmF0dXJl") == "***"


def test_a_copy_under_a_public_name_does_not_unmask_a_secret():
    assert redactor({"A_TOKEN": TOKEN, "CLIENT_ID": TOKEN})(f"{TOKEN} {TOKEN[3:20]}") == "*** ***"


@pytest.mark.parametrize(
    "template",
    [
        "https://{}@example.com/a.git",
        "GET /a?access_token={}&page=2",
        "Server=db;AccountKey={};Encrypt=true",
        '{{"client_secret": "{}"}}',
        "{{'apiKey': '{}'}}",
    ],
)
def test_a_random_credential_that_no_variable_holds_is_masked_by_its_context(template):
    assert redactor({})(template.format(TOKEN)) == template.format("***")


def test_source_code_and_ids_in_a_log_stay_readable():
    text = f'login(password="hunter22", token=settings.default_api_token) {{"sha": "{environments.SHA}"}} key={TOKEN}'
    assert redactor({})(text) == text


@given(st.sampled_from(["A_TOKEN", "A_PASSWORD", "VENDOR", "A_SHA"]), st.text("a1=;:/@{}[]\"'\\ %-\n\udc80"))
def test_any_value_gives_a_redactor_that_keeps_other_text(name, value):
    assert redactor({name: value})("The order was not sent.") == "The order was not sent."


def test_a_redactor_survives_pickling():
    redact = extend_redactor(redactor({"A_TOKEN": TOKEN}), {"DB_PASSWORD": "hunter22"})
    assert pickle.loads(pickle.dumps(redact))(f"{TOKEN[:20]} hunter22") == "*** ***"


@pytest.mark.parametrize("convert_case", [str.lower, str.upper])
@pytest.mark.parametrize("secret", ["FakeZq81LmXw72NbVc63Kd", "Hunter22"])
def test_secret_in_lower_or_upper_case_is_masked(secret, convert_case):
    assert redactor({"API_TOKEN": secret})(f"got {convert_case(secret)}!") == "got ***!"
