"""What a lane's tag reader has read lately, for its page."""

from collections.abc import Sequence

from sqlalchemy import Row, select
from sqlalchemy.orm import Session

from hoofwatch.store.cows import IS_PRESENT
from hoofwatch.store.tables.cows import Cow
from hoofwatch.store.tables.tags import TagRead, TagReader


def reader_at(session: Session, camera_id: str) -> TagReader | None:
    return session.scalar(select(TagReader).filter_by(camera_id=camera_id))


def latest_reads(session: Session, reader: TagReader, count: int) -> Sequence[Row[TagRead, Cow]]:
    """Each with the cow that wears the tag, if she is known."""
    reads = select(TagRead, Cow).outerjoin(Cow, (Cow.tag == TagRead.tag) & IS_PRESENT)
    its_own = reads.where(TagRead.reader_id == reader.id)
    return session.execute(its_own.order_by(TagRead.read_at.desc()).limit(count)).all()
