"""Removes stored passes, or gives them another time or camera, and keeps the record true."""

from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta

from sqlalchemy import delete, event, select, update
from sqlalchemy.orm import Session

from hoofwatch.calibration.queries import active_calibration, holds_from, is_held
from hoofwatch.calibration.rescoring import score_columns, standing_columns
from hoofwatch.cows.corrections import has_only
from hoofwatch.cows.flanks import flank_of, move_flank
from hoofwatch.cows.herd import set_details
from hoofwatch.health.announcing import announce
from hoofwatch.health.updates import PAUSE_S, catch_up, passes_changed, settle
from hoofwatch.runtime.service import Service
from hoofwatch.store.passes import rows_with_ids
from hoofwatch.store.tables.calibrations import VetScore
from hoofwatch.store.tables.cows import Cow
from hoofwatch.store.tables.gallery import Sighting
from hoofwatch.store.tables.health import Answer, Episode
from hoofwatch.store.tables.passes import Pass
from hoofwatch.store.tables.tags import TagRead

PASSES_A_TURN = 100


def retime_passes(
    service: Service,
    session: Session,
    recording_id: str,
    camera_id: str | None,
    recorded_at: datetime | None,
) -> None:
    """Call `health.updates.catch_up` once it has committed, since many cows may change."""
    passes = session.scalars(select(Pass).filter_by(recording_id=recording_id)).all()
    calibration = active_calibration(session, camera_id)
    note_passes(service, session, passes)
    for pass_ in passes:
        if camera_id != pass_.camera_id:
            raw = pass_.raw_probabilities
            scores = score_columns([raw], calibration)[0] if raw else {}
            for name, value in (
                scores | standing_columns(pass_.model_version, calibration)
            ).items():
                setattr(pass_, name, value)
        if recorded_at:
            pass_.observed_at = recorded_at + timedelta(seconds=pass_.start_s)
        pass_.camera_id, pass_.rise = camera_id, None
        pass_.moves_state = bool(camera_id and recorded_at)
    mark_held(session, passes)
    note_passes(service, session, passes)
    times = {pass_.id: pass_.observed_at for pass_ in passes}
    theirs = select(VetScore).join(Pass).where(Pass.recording_id == recording_id)
    for score in session.scalars(theirs):
        score.scored_at = times[str(score.pass_id)]


def note_passes(service: Service, session: Session, passes: Iterable[Pass]) -> None:
    passes_changed(service, session, [(each.id, each.cow_id, each.observed_at) for each in passes])


def mark_held(session: Session, passes: Sequence[Pass]) -> None:
    """For passes that have only now got their camera or their time."""
    since = min((pass_.observed_at for pass_ in passes), default=None)
    cameras = {pass_.camera_id for pass_ in passes}
    holds = {each: holds_from(session, each, since) if each and since else [] for each in cameras}
    for pass_ in passes:
        counts = pass_.moves_state and pass_.mobility_score is not None
        pass_.held = counts and is_held(holds[pass_.camera_id], pass_.observed_at)


def remove_passes(service: Service, pass_ids: Sequence[str]) -> None:
    """For good, with their pictures and clips. Alerts that rested on them are retracted."""
    with service.database.write() as session:
        _set_aside(service, session, list(rows_with_ids(session, Pass, pass_ids)))
    catch_up(service)
    for start in range(0, len(pass_ids), PASSES_A_TURN):
        if start:
            service.stopping.wait(PAUSE_S)
        with service.database.write() as session:
            passes = list(rows_with_ids(session, Pass, pass_ids[start : start + PASSES_A_TURN]))
            delete_passes(service, session, passes)


def _set_aside(service: Service, session: Session, passes: Sequence[Pass]) -> None:
    """They stop counting, all at once, so receivers hear only the net result."""
    note_passes(service, session, [pass_ for pass_ in passes if pass_.moves_state])
    for pass_ in passes:
        pass_.moves_state = False


def replace_stubs(
    service: Service, session: Session, stubs: Sequence[Pass], whole: Pass
) -> Cow | None:
    """Hand what rests on parts of a walk over to the whole of it, before that is identified.

    Returns the cow that a person said they were, if any.
    """
    if not stubs:
        return None
    ids = [stub.id for stub in stubs]
    named = next((stub.cow_id for stub in stubs if stub.vouched), None)
    alert = select(Episode).where(Episode.nameless_pass_id.in_(ids)).order_by(Episode.found_at)
    if episode := session.scalar(alert):
        episode.nameless_pass_id = whole.id
        note_passes(service, session, [whole])
    for table in (VetScore, TagRead):
        session.execute(update(table).where(table.pass_id.in_(ids)).values(pass_id=whole.id))
    _set_aside(service, session, stubs)
    for stub in stubs:
        stub.camera_id = stub.recording_id = None  # or she would seem to be in the picture twice
    return session.get(Cow, named) if named else None


def delete_passes(service: Service, session: Session, passes: Sequence[Pass]) -> None:
    """Passes that have been set aside. An unnamed cow that had no others leaves the herd."""
    if not passes:
        return
    ids = [pass_.id for pass_ in passes]
    settle(service, session)
    for episode in session.scalars(select(Episode).where(Episode.pass_id.in_(ids))).all():
        announce(service, session, [episode])  # in case its retraction is being held back
        session.execute(delete(Answer).filter_by(episode_id=episode.id))
        session.delete(episode)
    session.execute(update(TagRead).where(TagRead.pass_id.in_(ids)).values(pass_id=None))
    for table in (VetScore, Sighting):
        session.execute(delete(table).where(table.pass_id.in_(ids)))
    for pass_ in passes:
        if flank := flank_of(session, pass_.id):
            move_flank(session, flank, None)
            session.delete(flank)
    cows = {session.get_one(Cow, pass_.cow_id) for pass_ in passes if pass_.cow_id}
    media = [service.media.find(name) for pass_ in passes for name in (pass_.picture, pass_.clip)]
    session.execute(delete(Pass).where(Pass.id.in_(ids)))
    for cow in cows:
        if has_only(session, cow, []):
            set_details(service, session, cow, {"status": "left"})

    @event.listens_for(session, "after_commit")
    def delete_media(_: Session) -> None:
        for path in filter(None, media):
            path.unlink(missing_ok=True)
