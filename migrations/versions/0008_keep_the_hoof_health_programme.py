"""Keep the hoof-health programme"""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.create_table(
        "goals",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("case_cost", sa.Double(), nullable=True),
        sa.Column("currency", sa.String(), nullable=True),
        sa.Column("target_percent", sa.Double(), nullable=True),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_goals")),
    )
    op.create_table(
        "flags",
        sa.Column("id", sa.String(length=64), nullable=False),
        sa.Column("cow_id", sa.String(length=64), nullable=False),
        sa.Column("flagged_at", sa.DateTime(), nullable=False),
        sa.Column("mobility_score", sa.Integer(), nullable=False),
        sa.Column("note", sa.String(), nullable=True),
        sa.Column("made_by", sa.String(), nullable=False),
        sa.ForeignKeyConstraint(["cow_id"], ["cows.id"], name=op.f("fk_flags_cow_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_flags")),
    )
    op.create_index(op.f("ix_flags_cow_id"), "flags", ["cow_id"], unique=False)
    op.add_column(
        "calibrations",
        sa.Column("verified", sa.Boolean(), server_default=sa.false(), nullable=False),
    )
    op.add_column("cow_health", sa.Column("chronic_at", sa.DateTime(), nullable=True))
    op.add_column("cow_health", sa.Column("progress", sa.String(), nullable=True))
    op.drop_index(op.f("ix_cow_weeks_week_group_evidence_mobility_score"), table_name="cow_weeks")
    op.create_index(
        op.f("ix_cow_weeks_week_group_evidence_mobility_score_cow_id"),
        "cow_weeks",
        ["week", "group", "evidence", "mobility_score", "cow_id"],
        unique=False,
    )
    op.add_column("cows", sa.Column("former_calvings", sa.JSON(none_as_null=True), nullable=True))
    with op.batch_alter_table("episodes") as episodes:
        episodes.alter_column("pass_id", existing_type=sa.String(length=64), nullable=True)
    op.add_column("reports", sa.Column("voided_at", sa.DateTime(), nullable=True))
    op.add_column("reports", sa.Column("voided_by", sa.String(), nullable=True))
    op.add_column("reports", sa.Column("void_reason", sa.String(), nullable=True))
    op.add_column("treatments", sa.Column("claw", sa.String(), nullable=True))
    op.add_column("treatments", sa.Column("severity", sa.String(), nullable=True))
    op.add_column(
        "treatments", sa.Column("block", sa.Boolean(), server_default=sa.false(), nullable=False)
    )
    op.add_column(
        "treatments", sa.Column("bandage", sa.Boolean(), server_default=sa.false(), nullable=False)
    )
    op.add_column(
        "treatments",
        sa.Column("block_removed", sa.Boolean(), server_default=sa.false(), nullable=False),
    )
    op.add_column(
        "treatments",
        sa.Column("pain_relief", sa.Boolean(), server_default=sa.false(), nullable=False),
    )
    op.add_column("treatments", sa.Column("trimmer", sa.String(), nullable=True))
    op.add_column(
        "treatments", sa.Column("purpose", sa.String(), server_default="treatment", nullable=False)
    )
    op.add_column("treatments", sa.Column("recheck_days", sa.Integer(), nullable=True))
    op.add_column("treatments", sa.Column("correction_id", sa.Integer(), nullable=True))
    op.add_column(
        "treatments",
        sa.Column("is_history", sa.Boolean(), server_default=sa.false(), nullable=False),
    )
    op.create_index(
        op.f("ix_treatments_correction_id"), "treatments", ["correction_id"], unique=False
    )
    op.add_column("vet_scores", sa.Column("counts_at", sa.DateTime(), nullable=True))

    # A calibration that already cleared `provisional` goes on doing so.
    op.execute("UPDATE calibrations SET verified = (parameters IS NOT NULL)")
    op.execute(
        "UPDATE treatments SET purpose = 'routine'"
        " WHERE finding = 'nothing_found' AND episode_id IS NULL"
    )
