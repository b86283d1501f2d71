"""Training pictures for the two networks: real and simulated cows, in real and simulated places.

A few hundred real pictures are too few on their own. Cutting their cows out, recolouring them and
putting them behind made-up rails teaches what a cow is and not what these farms look like.
"""

from collections import Counter
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from hoofwatch.arrays import Floats, Image
from hoofwatch.evidence.maps import CROP_SIZE, MAP_SIZE, MAP_STRIDE, crop_around
from hoofwatch.evidence.network import FINDER_SIZE, FINDER_STRIDE, FINDER_UNIT, share_in_view
from hoofwatch.evidence.picture import Box, Size
from hoofwatch.shape.model import ShapeModel
from hoofwatch.shape.raster import bounds_of
from hoofwatch.simulation import coats, scenery
from hoofwatch.training.figures import Figure, Photo, any_coat, simulated_figure, without_cows
from hoofwatch.training.props import cast_silhouette, draw_cage, draw_floor, draw_thing, draw_wall

UNKNOWN = 255  # in a target, for what the loss must ignore
_HOOF_SPREAD = 1.3  # map pixels
_OUTSIDE = 118
_GLARE = 245  # a sky or a wall as white as her coat


@dataclass(frozen=True)
class Placed:
    figure: Figure
    matrix: Floats  # (2, 3), from the figure's picture to the canvas

    def warp(self, image: Image, size: Size, border: int = cv2.BORDER_CONSTANT) -> Image:
        shrink = np.sqrt(abs(np.linalg.det(self.matrix[:, :2])))
        source = cv2.GaussianBlur(image, (0, 0), 0.35 / shrink) if shrink < 0.6 else image
        between_centres = self.matrix.copy()
        between_centres[:, 2] += self.matrix[:, :2].sum(axis=1) / 2 - 0.5
        return cv2.warpAffine(source, between_centres, size, borderMode=border)

    def points(self, points: Floats) -> Floats:
        moved: Floats = points @ self.matrix[:, :2].T + self.matrix[:, 2]
        return moved

    @cached_property
    def box(self) -> Floats:
        """(2, 2): the top left and bottom right corners."""
        left, top, right, bottom = self.figure.box
        x, y = (left + right) / 2, (top + bottom) / 2
        sides = self.points(np.array([(left, y), (right, y), (x, top), (x, bottom)]))
        return np.array([sides.min(axis=0), sides.max(axis=0)])


