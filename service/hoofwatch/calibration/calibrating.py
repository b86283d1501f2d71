"""Fits a camera's calibration to a vet's scores, and puts it into force once it has been seen."""

from dataclasses import asdict, dataclass
from datetime import datetime, timedelta

from sqlalchemy import Select, select
from sqlalchemy.orm import Session

from hoofwatch.calibration.activating import finish_rescoring, put_in_force
from hoofwatch.calibration.effects import Effect, effect_of
from hoofwatch.calibration.holds import CAMERA_MOVED, NEW_MODEL, lift, uncalibrate
from hoofwatch.calibration.queries import active_calibration, add_calibration, open_holds
from hoofwatch.calibration.rescoring import curve_of
from hoofwatch.errors import InputError
from hoofwatch.gait.calibration import (
    MIN_SCORES,
    Agreement,
    Calibration,
    agreement,
    fit_calibration,
    held_out_probabilities,
)
from hoofwatch.health.updates import catch_up
from hoofwatch.runtime.service import Service
from hoofwatch.store.cows import present_id
from hoofwatch.store.passes import IS_SCORED
from hoofwatch.store.tables.calibrations import CameraCalibration, CameraView, Hold, VetScore
from hoofwatch.store.tables.passes import Pass

SAME_GAIT_WITHIN = timedelta(hours=36)  # of noon on the day that the vet scored her
MOST_SCORES = 2000  # the latest; more would add nothing to five parameters


@dataclass(frozen=True)
class Preview:
    cows: int
    """How many different cows the vet's scores cover."""
    before: Agreement
    after: Agreement
    """Each cow under a calibration fitted without her."""
    effect: Effect


def propose(service: Service, camera_id: str) -> CameraCalibration:
    """Store a new version with its preview. It changes nothing until it is activated."""
    with service.database.read() as session:
        view = _view_of(session, camera_id)
        pairs = _pairs(session, view)
        cows = [pass_.cow_id or pass_.id for pass_, _ in pairs]
        if len(set(cows)) < MIN_SCORES:
            raise InputError(
                f"calibrating takes a vet's scores of at least {MIN_SCORES} cows that this camera, "
                f"where it is now, scored within a day of the vet; there are {len(set(cows))}"
            )
        raw = [pass_.raw_probabilities or [] for pass_, _ in pairs]
        scores = [score for _, score in pairs]
        present = curve_of(active_calibration(session, camera_id)) or Calibration()
        curve = fit_calibration(raw, scores)
        preview = Preview(
            cows=len(set(cows)),
            before=agreement([present.apply(walk) for walk in raw], scores),
            after=agreement(held_out_probabilities(raw, scores, cows), scores),
            effect=effect_of(
                service, session, camera_id, _answered_holds(session, camera_id), curve
            ),
        )
    with service.database.write() as session:
        calibration = add_calibration(session, camera_id, view.model_version, service.clock())
        calibration.parameters = curve.model_dump(mode="json")
        calibration.preview = asdict(preview)
    return calibration


def activate(service: Service, camera_id: str, version: int) -> CameraCalibration:
    """Rescore recent passes. Each cow's events wait for her next pass."""
    with service.database.write() as session:
        calibration = session.get_one(CameraCalibration, (camera_id, version))
        if calibration.active:
            return calibration
        view = _view_of(session, camera_id)
        view.since = moved_at = _moved_at(session, view)  # no earlier pass is rescored
        if moved_at and calibration.created_at < moved_at:
            raise InputError(f"calibration {version} dates from before the camera was moved")
        put_in_force(service, session, calibration)
    finish_rescoring(service)
    with service.database.write() as session:  # only now, so that their old scores never count
        for hold in _answered_holds(session, camera_id):
            lift(service, session, hold)
    catch_up(service)
    return calibration


def deactivate(service: Service, camera_id: str) -> None:
    """Go back to the scorer's own, provisional, scores."""
    with service.database.write() as session:
        if curve_of(active_calibration(session, camera_id)):
            uncalibrate(service, session, camera_id)
    finish_rescoring(service)


def _view_of(session: Session, camera_id: str) -> CameraView:
    if view := session.get(CameraView, camera_id):
        return view
    raise InputError("this camera has not scored a pass yet, so there is nothing to calibrate")


def _answered_holds(session: Session, camera_id: str) -> list[Hold]:
    """A vet's check of the new view, or the new model, is what these were waiting for."""
    holds = open_holds(session, camera_id)
    return [holds[cause] for cause in (CAMERA_MOVED, NEW_MODEL) if cause in holds]


def _moved_at(session: Session, view: CameraView) -> datetime | None:
    hold = open_holds(session, view.camera_id).get(CAMERA_MOVED)
    return hold.since if hold else view.since


def _pairs(session: Session, view: CameraView) -> list[tuple[Pass, int]]:
    """Each vet's score with the pass that it judged, or else with her pass nearest in time."""
    passes = select(Pass).where(IS_SCORED, Pass.model_version == view.model_version)
    scores = select(VetScore).order_by(VetScore.scored_at.desc(), VetScore.id)
    if moved_at := _moved_at(session, view):
        passes = passes.where(Pass.observed_at >= moved_at)
        scores = scores.where(VetScore.scored_at >= moved_at - SAME_GAIT_WITHIN)
    pairs = []
    for score in session.scalars(scores.limit(4 * MOST_SCORES)).all():
        # Sifted here, so that the database looks passes up by cow and never by camera.
        near = [p for p in _judged(session, passes, score) if p.camera_id == view.camera_id]
        if near:
            nearest = min(near, key=lambda pass_: abs(pass_.observed_at - score.scored_at))
            pairs.append((nearest, score.mobility_score))
        if len(pairs) == MOST_SCORES:
            break
    return pairs


def _judged(session: Session, passes: Select[Pass], score: VetScore) -> list[Pass]:
    if score.cow_id is None:
        return list(session.scalars(passes.where(Pass.id == score.pass_id)))
    at = score.scored_at
    near = Pass.observed_at.between(at - SAME_GAIT_WITHIN, at + SAME_GAIT_WITHIN)
    hers = Pass.cow_id == present_id(session, score.cow_id)
    return list(session.scalars(passes.where(hers, near, Pass.moves_state)))
