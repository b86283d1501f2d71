"""Things that a training picture holds besides cows. `back` is a cow's back length in pixels."""

import cv2
import numpy as np

from hoofwatch.arrays import Image
from hoofwatch.simulation.coats import noise


def cast_silhouette(canvas: Image, cover: Image, ground: float, rng: np.random.Generator) -> None:
    """A shadow with legs of its own, as the sun casts it."""
    slant, squash = rng.uniform(-0.8, 0.8), rng.uniform(0.08, 0.45) * rng.choice([1, 1, -1])
    to_floor = np.array([[1, slant, -slant * ground], [0, squash, (1 - squash) * ground]])
    shadow = cv2.warpAffine(cover, to_floor, cover.shape[::-1])
    shadow = cv2.GaussianBlur(shadow, (9, 9), rng.uniform(0.4, 3)) * rng.uniform(0.15, 0.8)
    canvas[:] = canvas * (1 - shadow[..., None])


def draw_thing(canvas: Image, rng: np.random.Generator) -> None:
    """Something of a cow's size and colours that is no cow: a vehicle, a trough, a bale."""
    size = np.array(canvas.shape[1::-1])
    centre, reach = rng.uniform(0.1, 0.9, 2) * size, rng.uniform(0.08, 0.35, 2) * size
    for part in range(rng.integers(2, 7)):
        corners = centre + reach * (rng.uniform(-1, 1, (12, 2)) / (1 + (part > 0)))
        corners += (part > 0) * reach * rng.uniform(-0.6, 0.6, 2)
        colour = rng.choice([20, 40, 130, 230]) + rng.normal(0, rng.choice([3, 50]), 3)
        cv2.fillConvexPoly(
            canvas, cv2.convexHull(corners.astype(np.int32)), colour.tolist(), cv2.LINE_AA
        )


def draw_cage(canvas: Image, ground: float, back: float, rng: np.random.Generator) -> None:
    """A race of tubes taller than a cow, with their shadows. Uprights look much like white legs."""
    height, width = canvas.shape[:2]
    lean, rise = rng.normal(0, 0.04, 2) * (height, width)
    uprights = np.cumsum(back * rng.uniform(0.25, 1.1, 24)) - back
    levels = ground - back * (np.cumsum(rng.uniform(0.2, 0.75, 4)) - 0.25)
    bars = np.array(
        [((x + lean + rng.normal(0, 0.04 * back), 0), (x, ground + 0.3 * back)) for x in uprights]
        + [((0, y - rise), (width, y + rise)) for y in levels]
    )
    thickness = back * rng.uniform(0.02, 0.06)
    if rng.random() < 0.5:
        light = np.full_like(canvas, 255)
        fallen = bars + back * rng.normal(0, 0.15, (len(bars), 2, 2))
        shade = (rng.uniform(90, 200),) * 3
        cv2.polylines(light, list(fallen.astype(np.int32)), False, shade, round(thickness) + 1)
        canvas[:] = cv2.multiply(canvas, cv2.blur(light, (3, 3)), scale=1 / 255)
    colour = rng.choice([50, 130, 190, 230]) + rng.normal(0, 8, 3)
    for tone, share in ((rng.uniform(0.5, 0.9), 1), (1, 0.6), (1.2, 0.2)):
        lines = list((bars - (1 - share) * thickness / 4).round().astype(np.int32))
        weight = max(1, round(share * thickness))
        cv2.polylines(canvas, lines, False, (tone * colour).tolist(), weight, cv2.LINE_AA)


def draw_floor(canvas: Image, ground: float, back: float, rng: np.random.Generator) -> None:
    """Slats or painted lines that run away from the camera, and so look like legs."""
    height, width = canvas.shape[:2]
    far, near = ground - back * rng.uniform(0.15, 0.5), max(height, ground + 0.3 * back)
    vanishing, narrowing = rng.uniform(0, width), rng.uniform(0.4, 0.8)
    starts = np.cumsum(back * rng.uniform(0.05, 0.6, 40)) - width / 2
    lines = [((x, near), (vanishing + narrowing * (x - vanishing), far)) for x in starts]
    lines += [((0, y), (width, y)) for y in rng.uniform(far, near, rng.integers(4))]
    colour = rng.choice([40, 190, 235]) + rng.normal(0, 8, 3)
    thickness = max(1, round(back * rng.uniform(0.01, 0.05)))
    corners = list(np.array(lines, np.int32))
    cv2.polylines(canvas, corners, False, colour.tolist(), thickness, cv2.LINE_AA)


def draw_wall(canvas: Image, top: float, rng: np.random.Generator) -> None:
    wall = canvas[max(0, round(top)) :]
    mottle = noise(rng, (canvas.shape[1], canvas.shape[0]), 60, 15, 2)[: len(wall), :, None]
    wall[:] = np.clip((rng.uniform(30, 210) + rng.normal(0, 10, 3)) * (1 + 0.08 * mottle), 0, 255)
