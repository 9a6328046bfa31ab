"""Alembic's migrations, run at each start."""

from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection

from checks.errors import InputError


def config(c: Connection) -> Config:
    settings = Config(attributes={"connection": c})
    settings.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    return settings


def upgrade(c: Connection) -> None:
    if revision(c) != ScriptDirectory.from_config(config(c)).get_current_head():
        command.upgrade(config(c), "head")


def revision(c: Connection) -> str | None:
    """None for a database that whyred has never used. Refuses one that a newer whyred has."""
    current = MigrationContext.configure(c).get_current_revision()
    known = {script.revision for script in ScriptDirectory.from_config(config(c)).walk_revisions()}
    if current and current not in known:
        raise InputError(
            f"The database is from a newer whyred: this one does not know its revision, {current}. "
            "Upgrade whyred, or restore a backup from before the upgrade."
        )
    return current
