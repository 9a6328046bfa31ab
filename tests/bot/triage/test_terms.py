import pytest

from bot.triage.terms import spelling


@pytest.mark.parametrize(("term", "spelt"), [("digit", "Digits"), ("round_digits", "roundDigits")])
def test_shared_word_is_not_passed_off_as_a_shared_name(term, spelt):
    assert spelling(term, "TestPriceDigits calls roundDigits") == spelt
