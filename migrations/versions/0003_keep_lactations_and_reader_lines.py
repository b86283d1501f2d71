"""Keep lactations, choices about lists, and tag readers' lines"""

from datetime import UTC, datetime

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    now = f"{datetime.now(UTC):%Y-%m-%d %H:%M:%S.%f}"
    op.add_column("cows", sa.Column("status_since", sa.DateTime()))
    op.add_column("cows", sa.Column("lactation", sa.Integer()))
    op.add_column("cows", sa.Column("calved_on", sa.Date()))
    op.add_column(
        "cows", sa.Column("listed", sa.Boolean(), nullable=False, server_default=sa.false())
    )
    op.add_column(
        "cows", sa.Column("changed_at", sa.DateTime(), nullable=False, server_default=now)
    )
    # Which cows came from a list was not recorded. Taking all of them to be listed adds no doubles.
    op.execute(
        "UPDATE cows SET listed = TRUE WHERE number IS NOT NULL AND status IN ('milking', 'dry')"
    )
    op.create_table(
        "list_choices",
        sa.Column("subject", sa.String(), nullable=False),
        sa.Column("meanings", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("subject", name=op.f("pk_list_choices")),
    )
    for column in (
        sa.Column("delay_s", sa.Double()),
        sa.Column("latest_lines", sa.JSON(), nullable=False, server_default="[]"),
        sa.Column("lines_not_understood", sa.Integer(), nullable=False, server_default="0"),
        sa.Column("not_pairing", sa.String()),
    ):
        op.add_column("tag_readers", column)
