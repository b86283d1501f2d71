"""The cows that need a trim now."""

from datetime import date, datetime, tzinfo

from pydantic import BaseModel, ConfigDict
from sqlalchemy.orm import Session

from hoofwatch.health.queries import ListedCase, cases, evidence_of
from hoofwatch.herd.calendar import farm_day
from hoofwatch.herd.rules import State
from hoofwatch.programme.visits import NO_VISIT, FootSeen, LastVisit, last_visits
from hoofwatch.settings import Settings
from hoofwatch.store.media import media_url
from hoofwatch.store.tables.passes import Pass


class TrimLine(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)

    cow_id: str | None
    """Null for a very lame cow that was not recognised: find her by her picture."""
    number: str | None
    tag: str | None
    name: str | None
    group: str | None
    state: State
    mobility_score: int
    provisional: bool
    onset_on: date
    reasons: list[str]
    last_trim_on: date | None
    last_trim_foot: str | None
    last_trim_finding: str | None
    """The gravest of `last_trim`."""
    seen_at: datetime | None
    """The time of the pass that shows her, if one does."""
    pass_id: str | None
    picture_url: str | None
    last_trim: list[FootSeen]
    """Every foot of her last visit."""


def trim_list(session: Session, settings: Settings, now: datetime) -> list[TrimLine]:
    """Today's cases, in the same order."""
    listed, zone = cases(session, now), settings.timezone
    shown = evidence_of(session, listed)
    visits = last_visits(session, (case.cow.id for case in listed if case.cow), zone)
    return [
        _line(
            case,
            shown.get(case.episode.shown_by),
            visits.get(case.episode.cow_id or "", NO_VISIT),
            zone,
        )
        for case in listed
    ]


def _line(case: ListedCase, shown: Pass | None, visit: LastVisit, zone: tzinfo) -> TrimLine:
    episode, (trimmed_on, feet) = case.episode, visit
    return TrimLine(
        cow_id=episode.cow_id,
        **{name: getattr(case.cow, name, None) for name in ("number", "tag", "name", "group")},
        state=case.state,
        mobility_score=episode.mobility_score,
        provisional=episode.provisional,
        onset_on=farm_day(episode.onset_at, zone),
        reasons=episode.reasons,
        last_trim_on=trimmed_on,
        last_trim_foot=feet[0].foot if feet else None,
        last_trim_finding=feet[0].finding if feet else None,
        last_trim=feet,
        seen_at=shown.observed_at if shown else None,
        pass_id=episode.shown_by,
        picture_url=media_url(shown.picture) if shown else None,
    )
