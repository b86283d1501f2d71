"""Paints a rigged cow: far legs, tail, body, near legs and ear, in that order."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.spatial import Delaunay

from hoofwatch.arrays import Floats, Image, Ints
from hoofwatch.shape import topology
from hoofwatch.shape.raster import bounds_of, mask_of
from hoofwatch.shape.rig import REST_POSE, SEED_BUILD, pose_shapes
from hoofwatch.shape.skeleton import NOSE, POLL
from hoofwatch.simulation.coats import COAT_SIZE, COAT_X, COAT_Y, noise, to_coat_pixels
from hoofwatch.simulation.mesh import paint_triangles

_SUPERSAMPLING = 2
_TAIL_JOINTS = 8
_EAR = np.array([0.1 + 0.06j, -0.02 + 0.2j, 0.05 + 0.42j, 0.2 + 0.36j, 0.25 + 0.14j])


@dataclass(frozen=True)
class Sprite:
    """Premultiplied BGRA pixels and the place of their top left corner."""

    bgra: Image
    left: int
    top: int

    def onto(self, canvas: Image) -> None:
        """Blend into an 8-bit canvas of three channels; or, given one channel, mark its cover."""
        height, width = self.bgra.shape[:2]
        left, top = max(self.left, 0), max(self.top, 0)
        target = canvas[top : max(top, self.top + height), left : max(left, self.left + width)]
        if target.size == 0:
            return
        part = self.bgra[top - self.top :, left - self.left :][: target.shape[0], : target.shape[1]]
        alpha = cv2.extractChannel(part, 3)
        if canvas.ndim == 2:
            np.maximum(target, alpha, out=target)
            return
        behind = cv2.multiply(target, cv2.cvtColor(255 - alpha, cv2.COLOR_GRAY2BGR), scale=1 / 255)
        target[:] = cv2.add(behind, cv2.cvtColor(part, cv2.COLOR_BGRA2BGR))


def _ribbon(points: int) -> Ints:
    """Triangles for a strip whose points run down one edge and up the other."""
    down = np.arange(points // 2 - 1)
    up = points - 1 - down
    return np.concatenate([np.stack([down, down + 1, up], 1), np.stack([down + 1, up - 1, up], 1)])


def _triangulate(polygon: Floats) -> Ints:
    triangles: Ints = Delaunay(polygon).simplices.astype(np.int64)
    contour = polygon.astype(np.float32)
    centres = polygon[triangles].mean(axis=1).tolist()
    inside: Ints = triangles[[cv2.pointPolygonTest(contour, at, False) > 0 for at in centres]]
    return inside


_REST_PARTS = [
    to_coat_pixels(polygon)
    for polygon in topology.polygons_of(
        topology.outline_of(pose_shapes(REST_POSE[None], SEED_BUILD)[0])
    )
]
_TRIANGLES = [_triangulate(polygon) for polygon in _REST_PARTS]
_DEPTH = cv2.distanceTransform(mask_of(_REST_PARTS, COAT_SIZE).astype(np.uint8), cv2.DIST_L2, 3)
_RELIEF = cv2.GaussianBlur(np.sqrt(_DEPTH * (80 - np.minimum(_DEPTH, 40))), (0, 0), 2)
_TAIL_SOURCE = to_coat_pixels(np.linspace((-0.68, 0.1), (-0.66, 0.95), _TAIL_JOINTS))
_TAIL_WIDTHS = np.array([0.03, 0.026, 0.02, 0.016, 0.014, 0.026, 0.032, 0.008])


class CowPainter:
    """One cow's coat under one day's light and dirt."""

    def __init__(self, coat: Image, rng: np.random.Generator) -> None:
        lit = _light(_dress(coat, rng), rng)
        self._near = cv2.cvtColor(np.clip(lit, 0, 255).astype(np.uint8), cv2.COLOR_BGR2BGRA)
        shade = rng.uniform(0.55, 0.98)
        self._far = cv2.multiply(self._near, np.array([shade, shade, shade, 1]))
        self._tail_length = rng.uniform(0.5, 0.9)
        self._ear_angle = rng.uniform(-0.3, 1.2)

    def paint(self, shape: Floats, size: tuple[int, int], tail_lift: float = 0.0) -> Sprite:
        """Draw a shape given in the pixels of a canvas of this size. She may face either way."""
        body, *legs = topology.polygons_of(topology.outline_of(shape))
        tail, ear = self._tail(shape, tail_lift), self._ear(shape)
        left, top, right, bottom = bounds_of(np.concatenate([body, *legs, tail, ear]))
        corner = np.maximum(np.floor([left, top]), 0).astype(int)
        width, height = np.maximum(np.minimum(np.ceil([right, bottom]), size) - corner, 1)
        canvas = np.zeros((int(height) * _SUPERSAMPLING, int(width) * _SUPERSAMPLING, 4), np.uint8)

        def draw(texture: Image, points: Floats, sources: Floats, triangles: Ints) -> None:
            paint_triangles(canvas, texture, (points - corner) * _SUPERSAMPLING, sources, triangles)

        for leg in topology.FAR_LEGS:
            draw(self._far, legs[leg], _REST_PARTS[leg + 1], _TRIANGLES[leg + 1])
        draw(self._near, tail, np.vstack([_TAIL_SOURCE, _TAIL_SOURCE[::-1]]), _ribbon(len(tail)))
        draw(self._near, body, _REST_PARTS[0], _TRIANGLES[0])
        for leg in topology.NEAR_LEGS:
            draw(self._near, legs[leg], _REST_PARTS[leg + 1], _TRIANGLES[leg + 1])
        behind_poll = to_coat_pixels(np.tile(REST_POSE[POLL] + (0, 0.1), (len(ear), 1)))
        draw(self._far, ear, behind_poll, np.array([(0, 1, 2), (0, 2, 3), (0, 3, 4)]))
        pixels = cv2.resize(canvas, (int(width), int(height)), interpolation=cv2.INTER_AREA)
        return Sprite(pixels, int(corner[0]), int(corner[1]))

    def _tail(self, shape: Floats, lift: float) -> Floats:
        forwards = shape[topology.BACK_LINE.stop - 1] - shape[topology.BACK_LINE.start]
        down = forwards[::-1] * (-1, 1) * np.sign(forwards[0])
        angles = np.array([0.9, 0.3, *[0.0] * (_TAIL_JOINTS - 2)]) + lift
        steps = np.cos(angles)[:, None] * down - np.sin(angles)[:, None] * forwards
        travelled = (np.cumsum(steps, axis=0) - steps) * self._tail_length / _TAIL_JOINTS
        bone = shape[topology.BODY.stop - 1] + 0.02 * (down + forwards) + travelled
        across = steps[:, ::-1] * (1, -1) * _TAIL_WIDTHS[:, None] * 0.8
        return np.vstack([bone + across, (bone - across)[::-1]])

    def _ear(self, shape: Floats) -> Floats:
        poll, nose = (complex(*shape[topology.JOINTS][joint]) for joint in (POLL, NOSE))
        ear = _EAR[0] + (_EAR - _EAR[0]) * np.exp(1j * self._ear_angle)
        faces_right = shape[topology.BACK_LINE.stop - 1, 0] > shape[topology.BACK_LINE.start, 0]
        placed = poll + (nose - poll) * (ear if faces_right else ear.conj())
        return np.stack([placed.real, placed.imag], axis=1)


def _dress(coat: Image, rng: np.random.Generator) -> Image:
    """Add udder, muck, hooves and collar."""
    skin = coat.astype(np.float32)
    udder = 1.4 - ((COAT_X + 0.42) / 0.13) ** 2 - ((COAT_Y - 0.72) / 0.14) ** 2
    muck = (COAT_Y - 0.55 + 0.25 * noise(rng, COAT_SIZE, 20, 6, 3)) * rng.uniform(0, 1.2)
    hooves = (COAT_Y - 1.08) * 30 * rng.uniform(0.05, 0.5)
    collar = (0.018 - np.abs(COAT_X - 0.93)) * 200 * (rng.random() < 0.5)
    for cover, colour in (
        (udder * rng.random(), (150, 160, 205)),
        (muck, np.array((60, 85, 105)) * rng.uniform(0.6, 1.6)),
        (hooves, (50, 55, 60)),
        (collar, rng.uniform(20, 220, 3)),
    ):
        skin += np.clip(cover, 0, 0.9)[..., None] * (np.array(colour, np.float32) - skin)
    return skin


def _light(skin: Image, rng: np.random.Generator) -> Image:
    relief = _RELIEF + noise(rng, COAT_SIZE, 22, 9, 3) * rng.uniform(0.3, 2)
    down, across = np.gradient(relief)
    facing_light = np.tanh(down + rng.uniform(-0.7, 0.7) * across)[..., None]
    sheen = np.maximum(facing_light, 0) * rng.uniform(0, 45)
    hair = noise(rng, COAT_SIZE, 2)[..., None] * rng.uniform(0.5, 3)
    lit: Image = skin * (0.92 + rng.uniform(0.08, 0.35) * facing_light) + sheen + hair
    return lit
