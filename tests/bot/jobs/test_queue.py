from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy import text

from bot.jobs.kinds import work_of
from bot.jobs.queue import Job, Queue
from bot.providers.host import RunEnded
from bot.store import deliveries
from bot.store.database import Database
from bot.watching.work import Uploaded

ENDED = RunEnded(repository="acme/shop", run="77")
FIRST = Job("github:a", attempts=0)


@pytest.fixture
def database(tmp_path):
    database = Database(f"sqlite:///{tmp_path / 'bot.db'}")
    database.migrate()
    return database


@pytest.fixture
def queue(database):
    return Queue(database)


@pytest.fixture
def c(database, queue):
    with database.write() as c:
        yield c


def submit(queue, c, id="a", provider="github", work=ENDED):
    return queue.submit(c, provider=provider, id=id, kind="run", work=work)


def jobs(c):
    return sorted(c.scalars(text("select status from workflow_status")))


def test_a_delivery_and_its_job_roll_back_together(database, queue):
    with database.write() as c:
        submit(queue, c)
        assert (len(deliveries.listed(c)), jobs(c)) == (1, ["ENQUEUED"])
        c.rollback()
    with database.read() as c:
        assert (deliveries.listed(c), jobs(c)) == ([], [])


def test_each_provider_has_its_own_ids_and_work_comes_back_as_it_went_in(queue, c):
    uploaded = Uploaded(repository="acme/shop", run="77")
    assert submit(queue, c)
    assert submit(queue, c, provider="gitlab", work=uploaded)
    assert [work_of(each) for each in deliveries.listed(c)] == [ENDED, uploaded]


@pytest.mark.parametrize(
    ("ending", "again"), [({}, False), ({"error": "down", "retry_in": 5}, False), ({"error": "down"}, True)]
)
def test_a_redelivery_gets_a_job_only_after_a_failure(queue, c, ending, again):
    submit(queue, c)
    assert not submit(queue, c)
    queue.settle(c, FIRST, **ending)
    before = len(jobs(c))
    assert submit(queue, c) == again
    assert len(jobs(c)) == before + again


def test_a_job_that_runs_twice_queues_one_retry(queue, c):
    submit(queue, c)
    for _ in range(2):
        queue.settle(c, FIRST, "down", retry_in=5)
    assert jobs(c) == ["DELAYED", "ENQUEUED"]
    assert deliveries.begin(c, FIRST.key, FIRST.attempts) is None


def test_only_a_settled_delivery_is_replayed(queue, c):
    submit(queue, c)
    assert not queue.replay(c, FIRST.key)
    queue.settle(c, FIRST)
    assert queue.replay(c, FIRST.key)
    assert [each.state for each in deliveries.listed(c)] == ["queued"]


def test_pruning_spares_what_is_still_to_be_done(queue, c):
    submit(queue, c)
    submit(queue, c, "b")
    queue.settle(c, FIRST)
    deliveries.prune(c, datetime.now(UTC) + timedelta(days=1))
    assert [each.id for each in deliveries.listed(c)] == ["b"]
