"""What a digest may rely on from any destination, and then what each kind adds."""

import json
import re
import socket
import traceback
from dataclasses import dataclass
from datetime import UTC, datetime

import pytest
from click.testing import CliRunner

from bot.cli import cli
from bot.errors import ProviderError
from bot.providers import connect_host, destination
from bot.settings import load
from checks.errors import InputError
from checks.text.markdown import BREAK
from digest.model import Digest, Item, Section
from tests.fakes.github import FakeGitHub
from tests.fakes.gitlab import FakeGitLab
from tests.fakes.slack import FakeSlack
from tests.fakes.smtp import FakeSmtp

NOW = datetime(2027, 1, 4, 8, tzinfo=UTC)
MARK = "team:2027-01-04"
LOUD = "<!channel> @here *bold* _it_ `x` [a](https://evil.example) <b>x</b> #12\r\n/close\nBcc: x@example.com"
FORGES = ["github", "gitlab"]
every = pytest.mark.parametrize("place", ["slack", "discord", "email", *FORGES], indirect=True)


def only(*kinds):
    return pytest.mark.parametrize("place", kinds, indirect=True)


def digest(*items, title="Morning"):
    items = items or [Item(id="SHOP-42", title="Round totals", url="https://jira.example.com/browse/SHOP-42")]
    sections = [
        Section(block="red", title="Red branches", provider="ci", items=items),
        Section(block="errors", title="Errors", provider="sentry", unavailable="Sentry answered 503."),
    ]
    times = {"generated_at": NOW, "since": NOW, "until": NOW, "time_zone": "Europe/Berlin"}
    return Digest(call_id="1", name="team", title=title, offered=[], sections=sections, **times)


@dataclass
class Place:
    fake: object
    variables: dict
    posts: object  # gives the text of each
    connect: object
    issue: object = None


@pytest.fixture
def given(tmp_path, monkeypatch):
    def given(table="", **variables):
        (file := tmp_path / "whyred.toml").write_text(table, encoding="utf-8")
        for name, value in {"WHYRED_CONFIG": str(file), "WHYRED_DATA_DIR": str(tmp_path), **variables}.items():
            monkeypatch.setenv(name, value)
        return load()

    return given


@pytest.fixture
def place(request, tmp_path, given, monkeypatch):
    monkeypatch.setattr("time.sleep", lambda seconds: None)
    kind, _, security = request.param.partition(" ")
    forge, issue = {"github": FakeGitHub, "gitlab": FakeGitLab}.get(kind), None
    with (
        forge(tmp_path)
        if forge
        else FakeSmtp(tmp_path, security or "starttls")
        if kind == "email"
        else FakeSlack() as fake
    ):
        if forge:
            issue = fake.add_issue("Digests", number=7)
            key, value, posts = "ISSUE", "acme/shop#7", lambda: [each["body"] for each in issue.comments]
        elif kind == "email":
            key, value = "EMAIL", "a@example.com, b@example.com"
            posts = lambda: [each.get_body("html").get_content() for each in fake.messages]  # noqa: E731
        else:
            key, value, posts = "SLACK", fake.webhook if kind == "slack" else fake.discord_webhook, lambda: fake.shown
        variables = {f"WHYRED_DESTINATIONS_OUR_TEAM_{key}": value} | getattr(fake, "bot_environment", dict)()

        def connect(**changed):
            changed = {f"WHYRED_{name}": value for name, value in changed.items()}
            settings = given('owners = ["acme"]\n[destinations.our-team]', **variables | changed)
            hosts = {name: connect_host(name, each) for name, each in settings.providers.items()}
            return destination("our-team", settings.destinations["our-team"], settings, hosts)

        yield Place(fake, variables, posts, connect, issue)


@pytest.fixture
def closed_port():
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        yield ours.getsockname()[1]


def failure(to):
    with pytest.raises(ProviderError) as caught:
        to.send(digest(), MARK)
    shown = "".join(traceback.format_exception(caught.value)) + repr(to)
    assert FakeSlack.SECRET not in shown
    assert FakeSmtp.PASSWORD not in shown
    return caught.value


@every
def test_digest_arrives_once_with_its_links_and_its_gaps(place):
    to = place.connect()
    assert (to.public(), bool(to.has(MARK))) == (False, False)
    to.send(digest(), MARK)
    [post] = place.posts()
    assert all(each in post for each in ("Morning", "Round totals", "/browse/SHOP-42", "Sentry answered 503"))
    assert (to.has(MARK), to.has(f"{MARK}0")) == ((True, False) if place.issue else (None, None))


