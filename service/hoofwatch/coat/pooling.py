"""Makes one clean picture from the frames of a pass."""

from collections.abc import Sequence

import cv2
import numpy as np

from hoofwatch.arrays import Floats, Image
from hoofwatch.coat.descriptor import pattern_of
from hoofwatch.coat.elastic import TO_FLANK, best_shifts, best_totals, path_totals, strip_products
from hoofwatch.coat.layout import BODY_SIZE, SIZE, with_legs
from hoofwatch.coat.markings import read_markings

# A frame is left out if its pattern correlates with the typical frame's by less than SAME_WALK, or
# by less than this share of the median: it shows another cow, or too little of her.
SAME_WALK, SAME_WALK_SHARE = 0.3, 0.65

_PIXELS = np.indices(SIZE[::-1], np.float32)[::-1].transpose(1, 2, 0)


def pool_flanks(flanks: Sequence[Image]) -> tuple[Image, int]:
    """The picture, and the number of frames that agree on it.

    The frames are aligned with the most typical one. Posts and shadows move across a walking cow,
    so each pixel is taken mostly from the frames that show it plainly.
    """
    flanks = [with_legs(flank) for flank in flanks]
    maps = [read_markings(flank) for flank in flanks]
    patterns = [pattern_of(*frame)[0] for frame in zip(flanks, maps, strict=True)]
    blurred = np.array([cv2.blur(pattern.sum(axis=0), (3, 3)).ravel() for pattern in patterns])
    typical = int(np.argmax(blurred @ blurred.sum(axis=0)))
    totals = path_totals(strip_products(patterns[typical], patterns))
    scores, shifts = best_totals(totals), best_shifts(totals)
    shifts[typical], scores[typical] = 0, 1
    kept = np.flatnonzero(scores >= max(SAME_WALK, SAME_WALK_SHARE * float(np.median(scores))))
    total: Image = np.sum([_shifted(_weighted(flanks[at], maps[at]), shifts[at]) for at in kept], 0)
    return (total[..., :3] / total[..., 3:] + 0.5).astype(np.uint8), len(kept)


def _weighted(flank: Image, maps: Floats) -> Image:
    """Each colour times the pixel's weight, and then the weight."""
    _, shaded, seen = maps
    weights = cv2.resize((seen * (1 - shaded / 2)) ** 3 + np.float32(0.01), SIZE)
    weighted: Image = cv2.merge([*(plane * weights for plane in cv2.split(flank)), weights])
    return weighted


def _shifted(flank: Image, shifts: Floats) -> Image:
    places = _PIXELS.copy()
    places[: BODY_SIZE[1]] -= cv2.resize(cv2.blur(shifts, (3, 1)) * np.float32(TO_FLANK), BODY_SIZE)
    return cv2.remap(flank, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
