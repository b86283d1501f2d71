"""Generated stand-ins for the thesis's card figures (figs. 3.17 and 5.4), with known corners.

Each is about 200 pixels tall or long, and its legs turn about a pin at the hip.
"""

import numpy as np
from scipy.ndimage import gaussian_filter

from hoofwatch.arrays import Bools, Floats
from hoofwatch.shape.raster import mask_of

KINDS = ("triangle person", "square person", "square pet")
_PICTURE = (360, 360)


def draw_sizes(rng: np.random.Generator) -> Floats:
    """One individual: her body's width and height and her legs' length, against the usual."""
    return rng.uniform(0.8, 1.2, 3)


def draw_figure(kind: str, sizes: Floats, rng: np.random.Generator) -> Floats:
    """The clockwise corners of one individual in a random pose."""
    width, height, leg = sizes * (40, 100, 100)
    right, left = np.radians(rng.uniform(12, 40, 2)) * (1, -1)
    if kind == "triangle person":
        corners = [(0, -height), (width, 0), *_leg(9, right, leg, 0, 18)]
        corners += [*_leg(-9, left, leg, 0, 18)[1:], (-width, 0)]
    elif kind == "square person":
        corners = [(-width, -height), (width, -height), (width, 0), *_leg(10, right, leg, 20, 20)]
        corners += [*_leg(-10, left, leg, 20, 20)[1:], (-width, 0)]
    else:
        long, high = 2.2 * width, height / 2
        corners = [(-long, -high), (long - 30, -high), (long - 30, -high - 40)]
        corners += [(long + 30, -high - 40), (long + 30, -high + 10), (long, -high + 10), (long, 0)]
        corners += _leg(long - 35, right / 2, 0.7 * leg, 20, 20)
        corners += [*_leg(35 - long, left / 2, 0.7 * leg, 20, 20), (-long, 0)]
    return _turned(np.array(corners), rng.normal(0, 0.04)) + np.divide(_PICTURE, 2)


def photograph(corners: Floats, rng: np.random.Generator) -> Bools:
    """A thresholded picture from a poor camera: blunt at the corners and rough along the edges."""
    blurred = gaussian_filter(mask_of([corners], _PICTURE).astype(float), 1.0)
    rough: Bools = blurred + gaussian_filter(rng.normal(0, 0.4, blurred.shape), 1.0) > 0.5
    return rough


def _leg(
    hip: float, swing: float, length: float, foot: float, thigh: float
) -> list[tuple[float, float]]:
    toes = [(foot / 2, length), (-foot / 2, length)] if foot else [(0, length)]
    swung = _turned(np.array(toes), -swing) + np.array([hip, 0])
    return [(hip + thigh / 2, 0), *map(tuple, swung), (hip - thigh / 2, 0)]


def _turned(points: Floats, angle: float) -> Floats:
    cosine, sine = np.cos(angle), np.sin(angle)
    turned: Floats = points @ np.array([[cosine, sine], [-sine, cosine]])
    return turned
