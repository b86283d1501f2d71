"""Flanks of made-up cows as the tracker hands them over, without the cost of rendering a video.

They are modelled on a real race: bars in front of her, their shadows on her, clutter behind her,
blown highlights, and an outline that often misses her head or a leg.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from hoofwatch.arrays import Floats, Image
from hoofwatch.coat.flank import BODY_WEIGHTS
from hoofwatch.coat.layout import BODY_SIZE, LEG_SIZE, PIXELS_PER_BACK, SIZE
from hoofwatch.shape import topology
from hoofwatch.simulation.hides import (
    ALONG_LEG,
    BODY_ROWS,
    COLUMN,
    DEPTH,
    IN_LEGS,
    LEG,
    OUTLINED,
    ROW,
    Hide,
    Y,
    field,
)

# The tracker's landmark error along and across the cow, in back lengths. Her head errs more.
LANDMARK_ERROR, HEAD_ERROR = np.array([0.04, 0.022]), 0.04
LEG_MISSED, LEGS_EXCHANGED = 0.2, 0.15  # the chances, in each frame
FRAMES = 5

_GAPS = np.linalg.norm(topology.SEED_BODY[:, None] - topology.SEED_BODY, axis=-1)
# Neighbouring landmarks err together, and each a little on its own.
_ERROR_MIX = np.linalg.cholesky(0.9 * np.exp(-((_GAPS / 0.5) ** 2)) + 0.1 * np.eye(len(_GAPS)))
_IN_HEAD = np.clip((topology.SEED_BODY[:, :1] - 0.6) / 0.5, 0, 1)
_COARSE_WEIGHTS = BODY_WEIGHTS.reshape(*BODY_SIZE[::-1], -1)[2::4, 2::4].copy()
_PIXELS = np.dstack([COLUMN, ROW])
_GRAIN = (
    np.random.default_rng(1).normal(0, 2, (2 * SIZE[1], SIZE[0], 1)).astype(np.int8).repeat(3, 2)
)
_MUD = np.array([60, 75, 88], np.float32)[:, None, None]
_FAR_LEG_SHADE = np.where(IN_LEGS & np.isin(LEG, topology.FAR_LEGS), 0.8, 1).astype(np.float32)
_ALONG = np.linspace(-1, 1, SIZE[0], dtype=np.float32)


@dataclass(frozen=True)
class Fence:
    """Lengths are in flank pixels, of which a back has 64. The defaults are the real race's."""

    rails: tuple[float, ...] = (2.0, 46.0)  # their rows
    shadows: tuple[float, ...] = (13.0, 33.0)  # the rows of the rails' shadows
    posts_every: float = 45.0
    thickness: float = 3.5
    colour: tuple[float, ...] = (190, 175, 165)


RACE = Fence()


@dataclass(frozen=True)
class Light:
    """One milking's."""

    exposure: float
    gamma: float
    slant: float  # of the sun along the lane, -1 to 1
    infrared: bool
    muck: float  # 0 to 1
    sun: float = 0.0  # the share of the light that a shadow takes away
    warmth: float = 0.0  # the log of the ratio of red to green, and of green to blue


@dataclass(frozen=True)
class Shot:
    """One frame, with what the network that reads markings must learn from it."""

    flank: Image
    places: Floats  # where on her hide each pixel lies
    inside: Image  # the part of her hide's picture that is cow
    shadows: Image  # and the part that lies in a bar's shadow
    covered: Image  # the share of each pixel that a bar hides


def draw_light(rng: np.random.Generator) -> Light:
    infrared = rng.random() < 0.25
    sun = rng.uniform(0.25, 0.55) * (rng.random() < 0.6)
    return Light(
        exposure=float(np.exp(rng.uniform(-0.9, 0.3) + sun * (not infrared))),
        gamma=rng.uniform(0.75, 1.3),
        slant=rng.uniform(-1, 1),
        infrared=infrared,
        muck=rng.random(),
        sun=sun,
        warmth=rng.normal(0, 0.25 if rng.random() < 0.1 else 0.06),
    )


def draw_flanks(
    hide: Hide, light: Light, rng: np.random.Generator, frames: int = FRAMES, fence: Fence = RACE
) -> list[Image]:
    return [shot.flank for shot in draw_shots(hide, light, rng, frames, fence)]


