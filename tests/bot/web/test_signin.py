"""Signing in, through the real routes and both forges' flows. `/probe` is a page that tells who is looking."""

import os
import time
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from functools import partial
from unittest import mock

import pytest
import requests
from freezegun import freeze_time
from pydantic import ValidationError
from sqlalchemy import select

from bot import settings
from bot.jobs.queue import Queue
from bot.providers.github.settings import Settings as GitHub
from bot.service import open_service
from bot.settings.pages import Pages
from bot.store import runs, sessions, tables, tokens
from bot.web.app import create
from bot.web.signin import viewer
from checks.errors import InputError
from tests.bot.review.samples import check, report
from tests.bot.web.signing import csrf, sign_in
from tests.fakes.github import FakeGitHub
from tests.fakes.gitlab import FakeGitLab
from tests.fakes.signin import Person

URL = "https://localhost"
COOKIE = "__Host-whyred_session"
DIGEST = 'digests.daily.person = "me"\npeople.me = { github = "maintainer", gitlab = "maintainer" }'
STORED = {  # and the forges that each has runs from
    "acme/shop": ["github"],
    "acme/vault": ["github"],
    "acme/lab": ["gitlab"],
    "acme/both": ["github", "gitlab"],
    "acme/uploaded": [],
}


class Bot:
    def __init__(self, folder, forges, **variables):
        variables |= {"WHYRED_DATA_DIR": str(folder), "WHYRED_OWNERS": "acme"}
        for forge in forges.values():
            variables = forge.bot_environment() | forge.sign_in_environment(URL) | variables
        (folder / "whyred.toml").write_text(DIGEST)
        with mock.patch.dict(os.environ, variables):
            self.service = open_service(settings.load(folder / "whyred.toml"))
        self.forges, self.write = forges, self.service.database.write
        self.app = create(self.service, Queue(self.service.database))
        self.app.add_url_rule("/probe", "probe", self._probe)

    def _probe(self):
        who = viewer(self.service)
        may = {"operator": who.operator, "digests": who.digests, "trackers": who.grant.token.may("trackers")}
        return {"name": who.name, "sees": list(filter(who.grant.allows, STORED)), "may": [k for k in may if may[k]]}

    def token(self, name, scope="read", *repositories):
        with self.write() as c:
            return tokens.create(c, name, scope, repositories)

    def link(self, name):
        self.token(name)
        with self.write() as c:
            return f"/sign-in/link?token={sessions.link(c, name)}&next=/probe"

    def visit(self, client, forge, person, to="/"):
        """Gives the address that the forge sends the browser back to."""
        self.forges[forge].person = person
        away = client.get(f"/sign-in/{forge}", query_string={"next": to}).location
        assert "code_challenge_method=S256" in away
        return requests.get(away, allow_redirects=False, timeout=30).headers["Location"]

    def as_person(self, forge, person):
        client = self.app.test_client()
        client.get(self.visit(client, forge, person))
        return client


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("bot")


@pytest.fixture(scope="module")
def bot(folder):
    with ExitStack() as stack:
        forges = {"github": stack.enter_context(FakeGitHub(None)), "gitlab": stack.enter_context(FakeGitLab(None))}
        grants = {"OPERATORS": "GitHub:Operator", "TRACKERS": "github:tracking", "DIGESTS": "github:digesting"}
        bot = Bot(folder, forges, **{f"WHYRED_PAGES_{key}": value for key, value in grants.items()})
        with bot.write() as c:
            for name, providers in STORED.items():
                origin = {"source": "outside", "name": "CI", "evidence": False, "started": datetime.now(UTC)}
                runs.save(c, report(check(), repository=name), provider="", **origin)
                for provider in providers:
                    runs.describe(c, name, provider=provider, public=False, default_branch="main")
        yield bot
        bot.service.database.engine.dispose()


@pytest.fixture
def client(bot):
    return bot.app.test_client()


def seen(client):
    answer = client.get("/probe")
    return answer.json if answer.status_code == 200 else None


def member(login="member", *repositories, **more):
    return Person(login, ("acme",), repositories, **more)


