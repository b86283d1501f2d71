"""One decoded frame."""

from dataclasses import dataclass

from hoofwatch.evidence.picture import Picture


@dataclass(frozen=True)
class Frame:
    index: int  # counts decoded frames from 0, in display order
    time_s: float  # from the start of the file or connection; always rises
    picture: Picture
