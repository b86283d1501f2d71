"""What a stockman would say of a coat: its colour, how dark it is, her socks and her face.

Many cows share each trait, so a trait can only count against a match. One that a picture does not
show, such as colour in infrared, is NaN and counts for nothing.
"""

import cv2
import numpy as np

from hoofwatch.arrays import Floats, Image
from hoofwatch.coat.layout import BODY_SIZE
from hoofwatch.coat.markings import MAP_SIZE

TRAITS = ("colour", "shade", "socks", "face")
# Colour is two log ratios. Shade has a value for colour pictures and one for grey, because black
# hair is paler in infrared. Socks are three lengths of the forelegs, then of the hind legs.
_VALUES = (2, 2, 6, 1)
TRAIT_VALUES = sum(_VALUES)

_STARTS = np.cumsum([0, *_VALUES[:-1]])
_WHOLLY_DIFFERENT = np.repeat([0.5, 1.0, 0.7, 0.7], _VALUES)  # as black differs from red or white
_LEAST_TINT = 0.015  # the spread of log colour ratios, below which a picture is grey or one tint
_LEAST_SEEN = 3.0  # map pixels
_TRUNK, _FACE = np.s_[:24, :56], np.s_[:24, 58:]
_LEG_MIDDLES = np.s_[BODY_SIZE[1] // 2 + 2 : -2]


def traits_of(flank: Image, maps: Floats) -> Floats:
    white, shaded, seen = maps
    small = cv2.resize(flank, MAP_SIZE, interpolation=cv2.INTER_AREA)
    light = np.log(small + np.float32(10), dtype=np.float32)
    lit = seen**2 * (1 - shaded)
    dark, has_dark = _mean(light[_TRUNK], (lit * (1 - white) ** 2)[_TRUNK])
    pale, has_white = _mean(light, lit * white**2)
    # White hair shows the light's own colour. Without any, the light is taken to be white.
    against = dark - pale * has_white
    in_colour = np.diff(light[: BODY_SIZE[1] // 2]).std(axis=(0, 1)).max() > _LEAST_TINT
    colour = np.diff(against) if in_colour and has_dark else [np.nan] * 2
    shade = np.full(2, np.nan)
    if has_dark and has_white:
        shade[int(in_colour)] = against.mean()
    socks = _share(_leg_lengths(white * seen), _leg_lengths(seen))
    face = _share((white * seen)[_FACE].sum(), seen[_FACE].sum())
    return np.hstack([colour, shade, socks, face], dtype=np.float32)


def mismatches(traits: Floats, others: Floats) -> Floats:
    """How far each of `TRAITS` differs from each other coat's, from 0 to 1: (others, traits)."""
    squares = np.minimum(((others - traits) / _WHOLLY_DIFFERENT) ** 2, 1)
    total, known = (
        np.add.reduceat(each, _STARTS, axis=1)
        for each in (np.nan_to_num(squares), np.isfinite(squares).astype(int))
    )
    means: Floats = total / np.maximum(known, 1)
    return means


def _mean(light: Image, weights: Image) -> tuple[Floats, bool]:
    """The weighted mean colour, and whether there is enough weight to trust it."""
    total = float(weights.sum())
    return weights.ravel() @ light.reshape(-1, 3) / (total + 1e-6), total > 10 * _LEAST_SEEN


def _leg_lengths(values: Image) -> Floats:
    """Sums over each third of a pair of legs, since the tracker may exchange near and far."""
    pairs = values[_LEG_MIDDLES].sum(axis=0).reshape(2, 2, -1).sum(axis=1)
    thirds: Floats = np.add.reduceat(pairs, [0, 6, 12], axis=1).ravel()
    return thirds


def _share(part: Floats, whole: Floats) -> Floats:
    return np.where(whole > _LEAST_SEEN, part / np.maximum(whole, _LEAST_SEEN), np.nan)
