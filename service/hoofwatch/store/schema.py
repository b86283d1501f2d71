"""Brings a database to the schema of this release."""

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection

from hoofwatch.errors import InputError
from hoofwatch.resources import MIGRATIONS


def alembic_config(connection: Connection) -> Config:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    return config


def migrate(connection: Connection) -> None:
    if not _is_current(connection):
        command.upgrade(alembic_config(connection), "head")


def require_current(connection: Connection) -> None:
    if not _is_current(connection):
        raise InputError("the database is empty or an older release's; `serve` migrates it")


def _is_current(connection: Connection) -> bool:
    scripts = ScriptDirectory.from_config(alembic_config(connection))
    known = [script.revision for script in scripts.walk_revisions()]
    found = MigrationContext.configure(connection).get_current_revision()
    if found is not None and found not in known:
        raise InputError(
            f"the database has schema {found}, which is newer than this release's {known[0]};"
            " upgrade Hoofwatch or restore an older backup"
        )
    return found == known[0]
