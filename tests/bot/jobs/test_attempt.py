import pytest

from bot.errors import ProviderError
from bot.jobs.attempt import back_off

DOWN = ProviderError("unavailable", "502")


@pytest.mark.parametrize(
    ("error", "failures", "seconds"),
    [
        (DOWN, 0, 1),
        (DOWN, 2, 1),
        (DOWN, 5, 8),
        (DOWN, 49, 600),
        (DOWN, 50, None),
        (ProviderError("limited", "429", wait=3000), 0, 3000),
        (ProviderError("limited", "429", wait=1e12), 0, 86400),
        (ProviderError("missing", "404"), 2, 1),
        (ProviderError("forbidden", "403"), 3, None),
        (OSError("No space left on device"), 10, 256),
        (KeyError("a bug"), 0, None),
    ],
)
def test_an_outage_is_waited_out_and_a_refusal_is_not(error, failures, seconds):
    assert back_off(error, failures) == seconds
