"""Review doubtful passes one by one"""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("sightings", sa.Column("review_at", sa.DateTime(), nullable=True))
    op.create_index(op.f("ix_sightings_review_at"), "sightings", ["review_at"], unique=False)
    op.drop_column("tag_readers", "roll_called_to")
