"""Views of made-up cows as the tracker hands them over, without the cost of rendering a video."""

from dataclasses import dataclass

import cv2
import numpy as np

from hoofwatch.arrays import Image
from hoofwatch.coat.flank import warp_body
from hoofwatch.coat.layout import PIXELS_PER_BACK
from hoofwatch.shape import topology
from hoofwatch.shape.raster import mask_of
from hoofwatch.simulation import coats

# The tracker's landmark error along and across the cow, in back lengths.
LANDMARK_ERROR = np.array([0.04, 0.022])
BREED_WEIGHT = 2.0  # at which the most alike pairs of cows are as alike as in the real stills
FRAMES = 5

_SIZE = (148, 76)  # down to her knees
_BODY = (topology.SEED_BODY - coats.COAT_ORIGIN) * PIXELS_PER_BACK
_INSIDE = cv2.GaussianBlur(mask_of([_BODY], _SIZE).astype(np.float32), (0, 0), 0.6)
_DEPTH = cv2.distanceTransform((_INSIDE > 0.5).astype(np.uint8), cv2.DIST_L2, 3)
_DOWN = np.linspace(0, 1, _SIZE[1], dtype=np.float32)[:, None]
_BONES = np.sqrt(_DEPTH * (40 - np.minimum(_DEPTH, 20))) + coats.noise(
    np.random.default_rng(0), _SIZE, 12, 5
)
_GAPS = np.linalg.norm(topology.SEED_BODY[:, None] - topology.SEED_BODY, axis=-1)
# Neighbouring landmarks err together, and each a little on its own.
_ERROR_MIX = np.linalg.cholesky(0.9 * np.exp(-((_GAPS / 0.5) ** 2)) + 0.1 * np.eye(len(_GAPS)))
_PIXELS = np.indices(_SIZE[::-1], np.float32)[::-1].transpose(1, 2, 0)
_GRAIN = np.random.default_rng(1).standard_normal((2 * _SIZE[1], _SIZE[0]), np.float32)
_MUD = 75.0
# What cows have in common, and so what makes two of them alike.
_FOLDS = coats.noise(np.random.default_rng(2), _SIZE, 7, 4)
_X, _Y = (_PIXELS / PIXELS_PER_BACK + coats.COAT_ORIGIN.astype(np.float32)).transpose(2, 0, 1)
_BREED = coats.noise(np.random.default_rng(3), _SIZE, 20, 8)
_COLLAR = np.clip(2 - np.abs(_X - 0.9) / 0.012, 0, 0.8)
_UDDER = np.clip(3 - 3 * np.hypot((_X + 0.42) / 0.17, (_Y - 0.7) / 0.17), 0, 0.9)


@dataclass(frozen=True)
class Hide:
    """One side of one cow. The descriptor ignores colour, so there is none."""

    shade: Image
    relief: Image


@dataclass(frozen=True)
class Light:
    """One milking's."""

    exposure: float
    gamma: float
    slant: float  # of the sun along the lane, -1 to 1
    infrared: bool
    muck: float  # 0 to 1


def draw_hide(rng: np.random.Generator, white_share: float, breed: float = BREED_WEIGHT) -> Hide:
    """Her markings are partly her breed's, so that cows resemble each other as real ones do."""
    own = coats.noise(rng, _SIZE, rng.uniform(14, 30), 8, 3)
    field = own + breed * _BREED + rng.uniform(1, 6) * np.maximum(_Y - 0.45, 0)
    white = np.clip(0.5 + 5 * (field - np.quantile(field[_DEPTH > 1], 1 - white_share)), 0, 1)
    black, pale = rng.uniform(25, 45), rng.uniform(170, 230)
    shade = (black + white * (pale - black)) * np.exp(rng.uniform(0.03, 0.09) * _FOLDS)
    shade += _COLLAR * (rng.uniform(60, 140) - shade) + _UDDER * (rng.uniform(60, 190) - shade)
    return Hide(shade.astype(np.float32), _BONES + 0.7 * coats.noise(rng, _SIZE, 10, 4))


def draw_light(rng: np.random.Generator) -> Light:
    return Light(
        exposure=float(np.exp(rng.uniform(-0.9, 0.3))),
        gamma=rng.uniform(0.75, 1.3),
        slant=rng.uniform(-1, 1),
        infrared=rng.random() < 0.25,
        muck=rng.random(),
    )


def draw_flanks(
    hide: Hide, light: Light, rng: np.random.Generator, frames: int = FRAMES
) -> list[Image]:
    """One pass behind a rail and its posts, each frame warped by imperfect landmarks."""
    scene = _lit(hide, light, rng)
    rail = int(rng.uniform(38, 48))
    scene[rail : rail + 3] = np.array([[130], [90], [60]], np.float32)
    scene = 255 * cv2.pow(np.clip(scene * (light.exposure / 255), 0, 1), light.gamma)
    lasting = _ERROR_MIX @ rng.standard_normal(_BODY.shape)
    flanks = []
    for _ in range(frames):
        error = (lasting + _ERROR_MIX @ rng.standard_normal(_BODY.shape)) / np.sqrt(2)
        frame = _filmed(scene, rail, rng)
        flanks.append(warp_body(frame, _BODY + error * LANDMARK_ERROR * PIXELS_PER_BACK))
    return flanks


def _lit(hide: Hide, light: Light, rng: np.random.Generator) -> Image:
    shade = hide.shade.copy()
    if light.infrared:  # black hair reflects much more of it
        shade = 70 + 0.6 * shade
    splashes = coats.noise(rng, _SIZE, 14, 5, 2)
    mud = np.clip(splashes * 0.5 + 3 * (_DOWN - 0.85 + 0.5 * light.muck * rng.random()), 0, 0.85)
    shade += mud * (_MUD - shade)
    down, across = np.gradient(hide.relief + 0.4 * coats.noise(rng, _SIZE, 10, 4))
    facing = np.tanh(down + np.float32(light.slant) * across)
    shadows = 1 + 0.15 * coats.noise(rng, _SIZE, 50, 20)
    cow = (shade * (0.9 + 0.15 * facing) + rng.uniform(3, 25) * np.maximum(facing, 0)) * shadows
    behind = rng.uniform(40, 200) + 25 * coats.noise(rng, _SIZE, 12, 3)
    scene: Image = (behind + _INSIDE * (cow - behind)).astype(np.float32)
    return scene


def _filmed(scene: Image, rail: int, rng: np.random.Generator) -> Image:
    """Her skin moves over her frame, and her barrel against her outline as she passes the lens."""
    flex = cv2.resize(rng.standard_normal((3, 6, 2), np.float32), _SIZE) * np.float32(0.8)
    flex[..., 0] += _DEPTH * np.float32(rng.uniform(-0.12, 0.12))
    frame = cv2.remap(
        scene, _PIXELS + flex, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE
    )
    post = int(rng.uniform(0, 2 * _SIZE[0]))
    frame[rail:, post : post + 4] = scene[rail + 1, 0]
    frame = cv2.GaussianBlur(frame, (0, 0), rng.uniform(0.4, 1.2), sigmaY=0.5)
    grain = _GRAIN[rng.integers(_SIZE[1]) :][: _SIZE[1]]
    return cv2.cvtColor(cv2.convertScaleAbs(frame + 2 * grain), cv2.COLOR_GRAY2BGR)
