"""Learns each camera's geometry from its stored tracks, and rescores recent passes through it.

They are rescored too when the models change, so that a cow is always compared with herself on one
scale. A moved camera learns its new view, and its hold is then released.
"""

from dataclasses import asdict, replace
from datetime import datetime
from functools import cache
from pathlib import Path

from sqlalchemy import ColumnElement, false, func, select, true
from sqlalchemy.orm import Session

from hoofwatch.calibration.holds import CAMERA_MOVED, release
from hoofwatch.calibration.queries import holds_from, is_held, open_holds
from hoofwatch.calibration.rescoring import RESCORED, gait_columns
from hoofwatch.calibration.tracks import geometry_at, geometry_of
from hoofwatch.gait.geometry import PASSES_TO_LEARN, PASSES_TO_SETTLE
from hoofwatch.gait.geometry_fit import Learner
from hoofwatch.gait.scorer import Scorer
from hoofwatch.gait.walk import GaitScore, Walk
from hoofwatch.health.updates import Wait, passes_changed
from hoofwatch.pipeline.finished import FinishedPass
from hoofwatch.pipeline.judging import through
from hoofwatch.pipeline.models import Manifest
from hoofwatch.resources import SHIPPED_MODELS
from hoofwatch.runtime.service import Service
from hoofwatch.store.passes import rows_with_ids
from hoofwatch.store.tables.calibrations import CameraCalibration, CameraView
from hoofwatch.store.tables.passes import CameraGeometry, Pass, PassTrack

PASSES_A_TURN = 100  # about a second of scoring, then one short transaction


def through_geometry(
    service: Service, session: Session, finished: FinishedPass, camera_id: str | None, at: datetime
) -> FinishedPass:
    """A new pass, scored through what its camera has learned."""
    row = geometry_at(session, camera_id, at) if finished.walk and camera_id else None
    if row is None:
        return finished
    scorer, _ = _models(service.settings.models_dir)
    return replace(through(scorer, finished, geometry_of(row)), geometry_version=row.version)


def keep_up(service: Service, camera_id: str) -> None:
    """Relearn the camera's geometry if need be, and bring its recent passes into line."""
    with service.database.read() as session:
        hold, view = (
            open_holds(session, camera_id).get(CAMERA_MOVED),
            session.get(CameraView, camera_id),
        )
        moved_at = hold.since if hold else view.since if view else None
        learned = _learned(service, session, camera_id, moved_at)
    if learned:
        with service.database.write() as session:
            last = select(func.max(CameraGeometry.version)).filter_by(camera_id=camera_id)
            learned.version = (session.scalar(last) or 0) + 1
            session.add(learned)
    _rescore_stale(service, camera_id)
    with service.database.write() as session:
        if hold := open_holds(session, camera_id).get(CAMERA_MOVED):
            row = geometry_at(session, camera_id, hold.since)
            if row and row.since == hold.since and not service.stopping.is_set():
                release(service, session, hold)


def _learned(
    service: Service, session: Session, camera_id: str, moved_at: datetime | None
) -> CameraGeometry | None:
    """The next version, if the latest passes call for one."""
    latest = session.execute(
        select(Pass.observed_at, PassTrack.packed)
        .join(PassTrack)
        .where(Pass.camera_id == camera_id, Pass.moves_state, _from(moved_at))
        .order_by(Pass.observed_at.desc())
        .limit(2 * PASSES_TO_SETTLE)
    ).all()
    if len(latest) < PASSES_TO_LEARN:
        return None
    row = geometry_at(session, camera_id, latest[0].observed_at)
    outdated = bool(row and moved_at and (row.since is None or row.since < moved_at))
    present = None if outdated else geometry_of(row)
    learner = Learner(present)
    learner.see(*(Walk.unpack(packed) for _, packed in reversed(latest)))
    # A moved camera's cows may never teach a geometry, as in a very short lane. Each pass is then
    # judged alone, which is better than through the old view.
    given_up = moved_at and (outdated or not row) and len(latest) >= PASSES_TO_SETTLE
    if learner.geometry is present and not given_up:
        return None
    since = moved_at
    if row and present:
        # More cows refine the same view. Otherwise it has changed without being noticed as a move.
        refined = present.passes < PASSES_TO_SETTLE
        since = row.since if refined else latest[:PASSES_TO_SETTLE][-1].observed_at
    parameters = learner.geometry and asdict(learner.geometry)
    return CameraGeometry(
        camera_id=camera_id, since=since, learned_at=service.clock(), parameters=parameters
    )


def _rescore_stale(service: Service, camera_id: str) -> None:
    """Cow by cow, so that no cow's passes are on two scales for long."""
    scorer, model_version = _models(service.settings.models_dir)
    with service.database.read() as session:
        view = session.get(CameraView, camera_id)
        stale: ColumnElement[bool] = false()
        # Another host may be running other models; those that the camera uses have the last word.
        if view and view.model_version != model_version:
            return
        if row := geometry_at(session, camera_id, service.clock()):
            stale = _from(row.since) & (func.coalesce(Pass.geometry_version, 0) < row.version)
        ids = session.scalars(
            select(Pass.id)
            .join(PassTrack)
            .where(Pass.camera_id == camera_id, stale | (Pass.model_version != model_version))
            .where(PassTrack.stored_at >= service.clock() - RESCORED)
            .order_by(Pass.cow_id, Pass.observed_at)
        ).all()
    for start in range(0, len(ids), PASSES_A_TURN):
        if service.stopping.is_set():
            return
        with service.database.read() as session:
            batch = Pass.id.in_(ids[start : start + PASSES_A_TURN])
            rows = session.execute(
                select(Pass, PassTrack.packed).join(PassTrack).where(batch)
            ).all()
            scores = {pass_.id: _rescored(session, scorer, pass_, packed) for pass_, packed in rows}
        with service.database.write() as session:
            changed = list(rows_with_ids(session, Pass, scores))
            for pass_ in changed:
                _store(session, pass_, *scores[pass_.id], model_version)
            session.flush()
            moved = [(p.id, p.cow_id, p.observed_at) for p in changed if p.moves_state]
            passes_changed(service, session, moved, Wait.FOR_HER_NEXT_PASS)


def _rescored(
    session: Session, scorer: Scorer, pass_: Pass, packed: bytes
) -> tuple[GaitScore, int | None]:
    row = geometry_at(session, pass_.camera_id, pass_.observed_at)
    walk = Walk.unpack(packed)
    former = GaitScore(reason=pass_.reason, traits=pass_.traits)
    return scorer.rescore(former, walk, geometry_of(row)), row.version if row else None


def _store(
    session: Session, pass_: Pass, gait: GaitScore, geometry_version: int | None, model_version: str
) -> None:
    camera_id, at, version = pass_.camera_id or "", pass_.observed_at, pass_.calibration_version
    calibration = session.get(CameraCalibration, (camera_id, version)) if version else None
    for column, value in gait_columns(gait, model_version, calibration).items():
        setattr(pass_, column, value)
    pass_.geometry_version = geometry_version
    pass_.held = (
        gait.scored and pass_.moves_state and is_held(holds_from(session, camera_id, at), at)
    )


def _from(since: datetime | None) -> ColumnElement[bool]:
    return Pass.observed_at >= since if since else true()


@cache
def _models(folder: Path | None) -> tuple[Scorer, str]:
    return Scorer.load(folder), Manifest.load(folder or SHIPPED_MODELS).version
