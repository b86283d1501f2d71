"""Films a simulated lane, and says exactly where each cow was.

The simulator shares the tracker's rig, so it flatters the tracker. It proves plumbing and measures
regressions; only real footage supports a claim about real footage.
"""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from hoofwatch.arrays import Floats, Image
from hoofwatch.capture.frame import Frame
from hoofwatch.evidence.picture import Picture
from hoofwatch.shape import skeleton, topology
from hoofwatch.simulation import scenery
from hoofwatch.simulation.cow import CowPainter
from hoofwatch.simulation.mount import Mount
from hoofwatch.simulation.walkers import Walker
from hoofwatch.tracking.track import Direction, TrackedFrame

_FLOOR_HEIGHT = 0.74  # of the picture, from its top
_CAMERA_DISTANCE = 9.0  # back lengths
_CANVAS_HEIGHT, _CANVAS_MARGIN = 3.0, 3.0  # back lengths; a cow enters within the margin
_SHAKE = 0.012  # of the picture's width
_SWAY_RATES = np.array([[1.3, 5.1], [1.9, 6.3], [0.9, 4.3]])  # radians a second: across, down, tilt
_PERSON_PERIOD_S, _PERSON_SPEED = 23.0, 1.2
_QUIET_END_S = 1.0


@dataclass(frozen=True)
class Scene:
    seed: int = 0
    size: tuple[int, int] = (1280, 720)
    fps: float = 25.0
    width: float = 6.5  # of the view, in back lengths; a cow is about 2.1 long
    tilt_deg: float = 0.0
    yaw_deg: float = 0.0  # away from square-on, which brings perspective
    rails: bool = False
    people: bool = False
    handheld: bool = False
    infrared: bool = False
    light: float = 1.0  # 0.1 is too dark to work in
    light_changes: bool = False
    blur: float = 0.0  # pixels
    noise: float = 2.0  # grey levels
    glitch_share: float = 0.0  # of frames dropped, and again of frames repeated
    wall: float = 0.0  # the height of a solid wall in front of the cows, in back lengths
    mount: Mount | None = None  # without one, flat cows are seen from far away

    def through(self, mount: Mount) -> "Scene":
        return replace(self, mount=mount, size=mount.size_of(self.size[1]), width=2 * mount.reach)


@dataclass(frozen=True)
class Shot:
    frame: Frame
    bgr: Image
    cows: list[tuple[Walker, Floats]]  # each cow whose back is in view, and her shape in pixels

    def truths(self) -> Iterator[tuple[Walker, TrackedFrame]]:
        """What a perfect tracker would report."""
        for walker, shape in self.cows:
            keypoints = shape[topology.JOINTS]
            rightwards = keypoints[skeleton.WITHERS, 0] > keypoints[skeleton.SACRUM, 0]
            named = keypoints if rightwards else keypoints[skeleton.OTHER_SIDE]
            way: Direction = "right" if rightwards else "left"
            at, outline = self.frame, topology.outline_of(shape)
            yield walker, TrackedFrame(at.index, at.time_s, outline, named, way, None, 0.0)


