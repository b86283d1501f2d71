"""Runs migrations in the transaction that `hoofwatch.store.schema` hands over."""

from alembic import context

from hoofwatch.store.tables.base import Base, UtcTime


def render_item(kind, item, _):
    """Keeps the package's own types out of migrations, which must outlive them."""
    return "sa.DateTime()" if kind == "type" and isinstance(item, UtcTime) else False


context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=Base.metadata,
    render_item=render_item,
    transactional_ddl=True,
)
context.run_migrations()
