import json

import pytest
from click.testing import CliRunner

from bot.cli import cli
from tests.bot.store.shop import Shop


@pytest.fixture
def token(tmp_path, monkeypatch):
    monkeypatch.setenv("WHYRED_DATA_DIR", str(tmp_path))
    return lambda *args: CliRunner().invoke(cli, ["token", *args])


def test_token_is_printed_alone_kept_as_a_hash_and_works_until_revoked(token, tmp_path):
    (secret,) = token("create", "my agent", "--scope", "read", "--repo", "Acme/Shop").output.splitlines()
    (listed,) = json.loads(token("list", "--json").stdout)
    assert (listed["name"], listed["scopes"], listed["repositories"]) == ("my agent", ["read"], ["acme/shop"])
    assert "read on acme/shop" in token("list").stdout
    assert not any(secret.encode() in file.read_bytes() for file in tmp_path.iterdir())
    with Shop(f"sqlite:///{tmp_path}/whyred.db") as shop:
        shop.save(1)
        shop.get("reports", 200, secret)
        assert token("revoke", "my agent").exit_code == 0
        shop.get("reports", 401, secret)


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["create", "taken", "--scope", "read"], "already a token"),
        (["create", " ", "--scope", "read"], "name is one line"),
        (["create", "new"], "--scope"),
        (["create", "new", "--scope", "read", "--repo", ""], "not a repository's name"),
        (["create", "new", "--scope", "read", "--repo", "https://github.com/acme/shop"], "such as acme/shop"),
        (["create", "new", "--scope", "operator", "--repo", "acme/shop"], "Leave out --repo"),
        (["revoke", "other"], "no token called other"),
    ],
)
def test_bad_input_is_refused(token, args, cause):
    token("create", "taken", "--scope", "upload")
    done = token(*args)
    assert (done.exit_code, done.stdout) == (2, "")
    assert cause in done.stderr
