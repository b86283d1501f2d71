"""The first schema."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "cameras",
        sa.Column("id", sa.String(length=64), nullable=False),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("source", sa.String(), nullable=False),
        sa.Column("lane", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("removed", sa.Boolean(), nullable=False),
        sa.Column("state", sa.String(), nullable=False),
        sa.Column("status", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_cameras")),
    )
    op.create_table(
        "clock_marks",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("last_good", sa.DateTime(), nullable=False),
        sa.Column("last_jump", sa.DateTime(), nullable=True),
        sa.Column("doubted_s", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_clock_marks")),
    )
    op.create_table(
        "cows",
        sa.Column("id", sa.String(length=64), nullable=False),
        sa.Column("number", sa.String(), nullable=True),
        sa.Column("name", sa.String(), nullable=True),
        sa.Column("tag", sa.String(), nullable=True),
        sa.Column("group", sa.String(), nullable=True),
        sa.Column("status", sa.String(), nullable=False),
        sa.Column("born_on", sa.Date(), nullable=True),
        sa.Column("left_on", sa.Date(), nullable=True),
        sa.Column("merged_into", sa.String(length=64), nullable=True),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("gallery_revision", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["merged_into"], ["cows.id"], name=op.f("fk_cows_merged_into")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_cows")),
    )
    op.create_index(op.f("ix_cows_gallery_revision"), "cows", ["gallery_revision"], unique=False)
    op.create_index(op.f("ix_cows_merged_into"), "cows", ["merged_into"], unique=False)
    op.create_index(op.f("ix_cows_number"), "cows", ["number"], unique=False)
    op.create_index(op.f("ix_cows_tag"), "cows", ["tag"], unique=False)
    op.create_table(
        "events",
        sa.Column("sequence", sa.Integer(), nullable=False),
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("type", sa.String(), nullable=False),
        sa.Column("timestamp", sa.DateTime(), nullable=False),
        sa.Column("data", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("sequence", name=op.f("pk_events")),
        sa.UniqueConstraint("id", name=op.f("uq_events_id")),
    )
    op.create_index(
        op.f("ix_events_timestamp_sequence"), "events", ["timestamp", "sequence"], unique=False
    )
    op.create_index(op.f("ix_events_type_sequence"), "events", ["type", "sequence"], unique=False)
    op.create_table(
        "keys",
        sa.Column("id", sa.String(length=64), nullable=False),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("scope", sa.String(), nullable=False),
        sa.Column("digest", sa.String(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_keys")),
    )
    op.create_index(op.f("ix_keys_digest"), "keys", ["digest"], unique=False)
    op.create_table(
        "leases",
        sa.Column("job", sa.String(), nullable=False),
        sa.Column("subject", sa.String(), nullable=False),
        sa.Column("owner", sa.String(), nullable=False),
        sa.Column("beat", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("job", "subject", name=op.f("pk_leases")),
    )
    op.create_table(
        "problems",
        sa.Column("id", sa.String(length=64), nullable=False),
        sa.Column("kind", sa.String(), nullable=False),
        sa.Column("subject", sa.String(), nullable=False),
        sa.Column("message", sa.String(), nullable=False),
        sa.Column("since", sa.DateTime(), nullable=False),
        sa.Column("resolved_at", sa.DateTime(), nullable=True),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_problems")),
    )
    op.create_index(op.f("ix_problems_resolved_at"), "problems", ["resolved_at"], unique=False)
    op.create_table(
        "reports",
        sa.Column("id", sa.String(length=64), nullable=False),
        sa.Column("issued_at", sa.DateTime(), nullable=False),
        sa.Column("summary", sa.JSON(), nullable=False),
        sa.Column("cows", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_reports")),
    )
    op.create_index(op.f("ix_reports_issued_at_id"), "reports", ["issued_at", "id"], unique=False)
    op.create_table(
        "webhooks",
        sa.Column("id", sa.String(length=64), nullable=False),
        sa.Column("url", sa.String(), nullable=False),
        sa.Column("events", sa.JSON(), nullable=False),
        sa.Column("secret", sa.String(), nullable=False),
        sa.Column("old_secret", sa.String(), nullable=True),
        sa.Column("old_secret_until", sa.DateTime(), nullable=True),
        sa.Column("disabled_reason", sa.String(), nullable=True),
        sa.Column("paused_until", sa.DateTime(), nullable=False),
        sa.Column("failures", sa.Integer(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_webhooks")),
    )
    op.create_table(
        "calibrations",
        sa.Column("camera_id", sa.String(length=64), nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("active", sa.Boolean(), nullable=False),
        sa.Column("activated_at", sa.DateTime(), nullable=True),
        sa.Column("model_version", sa.String(), nullable=False),
        sa.Column("parameters", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("preview", sa.JSON(none_as_null=True), nullable=True),
        sa.ForeignKeyConstraint(
            ["camera_id"], ["cameras.id"], name=op.f("fk_calibrations_camera_id")
        ),
        sa.PrimaryKeyConstraint("camera_id", "version", name=op.f("pk_calibrations")),
    )
    op.create_table(
        "camera_views",
        sa.Column("camera_id", sa.String(length=64), nullable=False),
        sa.Column("since", sa.DateTime(), nullable=True),
        sa.Column("usual", sa.JSON(), nullable=False),
        sa.Column("model_version", sa.String(), nullable=False),
        sa.ForeignKeyConstraint(
            ["camera_id"], ["cameras.id"], name=op.f("fk_camera_views_camera_id")
        ),
        sa.PrimaryKeyConstraint("camera_id", name=op.f("pk_camera_views")),
    )
    op.create_table(
        "corrections",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("kind", sa.String(), nullable=False),
        sa.Column("made_at", sa.DateTime(), nullable=False),
        sa.Column("made_by", sa.String(), nullable=False),
        sa.Column("from_cow_id", sa.String(length=64), nullable=True),
        sa.Column("to_cow_id", sa.String(length=64), nullable=True),
        sa.Column("pass_count", sa.Integer(), nullable=False),
        sa.Column("before", sa.JSON(), nullable=False),
        sa.Column("undone_at", sa.DateTime(), nullable=True),
        sa.Column("undone_by", sa.String(), nullable=True),
        sa.ForeignKeyConstraint(
            ["from_cow_id"], ["cows.id"], name=op.f("fk_corrections_from_cow_id")
        ),
        sa.ForeignKeyConstraint(["to_cow_id"], ["cows.id"], name=op.f("fk_corrections_to_cow_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_corrections")),
    )
    op.create_index(
        op.f("ix_corrections_from_cow_id"), "corrections", ["from_cow_id"], unique=False
    )
    op.create_index(op.f("ix_corrections_to_cow_id"), "corrections", ["to_cow_id"], unique=False)
    op.create_table(
        "cow_days",
        sa.Column("cow_id", sa.String(length=64), nullable=False),
        sa.Column("day", sa.Date(), nullable=False),
        sa.Column("passes", sa.Integer(), nullable=False),
        sa.Column("mobility_score", sa.Integer(), nullable=False),
        sa.Column("lameness_probability", sa.Double(), nullable=False),
        sa.Column("mobility", sa.Double(), nullable=False),
        sa.Column("spread", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(["cow_id"], ["cows.id"], name=op.f("fk_cow_days_cow_id")),
        sa.PrimaryKeyConstraint("cow_id", "day", name=op.f("pk_cow_days")),
        sqlite_with_rowid=False,
    )
    op.create_index(op.f("ix_cow_days_day"), "cow_days", ["day"], unique=False)
    op.create_table(
        "cow_health",
        sa.Column("cow_id", sa.String(length=64), nullable=False),
        sa.Column("last_state", sa.String(), nullable=False),
        sa.Column("since", sa.DateTime(), nullable=False),
        sa.Column("last_scored_at", sa.DateTime(), nullable=False),
        sa.Column("mobility_score", sa.Integer(), nullable=False),
        sa.Column("lameness_probability", sa.Double(), nullable=False),
        sa.Column("provisional", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(["cow_id"], ["cows.id"], name=op.f("fk_cow_health_cow_id")),
        sa.PrimaryKeyConstraint("cow_id", name=op.f("pk_cow_health")),
    )
    op.create_table(
        "cow_weeks",
        sa.Column("cow_id", sa.String(length=64), nullable=False),
        sa.Column("week", sa.Date(), nullable=False),
        sa.Column("group", sa.String(), nullable=True),
        sa.Column("mobility_score", sa.Integer(), nullable=True),
        sa.Column("ends_at", sa.DateTime(), nullable=False),
        sa.Column("rules_version", sa.Integer(), nullable=False),
        sa.Column("course", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(["cow_id"], ["cows.id"], name=op.f("fk_cow_weeks_cow_id")),
        sa.PrimaryKeyConstraint("cow_id", "week", name=op.f("pk_cow_weeks")),
    )
    op.create_index(
        op.f("ix_cow_weeks_week_group_mobility_score"),
        "cow_weeks",
        ["week", "group", "mobility_score"],
        unique=False,
    )
    op.create_table(
        "deliveries",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("webhook_id", sa.String(length=64), nullable=False),
        sa.Column("event_id", sa.String(), nullable=False),
        sa.Column("state", sa.String(), nullable=False),
        sa.Column("due_at", sa.DateTime(), nullable=False),
        sa.Column("attempts", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(["event_id"], ["events.id"], name=op.f("fk_deliveries_event_id")),
        sa.ForeignKeyConstraint(
            ["webhook_id"],
            ["webhooks.id"],
            name=op.f("fk_deliveries_webhook_id"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_deliveries")),
    )
    op.create_index(op.f("ix_deliveries_event_id"), "deliveries", ["event_id"], unique=False)
    op.create_index(
        op.f("ix_deliveries_webhook_id_id"), "deliveries", ["webhook_id", "id"], unique=False
    )
    op.create_index(
        op.f("ix_deliveries_webhook_id_state_due_at_id"),
        "deliveries",
        ["webhook_id", "state", "due_at", "id"],
        unique=False,
    )
    op.create_table(
        "holds",
        sa.Column("id", sa.String(length=64), nullable=False),
        sa.Column("camera_id", sa.String(length=64), nullable=False),
        sa.Column("cause", sa.String(), nullable=False),
        sa.Column("since", sa.DateTime(), nullable=False),
        sa.Column("until", sa.DateTime(), nullable=True),
        sa.Column("released_at", sa.DateTime(), nullable=True),
        sa.ForeignKeyConstraint(["camera_id"], ["cameras.id"], name=op.f("fk_holds_camera_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_holds")),
    )
    op.create_index(op.f("ix_holds_camera_id"), "holds", ["camera_id"], unique=False)
    op.create_table(
        "log_ins",
        sa.Column("digest", sa.String(), nullable=False),
        sa.Column("key_id", sa.String(length=64), nullable=False),
        sa.Column("expires_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(
            ["key_id"], ["keys.id"], name=op.f("fk_log_ins_key_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("digest", name=op.f("pk_log_ins")),
    )
    op.create_index(op.f("ix_log_ins_key_id"), "log_ins", ["key_id"], unique=False)
    op.create_table(
        "recordings",
        sa.Column("id", sa.String(length=64), nullable=False),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("camera_id", sa.String(length=64), nullable=True),
        sa.Column("recorded_at", sa.DateTime(), nullable=True),
        sa.Column("cow_number", sa.String(), nullable=True),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("state", sa.String(), nullable=False),
        sa.Column("progress", sa.Double(), nullable=False),
        sa.Column("passes", sa.Integer(), nullable=False),
        sa.Column("error", sa.String(), nullable=True),
        sa.ForeignKeyConstraint(
            ["camera_id"], ["cameras.id"], name=op.f("fk_recordings_camera_id")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_recordings")),
    )
    op.create_index(
        op.f("ix_recordings_created_at_id"), "recordings", ["created_at", "id"], unique=False
    )
    op.create_index(
        op.f("ix_recordings_state_created_at_id"),
        "recordings",
        ["state", "created_at", "id"],
        unique=False,
    )
    op.create_table(
        "sort_offers",
        sa.Column("day", sa.Date(), nullable=False),
        sa.Column("cow_id", sa.String(length=64), nullable=False),
        sa.ForeignKeyConstraint(["cow_id"], ["cows.id"], name=op.f("fk_sort_offers_cow_id")),
        sa.PrimaryKeyConstraint("day", "cow_id", name=op.f("pk_sort_offers")),
    )
    op.create_table(
        "tag_readers",
        sa.Column("id", sa.String(length=64), nullable=False),
        sa.Column("camera_id", sa.String(length=64), nullable=False),
        sa.Column("source", sa.String(), nullable=True),
        sa.Column("baud", sa.Integer(), nullable=False),
        sa.Column("connected_at", sa.DateTime(), nullable=False),
        sa.Column("roll_called_to", sa.DateTime(), nullable=False),
        sa.Column("fault", sa.String(), nullable=True),
        sa.Column("timings", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(
            ["camera_id"], ["cameras.id"], name=op.f("fk_tag_readers_camera_id")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_tag_readers")),
        sa.UniqueConstraint("camera_id", name=op.f("uq_tag_readers_camera_id")),
    )
    op.create_table(
        "treatments",
        sa.Column("id", sa.String(length=64), nullable=False),
        sa.Column("cow_id", sa.String(length=64), nullable=False),
        sa.Column("treated_at", sa.DateTime(), nullable=False),
        sa.Column("foot", sa.String(), nullable=True),
        sa.Column("finding", sa.String(), nullable=False),
        sa.Column("note", sa.String(), nullable=True),
        sa.ForeignKeyConstraint(["cow_id"], ["cows.id"], name=op.f("fk_treatments_cow_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_treatments")),
    )
    op.create_index(op.f("ix_treatments_cow_id"), "treatments", ["cow_id"], unique=False)
    op.create_index(
        op.f("ix_treatments_treated_at_id"), "treatments", ["treated_at", "id"], unique=False
    )
    op.create_table(
        "watched_files",
        sa.Column("camera_id", sa.String(length=64), nullable=False),
        sa.Column("fingerprint", sa.String(), nullable=False),
        sa.ForeignKeyConstraint(
            ["camera_id"], ["cameras.id"], name=op.f("fk_watched_files_camera_id")
        ),
        sa.PrimaryKeyConstraint("camera_id", "fingerprint", name=op.f("pk_watched_files")),
    )
    op.create_table(
        "passes",
        sa.Column("id", sa.String(length=64), nullable=False),
        sa.Column("camera_id", sa.String(length=64), nullable=True),
        sa.Column("recording_id", sa.String(length=64), nullable=True),
        sa.Column("cow_id", sa.String(length=64), nullable=True),
        sa.Column("source", sa.String(), nullable=False),
        sa.Column("observed_at", sa.DateTime(), nullable=False),
        sa.Column("moves_state", sa.Boolean(), nullable=False),
        sa.Column("held", sa.Boolean(), nullable=False),
        sa.Column("vouched", sa.Boolean(), nullable=False),
        sa.Column("start_s", sa.Double(), nullable=False),
        sa.Column("end_s", sa.Double(), nullable=False),
        sa.Column("direction", sa.String(), nullable=False),
        sa.Column("reason", sa.String(), nullable=True),
        sa.Column("raw_probabilities", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("score_probabilities", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("mobility_score", sa.Integer(), nullable=True),
        sa.Column("lameness_probability", sa.Double(), nullable=True),
        sa.Column("provisional", sa.Boolean(), nullable=False),
        sa.Column("rise", sa.Double(), nullable=True),
        sa.Column("traits", sa.JSON(), nullable=False),
        sa.Column("drivers", sa.JSON(), nullable=False),
        sa.Column("viewpoint", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("model_version", sa.String(), nullable=False),
        sa.Column("calibration_version", sa.Integer(), nullable=True),
        sa.Column("picture", sa.String(), nullable=True),
        sa.Column("clip", sa.String(), nullable=True),
        sa.ForeignKeyConstraint(["camera_id"], ["cameras.id"], name=op.f("fk_passes_camera_id")),
        sa.ForeignKeyConstraint(["cow_id"], ["cows.id"], name=op.f("fk_passes_cow_id")),
        sa.ForeignKeyConstraint(
            ["recording_id"], ["recordings.id"], name=op.f("fk_passes_recording_id")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_passes")),
    )
    op.create_index(
        op.f("ix_passes_camera_id_observed_at_id"),
        "passes",
        ["camera_id", "observed_at", "id"],
        unique=False,
    )
    op.create_index(
        op.f("ix_passes_cow_id_observed_at_id"),
        "passes",
        ["cow_id", "observed_at", "id"],
        unique=False,
    )
    op.create_index(op.f("ix_passes_observed_at_id"), "passes", ["observed_at", "id"], unique=False)
    op.create_index(
        op.f("ix_passes_recording_id_observed_at_id"),
        "passes",
        ["recording_id", "observed_at", "id"],
        unique=False,
    )
    op.create_table(
        "episodes",
        sa.Column("id", sa.String(length=64), nullable=False),
        sa.Column("cow_id", sa.String(length=64), nullable=True),
        sa.Column("pass_id", sa.String(length=64), nullable=False),
        sa.Column("state", sa.String(), nullable=False),
        sa.Column("onset_at", sa.DateTime(), nullable=False),
        sa.Column("detected_at", sa.DateTime(), nullable=False),
        sa.Column("worsened_at", sa.DateTime(), nullable=True),
        sa.Column("ended_at", sa.DateTime(), nullable=True),
        sa.Column("mobility_score", sa.Integer(), nullable=False),
        sa.Column("lameness_probability", sa.Double(), nullable=False),
        sa.Column("provisional", sa.Boolean(), nullable=False),
        sa.Column("reasons", sa.JSON(), nullable=False),
        sa.Column("raised_at", sa.DateTime(), nullable=True),
        sa.Column("acknowledged_at", sa.DateTime(), nullable=True),
        sa.Column("dismissed_at", sa.DateTime(), nullable=True),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.Column("told", sa.String(), nullable=True),
        sa.Column("told_at", sa.DateTime(), nullable=True),
        sa.ForeignKeyConstraint(["cow_id"], ["cows.id"], name=op.f("fk_episodes_cow_id")),
        sa.ForeignKeyConstraint(["pass_id"], ["passes.id"], name=op.f("fk_episodes_pass_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_episodes")),
    )
    op.create_index(op.f("ix_episodes_cow_id"), "episodes", ["cow_id"], unique=False)
    op.create_index(op.f("ix_episodes_pass_id"), "episodes", ["pass_id"], unique=False)
    op.create_index(op.f("ix_episodes_raised_at_id"), "episodes", ["raised_at", "id"], unique=False)
    op.create_index(
        op.f("ix_episodes_state_raised_at_id"),
        "episodes",
        ["state", "raised_at", "id"],
        unique=False,
    )
    op.create_table(
        "flanks",
        sa.Column("id", sa.String(length=64), nullable=False),
        sa.Column("cow_id", sa.String(length=64), nullable=True),
        sa.Column("pass_id", sa.String(length=64), nullable=True),
        sa.Column("side", sa.String(), nullable=False),
        sa.Column("taken_at", sa.DateTime(), nullable=False),
        sa.Column("stored_at", sa.DateTime(), nullable=False),
        sa.Column("layout", sa.Integer(), nullable=False),
        sa.Column("picture", sa.LargeBinary(), nullable=False),
        sa.Column("descriptor", sa.LargeBinary(), nullable=True),
        sa.Column("descriptor_version", sa.Integer(), nullable=True),
        sa.ForeignKeyConstraint(["cow_id"], ["cows.id"], name=op.f("fk_flanks_cow_id")),
        sa.ForeignKeyConstraint(["pass_id"], ["passes.id"], name=op.f("fk_flanks_pass_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_flanks")),
        sa.UniqueConstraint("pass_id", name=op.f("uq_flanks_pass_id")),
    )
    op.create_index(
        op.f("ix_flanks_cow_id_descriptor_version_stored_at"),
        "flanks",
        ["cow_id", "descriptor_version", "stored_at"],
        unique=False,
    )
    op.create_table(
        "sightings",
        sa.Column("pass_id", sa.String(length=64), nullable=False),
        sa.Column("method", sa.String(), nullable=False),
        sa.Column("doubt", sa.String(), nullable=True),
        sa.Column("candidates", sa.JSON(), nullable=False),
        sa.Column("clear", sa.Boolean(), nullable=False),
        sa.Column("disputed_cow_id", sa.String(length=64), nullable=True),
        sa.Column("tag", sa.String(), nullable=True),
        sa.ForeignKeyConstraint(
            ["disputed_cow_id"], ["cows.id"], name=op.f("fk_sightings_disputed_cow_id")
        ),
        sa.ForeignKeyConstraint(["pass_id"], ["passes.id"], name=op.f("fk_sightings_pass_id")),
        sa.PrimaryKeyConstraint("pass_id", name=op.f("pk_sightings")),
    )
    op.create_index(op.f("ix_sightings_method"), "sightings", ["method"], unique=False)
    op.create_table(
        "tag_reads",
        sa.Column("id", sa.String(length=64), nullable=False),
        sa.Column("reader_id", sa.String(length=64), nullable=False),
        sa.Column("tag", sa.String(), nullable=False),
        sa.Column("read_at", sa.DateTime(), nullable=False),
        sa.Column("received_at", sa.DateTime(), nullable=False),
        sa.Column("due_at", sa.DateTime(), nullable=True),
        sa.Column("pass_id", sa.String(length=64), nullable=True),
        sa.ForeignKeyConstraint(["pass_id"], ["passes.id"], name=op.f("fk_tag_reads_pass_id")),
        sa.ForeignKeyConstraint(
            ["reader_id"], ["tag_readers.id"], name=op.f("fk_tag_reads_reader_id")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_tag_reads")),
    )
    op.create_index(op.f("ix_tag_reads_due_at"), "tag_reads", ["due_at"], unique=False)
    op.create_index(op.f("ix_tag_reads_pass_id"), "tag_reads", ["pass_id"], unique=False)
    op.create_index(
        op.f("ix_tag_reads_reader_id_read_at"), "tag_reads", ["reader_id", "read_at"], unique=False
    )
    op.create_index(op.f("ix_tag_reads_received_at"), "tag_reads", ["received_at"], unique=False)
    op.create_index(op.f("ix_tag_reads_tag_read_at"), "tag_reads", ["tag", "read_at"], unique=False)
    op.create_table(
        "vet_scores",
        sa.Column("id", sa.String(length=64), nullable=False),
        sa.Column("pass_id", sa.String(length=64), nullable=True),
        sa.Column("cow_id", sa.String(length=64), nullable=True),
        sa.Column("scored_at", sa.DateTime(), nullable=False),
        sa.Column("mobility_score", sa.Integer(), nullable=False),
        sa.Column("scorer", sa.String(), nullable=True),
        sa.ForeignKeyConstraint(["cow_id"], ["cows.id"], name=op.f("fk_vet_scores_cow_id")),
        sa.ForeignKeyConstraint(["pass_id"], ["passes.id"], name=op.f("fk_vet_scores_pass_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_vet_scores")),
    )
    op.create_index(op.f("ix_vet_scores_cow_id"), "vet_scores", ["cow_id"], unique=False)
    op.create_index(op.f("ix_vet_scores_pass_id"), "vet_scores", ["pass_id"], unique=False)
    op.create_index(
        op.f("ix_vet_scores_scored_at_id"), "vet_scores", ["scored_at", "id"], unique=False
    )
