"""Simulated flanks with their true markings, far more varied than any one farm's."""

from dataclasses import replace

import cv2
import numpy as np

from hoofwatch.arrays import Floats, Image
from hoofwatch.coat.layout import SIZE, from_jpeg, to_jpeg
from hoofwatch.coat.markings import MAP_SIZE
from hoofwatch.simulation import hides
from hoofwatch.simulation.coats import noise
from hoofwatch.simulation.flanks import Fence, Shot, draw_light, draw_shots

COLOURS = (hides.BLACK, hides.BLACK, hides.RED, hides.FAWN)


def draw_example(rng: np.random.Generator) -> tuple[Image, Floats]:
    """A BGRA flank, and four maps: white, shaded, in plain view, and part of the cow."""
    white_share = rng.choice([rng.uniform(0, 0.04), rng.uniform(0.04, 0.2), rng.uniform(0.2, 0.97)])
    hide = hides.draw_hide(
        rng, white_share, rng.uniform(-1, 1), COLOURS[rng.integers(len(COLOURS))], _markings(rng)
    )
    hide, light = _glossy(hide, rng), draw_light(rng)
    if not light.infrared and rng.random() < 0.4:  # so bright that white hair has no detail
        light = replace(light, exposure=rng.uniform(1.3, 2.1))
    light = replace(light, muck=light.muck**2, gamma=light.gamma * rng.uniform(0.8, 1.4))
    (shot,) = draw_shots(hide, light, rng, 1, draw_fence(rng))
    flank, truth = _photographed(shot.flank, rng), _truth(hide, shot)
    if rng.random() < 0.1:  # as layout 1 is converted
        flank[hides.BODY_ROWS :], truth[:, hides.BODY_ROWS // 2 :] = 0, 0
    return cv2.cvtColor(flank, cv2.COLOR_BGR2BGRA), truth


def draw_fence(rng: np.random.Generator) -> Fence:
    shade = rng.choice([rng.uniform(20, 90), rng.uniform(120, 230), rng.uniform(120, 230)])
    return Fence(
        rails=tuple(rng.uniform(0, 60, rng.integers(4))),
        shadows=tuple(rng.uniform(0, 55, rng.integers(6))),
        posts_every=rng.choice([rng.uniform(25, 80), 1000]),
        thickness=float(rng.choice([2, 2.4, 3, 3.5, 4, 5])),
        colour=tuple(shade * np.exp(rng.normal(0.03, 0.08) * np.array([1, 0, -1]))),
    )


def _markings(rng: np.random.Generator) -> Image:
    """Patches, spots or upright stripes, with smooth or ragged edges."""
    width, height = SIZE
    upright = noise(rng, (width, int(height / rng.uniform(1, 2))), rng.uniform(8, 36), 8, 3)
    markings = cv2.resize(upright, SIZE)
    if rng.random() < 0.3:
        markings = -2 * np.abs(markings + rng.uniform(0, 1))
    ragged: Image = markings + rng.uniform(0, 0.8) ** 2 * hides.field(rng, 4, 2)
    return ragged


def _glossy(hide: hides.Hide, rng: np.random.Generator) -> hides.Hide:
    """Dark hair shines over her ribs and folds, and is browner in some parts than in others."""
    streaks = cv2.resize(hides.field(rng, 9, 6, 3)[: rng.integers(25, 80)], SIZE)
    gloss = rng.uniform(0, 0.13) * streaks + rng.uniform(0, 0.18) * hides.field(rng, 50, 20)
    tinted = gloss * rng.normal(1, 0.15, (3, 1, 1)).astype(np.float32) * (1 - hide.white)
    return replace(hide, bgr=np.clip(hide.bgr * np.exp(tinted), 0, 255).astype(np.uint8))


def _photographed(flank: Image, rng: np.random.Generator) -> Image:
    """Sharper or softer, paler or grey, and at times through a JPEG."""
    sharpen = rng.uniform(-1, 1.5)
    flank = cv2.addWeighted(flank, 1 + sharpen, cv2.GaussianBlur(flank, (3, 3), 1), -sharpen, 0)
    grey = cv2.cvtColor(cv2.cvtColor(flank, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR)
    colour = rng.uniform(0.5, 1.2) * (rng.random() > 0.3)
    flank = cv2.addWeighted(flank, colour, grey, 1 - colour, rng.uniform(-5, 25))
    return from_jpeg(to_jpeg(flank)) if rng.random() < 0.5 else flank


def _truth(hide: hides.Hide, shot: Shot) -> Floats:
    on_her = cv2.merge([hide.white, shot.shadows, shot.inside])
    white, shaded, cow = cv2.split(cv2.remap(on_her, shot.places, None, cv2.INTER_LINEAR))
    maps = (white, shaded, cow * (1 - shot.covered), cow)
    return np.array([cv2.resize(each, MAP_SIZE, interpolation=cv2.INTER_AREA) for each in maps])
