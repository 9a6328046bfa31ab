import re

from hypothesis import given
from hypothesis import strategies as st

from bot.providers.github.page import annotation
from tests.bot.review.samples import check, failure
from tests.checks.text.hostile import hostile


@given(st.one_of(hostile, st.just("x::y,line=1\n::stop-commands::%0A")))
def test_an_annotation_is_one_command_whatever_its_text(text):
    line = annotation(check(name=text), failure(test=text, message=text), text, 3)
    assert re.fullmatch(r"::error file=[^:,\r\n]*,line=3,title=[^:,\r\n]*::[^\r\n]*", line)
