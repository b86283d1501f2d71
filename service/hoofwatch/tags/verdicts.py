"""What follows when a tag is paired with a pass: an identity, a name for a coat, or a conflict."""

from collections.abc import Collection, Mapping
from functools import cache, partial

import numpy as np
from sqlalchemy import Select, select
from sqlalchemy.orm import Session

from hoofwatch.coat.descriptor import Coat
from hoofwatch.cows import gallery
from hoofwatch.cows.coat_index import coat_of, coats_of, index_of
from hoofwatch.cows.corrections import merge, merge_cows
from hoofwatch.cows.edits import Edit, was_overruled, were_parted
from hoofwatch.cows.flanks import flank_of, gallery_of
from hoofwatch.cows.herd import set_details
from hoofwatch.cows.identify import take_back
from hoofwatch.cows.matching import SURE, Likeness, is_plain
from hoofwatch.cows.moving import move_passes
from hoofwatch.herd.milkings import MILKING
from hoofwatch.runtime.service import Service
from hoofwatch.store.cows import IS_PRESENT, cow_with_tag, label, new_cow
from hoofwatch.store.problems import open_problems, raise_problem
from hoofwatch.store.tables.cows import Cow
from hoofwatch.store.tables.gallery import Flank, Sighting
from hoofwatch.store.tables.passes import Pass
from hoofwatch.store.tables.tags import TagRead
from hoofwatch.store.tags import TAG_CONFLICT, settle_conflicts
from hoofwatch.tags.delays import VOTES_COUNTED, agreed_tag, is_shared

TAGGED_WALKS_KNOWN = 3  # this many passes with her tag show her coat, even with no gallery
# The most that a coat may count for or against a tag. A tag must be able to show a conflict.
ODDS_FOR, ODDS_AGAINST = 1000.0, 1 / 10
BY_ELIMINATION = ("tag", "roll_call")  # the methods that did not need a sure coat


def is_settled(session: Session, read: TagRead) -> bool:
    """Whether a read has a pass, and pairing it again later could not change that."""
    if read.pass_id is None:
        return False
    pass_, sighting = session.get_one(Pass, read.pass_id), session.get_one(Sighting, read.pass_id)
    if pass_.cow_id is None or sighting.method == "farmer":
        return sighting.method != "unsure"
    if sighting.method in BY_ELIMINATION:
        return len(gallery_of(session, pass_.cow_id, pass_.direction)) >= gallery.WALKS_KEPT
    return session.get_one(Cow, pass_.cow_id).tag == read.tag


