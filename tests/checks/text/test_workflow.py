import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from checks.text.workflow import command, inert


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        (command("endgroup"), "::endgroup::"),
        (
            command("error", "50%\r\n::x", file="a,b:c.py", line=3, col=None),
            "::error file=a%2Cb%3Ac.py,line=3::50%25%0D%0A::x",
        ),
    ],
)
def test_a_command_is_one_escaped_line(line, expected):
    assert line == expected


@given(st.lists(st.sampled_from([":", "::", "#", "##[", "[", " ", "\t", "\xa0", "\r", "\n", "error"])).map("".join))
def test_no_line_of_inert_text_is_a_command(text):
    assert "##[" not in inert(text)
    assert not any(line.lstrip().startswith("::") for line in re.split("[\r\n]", inert(text)))


def test_a_test_id_is_left_alone():
    assert inert("FAILED a.py::test_b") == "FAILED a.py::test_b"
