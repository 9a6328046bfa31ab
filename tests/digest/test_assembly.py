import threading
from datetime import UTC, datetime

import pytest

from checks.text.redact import redactor
from digest import render
from digest.assembly import assemble, has_news
from digest.model import Ask, Block, Item, Rows
from digest.settings import DigestSettings

SECRET = "correct-horse-battery"


def block(name, ids="", *, rank=30, total=None, load=None, **more):
    rows = Rows([Item(id=each, title=f"Row {each}") for each in ids], total)
    return Block(name, name.title(), "tracker", rank, load or (lambda ask: rows), **more)


def made(*offered, accounts=None, seconds=30, **settings):
    ask = Ask(datetime(2027, 1, 1, tzinfo=UTC), datetime(2027, 1, 4, tzinfo=UTC), 2, ["acme"], accounts)
    return assemble("morning", DigestSettings(**settings), offered, ask, seconds, redactor({"A_TOKEN": SECRET}))


def rows(digest):
    return [(section.block, "".join(item.id for item in section.items)) for section in digest.sections]


def test_blocks_load_at_once_and_stand_by_rank():
    together = threading.Barrier(3, timeout=5)

    def load(ask):
        together.wait()
        return Rows([])

    digest = made(*(block(name, rank=rank, load=load) for name, rank in [("c", 90), ("a", 10), ("b", 30)]))
    assert [(section.block, section.unavailable) for section in digest.sections] == [(name, None) for name in "abc"]


def test_failed_and_late_blocks_are_unavailable_with_their_cause():
    release = threading.Event()

    def refused(ask):
        raise OSError(f"401 for\n{SECRET}")

    def wordless(ask):
        raise TimeoutError

    late = block("late", load=lambda ask: release.wait())
    digest = made(block("a", load=refused), block("b", load=wordless), late, block("fine", "1"), seconds=0.3)
    release.set()
    causes = [section.unavailable for section in digest.sections]
    assert causes == ["401 for ***", "TimeoutError", "no answer within 0.3 s", None]
    assert rows(digest)[-1] == ("fine", "1")
    assert has_news(made(block("a", load=refused)))


def test_secret_is_redacted_before_a_title_is_cut():
    item = Item(id="1", title="x" * 290 + SECRET + "y" * 99, meta=f"\x1b[31m{SECRET}\ud800")
    [shown] = made(block("a", load=lambda ask: Rows([item]))).sections[0].items
    assert (shown.title[288:], shown.meta) == ("xx***yyyyyy…", "***?")


def test_row_is_shown_once_and_one_that_was_cut_may_show_later():
    assert rows(made(block("a", "123"), block("b", "133"))) == [("a", "12"), ("b", "3")]


@pytest.mark.parametrize(
    ("ids", "total", "said"),
    [("12", None, ""), ("123", None, "At least 1 more."), ("123", 9, "7 more."), ("012", None, "There may be more.")],
)
def test_cut_rows_are_counted(ids, total, said):
    assert render.more(made(block("first", "0"), block("a", ids, total=total)).sections[1]) == said


def test_empty_blocks_and_figures_alone_are_no_news():
    assert not has_news(made(block("a"), block("figures", "1", news=False)))
    assert has_news(made(block("a", "1")))


@pytest.mark.parametrize(
    ("given", "chosen"),
    [({}, "ac"), ({"blocks": {"b": True, "a": False}}, "bc"), ({"blocks": ["b"]}, "b"), ({"accounts": {}}, "a")],
)
def test_settings_choose_the_blocks_and_a_team_has_no_personal_ones(given, chosen):
    digest = made(block("a"), block("b", on=False), block("c", personal=True), **given)
    assert [each.block for each in digest.sections] == [each.id for each in digest.offered if each.on] == list(chosen)


def test_empty_digest_says_why():
    assert made().notes[0].startswith("No provider is connected")
    assert made(block("a"), blocks={"a": False}).notes[0].startswith("All blocks are off")
    assert "offers aa. There are: a." in made(block("a"), blocks=["aa"]).notes[0]
    assert "Name a person" in made(block("a", personal=True), accounts={}).notes[0]
    assert made(block("a"), time="late").notes[0].startswith('time: "late"')


def test_json_has_the_keys_of_the_dsh_report():
    found = made(block("a", "123"), days="daily").model_dump(mode="json")
    assert found.keys() >= {"callId", "generatedAt", "timeZone", "offered"}
    assert (found["title"], made().title) == ("Daily digest: morning", "Digest: morning")
    assert found["sections"][0].keys() == {"block", "title", "provider", "items", "truncated", "total"}
    assert found["sections"][0]["items"][0] == {"id": "1", "title": "Row 1"}
