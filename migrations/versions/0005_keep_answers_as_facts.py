"""Keep answers as facts"""

import math
import secrets
from datetime import UTC, datetime, timedelta

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

CAUSES = {
    "walking worse than she usually does": "rise",
    "severely lame": "severe",
    "sharply worse since her trim": "worse_after_trim",
}


def upgrade() -> None:
    _add_tables()
    _add_columns()
    tables = sa.MetaData()
    tables.reflect(op.get_bind())
    _fill_episodes(tables.tables)
    _fill_evidence(tables.tables)
    _fill_rechecks(tables.tables)
    op.drop_column("episodes", "dismissed_at")
    op.drop_index("ix_cow_weeks_week_group_mobility_score", "cow_weeks")
    _index("cow_weeks", "week", "group", "evidence", "mobility_score")


def _index(table: str, *columns: str) -> None:
    op.create_index(f"ix_{table}_{'_'.join(columns)}", table, list(columns))


def _add_tables() -> None:
    op.create_table(
        "answers",
        sa.Column("id", sa.String(64), nullable=False),
        sa.Column("episode_id", sa.String(), nullable=False),
        sa.Column("kind", sa.String(), nullable=False),
        sa.Column("made_at", sa.DateTime(), nullable=False),
        sa.Column("at", sa.DateTime(), nullable=False),
        sa.Column("covers", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_answers"),
    )
    _index("answers", "episode_id")
    op.create_table(
        "pending_updates",
        sa.Column("cow_id", sa.String(64), nullable=False),
        sa.Column("since", sa.DateTime()),
        sa.Column("announce_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(["cow_id"], ["cows.id"], name="fk_pending_updates_cow_id"),
        sa.PrimaryKeyConstraint("cow_id", name="pk_pending_updates"),
    )


def _add_columns() -> None:
    now = f"{datetime.now(UTC):%Y-%m-%d %H:%M:%S.%f}"
    texts = ("latest_pass_id", "found_on", "nameless_pass_id", "replaced_by", "told_cause")
    added = {
        "episodes": [
            *(sa.Column(name, sa.String()) for name in texts),
            sa.Column("cause", sa.String(), nullable=False, server_default="lame"),
            sa.Column("changed_at", sa.DateTime(), nullable=False, server_default=now),
            sa.Column("found_at", sa.DateTime()),
            sa.Column("void", sa.Boolean(), nullable=False, server_default=sa.false()),
            sa.Column("told_cow", sa.JSON()),
        ],
        "treatments": [
            sa.Column("recorded_at", sa.DateTime()),
            sa.Column("episode_id", sa.String()),
            sa.Column("case_proven_at", sa.DateTime()),
        ],
        "cow_health": [
            sa.Column("evidence", sa.Integer(), nullable=False, server_default="0"),
            sa.Column("recheck_at", sa.DateTime()),
        ],
        "cow_days": [sa.Column("evidence", sa.Integer(), nullable=False, server_default="0")],
        "cow_weeks": [sa.Column("evidence", sa.Integer())],
        "corrections": [sa.Column("detail", sa.String())],
    }
    for table, columns in added.items():
        for column in columns:
            op.add_column(table, column)
    _index("episodes", "found_on")
    _index("episodes", "nameless_pass_id")


def _fill_episodes(tables) -> None:
    """Receivers are taken to know each cow as she is now, so upgrading sends nothing."""
    connection, episodes = op.get_bind(), tables["episodes"]
    passes, sightings, trims = tables["passes"], tables["sightings"], tables["treatments"]
    cows = {
        cow.id: {"id": cow.id, "number": cow.number, "tag": cow.tag}
        for cow in connection.execute(sa.select(tables["cows"]))
    }
    # A nameless alert's pass used to be marked as a person's word as soon as it got any cow.
    guesses = sa.select(passes.c.id).join(sightings, sightings.c.pass_id == passes.c.id)
    guesses = guesses.where(passes.c.vouched, sightings.c.method != "farmer")
    guessed = set(connection.scalars(guesses))
    op.execute(passes.update().where(passes.c.id.in_(guesses)).values(vouched=False))
    for old in connection.execute(sa.select(episodes)).all():
        cause = CAUSES.get(old.reasons[0], "lame")
        nameless = old.cow_id is None or old.pass_id in guessed
        guessed.discard(old.pass_id)
        values = {
            "cause": cause,
            "found_at": old.detected_at,
            "found_on": None if nameless else old.cow_id,
            "nameless_pass_id": old.pass_id if nameless else None,
        }
        if old.told and old.cow_id:
            values |= {"told_cow": cows[old.cow_id], "told_cause": cause}
        op.execute(episodes.update().where(episodes.c.id == old.id).values(values))
        for kind, made_at, at in (
            ("acknowledge", old.acknowledged_at, old.worsened_at or old.detected_at),
            ("dismiss", old.dismissed_at, old.dismissed_at),
        ):
            if made_at:
                answer = {"episode_id": old.id, "kind": kind, "made_at": made_at, "at": at}
                answer["covers"] = [old.id]
                op.execute(tables["answers"].insert().values(id=secrets.token_hex(10), **answer))
        if old.state != "retracted":
            during = trims.c.treated_at.between(old.onset_at, old.ended_at or datetime.max)  # noqa: DTZ901
            hers = trims.update().where(trims.c.cow_id == old.cow_id, during)
            op.execute(hers.values(episode_id=old.id))


def _fill_evidence(tables) -> None:
    """From each day's stored chance of lameness, which in a case was raised by 1.15 in log-odds."""
    days, weeks, episodes = tables["cow_days"], tables["cow_weeks"], tables["episodes"]

    def evidence(raised_by: float):
        # Steps of 0.5 in a log likelihood ratio, which is 1.7 times the log-odds above -1.1.
        tops = {step: (step + 0.5) * 0.5 / 1.7 - 1.1 + raised_by for step in range(-14, 14)}
        chance = days.c.lameness_probability
        steps = [(chance < 1 / (1 + math.exp(-top)), step) for step, top in tops.items()]
        return sa.case(*steps, else_=14)

    in_case = sa.exists().where(
        episodes.c.cow_id == days.c.cow_id,
        episodes.c.state != "retracted",
        sa.func.date(episodes.c.detected_at) <= days.c.day,
        episodes.c.ended_at.is_(None) | (sa.func.date(episodes.c.ended_at) > days.c.day),
    )
    op.execute(days.update().values(evidence=sa.case((in_case, evidence(1.15)), else_=evidence(0))))

    def last_day(of, *conditions):
        hers = sa.select(days.c.evidence).where(days.c.cow_id == of.c.cow_id, *conditions)
        return sa.func.coalesce(hers.order_by(days.c.day.desc()).limit(1).scalar_subquery(), 0)

    op.execute(tables["cow_health"].update().values(evidence=last_day(tables["cow_health"])))
    is_sqlite = op.get_bind().dialect.name == "sqlite"
    sunday = sa.func.date(weeks.c.week, "+6 days") if is_sqlite else weeks.c.week + 6
    scored = weeks.update().where(weeks.c.mobility_score.is_not(None))
    op.execute(scored.values(evidence=last_day(weeks, days.c.day <= sunday)))


def _fill_rechecks(tables) -> None:
    """A trimmed case returns to the list 14 days after the trim, unless she is mending."""
    connection, health, weeks = op.get_bind(), tables["cow_health"], tables["cow_weeks"]
    recovering = sa.select(health.c.cow_id).where(health.c.last_state == "recovering")
    for cow_id in connection.scalars(recovering).all():
        hers = sa.select(weeks.c.course).where(weeks.c.cow_id == cow_id)
        course = connection.scalar(hers.order_by(weeks.c.ends_at.desc()).limit(1))
        if course and course["trimmed_at"] and not course["spell"]["mending_since"]:
            trimmed_at = datetime.fromisoformat(course["trimmed_at"]).astimezone(UTC)
            recheck_at = trimmed_at.replace(tzinfo=None) + timedelta(days=14)
            op.execute(
                health.update().where(health.c.cow_id == cow_id).values(recheck_at=recheck_at)
            )
