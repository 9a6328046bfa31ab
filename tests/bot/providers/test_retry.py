import pytest

from bot.errors import ProviderError
from bot.providers.retry import Patience, refusal


@pytest.mark.parametrize(
    ("status", "headers", "reads", "waits"),
    [
        (429, {"Retry-After": "5"}, False, [5, 5]),
        (403, {"retry-after": "50"}, False, [50]),
        (429, {"Retry-After": "3600"}, True, []),
        (403, {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": "1009"}, True, [10, 10]),
        (429, {"RateLimit-Remaining": "0", "RateLimit-Reset": "5000"}, True, []),
        (429, {}, True, [60]),
        (403, {}, True, []),
        (502, {}, True, [0.3, 0.6]),
        (502, {"Retry-After": "1"}, False, []),
    ],
)
def test_waits_are_bounded_and_a_write_in_doubt_is_not_repeated(monkeypatch, status, headers, reads, waits):
    slept, sent = [], []
    monkeypatch.setattr("time.sleep", slept.append)
    monkeypatch.setattr("time.time", lambda: 1000)

    def send():
        sent.append(status)
        raise refusal(status, headers, "No.", {})

    with pytest.raises(ProviderError):
        Patience().call(send, reads=reads)
    assert (slept, len(sent)) == (pytest.approx(waits), len(waits) + 1)