class Collage:
    def __init__(self, photos: list[Photo], model: ShapeModel, poses: Floats, seed: int) -> None:
        self._photos, self._model, self._poses = photos, model, poses
        self._rng = np.random.default_rng(seed)
        self._with_cows = [photo for photo in photos if photo.figures]
        self._empty: dict[int, Image] = {}
        # A scene with many pictures should weigh more than one with few, but not in proportion.
        sizes = Counter(photo.scene for photo in self._with_cows)
        weights = np.array([sizes[photo.scene] ** -0.5 for photo in self._with_cows])
        weights *= [2 if photo.figures[0].facing else 1 for photo in self._with_cows]
        self._chances = weights / weights.sum()

    def seeded(self, seed: int) -> "Collage":
        other = copy(self)
        other._rng = np.random.default_rng(seed)
        return other

    def crop(self) -> tuple[Image, Image]:
        """For the mapper: B, G, R and cow (160, 256, 4); and near leg and hoof (80, 128, 2)."""
        rng = self._rng
        in_place = rng.random() < 0.4
        figure = self._real()[1] if in_place else self._cut_out()
        placed = self._place(figure, crop_around(figure.box), CROP_SIZE, 0.035)
        seen = np.ones(CROP_SIZE[::-1], bool)
        cover = placed.warp(figure.cover, CROP_SIZE)
        if in_place or not figure.whole:
            seen = placed.warp(np.full_like(figure.cover, 255), CROP_SIZE) > 128
        if in_place:
            canvas = placed.warp(self._recoloured(figure).bgr, CROP_SIZE, cv2.BORDER_REPLICATE)
        else:
            canvas = self._background(CROP_SIZE, placed.box[1, 1], 95)
            self._neighbours(canvas, placed, 0.3, 0.35)
            if rng.random() < 0.1:
                cover[:], placed = (
                    0,
                    replace(placed, figure=replace(figure, hooves=None, sides=None)),
                )
            else:
                self._paste(canvas, placed)
        self._neighbours(canvas, placed, 0.12, 0.7)
        self._clutter(canvas, placed.box[1, 1], 95)
        if rng.random() < 0.18:
            seen[:, :: rng.choice([-1, 1])][:, : rng.integers(10, 130)] = False
        if rng.random() < (0.08 if cover.any() else 0.5):
            top, left, bottom, right = rng.integers(1, 30, 4)
            seen[:top] = seen[:, :left] = seen[-bottom:] = seen[:, -right:] = False
        canvas = self._filmed(canvas)
        canvas[~seen] = _OUTSIDE
        cow = np.where(seen, np.minimum(cover, UNKNOWN - 1), UNKNOWN).astype(np.uint8)
        return np.dstack([canvas, cow]), _leg_targets(placed, seen[::MAP_STRIDE, ::MAP_STRIDE])

    def frame(self) -> tuple[Image, Floats]:
        """For the finder: a whole picture (160, 288, 3), and targets (10, 18, 8)."""
        rng, (width, height) = self._rng, FINDER_SIZE
        length = width * np.exp(rng.uniform(np.log(0.13), np.log(1.05)))
        if rng.random() < 0.35:
            photo, figure = self._real()
            placed = self._place(
                figure, self._view_of(figure, max(length, 0.3 * width)), FINDER_SIZE, 0
            )
            canvas = placed.warp(photo.bgr, FINDER_SIZE, cv2.BORDER_REPLICATE)
            cows = [Placed(other, placed.matrix) for other in photo.figures]
            ground = placed.box[1, 1]
        else:
            figure = self._cut_out()
            placed = self._place(figure, self._view_of(figure, length), FINDER_SIZE, 0)
            ground = placed.box[1, 1]
            canvas, cows = self._background(FINDER_SIZE, ground, length / 2), []
            if rng.random() < 0.75:
                cows = self._neighbours(canvas, placed, 0.4, 0.6)
                self._paste(canvas, placed)
                cows += (
                    [placed, *self._neighbours(canvas, placed, 0.12, 1.0)] if not cows else [placed]
                )
        self._clutter(canvas, min(ground, 1.1 * height), length / 2)
        return self._filmed(canvas), _finder_targets(cows)

    def _real(self) -> tuple[Photo, Figure]:
        photo = self._with_cows[self._rng.choice(len(self._with_cows), p=self._chances)]
        return photo, photo.figures[0 if self._rng.random() < 0.9 else -1]

    def _cut_out(self) -> Figure:
        rng = self._rng
        if rng.random() < 0.4:
            pose = self._poses[rng.integers(len(self._poses))]
            return simulated_figure(self._model, pose, any_coat(self._photos, rng), rng)
        while not (figure := self._real()[1]).whole:
            pass
        return self._recoloured(figure)

    def _recoloured(self, figure: Figure) -> Figure:
        rng = self._rng
        if rng.random() < 0.7:
            return figure
        colour = np.array(
            [coats.BLACK, coats.RED, coats.FAWN, coats.WHITE][rng.choice([0, 0, 1, 2, 3])]
        )
        shading = 0.75 + cv2.cvtColor(figure.bgr, cv2.COLOR_BGR2GRAY)[..., None] * np.float32(0.002)
        patches = coats.noise(rng, figure.cover.shape[::-1], 40, 12, 4) + rng.uniform(-0.5, 3)
        cover = np.clip(6 * patches, 0, 0.9) * figure.cover / np.float32(255)
        dyed = cv2.convertScaleAbs(shading * colour.astype(np.float32))
        return replace(figure, bgr=cv2.blendLinear(dyed, figure.bgr, cover, 1 - cover))

    def _view_of(self, figure: Figure, length: float) -> Box:
        """A window in which the cow is about `length` long, and may be partly outside."""
        left, top, right, bottom = figure.box
        size = np.array(FINDER_SIZE) * max(right - left, 1.6 * (bottom - top)) / length
        slack = abs(size[1] - (bottom - top)) / 2 + 0.05 * size[1]
        x = (left + right) / 2 - size[0] * self._rng.uniform(-0.03, 1.03)
        y = (top + bottom) / 2 - size[1] / 2 + self._rng.uniform(-slack, slack)
        return x, y, x + size[0], y + size[1]

    def _place(self, figure: Figure, window: Box, size: Size, jitter: float) -> Placed:
        rng = self._rng
        # The mapper is nearly always shown cows that face right; the finder must tell which way.
        rightwards = jitter and figure.facing and rng.random() < 0.9
        mirror = figure.facing if rightwards else rng.choice([-1, 1])
        zoom = size[0] / (window[2] - window[0]) * np.exp(rng.normal(0, 0.075))
        # One camera in four is askew, or squeezes its picture. A crop undoes most of that.
        askew = rng.random() < 0.25
        squeeze = np.exp(rng.normal(0, 0.035) - askew * rng.uniform(0, 0.12 if jitter else 0.35))
        angle, shear = rng.normal(0, (0.05 + 0.06 * askew, 0.15 * askew))
        turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
        linear = zoom * turn @ np.array([[mirror * squeeze**2, shear], [0, 1]])
        centre = np.array(size) * (0.5 + rng.normal(0, jitter, 2))
        shift = centre - linear @ (np.add(window[:2], window[2:]) / 2)
        return Placed(figure, np.column_stack([linear, shift]))

    def _neighbours(self, canvas: Image, cow: Placed, chance: float, gap: float) -> list[Placed]:
        """Paste other cows at least `gap` of a length ahead of her or behind her."""
        rng, pasted = self._rng, []
        for side in (-1, 1):
            if rng.random() < chance:
                other = self._cut_out()
                width, height = np.diff(cow.box, axis=0)[0]
                zoom = height / (other.box[3] - other.box[1]) * rng.uniform(0.85, 1.1)
                linear = np.diag([zoom * (other.facing or 1) * rng.choice([1, 1, -1]), zoom])
                x = cow.box[:, 0].mean() + side * max(width, 1.5 * height) * rng.uniform(gap, 1.15)
                feet = (other.box[0] + other.box[2]) / 2, other.box[3]
                shift = (x, cow.box[1, 1] + rng.normal(0, 0.04) * height) - linear @ feet
                pasted.append(Placed(other, np.column_stack([linear, shift])))
                self._paste(canvas, pasted[-1])
        return pasted

    def _paste(self, canvas: Image, cow: Placed) -> None:
        rng, size = self._rng, (canvas.shape[1], canvas.shape[0])
        cover = cow.warp(cow.figure.cover, size).astype(np.float32) / 255
        if rng.random() < 0.7:
            cast_silhouette(canvas, cover, cow.box[1, 1] - 0.04 * np.ptp(cow.box[:, 1]), rng)
        lit = cv2.convertScaleAbs(
            cow.warp(cow.figure.bgr, size), alpha=min(rng.uniform(0.35, 1.5), 1.1)
        )
        canvas[:] = cv2.blendLinear(lit, canvas, cover, 1 - cover)

    def _background(self, size: Size, ground: float, back: float) -> Image:
        canvas = self._scenery(size, ground, back)
        if self._rng.random() < 0.2:
            draw_thing(canvas, self._rng)
        if self._rng.random() < 0.2:
            canvas[: max(0, round(ground - back * self._rng.uniform(0.3, 1)))] = _GLARE
        if self._rng.random() < 0.3:
            draw_floor(canvas, ground, back, self._rng)
        if self._rng.random() < 0.3:
            draw_cage(canvas, ground - 0.2 * back, 0.7 * back, self._rng)
        return canvas

    def _scenery(self, size: Size, ground: float, back: float) -> Image:
        rng = self._rng
        if rng.random() < 0.08:
            mottle = coats.noise(rng, size, 90, 20, 2)[..., None] * rng.uniform(0, 0.15)
            colour = rng.uniform(15, 230) + rng.normal(0, 6, 3)
            return np.clip(colour * (1 + mottle), 0, 255).astype(np.uint8)
        if rng.random() < 0.35:
            return scenery.draw_backdrop(rng, size, ground, back)
        number = int(rng.integers(len(self._photos)))
        if number not in self._empty:
            self._empty[number] = without_cows(self._photos[number])
        empty = self._empty[number][:: rng.choice([1, 1, 1, -1]), :: rng.choice([-1, 1])]
        height, width = (rng.uniform(0.2, 1) * np.array(empty.shape[:2])).astype(int)
        top, left = rng.integers(np.array(empty.shape[:2]) - (height, width) + 1)
        return cv2.resize(empty[top : top + height, left : left + width], size)

    def _clutter(self, canvas: Image, ground: float, back: float) -> None:
        rng = self._rng
        if rng.random() < 0.15:
            feet = np.array([rng.uniform(0, canvas.shape[1]), ground + rng.uniform(0, 0.2) * back])
            scenery.Person(rng).draw(canvas, feet, back, rng.uniform(0, 7))
        if rng.random() < 0.3:
            scenery.Rails(rng, canvas.shape[1], ground, back * rng.uniform(0.9, 1.3)).draw(canvas)
        if rng.random() < 0.25:
            draw_cage(canvas, ground, back, rng)
        if rng.random() < 0.05:
            draw_wall(canvas, ground - back * rng.uniform(0.1, 0.55), rng)

    def _filmed(self, canvas: Image) -> Image:
        rng = self._rng
        if rng.random() < 0.4:
            canvas = cv2.GaussianBlur(
                canvas, (7, 7), rng.uniform(0.3, 1.3), sigmaY=rng.uniform(0.3, 0.9)
            )
        _, jpeg = cv2.imencode(
            ".jpg", canvas, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(35, 98))]
        )
        return np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR))


