"""What people say and do about a cow's lameness. Each is a stored fact that can be undone."""

from datetime import datetime, timedelta
from typing import Literal

from sqlalchemy.orm import Session

from hoofwatch.health.cases import answers_to, episodes_found_on
from hoofwatch.health.edits import RowEdit
from hoofwatch.health.queries import is_listed
from hoofwatch.health.updates import cow_changed, passes_changed, settle
from hoofwatch.runtime.service import Service
from hoofwatch.store.cows import OUTDATED, HerdConflictError, ids_of, label, present_id
from hoofwatch.store.tables.base import Base
from hoofwatch.store.tables.calibrations import VetScore
from hoofwatch.store.tables.cows import Cow
from hoofwatch.store.tables.health import Answer, CowHealth, Episode, Flag, Treatment
from hoofwatch.store.tables.passes import Pass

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
    covers = [each.id for each in _episodes_of_her(edit.session, episode)]
    answer = Answer(
        episode_id=episode.id, kind=kind, made_at=edit.service.clock(), at=at, covers=covers
    )
    edit.add(answer)
    edit.record(kind, episode.cow_id, episode.cow_id)
    fact_changed(edit.service, edit.session, answer)
    settle(edit.service, edit.session)


def _episodes_of_her(session: Session, episode: Episode) -> list[Episode]:
    cow_id = episode.cow_id
    return episodes_found_on(session, ids_of(session, cow_id)) if cow_id else [episode]


def reopen(service: Service, session: Session, episode: Episode, by: str) -> None:
    """Take back "Not lame" if it ended this case, and otherwise "Seen it"."""
    if episode.state == "dismissed":
        # After a merge, the answer that ended it may have been given to her other record's alert.
        hers = _episodes_of_her(session, episode)
        if any(other.state == "open" for other in hers):
            raise HerdConflictError("She has had a newer alert since, which is still open.")
        answers = [
            answer
            for answer in answers_to(session, hers)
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


def flag_cow(
    service: Service, session: Session, cow: Cow, mobility_score: int, note: str | None, by: str
) -> Flag:
    """A person saw her lame."""
    if not cow.present:
        raise HerdConflictError(f"{label(cow)} has left the herd")
    flag = Flag(
        cow_id=cow.id,
        flagged_at=service.clock(),
        mobility_score=mobility_score,
        note=note,
        made_by=by,
    )
    edit = RowEdit(service, session, by)
    edit.add(flag)
    edit.record("flag", cow.id, cow.id)
    fact_changed(service, session, flag)
    return flag


def remove_flag(service: Service, session: Session, flag: Flag, by: str) -> None:
    edit = RowEdit(service, session, by)
    edit.remove(flag)
    edit.record("remove_flag", flag.cow_id, flag.cow_id)
    fact_changed(service, session, flag)


def fact_changed(service: Service, session: Session, row: Base) -> None:
    """Note the cow whose health depends on a row that was added, removed or put back."""
    if isinstance(row, Treatment):
        cow_changed(service, session, present_id(session, row.cow_id), row.treated_at)
    elif isinstance(row, Flag):
        cow_changed(service, session, present_id(session, row.cow_id), row.flagged_at)
    elif isinstance(row, VetScore) and row.cow_id:  # at any time on that day
        since = row.scored_at - timedelta(days=1)
        cow_changed(service, session, present_id(session, row.cow_id), since)
    elif isinstance(row, VetScore):
        with session.no_autoflush:
            if not (clip := session.get(Pass, row.pass_id)):
                raise HerdConflictError("The walk that was scored has been removed since.")
        passes_changed(service, session, [(clip.id, clip.cow_id, clip.observed_at)])
    elif isinstance(row, Answer) and (episode := session.get(Episode, row.episode_id)):
        nameless = session.get(Pass, episode.nameless_pass_id) if episode.nameless_pass_id else None
        cow_id = nameless.cow_id if nameless else episode.found_on
        since = min(row.at, episode.onset_at)
        changed = (episode.nameless_pass_id or "", cow_id and present_id(session, cow_id), since)
        passes_changed(service, session, [changed])
