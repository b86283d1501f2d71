"""One decoded frame."""

from dataclasses import dataclass

from hoofwatch.evidence.picture import Picture


@dataclass(frozen=True)
class Frame:
    index: int  # from 0, in display order; frames of an empty lane may be left out, but count
    time_s: float  # from the start of the file or connection; always rises
    picture: Picture
    is_key: bool = True  # it was encoded whole, and not as a change from other frames
    arrived_at: float | None = None  # from a camera, on the monotonic clock
    clock_rate: float = 1.0  # of a camera's own clock against ours, which `time_s` corrects
