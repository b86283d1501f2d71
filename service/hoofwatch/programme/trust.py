"""How far to trust a camera: its scores against a vet's, and its identities against checks."""

from datetime import datetime

import numpy as np
from pydantic import BaseModel, ConfigDict
from sqlalchemy.orm import Session

from hoofwatch.calibration.pairs import pairs_of
from hoofwatch.calibration.queries import active_calibration
from hoofwatch.gait.calibration import Agreement, Interval, agreement, interval_of
from hoofwatch.gait.mobility import LAME_FROM, SCORES, mobility_scores
from hoofwatch.programme.spot_checks import tally
from hoofwatch.store.tables.calibrations import CameraView

MOST_DISAGREEMENTS = 24


class Disagreement(BaseModel):
    score_id: str
    scorer: str | None
    scored_at: datetime
    pass_id: str
    cow_id: str | None
    vet: int
    camera: int


class Trust(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)

    table: list[list[int]]
    """Walks, by the vet's score (rows) and the camera's (columns)."""
    agreement: Agreement | None
    """Null until a vet has scored a walk that this camera scored."""
    calibrated_on: int
    """How many of those walks date from before its calibration, which flatters them."""
    disagreements: list[Disagreement]
    """The latest walks that one calls lame and the other does not, or that are two scores apart."""
    identities_checked: int
    """By spot checks, at any camera."""
    identities_right: int
    identities_interval: Interval | None
    """For the share that is right, at 95%."""


def trust_in(session: Session, camera_id: str) -> Trust:
    view = session.get(CameraView, camera_id)
    pairs = pairs_of(session, view) if view else []
    chances = np.reshape([pair.score_probabilities for pair in pairs], (-1, SCORES))
    ours, theirs = mobility_scores(chances), np.array([pair.mobility_score for pair in pairs], int)
    differ = ((ours >= LAME_FROM) != (theirs >= LAME_FROM)) | (abs(ours - theirs) > 1)
    active = active_calibration(session, camera_id)
    fitted_at = active.created_at if active and active.parameters else None
    right, wrong = tally(session)
    checked = right + wrong
    return Trust(
        table=np.bincount(SCORES * theirs + ours, minlength=SCORES**2).reshape(-1, SCORES).tolist(),
        agreement=agreement(chances, theirs, [pair.cow for pair in pairs]) if pairs else None,
        calibrated_on=sum(pair.scored_at.date() <= fitted_at.date() for pair in pairs)
        if fitted_at
        else 0,
        disagreements=[
            Disagreement(**pairs[place]._asdict(), vet=int(theirs[place]), camera=int(ours[place]))
            for place in np.flatnonzero(differ)[:MOST_DISAGREEMENTS].tolist()
        ],
        identities_checked=checked,
        identities_right=right,
        identities_interval=interval_of(right / checked, checked) if checked else None,
    )
