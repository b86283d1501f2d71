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
_DEVIATIONS, _NOISE = 2.5, 5.0  # an edge moves if it exceeds its mean by both together
_RATE, _MOVING_RATE = 0.1, 0.01  # the second absorbs a gate left open, or a change of light
_GRID = np.dstack(np.meshgrid(np.linspace(0.06, 0.94, 8), np.linspace(0.1, 0.9, 4))).reshape(-1, 2)
_LEAST_PAN = 0.25  # pixels
_JOINING_SHARE, _LEAST_POINTS = 0.04, 60


class MovingEdges:
    def __init__(self, picture: Picture) -> None:
        self._size = picture.size_within(_WIDTH)
        self._zoom = self._size[0] / picture.size[0]
        self._previous = picture.grey(self._size)
        # Mean, variance, and how often each pixel has been seen with no cow in front of it.
        self._statistics: Image = np.zeros((*self._previous.shape, 3), np.float32)
        self._edges = np.zeros(self._previous.shape, np.float32)

    def update(self, picture: Picture, cows: Sequence[Box]) -> None:
        grey = picture.grey(self._size)
        clear = np.ones(grey.shape, np.bool_)
        for left, top, right, bottom in np.maximum(np.multiply(cows, self._zoom), 0).astype(int):
            clear[top : bottom + 1, left : right + 1] = False
        pan = camera_shift(self._previous, grey, clear)
        if np.abs(pan).max() > _LEAST_PAN:
            moved = np.column_stack([np.eye(2), pan])
            self._statistics = cv2.warpAffine(self._statistics, moved, self._size)
        _classify(*cv2.spatialGradient(grey), clear, self._statistics, self._edges)
        self._previous = grey

    def within(self, box: Box, size: tuple[int, int]) -> Floats:
        left, top, right, bottom = (side * self._zoom for side in box)
        return resample(self._edges, (left, top, right, bottom), size, 0)

    def boxes(self) -> list[Box]:
        """Around each cluster of significant points: those in a straight run of three edges."""
        edges = self._edges.astype(np.uint8)
        points = cv2.erode(edges, np.ones((1, 3))) | cv2.erode(edges, np.ones((3, 1)))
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
    return np.asarray(np.median(shifts, axis=0)) if len(shifts) >= 4 else np.zeros(2)


@kernel
def _classify(across: Image, down: Image, clear: Bools, statistics: Floats, edges: Floats) -> None:
    for row in range(edges.shape[0]):
        for column in range(edges.shape[1]):
            strength = (abs(across[row, column]) + abs(down[row, column])) / 4
            mean, variance = statistics[row, column, 0], statistics[row, column, 1]
            seen, excess = statistics[row, column, 2], strength - mean
            moving = excess > _NOISE and (excess - _NOISE) ** 2 > _DEVIATIONS**2 * variance
            edges[row, column] = moving and (seen >= 0.5 or strength > 4 * _NOISE)
            if clear[row, column]:
                rate = 1.0 if seen < 0.5 else _MOVING_RATE if moving else _RATE
                statistics[row, column, 0] += rate * excess
                statistics[row, column, 1] += rate * (1 - rate) * excess**2 - rate * variance
                statistics[row, column, 2] = 1
