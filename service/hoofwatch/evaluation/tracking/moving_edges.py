"""The moving-edge image, and boxes around what moves (Magee 2000, sections 7.1.1 and 7.1.2).

Each pixel's edge strength has a mean and a variance over time, and an edge well above them is
moving. The thesis has a fixed camera; here the statistics follow a camera that pans.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from hoofwatch.arrays import Bools, Floats, Image, kernel
from hoofwatch.evidence.picture import Box, Picture, resample

_WIDTH = 320
# An edge moves if it exceeds its mean by these deviations and this noise together. Where the
# background has never been seen, as behind a cow who opens a clip, any strong edge may be moving.
_DEVIATIONS, _NOISE, _UNKNOWN_NOISE = np.array([2.5, 5, 20], np.float32)
# The slow rate absorbs a gate left open, or a change of light.
_ONE, _RATE, _MOVING_RATE = np.array([1, 0.1, 0.01], np.float32)
_GRID = np.dstack(np.meshgrid(np.linspace(0.06, 0.94, 6), np.linspace(0.1, 0.9, 3))).reshape(-1, 2)
_LEAST_PAN = 0.1  # pixels; less is noise, and would add up to a drift
_REST_CHECK = 6
_UNEXPLAINED_SHARE = 0.004
_JOINING_SHARE, _LEAST_POINTS = 0.04, 60


class MovingEdges:
    def __init__(self, picture: Picture) -> None:
        self._size = picture.size_within(_WIDTH)
        self._zoom = self._size[0] / picture.size[0]
        self._previous = picture.grey(self._size)
        # Mean, variance, and whether each pixel has been seen with no cow in front of it.
        self._statistics: Image = np.zeros((3, *self._previous.shape), np.float32)
        self._clear = np.ones(self._previous.shape, np.bool_)
        self._pan = np.zeros(2)
        self._updates_at_rest = 0
        self._edges = np.zeros(self._previous.shape, np.float32)

    def update(self, picture: Picture, cows: Sequence[Box]) -> None:
        grey = picture.grey(self._size)
        clear = np.ones(grey.shape, np.bool_)
        for box in cows:
            left, top, right, bottom = (max(0, int(side * self._zoom)) for side in box)
            clear[top : bottom + 1, left : right + 1] = False
        # Most cameras are fixed, and for those an occasional check is enough.
        self._updates_at_rest += 1
        if self._updates_at_rest < _REST_CHECK or self._updates_at_rest % _REST_CHECK == 0:
            shift = camera_shift(self._previous, grey, clear)
            self._pan += shift
            self._updates_at_rest *= not shift.any()
        across, down = np.round(self._pan).astype(int).tolist()
        if across or down:
            self._pan -= (across, down)
            self._statistics = _slid(self._statistics, across, down)
        along_x, along_y = (gradient.ravel() for gradient in cv2.spatialGradient(grey))
        statistics = self._statistics.reshape(3, -1)
        _classify(along_x, along_y, clear.ravel(), statistics, self._edges.ravel())
        self._previous, self._clear = grey, clear

    def within(self, box: Box, size: tuple[int, int]) -> Floats:
        left, top, right, bottom = (side * self._zoom for side in box)
        return resample(self._edges, (left, top, right, bottom), size, 0)

    def unexplained(self) -> bool:
        """Whether anything much is moving besides the cows that are known."""
        return bool(
            np.count_nonzero(self._edges[self._clear]) > _UNEXPLAINED_SHARE * self._clear.size
        )

    def boxes(self) -> list[Box]:
        """Around each cluster of significant points: those in a straight run of three edges."""
        edges = self._edges.astype(np.uint8)
        points = cv2.max(cv2.erode(edges, np.ones((1, 3))), cv2.erode(edges, np.ones((3, 1))))
        reach = 2 * round(_JOINING_SHARE * self._size[0] / 2) + 1
        count, clusters = cv2.connectedComponents(cv2.dilate(points, np.ones((reach, reach))))
        rows, columns = np.nonzero(points)
        found, labels = np.column_stack([columns, rows]), clusters[rows, columns]
        groups = (found[labels == label] for label in range(1, count))
        return [
            tuple(
                (np.concatenate([group.min(axis=0), group.max(axis=0) + 1]) / self._zoom).tolist()
            )
            for group in groups
            if len(group) >= _LEAST_POINTS
        ]


def camera_shift(before: Image, after: Image, clear: Bools) -> Floats:
    """The median motion of the background, in pixels; zero if there is too little of it."""
    grid = (_GRID * before.shape[::-1]).astype(np.float32)
    grid = grid[clear[grid[:, 1].astype(int), grid[:, 0].astype(int)]]
    if len(grid) == 0:
        return np.zeros(2)
    moved, found, _ = cv2.calcOpticalFlowPyrLK(
        before, after, grid, grid.copy(), winSize=(11, 11), maxLevel=2, criteria=(3, 6, 0.05)
    )
    shifts = (moved - grid)[found.ravel() > 0]
    shift: Floats = np.sort(shifts, axis=0)[len(shifts) // 2] if len(shifts) >= 4 else np.zeros(2)
    return shift * (np.abs(shift) > _LEAST_PAN)


def _slid(image: Image, across: int, down: int) -> Image:
    """Planes (n, height, width) moved by whole pixels, with zeros where nothing is known."""
    height, width = image.shape[1:]
    moved = np.zeros_like(image)
    source = image[
        :, max(0, -down) : max(0, height - down), max(0, -across) : max(0, width - across)
    ]
    moved[:, max(0, down) :, max(0, across) :][:, : source.shape[1], : source.shape[2]] = source
    return moved


@kernel
def _classify(across: Image, down: Image, clear: Bools, statistics: Floats, edges: Floats) -> None:
    """All flat, and without branches, for vector instructions."""
    means, variances, seen = statistics[0], statistics[1], statistics[2]
    for pixel in range(len(edges)):
        strength = np.float32(abs(across[pixel]) + abs(down[pixel])) * np.float32(0.25)
        excess, known = strength - means[pixel], seen[pixel] > 0
        beyond = excess - (_NOISE if known else _UNKNOWN_NOISE)
        moving = (beyond > 0) & (beyond * beyond > _DEVIATIONS * _DEVIATIONS * variances[pixel])
        edges[pixel] = moving
        rate = ((_MOVING_RATE if moving else _RATE) if known else _ONE) * np.float32(clear[pixel])
        means[pixel] += rate * excess
        variances[pixel] += rate * ((_ONE - rate) * excess * excess - variances[pixel])
        seen[pixel] += rate
