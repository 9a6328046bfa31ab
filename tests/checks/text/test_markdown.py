import pytest
from hypothesis import example, given

from checks.text import markdown
from tests.checks.text.hostile import ACTS, hostile, parse


def words(text):
    return text.replace(markdown.BREAK, "").replace("\x00", " ").split()


def spans(source):
    blocks = parse(source)
    assert [block.type for block in blocks] == ["paragraph_open", "inline", "paragraph_close"]
    return blocks[1].children


@given(hostile.filter(words))
@example("/merge")
@example("1. one")
def test_prose_reads_the_same_and_does_nothing(value):
    source = markdown.text(value)
    (span,) = spans(source)
    assert (span.type, words(span.content)) == ("text", words(value))
    assert not ACTS.search(span.content)
    assert not source.startswith("/")


@given(hostile.filter(words))
def test_a_code_span_cannot_be_left(value):
    (span,) = spans(markdown.code(value))
    assert (span.type, words(span.content)) == ("code_inline", words(value))


@given(hostile)
@example("`" * 300)
def test_a_block_cannot_be_left(value):
    fence, _, after, _ = parse(f"{markdown.block(value)}\nafter")
    assert (fence.type, words(fence.content), after.content) == ("fence", words(value), "after")


@given(hostile.filter(words))
@example("a]: b")
def test_a_link_keeps_its_label(value):
    linked = spans(markdown.link(markdown.code(value), "https://forge.invalid/a (b)"))
    assert [words(span.content) for span in linked if span.content] == [words(value)]


@pytest.mark.parametrize("value", ["test_total", "HIGH-42", "changed total(), 41 passed", "skipped: no match"])
def test_ordinary_words_are_left_alone(value):
    assert markdown.text(value) == value
