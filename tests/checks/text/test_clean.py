import pytest

from checks.text.clean import clean


@pytest.mark.parametrize(
    ("sent", "seen"),
    [
        ("\x1b[1;31mred\x1b[0m", "red"),
        ("\x1b]8;;https://example.com\x1b\\rule\x1b]8;;\x07", "rule"),
        ("#x1B[32mgreen␛[0m", "green"),
        ("\ufeffone\r\ntwo\r\n", "one\ntwo\n"),
        ("10%\r99%\rdone", "done"),
        ("a\x00\x08\tcafé", "a\tcafé"),
    ],
)
def test_only_what_a_person_saw_is_left(sent, seen):
    assert clean(sent) == seen
