"""Writes the migration that takes the last schema to the tables as they are now."""

import sys

from alembic import command
from alembic.script import ScriptDirectory
from sqlalchemy import create_engine

from hoofwatch.store.schema import alembic_config

with create_engine("sqlite://").begin() as connection:
    config = alembic_config(connection)
    command.upgrade(config, "head")
    last = ScriptDirectory.from_config(config).get_current_head()
    command.revision(config, sys.argv[1], autogenerate=True, rev_id=f"{int(last) + 1:04}")