def later(**span):
    return freeze_time(datetime.now(UTC) + timedelta(**span))


def test_a_stranger_is_sent_to_sign_in_and_offered_each_forge(client):
    page = client.get("/probe?name=a%26b", follow_redirects=True)
    assert (page.request.path, page.request.args["next"]) == ("/sign-in", "/probe?name=a%26b")
    assert "Sign in with GitHub" in page.text
    assert "Sign in with GitLab" in page.text


@pytest.mark.parametrize(
    ("scope", "may"),
    [("read", ["digests"]), ("trackers", ["digests", "trackers"]), ("operator", ["operator", "digests", "trackers"])],
)
def test_a_token_shows_what_it_allows(bot, client, scope, may):
    sign_in(client, f" {bot.token(scope, scope, 'acme/shop')}\r\n")
    assert seen(client) == {"name": scope, "sees": ["acme/shop"], "may": may}


def test_a_token_that_is_unknown_or_cannot_read_is_refused(bot, client):
    for secret, status in (("whyred_é", 401), ("", 401), (bot.token("uploader", "upload"), 403)):
        page = client.post("/sign-in", data={"token": secret, "csrf": csrf(client.get("/sign-in"))})
        assert (page.status_code, seen(client), "whyred_" in page.text) == (status, None, False)


def test_revoking_a_token_ends_its_sessions_and_links_though_its_name_is_used_again(bot, client):
    link = bot.link("revoked")
    with bot.write() as c:
        client.set_cookie(COOKIE, sessions.start(c, tokens.named(c, "revoked")))
    assert seen(client)
    with bot.write() as c:
        tokens.revoke(c, "revoked")
    bot.token("revoked")
    assert (seen(client), client.get(link).status_code) == (None, 401)


def test_each_sign_in_gets_a_new_guarded_cookie_that_opens_no_api(bot, client):
    secret = bot.token("twice")
    first = sign_in(client, secret).get_cookie(COOKIE)
    assert (first.http_only, first.secure, first.same_site) == (True, True, "Lax")
    assert client.get("/api/v1/repositories").status_code == 401
    assert sign_in(client, secret).get_cookie(COOKIE).value != first.value
    client.set_cookie(COOKIE, first.value)
    assert not seen(client)


def test_signing_out_takes_our_own_form_and_ends_the_session_on_the_server(bot, client):
    theirs = csrf(bot.app.test_client().get("/sign-in"))
    cookie = sign_in(client, bot.token("leaving")).get_cookie(COOKIE).value
    ours = {"csrf": csrf(client.get("/sign-in"))}
    assert client.get("/sign-out").status_code == 405
    for form, site in (({}, "none"), ({"csrf": theirs}, "none"), ({"csrf": "é"}, "none"), (ours, "same-site")):
        assert client.post("/sign-out", data=form, headers={"Sec-Fetch-Site": site}).status_code == 403
    assert seen(client)
    assert client.post("/sign-out", data=ours).status_code == 303
    client.set_cookie(COOKIE, cookie)
    assert not seen(client)


def test_another_site_cannot_sign_a_browser_in(bot, client):
    form = {"token": bot.token("theirs"), "csrf": csrf(bot.app.test_client().get("/sign-in"))}
    assert (client.post("/sign-in", data=form).status_code, seen(client)) == (403, None)


def test_next_leads_only_to_our_own_pages(bot, client):
    secret, ours = bot.token("next"), "/r/acme/shop/-/test?name=a%26b"
    for to in (ours, "//example.com", "/\\example.com", "/\t/example.com", "https://example.com", "/a\r\nb: c", ""):
        form = {"token": secret, "csrf": csrf(client.get("/sign-in")), "next": to}
        assert client.post("/sign-in", data=form).location == (ours if to == ours else "/")
        assert client.get(bot.visit(client, "github", member(), to)).location == (ours if to == ours else "/")


