"""Keep tracks, camera geometries and what each score rests on"""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    # Every score from before this revision rests on whole strides.
    op.add_column(
        "passes", sa.Column("basis", sa.String(), server_default="strides", nullable=False)
    )
    op.add_column(
        "passes", sa.Column("evidence_weight", sa.Double(), server_default="1", nullable=False)
    )
    op.add_column("passes", sa.Column("geometry_version", sa.Integer(), nullable=True))
    op.create_table(
        "pass_tracks",
        sa.Column("pass_id", sa.String(), nullable=False),
        sa.Column("stored_at", sa.DateTime(), nullable=False),
        sa.Column("packed", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["pass_id"],
            ["passes.id"],
            name=op.f("fk_pass_tracks_pass_id_passes"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("pass_id", name=op.f("pk_pass_tracks")),
    )
    op.create_index(op.f("ix_pass_tracks_stored_at"), "pass_tracks", ["stored_at"], unique=False)
    op.create_table(
        "camera_geometries",
        sa.Column("camera_id", sa.String(), nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("since", sa.DateTime(), nullable=True),
        sa.Column("learned_at", sa.DateTime(), nullable=False),
        sa.Column("parameters", sa.JSON(none_as_null=True), nullable=True),
        sa.ForeignKeyConstraint(
            ["camera_id"], ["cameras.id"], name=op.f("fk_camera_geometries_camera_id_cameras")
        ),
        sa.PrimaryKeyConstraint("camera_id", "version", name=op.f("pk_camera_geometries")),
    )
