"""Column types that take the same values, and give back the same, on SQLite and on PostgreSQL."""

from datetime import UTC, datetime
from hashlib import sha256

from sqlalchemy import BigInteger, DateTime, Dialect, Integer, Text, TypeDecorator

MAX_NAME_BYTES = 500  # five of them fit an entry of a PostgreSQL index

Id = BigInteger().with_variant(Integer, "sqlite")  # SQLite numbers rows only in a column called INTEGER


class Prose(TypeDecorator[str]):
    """Any text. PostgreSQL holds no NUL, so that becomes a replacement character."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return value and _storable(value).decode()


class Name(TypeDecorator[str]):
    """Text for an index. A long one is cut and ends in its hash, so a look-up by the whole name still finds it."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        if value is None:
            return None
        data = _storable(value)
        if len(data) <= MAX_NAME_BYTES:
            return data.decode()
        return f"{data[: MAX_NAME_BYTES - 20].decode(errors='ignore')}…{sha256(data).hexdigest()[:16]}"


class Moment(TypeDecorator[datetime]):
    """An instant. SQLite would drop the time zone without converting."""

    impl = DateTime(timezone=True)
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.replace(tzinfo=value.tzinfo or UTC).astimezone(UTC)


def _storable(text: str) -> bytes:
    return text.replace("\0", "\ufffd").encode(errors="replace")
