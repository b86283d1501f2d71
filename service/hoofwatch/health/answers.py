"""What people say and do about a cow's lameness. Each is a stored fact that can be undone."""

from datetime import datetime, timedelta
from typing import Literal

from sqlalchemy.orm import Session

from hoofwatch.errors import InputError
from hoofwatch.health.cases import answers_to, episodes_found_on
from hoofwatch.health.edits import RowEdit
from hoofwatch.health.queries import episodes_of, is_listed
from hoofwatch.health.updates import cow_changed, passes_changed, settle
from hoofwatch.herd.treatments import Finding, Foot
from hoofwatch.runtime.service import Service
from hoofwatch.store.cows import OUTDATED, HerdConflictError, ids_of, present_id
from hoofwatch.store.tables.base import Base
from hoofwatch.store.tables.health import Answer, CowHealth, Episode, Treatment
from hoofwatch.store.tables.passes import Pass

CLOCK_SLACK = timedelta(minutes=10)
DATED_WITHIN = timedelta(days=1)  # a trim that is written down later has a day, but no true time

ENDINGS = {
    "recovered": "she has recovered",
    "dismissed": "it has been marked not lame",
    "retracted": "it has been withdrawn",
    "lapsed": "she is no longer seen",
}


def refuse_if_outdated(service: Service, session: Session, episode: Episode, revision: int) -> None:
    """For an answer from a page that showed this `revision` of the alert."""
    health = session.get(CowHealth, episode.cow_id) if episode.cow_id else None
    if revision != episode.revision:
        what = ENDINGS.get(episode.state, "the alert has changed")
    elif episode.state == "open" and not is_listed(health, service.clock()):
        what = "she has been trimmed, or is walking well again"
    else:
        return
    raise HerdConflictError(f"{OUTDATED}, {what}.")


def acknowledge(service: Service, session: Session, episode: Episode, by: str) -> None:
    """It has been seen. She stays on the list until she is treated or mends."""
    if not episode.acknowledged_at:
        at = episode.worsened_at or episode.detected_at
        _answer(RowEdit(service, session, by), episode, "acknowledge", at)


def dismiss(service: Service, session: Session, episode: Episode, by: str) -> None:
    """She is not lame. How she walks now becomes her usual, so only a decline alerts again."""
    if episode.state != "dismissed":
        at = max(service.clock(), episode.worsened_at or episode.detected_at)
        _answer(RowEdit(service, session, by), episode, "dismiss", at)


def _answer(
    edit: RowEdit, episode: Episode, kind: Literal["acknowledge", "dismiss"], at: datetime
) -> None:
    if episode.state != "open":
        raise HerdConflictError(f"This alert is over: {ENDINGS[episode.state]}.")
    edit.add(
        answer := Answer(episode_id=episode.id, kind=kind, made_at=edit.service.clock(), at=at)
    )
    edit.record(kind, episode.cow_id, episode.cow_id)
    fact_changed(edit.service, edit.session, answer)
    settle(edit.service, edit.session)


def reopen(service: Service, session: Session, episode: Episode, by: str) -> None:
    """Take back "Not lame" if it ended this case, and otherwise "Seen it"."""
    if episode.state == "dismissed":
        # After a merge, the answer that ended it may have been given to her other record's alert.
        hers = episodes_found_on(session, ids_of(session, episode.cow_id)) if episode.cow_id else []
        if any(other.state == "open" for other in hers):
            raise HerdConflictError("She has had a newer alert since, which is still open.")
        answers = [
            answer
            for answer in answers_to(session, hers or [episode])
            if answer.kind == "dismiss"
            and (answer.episode_id == episode.id or answer.at == episode.ended_at)
        ]
    elif episode.state == "open":
        answers = [each for each in answers_to(session, [episode]) if each.kind == "acknowledge"]
    else:
        raise HerdConflictError(f"This alert is over: {ENDINGS[episode.state]}.")
    edit = RowEdit(service, session, by)
    for answer in answers:
        edit.remove(answer)
        fact_changed(service, session, answer)
    if answers:
        edit.record("reopen", episode.cow_id, episode.cow_id)
    settle(service, session)


def record_treatment(
    service: Service,
    session: Session,
    cow_id: str,
    treated_at: datetime,
    foot: Foot | None,
    finding: Finding,
    note: str | None,
    by: str,
) -> Treatment:
    now = service.clock()
    if treated_at > now + CLOCK_SLACK:
        raise InputError("treated_at: that time is in the future")
    trim = Treatment(
        cow_id=cow_id, treated_at=treated_at, foot=foot, finding=finding, note=note, recorded_at=now
    )
    for episode in episodes_of(session, cow_id):
        if episode.onset_at - DATED_WITHIN <= treated_at <= (episode.ended_at or treated_at):
            trim.episode_id, trim.case_proven_at = episode.id, episode.detected_at
    edit = RowEdit(service, session, by)
    edit.add(trim)
    edit.record("trim", cow_id, cow_id, _finding(trim))
    fact_changed(service, session, trim)
    return trim


def remove_treatment(service: Service, session: Session, trim: Treatment, by: str) -> None:
    edit = RowEdit(service, session, by)
    edit.remove(trim)
    edit.record("remove_trim", trim.cow_id, trim.cow_id, _finding(trim))
    fact_changed(service, session, trim)


def _finding(trim: Treatment) -> str:
    return f"{trim.finding.replace('_', ' ')} {trim.foot or ''}".strip()


def fact_changed(service: Service, session: Session, row: Base) -> None:
    """Note the cow whose health depends on a row that was added, removed or put back."""
    if isinstance(row, Treatment):
        cow_changed(service, session, present_id(session, row.cow_id), row.treated_at)
    elif isinstance(row, Answer) and (episode := session.get(Episode, row.episode_id)):
        nameless = session.get(Pass, episode.nameless_pass_id) if episode.nameless_pass_id else None
        cow_id = nameless.cow_id if nameless else episode.found_on
        since = min(row.at, episode.onset_at)
        changed = (episode.nameless_pass_id or "", cow_id and present_id(session, cow_id), since)
        passes_changed(service, session, [changed])
