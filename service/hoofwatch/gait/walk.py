"""What the scorer takes and what it gives."""

from dataclasses import dataclass, field

from hoofwatch.arrays import Floats


@dataclass(frozen=True)
class Walk:
    """One cow's keypoints in a picture's pixels. She may face either way, and the camera may pan.

    Times rise but need not be evenly spaced: frames in which she could not be seen are left out.
    """

    times_s: Floats  # (frames,)
    keypoints: Floats  # (frames, 17, 2)


@dataclass(frozen=True)
class GaitScore:
    """A judgement of one walk, or the reason that there is none."""

    reason: str | None = None
    probabilities: tuple[float, ...] | None = None  # mobility 0-3, before any camera's calibration
    traits: dict[str, float] = field(default_factory=dict)
    drivers: tuple[str, ...] = ()  # the traits that raised the score most, strongest first

    @property
    def scored(self) -> bool:
        return self.probabilities is not None
