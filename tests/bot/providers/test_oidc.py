import time

import jwt
import pytest

from bot.errors import ProviderError
from bot.providers import oidc
from bot.providers.host import ForgedError
from tests.fakes.issuer import key, key_set, sign
from tests.fakes.server import FakeServer, reply, route


class FakeIssuer(FakeServer):
    keys = ("issuer",)

    @route("GET", "/.well-known/openid-configuration")
    def discover(self, request):
        return reply({"jwks_uri": f"{self.url}/keys"})

    @route("GET", "/keys")
    def list_keys(self, request):
        return reply(key_set(*self.keys))


@pytest.fixture
def server():
    with FakeIssuer() as server:
        yield server


@pytest.fixture
def issuer(server):
    return oidc.Issuer(server.url)


@pytest.fixture
def claims(server):
    return {"iss": server.url, "aud": "bot", "exp": int(time.time()) + 300, "run": "7"}


def test_keys_are_fetched_once(server, issuer, claims):
    assert [issuer.claims(sign(claims), "bot")["run"] for _ in range(3)] == ["7"] * 3
    assert len(server.requests) == 2


def test_what_is_not_this_issuers_makes_no_request(server, issuer, claims):
    tokens = [sign(claims | {"iss": f"{server.url}/other"}), "an-upload-token", "", "a.b.c", "é"]
    assert ([issuer.claims(token, "bot") for token in tokens], server.requests) == ([None] * 5, [])


@pytest.mark.parametrize("changed", [{"aud": "cloud"}, {"aud": None}, {"exp": 1}, {"exp": None}, {"nbf": 1 << 40}])
def test_a_token_for_another_use_or_time_is_refused(issuer, claims, changed):
    with pytest.raises(ForgedError):
        issuer.claims(sign(claims | changed), "bot")


@pytest.mark.parametrize(
    ("algorithm", "secret"), [("none", None), ("HS256", "s" * 32), ("RS256", "app"), ("RS512", "issuer")]
)
def test_only_the_issuers_key_and_rs256_will_do(issuer, claims, algorithm, secret):
    token = jwt.encode(claims, key(secret) if algorithm.startswith("RS") else secret, algorithm, {"kid": "issuer"})
    with pytest.raises(ForgedError):
        issuer.claims(token, "bot")


def test_a_new_key_is_picked_up_but_not_asked_for_at_every_token(server, issuer, claims, monkeypatch):
    issuer.claims(sign(claims), "bot")
    server.keys = ("app",)
    with pytest.raises(ForgedError):
        issuer.claims(sign(claims, "app"), "bot")
    assert len(server.requests) == 2
    monkeypatch.setattr(oidc, "ASK_AGAIN_AFTER", -1)
    assert issuer.claims(sign(claims, "app"), "bot")["run"] == "7"


def test_an_issuer_that_is_down_is_an_outage_and_is_not_asked_at_every_token(server, issuer, claims, monkeypatch):
    server.fail("GET", "", 503, times=1)
    for _ in range(2):
        with pytest.raises(ProviderError):
            issuer.claims(sign(claims), "bot")
    assert len(server.requests) == 1
    monkeypatch.setattr(oidc, "ASK_AGAIN_AFTER", -1)
    assert issuer.claims(sign(claims), "bot")["run"] == "7"