def draw_shots(
    hide: Hide, light: Light, rng: np.random.Generator, frames: int, fence: Fence
) -> Iterator[Shot]:
    """One pass, each frame warped by imperfect landmarks."""
    inside = _silhouette(rng)
    shadows = _shadows(fence, light, rng) * (light.sun > 0)
    scene = _lit(hide, light, shadows, inside, rng)
    scene, steel = (_exposed(each, light) for each in (scene, _steel(fence)))
    rails = np.add(fence.rails, rng.normal(0, 3))
    lasting = _landmark_errors(rng)
    for _ in range(frames):
        places = _places((lasting + _landmark_errors(rng)) / np.sqrt(2), rng)
        frame = cv2.remap(scene, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        covered = _draw_bars(frame, fence, rails, steel[0].tolist(), rng)
        frame = cv2.GaussianBlur(frame, (5, 3), rng.uniform(0.4, 1.2), sigmaY=0.5)
        grain = _GRAIN[rng.integers(SIZE[1]) :][: SIZE[1]]
        yield Shot(cv2.add(frame, grain, dtype=cv2.CV_8U), places, inside, shadows, covered)


def _silhouette(rng: np.random.Generator) -> Image:
    """Her outline, and the tops of her legs, which swing beneath her belly."""
    inside = OUTLINED.astype(np.uint8) * 255
    for root in (18, 22, 80, 84):
        foot = root + rng.normal(0, 7)
        leg = [(root - 6, 44), (root + 6, 44), (foot + 3, BODY_ROWS - 1), (foot - 3, BODY_ROWS - 1)]
        cv2.fillConvexPoly(inside, np.array(leg, np.int32), (255,))
    blurred: Image = cv2.GaussianBlur(inside, (3, 3), 0.6)
    return blurred.astype(np.float32) / np.float32(255)


def _lit(
    hide: Hide, light: Light, shadows: Image, inside: Image, rng: np.random.Generator
) -> Image:
    bgr = hide.bgr.astype(np.float32)
    if light.infrared:  # black hair reflects much more of it
        bgr = 70 + 0.6 * bgr.mean(axis=0, keepdims=True)
    dirt = field(rng, 14, 5, 2) / 2 + 3 * (Y / 1.19 - 0.72 + 0.5 * light.muck * rng.random())
    # Hooves are washed in the parlour more often than thighs are.
    bgr += np.clip(dirt - 1.2 * IN_LEGS, 0, 0.85) * (_MUD[: len(bgr)] - bgr)
    relief = hide.relief + 0.4 * field(rng, 10, 4)
    slope = np.array([[0, -1, 0], [-light.slant, 0, light.slant], [0, 1, 0]], np.float32) / 2
    facing = np.tanh(cv2.filter2D(relief, -1, slope))
    lighting = (1 + 0.15 * field(rng, 50, 20)) * _FAR_LEG_SHADE
    roof = np.clip(4 * (field(rng, 90, 50) - rng.uniform(0.5, 4)), 0, 1)
    lighting *= 1 - light.sun * np.maximum(shadows, roof)
    sheen = rng.uniform(3, 25) * np.maximum(facing, 0)
    cow = bgr * ((0.9 + 0.15 * facing) * lighting) + sheen * lighting
    behind = _clutter(rng)[: len(cow)]
    scene: Image = behind + inside * (cow - behind)
    return scene


def _shadows(fence: Fence, light: Light, rng: np.random.Generator) -> Image:
    """The bars' shadows bend over her barrel, and lie in much the same place on every cow."""
    bend = DEPTH * np.float32(rng.uniform(0, 0.25)) + field(rng, 50, 20)
    rows = ROW + bend - np.float32(rng.normal(5 * light.slant, 2)) - 8 * np.maximum(_ALONG, 0) ** 2
    post = COLUMN + np.float32(light.slant) * ROW + 2 * bend - np.float32(rng.uniform(-99, 199))
    nearest = np.abs([post, *(rows - np.float32(row) for row in fence.shadows)]).min(axis=0)
    shadows: Image = np.clip(fence.thickness / 2 + 0.5 - nearest, 0, 1)
    return shadows


def _clutter(rng: np.random.Generator) -> Image:
    """A wall or the sky above, the floor below, and things lying about in both."""
    above, below, things = rng.uniform((30, 30, 10), (330, 170, 260))[:, None] * rng.uniform(
        0.75, 1.1, (3, 3)
    )
    above, below, things = (c.astype(np.float32)[:, None, None] for c in (above, below, things))
    clutter = np.where(Y + 0.05 * field(rng, 50, 20) < rng.uniform(0.2, 0.7), above, below)
    clutter += np.clip(4 * (field(rng, 9, 6, 3) - rng.uniform(0.3, 2)), 0, 1) * (things - clutter)
    textured: Image = clutter * (1 + rng.uniform(0.05, 0.3) * field(rng, 4, 2))
    return textured


def _steel(fence: Fence) -> Image:
    """The bars' shaded side, and their highlight."""
    return np.outer(fence.colour, (0.8, 1.25)).astype(np.float32)[:, None]


def _exposed(planes: Image, light: Light) -> Image:
    """From planes of light to a BGR picture in bytes."""
    tint = np.exp(np.array([-1, 0, 1], np.float32) * light.warmth)[:, None, None]
    planes = planes[:1].repeat(3, axis=0) if light.infrared else planes * tint
    curve = (255 * np.linspace(0, 1, 256) ** light.gamma).astype(np.uint8)
    return cv2.LUT(cv2.convertScaleAbs(cv2.merge(list(planes)), alpha=light.exposure), curve)


def _landmark_errors(rng: np.random.Generator) -> Floats:
    errors = _ERROR_MIX @ rng.standard_normal(topology.SEED_BODY.shape) * LANDMARK_ERROR
    errors += _IN_HEAD * HEAD_ERROR * rng.standard_normal(2)
    return np.array(errors * PIXELS_PER_BACK, np.float32)


def _places(errors: Floats, rng: np.random.Generator) -> Floats:
    """Her skin also moves over her frame, and her barrel against her outline as she passes."""
    flex = cv2.resize(
        0.8 * rng.standard_normal((3, 6, 2), np.float32), _COARSE_WEIGHTS.shape[1::-1]
    )
    shifts = _COARSE_WEIGHTS @ errors + flex
    shifts[..., 0] += DEPTH[2:BODY_ROWS:4, 2::4] * np.float32(rng.uniform(-0.12, 0.12))
    places = _PIXELS.copy()
    places[:BODY_ROWS] += cv2.resize(shifts, BODY_SIZE)
    np.minimum(places[:BODY_ROWS, :, 1], BODY_ROWS - 1, out=places[:BODY_ROWS, :, 1])
    top, hoof = rng.normal(0, 1, (2, 4)) * np.where(rng.random(4) < LEG_MISSED, 8, 1.2)
    along, leg = ALONG_LEG[0], LEG[0]
    rows = ROW[BODY_ROWS:] + (top[leg] * (1 - along) / 2 + hoof[leg] * along)
    places[BODY_ROWS:, :, 1] = np.maximum(rows, BODY_ROWS)
    exchanged = (rng.random(2) < LEGS_EXCHANGED)[leg // 2]
    places[BODY_ROWS:, :, 0] = ((leg ^ exchanged) + along) * LEG_SIZE[0]
    return places


def _draw_bars(
    frame: Image, fence: Fence, rails: Floats, steel: list[list[int]], rng: np.random.Generator
) -> Image:
    """The warp bends them, most of all near her head. Returns where they were drawn."""
    along = _ALONG[::15]
    tilt, bend, lean = rng.normal(0, (2, 8, 4))
    across, curve = (along + 1) * SIZE[0] / 2, tilt * along + bend * np.maximum(along, 0) ** 2
    lines = [np.column_stack([across, row + curve]) for row in rails]
    for post in np.arange(rng.uniform(0, fence.posts_every), SIZE[0], fence.posts_every):
        sag = rng.normal(0, 1.5)
        lines.append(np.array([(post - lean, 0), (post + sag, 32), (post + lean, BODY_ROWS - 2)]))
    for place in rng.uniform(0, SIZE[0], len(rails)):  # a rail across a leg
        lines.append(np.array([(place, BODY_ROWS + 1), (place + rng.normal(0, 3), SIZE[1])]))
    points = [np.round(line).astype(np.int32) for line in lines]
    covered, width = np.zeros(SIZE[::-1], np.uint8), max(round(fence.thickness) - 1, 1)
    cv2.polylines(covered, points, False, (1,), width)
    cv2.polylines(frame, points, False, steel[0], width)
    cv2.polylines(frame, points, False, steel[1])
    return covered
