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


def migrate(connection: Connection, revision: str = "head") -> None:
    if not is_current(connection):
        command.upgrade(alembic_config(connection), revision)


def revision_of(connection: Connection) -> str | None:
    """None for a database that no release has set up."""
    return MigrationContext.configure(connection).get_current_revision()


def require_current(connection: Connection) -> None:
    if not is_current(connection):
        raise InputError("the database is empty or an older release's; `serve` migrates it")


def is_current(connection: Connection) -> bool:
    scripts = ScriptDirectory.from_config(alembic_config(connection))
    known = [script.revision for script in scripts.walk_revisions()]
    found = revision_of(connection)
    if found is not None and found not in known:
        raise InputError(
            f"the database has schema {found}, which is newer than this release's {known[0]};"
            " upgrade Hoofwatch or restore an older backup"
        )
    return found == known[0]
