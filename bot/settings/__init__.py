"""The operator's settings: `WHYRED_*` variables, over the file that `--config` or `WHYRED_CONFIG` names."""

from bot.settings.loading import load
from bot.settings.model import Settings

__all__ = ["Settings", "load"]
