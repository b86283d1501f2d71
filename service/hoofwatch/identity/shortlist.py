"""Narrows thousands of cows to the few that are worth an elastic comparison."""

from collections.abc import Sequence

import cv2
import numpy as np

from hoofwatch.arrays import Floats
from hoofwatch.identity.coat import PATTERN_SIZE, Coat

LENGTH = 12

_SIZE = (PATTERN_SIZE[0] // 2, PATTERN_SIZE[1] // 2)
_SHIFTS = [(down, across) for down in (-1, 0, 1) for across in (-3, -1, 0, 1, 3)]


def _signature(pattern: Floats) -> Floats:
    blurred = cv2.GaussianBlur(pattern, (0, 0), 1.5, sigmaY=1.0)
    small = cv2.resize(blurred, _SIZE, interpolation=cv2.INTER_AREA).ravel()
    signature: Floats = small / (np.linalg.norm(small) + np.float32(1e-6))
    return signature


class Shortlist:
    """One blurred mean pattern for each cow, in a matrix that is searched with one product."""

    def __init__(self) -> None:
        self._cows: list[str] = []
        self._rows: dict[str, int] = {}
        self._signatures = np.empty((LENGTH, _SIZE[0] * _SIZE[1]), np.float32)

    def put(self, cow_id: str, coats: Sequence[Coat]) -> None:
        row = self._rows.setdefault(cow_id, len(self._cows))
        if row == len(self._cows):
            self._cows.append(cow_id)
        if row == len(self._signatures):
            self._signatures = np.concatenate([self._signatures, self._signatures])
        self._signatures[row] = _signature(np.sum([coat.pattern for coat in coats], axis=0))

    def remove(self, cow_id: str) -> None:
        if (row := self._rows.pop(cow_id, None)) is None:
            return
        last = self._cows.pop()
        if last != cow_id:
            self._cows[row], self._rows[last] = last, row
            self._signatures[row] = self._signatures[len(self._cows)]

    def nearest(self, coat: Coat) -> list[str]:
        if len(self._cows) <= LENGTH:
            return list(self._cows)
        probes = np.array([_signature(np.roll(coat.pattern, by, (0, 1))) for by in _SHIFTS])
        scores = (probes @ self._signatures[: len(self._cows)].T).max(axis=0)
        return [self._cows[row] for row in np.argpartition(scores, -LENGTH)[-LENGTH:]]
