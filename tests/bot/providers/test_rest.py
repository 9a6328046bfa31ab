import pytest
from werkzeug import Response

from bot.errors import ProviderError
from bot.providers import rest
from bot.providers.rest import Rest
from tests.fakes.server import FakeServer, reply, route


class Service(FakeServer):
    @route("GET", "/api/token")
    def token(self, request):
        return reply(request.headers["Authorization"], headers={"Link": '<next>; rel="next"; cursor="0:100:0"'})

    @route("GET", "/api/text")
    def text(self, request):
        return Response("ok")


@pytest.fixture
def service():
    with Service() as service:
        yield service


def client(service, token="Bearer secret"):
    return Rest("Service", f"{service.url}/api/", {"Authorization": token}, advice={"unauthorized": "Renew it."})


def test_its_own_token_is_sent_whatever_netrc_says(service, tmp_path, monkeypatch):
    (tmp_path / "netrc").write_text("machine 127.0.0.1 login other password other\n")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    answer = client(service).send("GET", "token")
    assert (answer.body, answer.links["next"]["cursor"]) == ("Bearer secret", "0:100:0")


@pytest.mark.parametrize(
    ("status", "headers", "cause", "words"),
    [
        (401, {}, "unauthorized", "Service answered 401: No. Renew it."),
        (429, {"Retry-After": "9"}, "limited", "429"),
        (503, {}, "unavailable", "503"),
        (302, {"Location": "/api/text"}, "rejected", "redirects"),
    ],
)
def test_a_refusal_is_not_repeated_or_followed(service, status, headers, cause, words):
    service.fail("GET", "token", status, "No", headers=headers)
    with pytest.raises(ProviderError, match=words) as raised:
        client(service).get("token")
    assert (raised.value.cause, len(service.requests)) == (cause, 1)


def test_text_is_taken_only_when_asked_for(service):
    assert client(service).send("GET", "text", text=True).body == "ok"
    with pytest.raises(ProviderError, match="not JSON"):
        client(service).get("text")


def test_a_long_answer_is_refused(service, monkeypatch):
    monkeypatch.setattr(rest, "MAX_BYTES", 5)
    with pytest.raises(ProviderError, match="is over"):
        client(service).get("token")


def test_a_broken_token_is_not_quoted(service):
    with pytest.raises(ProviderError, match="no token") as raised:
        client(service, "Bearer sec\nret").get("token")
    assert "sec" not in str(raised.value)