@every
def test_titles_stay_inert(place):
    place.connect().send(digest(Item(id="SHOP-1", title=LOUD, meta=LOUD, url="javascript:x"), title=LOUD), MARK)
    [post] = place.posts()
    assert "channel" in post
    assert not re.search(r"(?m)(?<!\\)<(!channel|b>)|javascript:|^/close|^Bcc", post)
    if not isinstance(place.fake, FakeSmtp):
        assert not re.search(r"@here|\*bold\*|\b_it_\b|`x`|https://evil|#12", post)
        assert not getattr(place.fake, "pings", getattr(place.fake, "quick_actions", []))


@only("slack", "discord", *FORGES)
@pytest.mark.parametrize("sign", ["&", "\N{FIRE}"])
def test_long_digest_fits_and_counts_what_it_cuts(place, sign):
    rows = [Item(id=f"row{n}", title=sign * 3000, url=f"https://example.com/{n}") for n in range(60)]
    place.connect().send(digest(*rows), MARK)
    [post] = place.posts()
    shown = len(re.findall(r"row\d+", post))
    assert 0 < shown < len(rows)
    assert f"{len(rows) - shown} more." in post


@every
def test_doctor_tests_it_without_posting(place):
    def healthy():
        checks = json.loads(CliRunner().invoke(cli, ["doctor", "--json"]).stdout)["checks"]
        return [each["ok"] for each in checks if each["name"] == "destinations.our-team"]

    place.connect()
    assert healthy() == [True]
    wrong = {
        name[7:]: re.sub(f"#7|{FakeSlack.SECRET}|{FakeSmtp.PASSWORD}", r"\g<0>1", it)
        for name, it in place.variables.items()
    }
    place.connect(**wrong)
    assert healthy() == [False]
    assert not place.posts()


@only("slack")
def test_chat_unfurls_nothing_and_has_a_text_for_the_others(place):
    place.connect().send(digest(), MARK)
    [sent] = place.fake.messages
    assert (sent["unfurl_links"], sent["unfurl_media"]) == (False, False)
    assert "<https://jira.example.com/browse/SHOP-42|SHOP-42> Round totals" in sent["text"]


@only("slack")
@pytest.mark.parametrize(
    ("status", "cause", "landed"),
    [(302, "rejected", False), (404, "missing", False), (429, "limited", False), (503, "unavailable", True)],
)
def test_chat_refusal_says_whether_it_may_have_landed(place, status, cause, landed):
    place.fake.fail("POST", "", status, place.fake.webhook, headers={"Location": place.fake.discord_webhook})
    error = failure(place.connect())
    assert (error.cause, error.landed, len(place.fake.requests)) == (cause, landed, 1)


@only("slack")
def test_archived_channel_is_named(place):
    place.fake.archived = True
    error = failure(place.connect())
    assert ("channel_is_archived" in str(error), error.landed) == (True, False)


@only("slack", "email")
def test_refused_connection_has_not_landed(place, closed_port):
    if isinstance(place.fake, FakeSmtp):
        error = failure(place.connect(EMAIL_PORT=str(closed_port)))
    else:
        error = failure(place.connect(DESTINATIONS_OUR_TEAM_SLACK=f"http://127.0.0.1:{closed_port}/{FakeSlack.SECRET}"))
    assert (error.cause, error.landed) == ("unavailable", False)


@only("email starttls", "email tls", "email none")
def test_email_has_both_forms_inert_headers_and_one_id_for_a_period(place):
    for mark in (MARK, MARK, "later"):
        place.connect().send(digest(title="Früh\r\nBcc: x@example.com =?utf-8?q?=0ACc:_y@example.com?="), mark)
    first, again, later = place.fake.messages
    assert first["Message-ID"] == again["Message-ID"] != later["Message-ID"]
    assert (first["Subject"][:4], first["Bcc"], first["Cc"]) == ("Früh", None, None)
    assert "SHOP-42 Round totals" in first.get_body("plain").get_content()
    assert place.fake.recipients[0] == ["a@example.com", "b@example.com"]


@pytest.mark.parametrize(
    ("place", "changed"),
    [
        ("email starttls", {"EMAIL_CA_BUNDLE": ""}),
        ("email tls", {"EMAIL_CA_BUNDLE": ""}),
        ("email none", {"EMAIL_SECURITY": "starttls", "EMAIL_USER": "me", "EMAIL_PASSWORD": FakeSmtp.PASSWORD}),
    ],
    indirect=["place"],
)
def test_password_goes_to_no_server_that_is_not_proven(place, changed):
    assert failure(place.connect(**changed)).cause == "rejected"
    assert (place.fake.logins, place.posts()) == ([], [])