class TagJudge:
    """Weighs one batch of reads against the coats, and applies the pairings. One transaction."""

    def __init__(self, service: Service, session: Session, tags: Collection[str]) -> None:
        self._service, self._session, self._index = service, session, index_of(service)
        holders = session.scalars(select(Cow).where(Cow.tag.in_(tags), IS_PRESENT))
        self._holders = {cow.tag: cow for cow in holders}  # as they were before the batch
        self._in_conflict = {p.subject for p in open_problems(session) if p.kind == TAG_CONFLICT}
        # Each read is weighed against several passes, so these are worked out once.
        self._flank_of, self._coat_of = cache(partial(flank_of, session)), cache(coat_of)
        self._coats, self._tagged = cache(self._gallery_coats), cache(self._tagged_coats)
        self._votes, self._crowd = cache(self._latest_tags), cache(self._nearest_cows)

    def coat_odds(self, pass_: Pass, sighting: Sighting, tag: str) -> float:
        """How much her coat favours this tag."""
        if pass_.cow_id and sighting.method not in BY_ELIMINATION:
            cow = self._session.get_one(Cow, pass_.cow_id)
            others = self._votes(cow.id).count(tag) - (sighting.tag == tag) if not cow.tag else 0
            if cow.tag == tag or others:
                return ODDS_FOR
            if cow.tag:
                return self._odds(sighting, tag) or ODDS_AGAINST
        odds = self._odds(sighting, tag) or 1.0
        # The one or two passes that this tag has come with may have been a neighbour's, so a
        # likeness to them counts for the tag, but an unlikeness not against it.
        return odds if self.knows_coat(tag, [pass_.direction]) else max(odds, 1.0)

    def knows_coat(self, tag: str, sides: Collection[str]) -> bool:
        holder = self._holders.get(tag)
        return holder is not None and all(
            self._coats(holder.id, side) or len(self._tagged(holder.id, side)) >= TAGGED_WALKS_KNOWN
            for side in sides
        )

    def release(self, pass_: Pass, sighting: Sighting) -> None:
        """Part a pass from its tag read, and from the cow that only the read gave it."""
        sighting.tag = None
        if sighting.method == "tag":
            take_back(self._service, self._session, pass_, sighting, "unsure")

    def accept(self, pass_: Pass, sighting: Sighting, tag: str) -> None:
        sighting.tag = tag
        self._name_earlier_records(pass_, sighting, tag)
        cow = self._session.get(Cow, pass_.cow_id) if pass_.cow_id else None
        if cow is None:
            if sighting.method == "unsure":
                self._identify(pass_, sighting, tag)
        elif cow.tag is None:
            self._count_votes(cow)
        elif cow.tag != tag and not pass_.vouched:
            self._overrule(pass_, sighting, cow, tag)
        elif cow.tag == tag and cow.id in self._in_conflict:
            settle_conflicts(self._session, cow.id, self._service.clock())

    def _name_earlier_records(self, pass_: Pass, sighting: Sighting, tag: str) -> None:
        """An unnamed record that has come only with this tag, and is like this coat, is its cow.

        A record that one poor picture started may never be matched surely enough to gather votes.
        """
        session, flank = self._session, self._flank_of(pass_.id)
        holder = cow_with_tag(session, tag)
        if not (holder and flank and sighting.clear):
            return
        for cow_id, likeness in sighting.candidates.items():
            record = session.get_one(Cow, cow_id)
            if cow_id == pass_.cow_id or record.number or record.tag or not record.present:
                continue
            agrees = set(self._latest_tags(cow_id)) == {tag} and self._odds_of(flank, likeness) > 1
            if agrees and self._may_be_one(record, holder):
                merge_cows(self._service, session, record, holder, "tags")

    def _overrule(self, pass_: Pass, sighting: Sighting, cow: Cow, tag: str) -> None:
        """The coat was taken for `cow`'s. It is a conflict unless it suits the tag's cow too."""
        suits = sighting.method == "roll_call" or (self._odds(sighting, tag) or 0) > 1
        take_back(self._service, self._session, pass_, sighting, "unsure" if suits else "conflict")
        if flank := self._flank_of(pass_.id):
            self._unlearn(cow, flank)
        if suits:
            self._identify(pass_, sighting, tag)
        else:
            sighting.disputed_cow_id = cow.id
            self._alert(cow, f"The coat of {label(cow)} came with {self._whose(tag)}.")

    def _unlearn(self, cow: Cow, intruder: Flank) -> None:
        """Drop the walks in her gallery that are more like an intruder than her tagged walks."""
        session = self._session
        walks = {
            flank: session.get_one(Sighting, flank.pass_id)
            for flank in gallery_of(session, cow.id, intruder.side)
            if flank.pass_id
        }
        hers = [flank for flank, sighting in walks.items() if sighting.tag == cow.tag]
        unconfirmed = [flank for flank in walks if flank not in hers]
        for flank in gallery.nearer_to(unconfirmed, [intruder], than=hers) if hers else []:
            if not (pass_ := session.get_one(Pass, flank.pass_id)).vouched:
                take_back(self._service, session, pass_, walks[flank], "unsure")

    def _identify(self, pass_: Pass, sighting: Sighting, tag: str) -> None:
        session = self._session
        cow = self._wearer(tag)
        if flank := self._flank_of(pass_.id) if sighting.clear else None:
            if self._cannot_be(flank, cow):
                sighting.method, sighting.disputed_cow_id = "conflict", cow.id
                self._alert(cow, f"The tag of {label(cow)} came with a coat that is not hers.")
                return
            # One read may be her neighbour's, so a coat is learned only once it has come twice.
            rivals = [score for other, score in self._crowd(flank).items() if other != cow.id]
            likeness = self._likeness(flank, self._looks(cow.id, flank.side)) or 0.0
            if likeness > max(rivals, default=0.0) and self._odds_of(flank, likeness) > 1:
                gallery.learn(session, flank, cow.id)
        move_passes(self._service, session, [pass_], cow.id, "tag")

    def _count_votes(self, cow: Cow) -> None:
        latest = self._latest_tags(cow.id)
        tag = agreed_tag(latest)
        if cow.present and cow.number is None and is_shared(latest):
            self._dissolve(cow, latest[0])
        if tag is None or not cow.present:
            return
        holder = cow_with_tag(self._session, tag)
        if holder is None:
            set_details(self._service, self._session, cow, {"tag": tag})
        elif self._may_be_one(cow, holder):
            unnamed, named = (holder, cow) if cow.number else (cow, holder)
            merge_cows(self._service, self._session, unnamed, named, "tags")
        else:
            self._alert(cow, f"The coat of {label(cow)} keeps coming with {self._whose(tag)}.")

    def _dissolve(self, record: Cow, last_tag: str) -> None:
        """Two look-alikes have shared one unnamed record. Each pass goes to its tag's cow.

        The record is kept if a person has said that any pass is hers, or has undone this before.
        """
        service, session = self._service, self._session
        if was_overruled(session, record.id, "tags"):
            return
        edit, heir, is_vouched = Edit(service, session, "tags"), self._wearer(last_tag), False
        for sighting in session.scalars(_her_sightings(record.id)).all():
            pass_ = session.get_one(Pass, sighting.pass_id)
            if pass_.vouched:
                is_vouched = True
                continue
            wearer = self._wearer(sighting.tag).id if sighting.tag else None
            move_passes(service, session, [pass_], wearer, "tag" if wearer else "unsure", edit)
            sighting.doubt = "look_alike"
        for flank in gallery_of(session, record.id):
            if not is_vouched or flank.pass_id in edit.before["passes"]:
                edit.move_flank(flank, None)
        if not is_vouched:
            merge(edit, record, heir)
        elif edit.before["passes"]:
            edit.record("reassign", record.id, heir.id)

    def _wearer(self, tag: str) -> Cow:
        session = self._session
        return cow_with_tag(session, tag) or new_cow(session, self._service.clock(), tag=tag)

    def _may_be_one(self, cow: Cow, holder: Cow) -> bool:
        if (cow.number and holder.number) or were_parted(self._session, cow.id, holder.id):
            return False
        flanks = gallery_of(self._session, cow.id)
        return not (flanks and all(self._cannot_be(flank, holder) for flank in flanks))

    def _latest_tags(self, cow_id: str) -> list[str]:
        query = _her_sightings(cow_id).where(Sighting.tag.is_not(None)).limit(VOTES_COUNTED)
        return [str(sighting.tag) for sighting in self._session.scalars(query)]

    def _gallery_coats(self, cow_id: str, side: str) -> list[Coat]:
        return coats_of(self._session, [cow_id], side).get(cow_id, [])

    def _tagged_coats(self, cow_id: str, side: str) -> list[Coat]:
        sightings = self._session.scalars(_by_tag_alone(cow_id, side))
        flanks = [self._flank_of(sighting.pass_id) for sighting in sightings.all()]
        return [self._coat_of(flank) for flank in flanks if flank and not flank.cow_id]

    def _looks(self, cow_id: str, side: str) -> list[Coat]:
        """Her gallery. Until it is full, other passes that her tag came with make up the number."""
        coats = self._coats(cow_id, side)
        room = gallery.WALKS_KEPT - len(coats)
        return coats + self._tagged(cow_id, side)[:room] if room > 0 else coats

    def _odds(self, sighting: Sighting, tag: str) -> float | None:
        """The odds that this coat is the tag wearer's, or None if there is nothing to compare."""
        holder = self._holders.get(tag)
        flank = self._flank_of(sighting.pass_id) if holder and sighting.clear else None
        if not (holder and flank):
            return None
        if (likeness := self._likeness(flank, self._looks(holder.id, flank.side))) is None:
            return None
        return min(max(self._odds_of(flank, likeness), ODDS_AGAINST), ODDS_FOR)

    def _odds_of(self, flank: Flank, likeness: float) -> float:
        nearest, known = self._crowd(flank), self._index.known(flank.side)
        return Likeness(self._coat_of(flank).markings, nearest, compared=known).odds_of(likeness)

    def _nearest_cows(self, flank: Flank) -> Mapping[str, float]:
        """A sighting keeps them, but a few hours later the galleries are no longer the same."""
        service, session = self._service, self._session
        sighting = session.get(Sighting, flank.pass_id) if flank.pass_id else None
        if sighting and service.clock() - flank.stored_at < MILKING:
            return sighting.candidates
        return gallery.search(
            service, session, self._coat_of(flank), flank.side, flank.pass_id
        ).cows

    def _cannot_be(self, flank: Flank, cow: Cow) -> bool:
        """A plain coat looks different in every light, so two of them never rule each other out."""
        known = self._coats(cow.id, flank.side)
        likeness = self._likeness(flank, known)
        if likeness is None or all(
            is_plain(coat.markings) for coat in [self._coat_of(flank), *known]
        ):
            return False
        return self._odds_of(flank, likeness) < 1 / SURE

    def _likeness(self, flank: Flank, coats: list[Coat]) -> float | None:
        """The flank's best likeness to these coats, leaving out its own if that is among them."""
        coat = self._coat_of(flank)
        others = [each for each in coats if not np.array_equal(each.pattern, coat.pattern)]
        return gallery.best_likeness(coat, others) if others else None

    def _whose(self, tag: str) -> str:
        holder = cow_with_tag(self._session, tag)
        return f"the tag of {label(holder)}" if holder else f"unknown tag {tag}"

    def _alert(self, cow: Cow, what: str) -> None:
        advice = "Check her tag, then correct it or reassign the pass."
        raise_problem(
            self._session, TAG_CONFLICT, cow.id, f"{what} {advice}", self._service.clock()
        )


def _her_sightings(cow_id: str) -> Select[Sighting]:
    hers = select(Sighting).join(Pass, Pass.id == Sighting.pass_id).where(Pass.cow_id == cow_id)
    return hers.order_by(Pass.observed_at.desc())


def _by_tag_alone(cow_id: str, side: str) -> Select[Sighting]:
    hers = _her_sightings(cow_id).where(Sighting.method == "tag", Pass.direction == side)
    return hers.where(Sighting.clear).limit(gallery.WALKS_KEPT)
