"""Asks each forge for the webhooks that it could not deliver while the bot was down."""

import itertools
import logging
import threading
import time
from datetime import UTC, datetime, timedelta

from bot.errors import ProviderError
from bot.jobs.attempt import back_off
from bot.providers.host import Host
from bot.service import Service
from bot.store import deliveries

OVERLAP = timedelta(hours=1)  # some may have been refused before the last one that was stored

log = logging.getLogger(__name__)


def ask_for_missed(service: Service) -> None:
    """Call once the port is open, and before the first webhook is stored. The asking goes on in the background."""
    for provider, host in service.hosts.items():
        with service.database.read() as c:
            last = deliveries.last_received(c, provider)
        since = (last or datetime.now(UTC)) - OVERLAP
        threading.Thread(target=keep_asking, args=(provider, host, since), daemon=True).start()


def keep_asking(provider: str, host: Host, since: datetime) -> None:
    """With a job's retries: what took the bot down may have taken the network too."""
    for failures in itertools.count():
        try:
            if count := host.ask_for_missed(since):
                log.info("Asked for missed webhooks", extra={"fields": {"provider": provider, "count": count}})
            return
        except ProviderError as error:
            retry_in = back_off(error, failures)
            about = {"provider": provider, "error": str(error), "retryIn": retry_in}
            log.warning("Could not ask for missed webhooks", extra={"fields": about})
        if retry_in is None:
            return
        time.sleep(retry_in)
