"""Keeps each pass's keypoint track for a while, and for good if a person has scored the cow."""

import statistics
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime, timedelta

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from hoofwatch.calibration.rescoring import RESCORED
from hoofwatch.gait.geometry import PASSES_TO_LEARN, Geometry
from hoofwatch.gait.walk import Walk
from hoofwatch.runtime.service import Service
from hoofwatch.store.cameras import all_cameras
from hoofwatch.store.cows import present_id
from hoofwatch.store.tables.calibrations import VetScore
from hoofwatch.store.tables.passes import CameraGeometry, Pass, PassTrack

MOST_TRACKS = 30_000  # two weeks of 1,000 cows milked twice a day; about 150 MB
SAME_GAIT_WITHIN = timedelta(hours=36)  # of a score that names a cow and not a pass
_DELETED_AT_ONCE = 1000


def keep_track(session: Session, pass_id: str, walk: Walk | None, now: datetime) -> None:
    if walk:
        session.add(PassTrack(pass_id=pass_id, stored_at=now, packed=walk.pack()))


def geometry_at(session: Session, camera_id: str | None, at: datetime) -> CameraGeometry | None:
    begun = CameraGeometry.since.is_(None) | (CameraGeometry.since <= at)
    query = select(CameraGeometry).filter_by(camera_id=camera_id).where(begun)
    return session.scalar(query.order_by(CameraGeometry.version.desc()).limit(1))


def geometry_of(row: CameraGeometry | None) -> Geometry | None:
    return Geometry(**row.parameters) if row and row.parameters else None


def cameras_with_news(session: Session, looked_at: dict[str, datetime], now: datetime) -> list[str]:
    """Those with enough new tracks to look at their geometry again."""
    due = []
    for camera in all_cameras(session):
        since = looked_at.get(camera.id, now - RESCORED)
        tracks = select(PassTrack.pass_id).where(PassTrack.stored_at >= since)
        camera_of = select(Pass.camera_id).where(Pass.id == PassTrack.pass_id).scalar_subquery()
        new = tracks.where(camera_of == camera.id)  # a join would walk all the camera's passes
        if session.scalar(new.offset(PASSES_TO_LEARN - 1).limit(1)):
            due.append(camera.id)
    return due


def prune_tracks(service: Service) -> None:
    with service.database.read() as session:
        kept, oldest = people_scores(session), service.clock() - RESCORED
        newest_first = select(PassTrack.pass_id, PassTrack.stored_at).order_by(
            PassTrack.stored_at.desc()
        )
        others = [(id, at) for id, at in session.execute(newest_first) if id not in kept]
    spent = [id for place, (id, at) in enumerate(others) if place >= MOST_TRACKS or at < oldest]
    for start in range(0, len(spent), _DELETED_AT_ONCE):
        with service.database.write() as session:
            batch = spent[start : start + _DELETED_AT_ONCE]
            session.execute(delete(PassTrack).where(PassTrack.pass_id.in_(batch)))


def people_scores(session: Session) -> dict[str, list[int]]:
    """The mobility scores given to tracked passes. A score of a cow goes to her nearest one."""
    scores = defaultdict(list)
    for score in session.scalars(select(VetScore)).all():
        query, at = select(Pass.id, Pass.observed_at).join(PassTrack), score.scored_at
        if score.cow_id:
            hers = Pass.cow_id == present_id(session, score.cow_id)
            near = Pass.observed_at.between(at - SAME_GAIT_WITHIN, at + SAME_GAIT_WITHIN)
            query = query.where(hers, near)
        else:
            query = query.where(Pass.id == score.pass_id)
        if gaps := [(abs(its - at), id) for id, its in session.execute(query)]:
            scores[min(gaps)[1]].append(score.mobility_score)
    return scores


def scored_walks(session: Session) -> Iterator[tuple[Pass, int, Walk]]:
    """Each pass that people have scored, their median score, and its walk, straightened."""
    for pass_id, scores in people_scores(session).items():
        pass_ = session.get_one(Pass, pass_id)
        walk = Walk.unpack(session.get_one(PassTrack, pass_id).packed)
        geometry = geometry_of(geometry_at(session, pass_.camera_id, pass_.observed_at))
        if geometry and geometry.suits(walk):
            walk = geometry.straightened(walk)
        yield pass_, statistics.median_high(scores), walk
