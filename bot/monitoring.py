"""The bot's own logs, error reports and cron check-ins. None holds a secret."""

import json
import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Any

from checks.text.redact import Redact

LATE_MINUTES = 5


class JsonLines(logging.Formatter):
    """One object a line. Pass more keys as `extra={"fields": {...}}`."""

    def __init__(self, redact: Redact) -> None:
        super().__init__()
        self._redact = redact

    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
            **getattr(record, "fields", {}),
            "exception": self.formatException(record.exc_info) if record.exc_info else None,
        }
        return json.dumps(_redacted({key: value for key, value in entry.items() if value is not None}, self._redact))


def log_as_json(level: str, redact: Redact) -> None:
    """To standard error. Libraries only warn, whatever the level: their debug lines hold headers and signed links."""
    handler = logging.StreamHandler()
    handler.setFormatter(JsonLines(redact))
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.captureWarnings(True)
    logging.getLogger("bot").setLevel(level.upper())
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # it warns whenever a request has to wait
    for name in ("dbos", "github"):  # each would write plain text through a handler of its own
        library = logging.getLogger(name)
        library.handlers, library.propagate = [logging.NullHandler()], True
        library.setLevel(logging.WARNING)


def report_errors(dsn: str, redact: Redact) -> None:
    """Sends logged errors to Sentry. No other integration is on, so no request, variable or command line is read."""
    import sentry_sdk
    from sentry_sdk.integrations.atexit import AtexitIntegration
    from sentry_sdk.integrations.logging import LoggingIntegration

    sentry_sdk.init(
        dsn,
        release=f"whyred@{version('whyred')}",
        default_integrations=False,
        integrations=[
            LoggingIntegration(level=None, breadcrumb_level=None, event_level=logging.ERROR),
            AtexitIntegration(lambda pending, timeout: None),
        ],
        data_collection={"stack_frame_variables": False},
        spotlight=False,
        before_send=lambda event, hint: _redacted(event, redact),
    )


@contextmanager
def checked_in(job: str, crontab: str, time_zone: str) -> Iterator[list[str]]:
    """Tells Sentry, if errors are reported, that a job has run. It failed if it raises, or adds to the list."""
    from sentry_sdk.crons import capture_checkin

    slug = re.sub(r"[^a-z0-9_]+", "-", f"whyred-{job}".lower())[:50].strip("-")
    id = capture_checkin(
        slug,
        status="in_progress",
        monitor_config={
            "schedule": {"type": "crontab", "value": crontab},
            "timezone": time_zone,
            "checkin_margin": LATE_MINUTES,
        },
    )
    failures: list[str] = []
    status = "error"
    try:
        yield failures
        status = "error" if failures else "ok"
    finally:
        capture_checkin(slug, id, status)


def _redacted(value: Any, redact: Redact) -> Any:
    if isinstance(value, dict):
        return {key: _redacted(each, redact) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_redacted(each, redact) for each in value]
    return value if isinstance(value, int | float | None) else redact(str(value))