def test_a_link_signs_in_once_and_is_no_cookie(bot, client):
    link = bot.link("linked")
    client.set_cookie(COOKIE, link.partition("=")[2].partition("&")[0])
    assert not seen(client)
    client = bot.app.test_client()
    client.head(link)
    assert client.get(link, follow_redirects=True).json["name"] == "linked"
    assert bot.app.test_client().get(link).status_code == 401


def test_a_link_that_another_site_opens_asks_first(bot, client):
    page = client.get(link := bot.link("asking"), headers={"Sec-Fetch-Site": "cross-site"})
    assert ("Continue" in page.text, seen(client)) == (True, None)
    client.post(link, data={"csrf": csrf(page)})
    assert seen(client)["name"] == "asking"


@pytest.mark.parametrize(("forge", "sees"), [("github", ["acme/shop"]), ("gitlab", ["acme/lab"])])
def test_an_account_sees_what_it_reads_on_its_own_forge(bot, forge, sees):
    many = (f"acme/other-{number}" for number in range(100))
    client = bot.as_person(forge, member("member", *many, "Acme/Shop", "acme/lab", "acme/both", "acme/uploaded"))
    assert seen(client) == {"name": "member", "sees": sees, "may": []}
    with bot.write() as c:
        stored = str(c.execute(select(tables.sessions)).all())
    assert "fake-person" not in stored
    assert client.get_cookie(COOKIE).value not in stored


def test_the_other_forge_is_not_asked_about_a_repository_of_the_same_name(bot, client):
    def asked(client, page):
        for forge in bot.forges.values():
            forge.requests.clear()
        assert client.get(page).status_code == 200
        return [name for name, forge in bot.forges.items() if forge.requests]

    person, anyone = bot.as_person("github", member("digesting", "acme/shop")), bot.token("asked", "read", "acme/shop")
    for page in ("/r/acme/shop/-/walk?ref=%2331", "/digests/daily"):
        assert asked(person, page) == ["github"]
        assert "gitlab" in asked(sign_in(client, anyone), page.replace("%2331", "!31"))
    assert person.get("/r/acme/shop/-/walk?ref=!31").status_code == 400  # only GitLab reads this, and has just answered


@pytest.mark.parametrize(
    ("page", "slow_path"), [("/r/acme/shop/-/walk?ref=!404", "/projects/acme/shop$"), ("/digests/daily", "/projects$")]
)
def test_a_page_waits_for_a_concurrent_request_whose_result_it_does_not_need(bot, folder, page, slow_path):
    """Such a request would otherwise reach the forge's log during the next page."""
    uncached, gitlab, served = Bot(folder, bot.forges), bot.forges["gitlab"], []
    client = sign_in(uncached.app.test_client(), uncached.token(f"waiting-{len(page)}", "read", "acme/shop"))

    def delay_request():
        time.sleep(0.5)
        served.append(slow_path)

    gitlab.before("GET", slow_path, delay_request)
    assert client.get(page).status_code == 200
    assert served == [slow_path]


def test_a_token_that_lists_a_name_of_two_forges_does_not_open_it(bot, client):
    narrow, wide = bot.token("narrow", "read", "acme/both", "acme/lab"), bot.token("wide")
    assert seen(sign_in(client, narrow))["sees"] == ["acme/lab"]
    ask = partial(client.get, "/api/v1/reports?repository=acme/both")
    assert [ask(headers={"Authorization": f"Bearer {each}"}).status_code for each in (narrow, wide)] == [404, 200]


def test_nor_does_it_read_the_evidence_of_that_name(bot, client):
    headers = {"Authorization": f"Bearer {bot.token('step', 'upload', 'acme/both', 'acme/lab')}"}
    ask = partial(client.get, headers=headers)
    answers = [ask(f"/api/v1/evidence?repository=acme/{name}&branch=main") for name in ("both", "lab")]
    assert [each.status_code for each in answers] == [403, 200]


def test_a_member_who_reads_nothing_sees_nothing(bot):
    assert seen(bot.as_person("github", member()))["sees"] == []
    assert seen(bot.as_person("gitlab", member(guest=("acme/lab",))))["sees"] == []