@only("email")
@pytest.mark.parametrize(
    ("state", "cause", "landed"),
    [
        ({"verdict": "451 Later"}, "unavailable", False),
        ({"verdict": "554 Spam"}, "rejected", False),
        ({"verdict": None}, "unavailable", True),
        ({"unknown": {"a@example.com"}}, "unavailable", True),
        ({"unknown": {"a@example.com", "b@example.com"}}, "rejected", False),
        ({"PASSWORD": "another"}, "unauthorized", False),
    ],
)
def test_email_failure_says_whether_it_may_have_landed(place, state, cause, landed):
    to = place.connect()
    vars(place.fake).update(state)
    error = failure(to)
    assert (error.cause, error.landed, len(place.posts())) == (cause, landed, landed)


@only(*FORGES)
def test_mark_that_someone_else_pasted_does_not_count(place):
    to = place.connect()
    to.send(digest(), MARK)
    [post] = place.posts()
    getattr(place.issue, "discussions", place.issue.comments).clear()
    place.fake.add_comment(place.issue, post)
    assert to.has(MARK) is False


@only(*FORGES)
def test_long_issue_is_read_only_as_far_back_as_a_period_can_be(place):
    for _ in range(1000):
        old = place.fake.add_comment(place.issue, "Old")
        old["created_at"] = old["updated_at"] = "2020-01-01T00:00:00Z"
    to = place.connect()
    to.send(digest(), MARK)
    for _ in range(120):
        place.fake.add_comment(place.issue, "New")["created_at"] = datetime.now(UTC).isoformat()
    place.fake.requests.clear()
    assert (to.has(MARK), to.has("another")) == (True, False)
    assert len(place.fake.requests) == 6


@only(*FORGES)
def test_issue_is_public_unless_the_forge_says_private(place):
    place.fake.private, place.fake.visibility = False, "internal"
    assert place.connect().public()


@only(*FORGES)
def test_what_a_row_names_gains_no_mention(place):
    url = f"{place.fake.url}/acme/shop/{'pull' if isinstance(place.fake, FakeGitHub) else '-/merge_requests'}/31"
    place.connect().send(digest(Item(id="acme/shop#31", title="Round", url=url, meta="since 5be11a0")), MARK)
    [post] = place.posts()
    assert f"{url})" not in post
    assert "#31" not in post
    if isinstance(place.fake, FakeGitLab):
        assert f"({url}?from=whyred.digest)" in post
        assert f"5be1{BREAK}1a0" in post


@only("github")
def test_app_is_told_which_permission_an_issue_needs(place):
    app = {name[7:]: value for name, value in place.fake.bot_environment(app=True).items()} | {"GITHUB_TOKEN": ""}
    assert "issues: write" in str(failure(place.connect(**app)))
    place.fake.app["permissions"]["issues"] = "write"
    place.connect(**app).send(digest(), MARK)
    assert place.connect(**app).has(MARK)


@only(*FORGES)
def test_issue_that_does_not_exist_is_named(place):
    error = failure(place.connect(DESTINATIONS_OUR_TEAM_ISSUE="acme/shop#8"))
    assert (error.cause, "Check that the issue acme/shop#8 exists" in str(error)) == ("missing", True)


@only("github")
def test_forge_of_an_issue_is_never_guessed(place):
    with pytest.raises(ProviderError, match="Set its forge to github or gitlab"):
        place.connect(GITLAB_TOKEN="token", GITLAB_URL=place.fake.url)
    place.connect(DESTINATIONS_OUR_TEAM_FORGE="GitHub").send(digest(), MARK)
    assert len(place.posts()) == 1


def test_variable_alone_gives_a_webhook_which_is_a_secret(given):
    webhook = f"https://chat.example.com/hooks/{FakeSlack.SECRET}"
    settings = given(WHYRED_DESTINATIONS_CHAT_SLACK=webhook)
    assert list(settings.destinations) == ["chat"]
    assert webhook in settings.secrets().values()


@pytest.mark.parametrize(
    ("table", "problem"),
    [
        ("", "exactly one of"),
        ('issue = "acme/shop#7"\nemail = "a@example.com"', "exactly one of"),
        (f'slack = "http://chat.example.com/{FakeSlack.SECRET}"', "starting with https://"),
        ('issue = "acme/shop"', "such as acme/shop#7"),
        ('issue = "acme/shop#7"\nforge = "gitea"', "must be github or gitlab"),
        ('email = ["a@example.com\\nBcc: b@example.com"]', "must be addresses"),
        ('email = "a@example.com"', "has no server"),
        ('[email]\nhost = "h"\nsender = "a@h"\nsecurity = "none"\nuser = "u"\npassword = "p"', "in clear"),
    ],
)
def test_mistyped_destination_is_refused(given, table, problem):
    with pytest.raises(InputError, match=problem) as refusal:
        given(f"[destinations.team]\n{table}")
    assert FakeSlack.SECRET not in str(refusal.value)
