import re
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from digest import render
from digest.model import Digest, Item, Section

FORMS = [render.markdown, render.text, render.html]
URL = "https://example.com/1"
PIECES = [
    *"\n\r`*_|\\<>[]()!#-é 1.",
    "@all",
    "/close",
    "::error::",
    "##[x]",
    "<b>",
    "[a](b)",
    "\x1b[2J",
    "\u2028",
    "    ",
]
WORDS = st.lists(st.sampled_from(PIECES), max_size=8).map("".join)


def digest_of(*sections, name="morning", notes=()):
    since, until = datetime(2027, 1, 1, 8, tzinfo=UTC), datetime(2027, 1, 4, 8, tzinfo=UTC)
    times = {"generated_at": until, "since": since, "until": until, "time_zone": "Europe/Berlin"}
    return Digest(call_id="1", name=name, title=f"Digest: {name}", offered=[], sections=sections, notes=notes, **times)


def section(title, items=(), **more):
    return Section(block="b", title=title, provider="p", items=items, **more)


def test_text_tells_rows_cut_rows_failure_and_emptiness_apart():
    row = Item(id="SHOP-42", title="Round totals", url=URL, meta="High")
    digest = digest_of(section("A", [row], truncated=True, total=3), section("B", unavailable="503"), section("C"))
    assert render.text(digest).split("\n\n") == [
        "Digest: morning\nFri 01 Jan 09:00 to Mon 04 Jan 09:00, Europe/Berlin",
        f"A\n  - SHOP-42 Round totals · High\n    {URL}\n  At least 2 more.",
        "B\n  Unavailable: 503",
        "Nothing in: C.",
    ]
    for form in FORMS:
        assert all(part in form(digest) for part in (URL, "High", "2 more", "Unavailable: 503", "Nothing in: C"))


@given(WORDS)
def test_words_change_no_structure_and_do_nothing(words):
    def pages(words):
        items = [Item(id="a", title=words, meta=f"m{words}", url=url) for url in (URL, None)]
        digest = digest_of(section("A", items), section("B", unavailable=f"x{words}"), name=words, notes=[words])
        return [form(digest) for form in FORMS]

    def tags(page):
        return re.findall("<[^>]*>", page)

    (markdown, text, html), plain = pages(words), pages("plain")
    assert tags(MarkdownIt().render(markdown)) == tags(MarkdownIt().render(plain[0]))
    assert not re.search(r"(?m)@all|^\s*/", markdown)
    assert not re.search(r"(?m)^\s*::|##\[|\x1b", text)
    assert len(text.splitlines()) == len(plain[1].splitlines())
    assert tags(html) == tags(plain[2])


@pytest.mark.parametrize("form", FORMS)
def test_only_web_addresses_are_linked(form):
    assert "alert" not in form(digest_of(section("A", [Item(id="1", title="t", url="javascript:alert(1)")])))


@pytest.mark.parametrize("form", FORMS)
@settings(max_examples=40)
@given(st.lists(st.integers(0, 12), max_size=6), st.integers(0, 4_000))
def test_page_fits_its_limit_and_every_row_is_shown_or_counted(form, sizes, limit):
    row = Item(id="ROW", title="é<" * 20, url=URL)
    page = form(digest_of(*(section(f"Part {at}", [row] * size) for at, size in enumerate(sizes))), limit)
    assert len(page.encode()) <= limit
    counted = re.findall(r"\d+(?= more| not shown)|(?<=rows )\d+", page)
    assert limit < 300 or page.count("ROW") + sum(map(int, counted)) == sum(sizes)


def test_longest_section_is_cut_first_and_no_further_than_needed():
    row = Item(id="ROW", title="x" * 90)
    page = render.text(digest_of(section("Long", [row] * 50), section("Short", [row] * 2)), 1_000)
    assert 900 < len(page) <= 1_000
    assert page.partition("Short")[2].count("ROW") == 2
