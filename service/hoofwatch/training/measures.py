"""How far an outline is from a mask. A cow's *length* is the width of her mask."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from hoofwatch.arrays import Bools
from hoofwatch.shape.raster import box_of, mask_of
from hoofwatch.tracking.track import TrackedFrame
from hoofwatch.training.labelled import closed

_BACK_SPAN = (0.3, 0.7)
_LEAST_IOU = 0.3


@dataclass(frozen=True)
class Match:
    """A missed cow has an IoU of 0 and an infinite error."""

    iou: float = 0.0
    back_error: float = np.inf  # the mean gap between the tops of outline and mask, in her lengths


def compare(drawn: Bools, mask: Bools, behind_rails: bool = False) -> Match:
    left, _, right, _ = box_of(mask)
    length = right - left
    if (drawn & mask).sum() < _LEAST_IOU * (drawn | mask).sum():
        return Match()
    back = slice(*(round(left + share * length) for share in _BACK_SPAN))
    both = drawn[:, back].any(axis=0) & mask[:, back].any(axis=0)
    gaps = np.abs(drawn[:, back].argmax(axis=0) - mask[:, back].argmax(axis=0))[both]
    if behind_rails:  # masks leave out what a rail hides
        drawn, mask = closed(drawn, length), closed(mask, length)
    iou = (drawn & mask).sum() / (drawn | mask).sum()
    return Match(float(iou), float(gaps.mean() / length) if len(gaps) else np.inf)


def best_match(frames: Iterable[TrackedFrame], mask: Bools, behind_rails: bool = False) -> Match:
    """Of the outline that is most like the mask."""
    size = mask.shape[1], mask.shape[0]
    matches = (compare(mask_of(frame.outline, size), mask, behind_rails) for frame in frames)
    return max(matches, key=lambda match: match.iou, default=Match())


def summary(matches: Sequence[Match]) -> list[str]:
    """The cells under `SUMMARY_COLUMNS`."""
    return [
        str(len(matches)),
        str(sum(match.iou == 0 for match in matches)),
        f"{np.mean([match.iou for match in matches]):.3f}",
        f"{np.median([match.back_error for match in matches]):.2%}",
    ]


SUMMARY_COLUMNS = ("Cows", "Missed", "Mean IoU", "Median back-line error")
