"""What the scorer takes and what it gives."""

import io
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from hoofwatch.arrays import Bools, Floats, Ints

Basis = Literal["strides", "steps", "posture"]

_STEPS_PER_PIXEL, _CONFIDENCE_STEPS = 8, 16  # the precision of a stored walk


class NotScorableError(Exception):
    """A walk that cannot be judged. The message is the reason that users see."""


@dataclass(frozen=True)
class Walk:
    """One cow's keypoints in a picture's pixels. She may face either way, and the camera may pan.

    Times rise but need not be evenly spaced: frames in which she could not be seen are left out.
    A leg that could not be seen is NaN, or has no confidence.
    """

    times_s: Floats  # (frames,)
    keypoints: Floats  # (frames, 17, 2)
    confidence: Floats | None = None  # (frames, 17): 1 where a point was seen, 0 where guessed
    picture: tuple[int, int] | None = None  # its width and height, which a keypoint file lacks
    outline_fit: float = 1.0  # video only: the tracker's median IoU with its cow map

    def during(self, frames: Bools | np.bool_ | Ints | slice) -> "Walk":
        confidence = None if self.confidence is None else self.confidence[frames]
        times_s, keypoints = self.times_s[frames], self.keypoints[frames]
        return replace(self, times_s=times_s, keypoints=keypoints, confidence=confidence)

    def sureness(self, points: slice | list[int] | Ints) -> Floats:
        """For each frame, the mean confidence in these points; 0 if any of them is missing."""
        known: Floats = np.isfinite(self.keypoints[:, points]).all(axis=(1, 2)).astype(float)
        return known if self.confidence is None else known * self.confidence[:, points].mean(axis=1)

    def pack(self) -> bytes:
        """About 60 bytes a frame, for a walk from video, in which no point is NaN."""
        assert self.picture is not None and self.confidence is not None
        places = np.round(self.keypoints * _STEPS_PER_PIXEL).astype(np.int32)
        content = io.BytesIO()
        np.savez_compressed(
            content,
            times_s=self.times_s,
            moves=np.diff(places, axis=0, prepend=np.int32(0)),
            confidence=np.round(self.confidence * _CONFIDENCE_STEPS).astype(np.uint8),
            view=np.array([*self.picture, self.outline_fit]),
        )
        return content.getvalue()

    @classmethod
    def unpack(cls, packed: bytes) -> "Walk":
        with np.load(io.BytesIO(packed)) as arrays:
            width, height, outline_fit = arrays["view"].tolist()
            keypoints = np.cumsum(arrays["moves"], axis=0) / _STEPS_PER_PIXEL
            confidence = arrays["confidence"] / _CONFIDENCE_STEPS
            picture = int(width), int(height)
            return cls(arrays["times_s"], keypoints, confidence, picture, outline_fit)


@dataclass(frozen=True)
class GaitScore:
    """A judgement of one walk, or the reason that there is none."""

    reason: str | None = None
    probabilities: tuple[float, ...] | None = None  # mobility 0-3, before any camera's calibration
    traits: dict[str, float] = field(default_factory=dict)  # those that could be measured
    drivers: tuple[str, ...] = ()  # the traits that raised the score most, strongest first
    basis: Basis = "strides"  # what a score rests on; see `vocabulary.BASES`
    evidence_weight: float = 1.0  # the share of a whole, clear walk's evidence that it had

    @property
    def scored(self) -> bool:
        return self.probabilities is not None
