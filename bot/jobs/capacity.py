"""Which queues this process serves, and with how many slots."""

import logging

from bot.jobs.kinds import BOARD, BOARD_SLOTS, RECIPES, SLOTS
from bot.settings import Settings
from checks.sandbox import probe
from checks.sandbox.network import Network

log = logging.getLogger(__name__)


def capacity(settings: Settings) -> dict[str, int]:
    return _for_runs(settings) | ({BOARD: BOARD_SLOTS} if settings.board else {})


def _for_runs(settings: Settings) -> dict[str, int]:
    if not settings.run_recipes:
        return SLOTS
    if not settings.sandbox.slots:
        log.info("This process leaves recipes to other workers, as sandbox.slots is 0")
        return SLOTS
    if problem := probe(None if settings.sandbox.network == "off" else Network(settings.sandbox.allow)):
        log.warning("This process runs no recipes, as it has no working sandbox", extra={"fields": {"error": problem}})
        return SLOTS
    return SLOTS | {RECIPES: settings.sandbox.slots}
