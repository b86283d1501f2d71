"""Fits a camera's calibration to a vet's scores, and puts it into force once it has been seen."""

from dataclasses import asdict, dataclass

from sqlalchemy.orm import Session

from hoofwatch.calibration.activating import finish_rescoring, put_in_force
from hoofwatch.calibration.effects import Effect, effect_of
from hoofwatch.calibration.holds import CAMERA_MOVED, NEW_MODEL, lift, uncalibrate
from hoofwatch.calibration.pairs import moved_at, pairs_of
from hoofwatch.calibration.queries import active_calibration, add_calibration, open_holds
from hoofwatch.calibration.rescoring import curve_of
from hoofwatch.errors import InputError
from hoofwatch.gait.calibration import (
    MIN_SCORES,
    Agreement,
    Calibration,
    agreement,
    doubt_about,
    fit_calibration,
    held_out_probabilities,
)
from hoofwatch.health.updates import catch_up
from hoofwatch.runtime.service import Service
from hoofwatch.store.tables.calibrations import CameraCalibration, CameraView, Hold


@dataclass(frozen=True)
class Preview:
    cows: int
    """How many different cows the vet's scores cover."""
    before: Agreement
    after: Agreement
    """Each cow under a calibration fitted without her."""
    effect: Effect
    doubt: str | None = None
    """Why scores would stay provisional. Null if `after` shows that the camera can be trusted."""


def propose(service: Service, camera_id: str) -> CameraCalibration:
    """Store a new version with its preview. It changes nothing until it is activated."""
    with service.database.read() as session:
        view = _view_of(session, camera_id)
        pairs = pairs_of(session, view)
        cows = [pair.cow for pair in pairs]
        if len(set(cows)) < MIN_SCORES:
            raise InputError(
                f"calibrating takes a vet's scores of at least {MIN_SCORES} cows that this camera, "
                f"where it is now, scored within a day of the vet; there are {len(set(cows))}"
            )
        raw = [pair.raw_probabilities for pair in pairs]
        scores = [pair.mobility_score for pair in pairs]
        present = curve_of(active_calibration(session, camera_id)) or Calibration()
        curve = fit_calibration(raw, scores, cows)
        after = agreement(held_out_probabilities(raw, scores, cows), scores, cows)
        preview = Preview(
            cows=len(set(cows)),
            before=agreement([present.apply(walk) for walk in raw], scores, cows),
            after=after,
            doubt=doubt_about(after),
            effect=effect_of(
                service, session, camera_id, _answered_holds(session, camera_id), curve
            ),
        )
    with service.database.write() as session:
        calibration = add_calibration(session, camera_id, view.model_version, service.clock())
        calibration.parameters = curve.model_dump(mode="json")
        calibration.preview = asdict(preview)
        calibration.verified = preview.doubt is None
    return calibration


def activate(service: Service, camera_id: str, version: int) -> CameraCalibration:
    """Rescore recent passes. Each cow's events wait for her next pass."""
    with service.database.write() as session:
        calibration = session.get_one(CameraCalibration, (camera_id, version))
        if calibration.active:
            return calibration
        view = _view_of(session, camera_id)
        view.since = moved_at(session, view)  # no earlier pass is rescored
        if view.since and calibration.created_at < view.since:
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
