"""Pairs a vet's scores with the passes that they can be compared with."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session

from hoofwatch.calibration.holds import CAMERA_MOVED
from hoofwatch.calibration.queries import open_holds
from hoofwatch.store.cows import present_id
from hoofwatch.store.listing import EARLIEST
from hoofwatch.store.passes import IS_SCORED
from hoofwatch.store.tables.calibrations import CameraView, VetScore
from hoofwatch.store.tables.cows import Cow
from hoofwatch.store.tables.passes import Pass

SAME_GAIT_WITHIN = timedelta(hours=36)  # of noon on the day that the vet scored her
MOST_SCORES = 1000  # the latest; more would add nothing to five parameters

_SCORE = (VetScore.id, VetScore.mobility_score, VetScore.scorer, VetScore.scored_at)
_PASS: tuple[Any, ...] = (Pass.id, Pass.cow_id, Pass.raw_probabilities, Pass.score_probabilities)


class Pair(NamedTuple):
    score_id: str
    mobility_score: int  # the vet's
    scorer: str | None
    scored_at: datetime
    pass_id: str
    cow_id: str | None
    raw_probabilities: list[float]
    score_probabilities: list[float]

    @property
    def cow(self) -> str:
        """A pass with no cow is taken for a cow of its own."""
        return self.cow_id or self.pass_id


def moved_at(session: Session, view: CameraView) -> datetime | None:
    hold = open_holds(session, view.camera_id).get(CAMERA_MOVED)
    return hold.since if hold else view.since


def comparable(session: Session, view: CameraView) -> ColumnElement[bool]:
    """Of a camera's passes, those that its present model scored, from where it now stands."""
    since = moved_at(session, view) or EARLIEST
    return IS_SCORED & (Pass.model_version == view.model_version) & (Pass.observed_at >= since)


def pairs_of(session: Session, view: CameraView) -> list[Pair]:
    """Each score with the pass that it judged, or else her pass nearest in time. Newest first."""
    # Adding "" makes the database look passes up by id or by cow, and never by camera.
    usable = comparable(session, view) & (Pass.camera_id + "" == view.camera_id)
    newest = select(*_SCORE).order_by(VetScore.scored_at.desc(), VetScore.id).limit(MOST_SCORES)
    of_clips = newest.add_columns(*_PASS).join_from(VetScore, Pass).where(usable)
    pairs = [Pair(*row) for row in session.execute(of_clips)]
    of_cows = newest.add_columns(VetScore.cow_id).where(VetScore.cow_id.is_not(None))
    by_day = defaultdict(list)
    for score in session.execute(of_cows):
        by_day[score.scored_at].append(score)
    for noon, scores in by_day.items():
        pairs += _with_nearest(session, usable, noon, scores)
    return sorted(pairs, key=lambda pair: (pair.scored_at, pair.score_id), reverse=True)[
        :MOST_SCORES
    ]


def _with_nearest(
    session: Session, usable: ColumnElement[bool], noon: datetime, scores: Sequence[Any]
) -> Iterator[Pair]:
    now_called = _present_ids(session, {score.cow_id for score in scores})
    near = Pass.observed_at.between(noon - SAME_GAIT_WITHIN, noon + SAME_GAIT_WITHIN)
    theirs = select(Pass.cow_id, Pass.id, Pass.observed_at).where(usable, near, Pass.moves_state)
    walks = session.execute(theirs.where(Pass.cow_id.in_(set(now_called.values()))))
    furthest_first = sorted(walks, key=lambda walk: (abs(walk[2] - noon), walk[1]), reverse=True)
    nearest = {cow_id: pass_id for cow_id, pass_id, _ in furthest_first}
    chosen = select(*_PASS).where(Pass.id.in_(nearest.values()))
    passes = {row.cow_id: row for row in session.execute(chosen)}
    for *score, cow_id in scores:
        if walk := passes.get(now_called[cow_id]):
            yield Pair(*score, *walk)


def _present_ids(session: Session, cow_ids: set[str]) -> dict[str, str]:
    merged = select(Cow.id).where(Cow.id.in_(cow_ids), Cow.merged_into.is_not(None))
    return {id: id for id in cow_ids} | {
        id: present_id(session, id) for id in session.scalars(merged).all()
    }