def test_another_process_knows_the_session_and_with_one_forge_uploads_go_by_name(bot, folder):
    cookie = bot.as_person("github", member("member", "acme/uploaded", "acme/lab")).get_cookie(COOKIE).value
    client = Bot(folder, {"github": bot.forges["github"]}).app.test_client()
    client.set_cookie(COOKIE, cookie)
    assert seen(client)["sees"] == ["acme/uploaded"]


@pytest.mark.parametrize(
    ("forge", "person", "admitted"),
    [
        ("github", Person("outsider", ("acme-labs", "ac"), ("acme/shop",)), False),
        ("github", Person("invited", invited=("acme",)), False),
        ("github", None, False),
        ("github", Person("Acme"), True),
        ("gitlab", Person("outsider", ("other/acme",), ("acme/lab",)), False),
        ("gitlab", Person("member", ("acme/platform",)), True),
    ],
)
def test_only_a_member_of_a_listed_owner_is_admitted(bot, client, forge, person, admitted):
    answer = client.get(bot.visit(client, forge, person))
    assert (answer.status_code, bool(seen(client))) == (303 if admitted else 403, admitted)


@pytest.mark.parametrize(
    ("forge", "login", "may"),
    [
        ("github", "OPERATOR", ["operator", "digests", "trackers"]),
        ("gitlab", "operator", []),
        ("github", "tracking", ["trackers"]),
        ("github", "digesting", ["digests"]),
    ],
)
def test_a_grant_is_for_one_account_on_one_forge(bot, forge, login, may):
    assert seen(bot.as_person(forge, member(login))) == {"name": login, "sees": [], "may": may}


@pytest.mark.parametrize("forge", ["github", "gitlab"])
def test_a_code_works_only_in_the_browser_that_asked_for_it(bot, client, forge):
    theirs = bot.visit(bot.app.test_client(), forge, member())
    assert client.get(theirs).status_code == 400
    ours = bot.visit(client, forge, member())
    assert client.get(theirs).status_code == 400
    assert client.get(ours.replace(forge, "gitlab" if forge == "github" else "github")).status_code == 400
    swapped = client.get(f"{theirs.partition('&state=')[0]}&state={ours.partition('&state=')[2]}")
    assert (swapped.status_code, "refused the sign-in" in swapped.text, seen(client)) == (502, True, None)


def test_a_forge_that_fails_half_way_admits_nobody(bot, client):
    bot.forges["github"].fail("GET", "/user/repos", 503, times=1)
    page = client.get(bot.visit(client, "github", member()))
    assert (page.status_code, "(503)" in page.text, seen(client)) == (502, True, None)


def test_links_and_sessions_expire_and_are_pruned(bot, client):
    link, person = bot.link("late"), bot.as_person("github", member())
    sign_in(client, bot.token("lasting"))
    with later(minutes=16):
        assert (bot.app.test_client().get(link).status_code, bool(seen(person))) == (401, True)
    with later(minutes=61):
        with bot.write() as c:
            sessions.prune(c)
            assert not c.execute(select(tables.sessions).where(tables.sessions.c.token.is_(None))).all()
        assert (seen(person), bool(seen(client))) == (None, True)
    with later(hours=13):
        assert not seen(client)


def test_the_command_prints_a_link_that_works(bot, client, folder, whyred, monkeypatch):
    bot.token("printed")
    monkeypatch.setenv("WHYRED_DATA_DIR", str(folder))
    monkeypatch.setenv("WHYRED_URL", URL)
    link = whyred("token", "link", "printed", "--to", "/probe", cwd=folder).stdout.strip()
    assert client.get(link, follow_redirects=True).json["name"] == "printed"


def test_an_address_with_a_path_is_refused(tmp_path):
    service = open_service(settings.Settings(data_dir=tmp_path, url=f"{URL}/whyred"))
    with pytest.raises(InputError, match="has a path"):
        create(service, Queue(service.database))


def test_settings_that_cannot_work_are_refused():
    with pytest.raises(ValidationError, match="github:LOGIN"):
        Pages(operators=["maintainer"])
    with pytest.raises(ValidationError, match="both client_id and client_secret"):
        GitHub(client_id="id")
