"""Keep the farm, replies and names of webhooks"""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.create_table(
        "farm",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("name", sa.String(), nullable=True),
        sa.Column("timezone", sa.String(), nullable=True),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_farm")),
    )
    op.create_table(
        "kept_replies",
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("fingerprint", sa.String(), nullable=False),
        sa.Column("begun_at", sa.DateTime(), nullable=False),
        sa.Column("status", sa.Integer(), nullable=True),
        sa.Column("body", sa.LargeBinary(), nullable=True),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_kept_replies")),
    )
    op.create_index(op.f("ix_kept_replies_begun_at"), "kept_replies", ["begun_at"], unique=False)
    op.add_column("webhooks", sa.Column("name", sa.String(), nullable=True))
    op.add_column(
        "webhooks",
        sa.Column("on_farm_network", sa.Boolean(), server_default=sa.false(), nullable=False),
    )
