"""What surrounds the cows: wall or field, floor, rails, shadows, people and barrows."""

import cv2
import numpy as np

from hoofwatch.arrays import Floats, Image
from hoofwatch.simulation.coats import noise

Size = tuple[int, int]
_FLOORS = [(125, 130, 135), (85, 110, 135), (60, 66, 72), (150, 170, 190), (60, 120, 85)]
_WALLS = [(165, 168, 170), (85, 120, 150), (70, 72, 75), (200, 205, 205), (75, 85, 140)]


def _colour(rng: np.random.Generator, choices: list[tuple[int, int, int]]) -> Image:
    return np.array(rng.choice(choices) * rng.uniform(0.75, 1.2) + rng.normal(0, 4, 3), np.float32)


def draw_backdrop(rng: np.random.Generator, size: Size, ground_y: float, back: float) -> Image:
    """An empty lane whose hoof line is at `ground_y`, for cows with backs `back` pixels long."""
    width, height = size
    rows = np.arange(height, dtype=np.float32)[:, None]
    floor_top = ground_y - back * rng.uniform(0.15, 0.6)
    far = _field(rng, size, floor_top, back) if rng.random() < 0.4 else _wall(rng, size, back)
    streaks = cv2.resize(noise(rng, (width // 3, height), back / 4, back / 12, 3, 1.5), size)
    floor = _colour(rng, _FLOORS) * (1 + rng.uniform(0.04, 0.2) * streaks[..., None])
    picture = np.clip(np.where((rows > floor_top)[..., None], floor, far), 0, 255).astype(np.uint8)
    for _ in range(rng.integers(7)):
        corner = np.array([rng.uniform(0, width), floor_top - rng.uniform(0, 1.6) * back])
        other = corner + rng.uniform(0.05, 0.7, 2) * back * (1, -1)
        colour = _colour(rng, _WALLS).tolist()
        cv2.rectangle(picture, corner.astype(int).tolist(), other.astype(int).tolist(), colour, -1)
    if rng.random() < 0.5:
        Rails(rng, width, floor_top + 0.1 * back, back * 0.8).draw(picture)
    return cv2.GaussianBlur(picture, (0, 0), rng.uniform(0.4, 1.0))


def _wall(rng: np.random.Generator, size: Size, back: float) -> Image:
    boards = np.arange(size[0]) / max(3.0, back * rng.uniform(0.06, 0.7))
    tones = rng.normal(0, rng.uniform(0.01, 0.08), int(boards[-1]) + 1)[boards.astype(int)]
    gaps = (boards % 1 < rng.uniform(0.03, 0.2)) * rng.uniform(0, 0.5)
    stains = noise(rng, size, back, back / 4, 4) * rng.uniform(0.02, 0.15)
    wall: Image = _colour(rng, _WALLS) * (1 + stains + (tones - gaps).astype(np.float32))[..., None]
    return wall


def _field(rng: np.random.Generator, size: Size, floor_top: float, back: float) -> Image:
    rows = np.arange(size[1], dtype=np.float32)[:, None]
    horizon = floor_top - back * rng.uniform(0.1, 1.1)
    leaves = noise(rng, size, back / 5, back / 14, 2.5)
    crowns = back * (rng.uniform(0.05, 0.5) + 0.12 * noise(rng, (size[0], 1), back / 2, back / 8))
    sky = _colour(rng, [(235, 222, 205), (225, 222, 220)]) + 5 * noise(rng, size, back)[..., None]
    trees = _colour(rng, [(42, 52, 45), (50, 85, 60), (70, 85, 100)]) * (1 + leaves[..., None] / 4)
    grass = _colour(rng, _FLOORS[-2:]) * (1 + leaves[..., None] / 18)
    skyline = np.where((rows > horizon - crowns + 0.04 * back * leaves)[..., None], trees, sky)
    return np.where((rows > horizon)[..., None], grass, skyline)


class Rails:
    """A fence of round bars on posts."""

    def __init__(self, rng: np.random.Generator, width: int, ground_y: float, back: float) -> None:
        heights = ground_y - back * np.linspace(rng.uniform(0.5, 0.95), 0.12, rng.integers(1, 5))
        rise = rng.normal(0, 0.012) * width
        spacing = back * rng.uniform(1.3, 3)
        self._bars = [((0, y - rise), (width, y + rise)) for y in heights] + [
            ((x, heights[0] - rng.uniform(0, 0.3) * back), (x, ground_y + 0.15 * back))
            for x in np.arange(rng.uniform(0, spacing), width, spacing)
        ]
        self._thickness = max(1, round(back * rng.uniform(0.02, 0.055)))
        self._colour = _colour(rng, [(165, 165, 160), (32, 34, 38), (60, 85, 115), (70, 110, 60)])

    def draw(self, picture: Image) -> None:
        for start, end in np.round(self._bars).astype(int).tolist():
            for tone, thickness in ((0.8, self._thickness), (1.15, max(1, self._thickness // 3))):
                cv2.line(
                    picture, start, end, (self._colour * tone).tolist(), thickness, cv2.LINE_AA
                )


def draw_wall(picture: Image, ground_y: float, height: float) -> None:
    """A concrete wall along the near side of the lane."""
    top = max(0, round(ground_y - height))
    picture[top:] = _WALLS[0]
    picture[top : top + max(1, round(height / 12))] = _WALLS[2]


def cast_shadow(picture: Image, outline: Floats, ground: float, slant: float, depth: float) -> None:
    """Darken the floor with a flattened, sheared copy of a polygon above it."""
    height = ground - outline[:, 1]
    shadow = np.stack([outline[:, 0] + slant * height, ground + 0.2 * height * np.sign(slant)], 1)
    top = max(0, int(shadow[:, 1].min()) - 4)
    floor = picture[top : max(top, int(shadow[:, 1].max()) + 4)]
    if floor.size:
        light = np.full_like(floor, 255)
        cv2.fillPoly(light, [(shadow - (0, top)).astype(np.int32)], (255 * (1 - depth),) * 3)
        floor[:] = cv2.multiply(floor, cv2.blur(light, (5, 5)), scale=1 / 255)


class Person:
    """A walking figure, who may push a barrow."""

    def __init__(self, rng: np.random.Generator) -> None:
        darkness = rng.choice([0.25, 0.5, 1.0])
        self._coat, self._trousers, self._load = (rng.uniform(20, 230, (3, 3)) * darkness).tolist()
        self._girth = rng.uniform(0.15, 0.28)
        self._has_barrow = rng.random() < 0.3

    def draw(self, picture: Image, feet: Floats, back: float, phase: float) -> None:
        def limb(start: Floats, end: Floats, width: float, colour: list[float]) -> None:
            first, last = (feet + np.array([start, end]) * back).astype(int).tolist()
            cv2.line(picture, first, last, colour, max(1, round(width * back)), cv2.LINE_AA)

        hip, shoulder, head = np.array([(0, -0.72), (0.02, -1.08), (0.04, -1.32)])
        swing = np.array([0.22 * np.sin(phase), 0])
        for foot in (swing, -swing):
            limb(hip, foot, 0.11, self._trousers)
        limb(hip, shoulder, self._girth, self._coat)
        limb(shoulder, hip - swing, 0.08, self._coat)
        limb(head, head, 0.17, [110, 135, 180])
        if self._has_barrow:
            limb(np.array([0.45, -0.45]), np.array([1.1, -0.45]), 0.4, self._load)
            limb(np.array([1.0, -0.13]), np.array([1.0, -0.13]), 0.26, [25, 25, 25])