def _leg_targets(cow: Placed, seen: Image) -> Image:
    targets = np.full((*MAP_SIZE[::-1], 2), UNKNOWN, np.uint8)
    if cow.figure.sides is not None:
        on_map = Placed(cow.figure, cow.matrix / MAP_STRIDE)
        for side, target in ((255, UNKNOWN - 1), (1, 0)):
            leg = on_map.warp((cow.figure.sides == side).astype(np.uint8) * 255, MAP_SIZE)
            targets[(leg > 110) & seen, 0] = target
    if cow.figure.hooves is not None:
        cells = np.dstack(np.meshgrid(*map(np.arange, MAP_SIZE)))[seen] + 0.5
        gaps = ((cells[:, None] - cow.points(cow.figure.hooves) / MAP_STRIDE) ** 2).sum(axis=2)
        targets[seen, 1] = (UNKNOWN - 1) * np.exp(-gaps.min(axis=1) / (2 * _HOOF_SPREAD**2))
    return targets


def _finder_targets(cows: list[Placed]) -> Floats:
    """For each cell: heat, the box as `evidence.network` reads it, facing, and two weights."""
    columns, rows = (np.arange(FINDER_STRIDE / 2, side, FINDER_STRIDE) for side in FINDER_SIZE)
    cells = np.dstack(np.meshgrid(columns, rows))
    targets = np.zeros((*cells.shape[:2], 8), np.float32)
    for cow in cows:
        size, inside = np.diff(cow.box, axis=0)[0], np.clip(cow.box, 0, FINDER_SIZE)
        share = share_in_view(bounds_of(cow.box), FINDER_SIZE)
        spread = np.maximum(np.diff(inside, axis=0)[0] / 6, FINDER_STRIDE / 2)
        heat = np.exp(-0.5 * (((cells - inside.mean(axis=0)) / spread) ** 2).sum(axis=2))
        heat *= (
            np.clip(4 * share - 0.5, 0, 1) * np.clip(size[1] / 8 - 1, 0, 1) / (heat.max() + 1e-9)
        )
        own = heat > targets[..., 0]
        facing = cow.figure.facing * np.sign(cow.matrix[0, 0])
        targets[own, 0] = heat[own]
        targets[own, 1:3] = (cow.box.mean(axis=0) - cells[own]) / FINDER_UNIT
        targets[own, 3:5], targets[own, 5] = np.log(size / FINDER_UNIT), facing > 0
        weight = heat[own] * (heat[own] > 0.3) * (FINDER_STRIDE**2 / spread.prod())
        targets[own, 6] = weight * (1 if cow.figure.whole else 0.1)
        targets[own, 7] = weight * abs(facing)
    return targets
