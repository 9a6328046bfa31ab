"""The store's tests, on a real PostgreSQL."""

import pytest

from bot.settings import Settings
from bot.store.database import Database
from checks.errors import InputError
from tests.bot.store.test_store import Contract


@pytest.fixture
def database_url(postgres):
    return Settings(database_url=postgres).database_url


class TestPostgres(Contract):
    def test_database_that_cannot_be_opened_is_named_without_its_password(self, database_url, postgres_server):
        with pytest.raises(InputError, match="does not exist") as refusal:
            Database(f"{database_url}_missing").migrate()
        assert postgres_server.password not in str(refusal.value)
