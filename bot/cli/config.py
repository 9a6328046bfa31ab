"""The `--config` option of the bot's commands."""

from pathlib import Path

import click

option = click.option(
    "--config",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="The operator's whyred.toml. Default: WHYRED_CONFIG. WHYRED_* variables outrank it.",
)
