import pytest

from checks.browser.steps import whole


@pytest.mark.parametrize(
    ("expected", "shown", "met"),
    [
        ("Saved", "Unsaved changes", False),
        ("valid", "Invalid card", False),
        ("Total: 1", "Total: 10", False),
        ("0 errors", "10 errors", False),
        ("Saved", "SavedUndo", True),
        ("Total: $1 (net)", "Your Total:\n  $1 (net).", True),
    ],
)
def test_part_of_a_word_or_number_does_not_meet_an_expectation(expected, shown, met):
    assert bool(whole(expected).search(shown)) == met
