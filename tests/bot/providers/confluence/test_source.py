import pytest

from bot.correlation.facts import Reference
from bot.errors import ProviderError
from bot.providers.confluence.settings import Settings
from bot.providers.confluence.source import connect
from bot.providers.confluence.text import plain
from tests.fakes.atlassian import EDITIONS
from tests.fakes.confluence import FakeConfluence

SITE = "https://wiki.example.com/wiki"
FRAME = "https://example.com/design/a?node-id=1-2"


@pytest.fixture(params=EDITIONS)
def wiki(request):
    with FakeConfluence(request.param) as fake:
        fake.add_page(98319, "Rounding (v2)", "<p>Round half up.</p>")
        fake.add_page(7, "Salaries", "<p>Round down.</p>", space="HR")
        yield fake


def source(wiki, **changes):
    given = {"url": wiki.url, "token": wiki.token, "email": wiki.email if wiki.cloud else None, "spaces": "ENG"}
    return connect(Settings(**given | changes))


def page(id):
    return Reference("page", str(id), "")


def refused(call, *arguments):
    with pytest.raises(ProviderError) as caught:
        call(*arguments)
    return caught.value


def test_every_form_of_link_leads_to_the_page_and_no_label_or_address_holds_its_title(wiki):
    confluence = source(wiki)
    for path in [
        "/spaces/ENG/pages/98319/Rounding+v2#Rules",
        "/spaces/ENG/pages/edit-v2/98319",
        "/spaces/ENG/overview?homepageId=98319",
        "/pages/viewpage.action?pageId=98319",
        "/pages/viewpage.action?spaceKey=ENG&title=Rounding+%28v2%29",
        "/display/eng/Rounding+(v2)",
        "/x/D4AB",
    ]:
        [reference] = confluence.find(f"See [it]({wiki.site}{path}).", None)
        assert confluence.parse(f"{wiki.site}{path}", None) == [reference]
        [fact] = confluence.resolve(reference)
        assert (fact.id, fact.title) == ("confluence:98319", "Rounding (v2)")
        assert fact.url == f"{wiki.site}/pages/viewpage.action?pageId=98319"
        assert reference.url == (fact.url if reference.id.isdecimal() else None)
        assert "Rounding" not in reference.label + fact.label
    assert confluence.show(*confluence.parse(fact.label, None)).text == "Round half up."


def test_links_to_other_sites_are_not_ours():
    confluence = connect(Settings(url=SITE, token="t", email="bot@example.com", spaces="ENG"))
    assert confluence.find(f"https://example.org/wiki/x/D4AB {SITE}.example.org/x/D4AB {SITE}/home", None) == []


def test_page_of_an_unlisted_space_is_refused_whatever_its_link_says(wiki):
    confluence = source(wiki)
    [reference] = confluence.parse(f"{wiki.site}/spaces/ENG/pages/7", None)
    assert refused(confluence.resolve, reference).cause == "forbidden"
    wiki.requests.clear()
    assert refused(confluence.resolve, page("HR/Salaries")).cause == "forbidden"
    assert "WHYRED_CONFLUENCE_SPACES" in str(refused(source(wiki, spaces=[]).resolve, page(98319)))
    assert not wiki.requests


def test_bad_token_is_told_from_an_unknown_page(wiki):
    wiki.add_page(8, "Old", status="trashed")
    for id in (8, 9, "ENG/Nothing"):
        assert source(wiki).resolve(page(id)) == []
    stale = source(wiki, token="old")
    assert refused(stale.resolve, page(98319)).cause == "unauthorized"
    assert refused(stale.resolve, page("ENG/Rounding (v2)")).cause == "unauthorized"
    assert refused(stale.search, "round", []).cause == "unauthorized"


def test_search_takes_words_and_stays_in_the_listed_spaces(wiki):
    wiki.add_page(1, "Plan", "<p>For SHOP-7</p>")
    wiki.add_page(2, "Hours", "<p>The shop 7 days a week</p>")
    search = source(wiki).search
    assert [fact.id for fact in search("round", [])] == ["confluence:98319"]
    assert [fact.id for fact in search("SHOP-7", [])] == ["confluence:1"]
    assert search('round" OR space = "HR', []) == []
    assert wiki.queries[-1] == 'type = page AND space in ("ENG") AND text ~ "round or space hr"'


def test_diagnosis_names_a_space_that_cannot_be_read(wiki):
    found = list(source(wiki, spaces="ENG,NEG").diagnose())
    assert [each.ok for each in found] == [True, True, False]
    assert "NEG" in found[-1].text


@pytest.mark.parametrize(
    ("storage", "text"),
    [
        ("<h1>Rules</h1><ul><li><p>a &amp; b</p></li><li>c</li></ul>", "Rules\n- a & b\n- c"),
        (f'<p><a href="{FRAME}">Cart</a> or <a href="{FRAME}">{FRAME}</a></p>', f"Cart ({FRAME}) or {FRAME}"),
        ('<a href="/wiki/x/D4AB">Spec</a>', f"Spec ({SITE}/x/D4AB)"),
        ('<ac:link><ri:page ri:content-title="Tax law"/></ac:link>', f"Tax law ({SITE}/display/ENG/Tax+law)"),
        ('<ac:parameter ac:name="serverId">9</ac:parameter><ac:parameter ac:name="key">A-1</ac:parameter>', "A-1"),
        (f'<ac:parameter ac:name="url"><ri:url ri:value="{FRAME}"/></ac:parameter>', FRAME),
        ("<ac:plain-text-body><![CDATA[if a<b>c:\n  d]]></ac:plain-text-body>", "if a<b>c:\n  d"),
        ("<table><tr><th><p>a</p></th><td>b</td></tr><tr><td>c</td></tr></table>", "a | b\nc"),
        ("<p>a <![odd[b]]></p>", "a <![odd[b]]>"),
        pytest.param(f"<p>&#{'9' * 5000};</p>", f"&#{'9' * 5000};", id="huge character number"),
    ],
)
def test_storage_format_is_plain_and_keeps_its_links(storage, text):
    assert plain(storage, SITE, "ENG") == text
