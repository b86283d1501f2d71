"""Date, measure and join recordings"""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.add_column("recordings", sa.Column("time_source", sa.String(), nullable=True))
    op.add_column(
        "recordings",
        sa.Column("subject_is_unclear", sa.Boolean(), server_default=sa.false(), nullable=False),
    )
    op.add_column("recordings", sa.Column("watched_path", sa.String(), nullable=True))
    op.add_column("recordings", sa.Column("modified_at", sa.DateTime(), nullable=True))
    op.add_column(
        "recordings",
        sa.Column("more_has_come", sa.Boolean(), server_default=sa.false(), nullable=False),
    )
    op.add_column("recordings", sa.Column("opening", sa.String(), nullable=True))
    op.add_column("recordings", sa.Column("length_s", sa.Double(), nullable=True))
    op.add_column("recordings", sa.Column("assumed_fps", sa.Double(), nullable=True))
    op.add_column(
        "recordings", sa.Column("resume_s", sa.Double(), server_default="0", nullable=False)
    )
    op.add_column("recordings", sa.Column("wait_until", sa.DateTime(), nullable=True))
    op.create_index(
        op.f("ix_recordings_camera_id_created_at"),
        "recordings",
        ["camera_id", "created_at"],
        unique=False,
    )
    op.create_index(
        op.f("ix_recordings_camera_id_recorded_at"),
        "recordings",
        ["camera_id", "recorded_at"],
        unique=False,
    )
    op.create_index(op.f("ix_recordings_opening"), "recordings", ["opening"], unique=False)
