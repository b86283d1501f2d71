"""Narrows thousands of cows to the few that are worth an elastic comparison."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from hoofwatch.arrays import Floats
from hoofwatch.coat.descriptor import PATTERN_SIZE, Coat

LENGTH = 20

_BLOCKS, _BLOCK_WIDTH, _HEIGHT = 8, 4, PATTERN_SIZE[1] // 2  # at half size, and short of her nose
_BLOCK_SIZE = _BLOCK_WIDTH * _HEIGHT
_SHIFTS = [(down, across) for down in (-1, 0, 1) for across in (-3, -1, 0, 1, 3)]
_PADDING = 3


def _signatures(pattern: Floats, shifts: Sequence[tuple[int, int]]) -> Floats:
    """The pattern at each shift, blurred, halved and cut into blocks: (blocks, shifts, values)."""
    blurred = np.pad(cv2.GaussianBlur(pattern.sum(axis=0), (0, 0), 1.1, sigmaY=0.9), _PADDING)
    halves: Floats = np.array(
        [
            blurred[_PADDING + down :: 2, _PADDING + across :: 2][
                :_HEIGHT, : _BLOCKS * _BLOCK_WIDTH
            ]
            for down, across in shifts
        ]
    )
    halves = halves / (np.linalg.norm(halves, axis=(1, 2), keepdims=True) + np.float32(1e-6))
    blocks: Floats = halves.reshape(-1, _HEIGHT, _BLOCKS, _BLOCK_WIDTH).transpose(2, 0, 1, 3)
    return blocks.reshape(_BLOCKS, -1, _BLOCK_SIZE)


class Shortlist:
    """One mean pattern for each cow, searched by matrix products. Each block may shift alone."""

    def __init__(self) -> None:
        self._cows: list[str] = []
        self._places: dict[str, int] = {}
        self._known = np.empty((_BLOCKS, _BLOCK_SIZE, LENGTH), np.float32)

    def __len__(self) -> int:
        return len(self._cows)

    def __contains__(self, cow_id: object) -> bool:
        return cow_id in self._places

    def __iter__(self) -> Iterator[str]:
        """In the order in which they were first put."""
        return iter(self._places)

    def put(self, cow_id: str, coats: Sequence[Coat]) -> None:
        place = self._places.setdefault(cow_id, len(self._cows))
        if place == len(self._cows):
            self._cows.append(cow_id)
        if place == self._known.shape[-1]:
            self._known = np.tile(self._known, 2)
        total = np.sum([coat.pattern for coat in coats], axis=0)
        self._known[..., place] = _signatures(total, [(0, 0)])[:, 0]

    def remove(self, cow_id: str) -> None:
        if (place := self._places.pop(cow_id, None)) is None:
            return
        last = self._cows.pop()
        if last != cow_id:
            self._cows[place], self._places[last] = last, place
            self._known[..., place] = self._known[..., len(self._cows)]

    def nearest(self, coat: Coat) -> list[str]:
        if len(self._cows) <= LENGTH:
            return list(self._cows)
        products = _signatures(coat.pattern, _SHIFTS) @ self._known[..., : len(self._cows)]
        scores = products.max(axis=1).sum(axis=0)
        return [self._cows[place] for place in np.argpartition(scores, -LENGTH)[-LENGTH:]]