class Camera:
    def __init__(self, scene: Scene) -> None:
        self._scene, self._rng = scene, np.random.default_rng(scene.seed)
        width, height = self._canvas = scene.size
        self._back = width / scene.width
        if scene.mount:
            # The lane is painted square-on, as sharply as the camera sees its middle, and warped.
            flank = scene.mount.pixels(np.array([(0, -1.1), (0, -0.1)]), scene.size)
            self._back = float(np.linalg.norm(flank[1] - flank[0]))
            across, down = np.multiply(
                self._back, (scene.width + 2 * _CANVAS_MARGIN, _CANVAS_HEIGHT)
            )
            self._canvas = round(across), round(down)
        self._floor = _FLOOR_HEIGHT * self._canvas[1]
        self._backdrop = scenery.draw_backdrop(self._rng, self._canvas, self._floor, self._back)
        self._rails = scenery.Rails(self._rng, self._canvas[0], self._floor, self._back)
        self._person = scenery.Person(self._rng)
        self._sun = self._rng.uniform(-0.5, 0.5), self._rng.uniform(0.1, 0.4)
        self._grain = self._rng.normal(0, scene.noise, (height + 64, width, 3)).astype(np.int8)

    def film(self, walkers: Iterable[Walker]) -> Iterator[Shot]:
        """Frames until the last cow has left. `walkers` are in order, and may be endless."""
        waiting, present, last = iter(walkers), [], None
        coming, index, until_s = next(waiting, None), 0, _QUIET_END_S
        for tick in itertools.count():
            time_s = tick / self._scene.fps
            while coming and coming.start_s <= time_s:
                present.append((coming, CowPainter(coming.coat, self._rng)))
                until_s, coming = max(until_s, coming.end_s + _QUIET_END_S), next(waiting, None)
            if not coming and time_s > until_s:
                return
            present = [(walker, painter) for walker, painter in present if time_s <= walker.end_s]
            luck = self._rng.random()
            if luck < self._scene.glitch_share:
                continue
            if last is None or luck >= 2 * self._scene.glitch_share:
                bgr, cows = self._draw(present, time_s)
                last = Picture.from_bgr(bgr), bgr, cows
            yield Shot(Frame(index, time_s, last[0]), *last[1:])
            index += 1

    def _draw(
        self, present: list[tuple[Walker, CowPainter]], time_s: float
    ) -> tuple[Image, list[tuple[Walker, Floats]]]:
        scene, bgr, cows = self._scene, self._backdrop.copy(), []
        for walker, painter in sorted(present, key=lambda each: -each[0].distance):
            shape = self._in_pixels(walker.shape_at(time_s), walker.distance)
            scenery.cast_shadow(bgr, shape[topology.BODY], shape[:, 1].max(), *self._sun)
            painter.paint(shape, self._canvas, 0.12 + 0.1 * np.sin(2 * time_s)).onto(bgr)
            cows.append((walker, shape))
        if scene.people:
            along = (time_s % _PERSON_PERIOD_S) * _PERSON_SPEED - 2
            self._person.draw(
                bgr, np.array([along * self._back, self._floor * 1.04]), self._back, 6 * time_s
            )
        if scene.rails:
            self._rails.draw(bgr)
        if scene.wall:
            scenery.draw_wall(bgr, self._floor, scene.wall * self._back)
        if scene.mount:
            bgr = cv2.remap(bgr, *self._warp, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
            places = [(who, (at - self._origin) / self._back) for who, at in cows]
            cows = [(who, scene.mount.pixels(at, scene.size)) for who, at in places]
        if scene.tilt_deg or scene.yaw_deg or scene.handheld:
            view = self._view(time_s)
            bgr = cv2.warpPerspective(bgr, view, scene.size, borderMode=cv2.BORDER_REPLICATE)
            cows = [
                (who, cv2.perspectiveTransform(at[None] - 0.5, view)[0] + 0.5) for who, at in cows
            ]
        in_view = [cow for cow in cows if 0 < cow[1][topology.BACK_LINE, 0].mean() < scene.size[0]]
        return self._exposed(bgr, time_s), in_view

    @property
    def _origin(self) -> Floats:
        return np.array([self._canvas[0] / 2, self._floor])

    @cached_property
    def _warp(self) -> tuple[Image, Image]:
        """For each of the mounted camera's pixels, where to look on the canvas."""
        assert self._scene.mount
        pixels = np.stack(np.meshgrid(*map(np.arange, self._scene.size)), axis=-1) + 0.5
        places = self._origin + self._back * self._scene.mount.places(pixels, self._scene.size)
        across, down = np.clip(places - 0.5, -1, 30_000).astype(np.float32).transpose(2, 0, 1)
        return cv2.convertMaps(across, down, cv2.CV_16SC2)

    def _in_pixels(self, shape: Floats, distance: float) -> Floats:
        if self._scene.mount:
            return self._origin + self._back * self._scene.mount.flattened(shape, distance)
        eye = np.array([self._scene.size[0] / 2, self._floor - 1.5 * self._back])
        shrink = _CAMERA_DISTANCE / (_CAMERA_DISTANCE + distance)
        pixels: Floats = eye + (shape + np.array([0, 1.5])) * self._back * shrink
        return pixels

    def _view(self, time_s: float) -> Floats:
        """From the square-on picture to the camera's."""
        scene = self._scene
        centre = np.divide(scene.size, 2)
        sway = np.sin(time_s * _SWAY_RATES) @ (1, 0.3) * scene.handheld
        tilt, yaw = np.radians([scene.tilt_deg + sway[2], scene.yaw_deg])
        from_centre, to_centre, turn = np.eye(3), np.eye(3), np.eye(3)
        from_centre[:2, 2], to_centre[:2, 2] = -centre, centre + sway[:2] * _SHAKE * scene.size[0]
        turn[0, 0], turn[2, 0] = np.cos(yaw), np.sin(yaw) / (_CAMERA_DISTANCE * self._back)
        turn[:2] = (
            np.array([[np.cos(tilt), -np.sin(tilt)], [np.sin(tilt), np.cos(tilt)]]) @ turn[:2]
        )
        return to_centre @ turn @ from_centre

    def _exposed(self, bgr: Image, time_s: float) -> Image:
        scene = self._scene
        if scene.blur:
            bgr = cv2.GaussianBlur(bgr, (0, 0), scene.blur)
        # Clouds pass, and every 40 s a lamp goes off for a while.
        change = (1 + 0.15 * np.sin(time_s / 2)) * (0.55 if time_s % 40 > 30 else 1)
        light = scene.light * (change if scene.light_changes else 1)
        grain = self._grain[self._rng.integers(64) :][: len(bgr)]
        bgr = cv2.add(
            bgr if light == 1 else cv2.convertScaleAbs(bgr, alpha=light), grain, dtype=cv2.CV_8U
        )
        return cv2.merge([cv2.extractChannel(bgr, 2)] * 3) if scene.infrared else bgr
