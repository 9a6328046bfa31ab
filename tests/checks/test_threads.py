import threading
import time

import pytest

from checks.threads import at_once, is_late, start


def test_calls_run_together_and_each_keeps_its_own_outcome():
    both = threading.Barrier(2, timeout=10)
    first, second, broken = at_once([both.wait, both.wait, lambda: 1 / 0], most=2)
    assert {first.result(), second.result()} == {0, 1}
    with pytest.raises(ZeroDivisionError):
        broken.result()


def test_a_late_call_is_left_behind_and_none_starts_after_it():
    release, ran = threading.Event(), []
    futures = at_once([release.wait, lambda: ran.append(1)], most=1, deadline=time.monotonic() + 0.05)
    assert [is_late(future) for future in futures] == [True, True]
    release.set()
    assert (futures[1].cancelled(), ran) == (True, [])


def test_a_call_cannot_hold_up_the_exit():
    assert start(threading.current_thread).result().daemon
