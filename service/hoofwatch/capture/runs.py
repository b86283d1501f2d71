"""Sorts a recorder's files into runs that may be consecutive, by their names and times alone."""

import os
import re
from collections.abc import Callable, Iterable
from typing import NamedTuple, TypeVar

# A name may give the time at which a cut was due, while the cut waited for the next key frame.
SLACK_S = 12.0
_NUMBERED = re.compile(r"(.*\D|)(\d+)(\D*\.\w+)")

T = TypeVar("T")


class Span(NamedTuple):
    start_s: float  # on any clock that the files share
    length_s: float
    name: str


def runs_of(files: Iterable[T], span_of: Callable[[T], Span]) -> list[list[T]]:
    """Each run is in order of time. Where two channels share a folder, names keep them apart."""
    runs: list[list[tuple[Span, T]]] = []
    unended: list[list[tuple[Span, T]]] = []
    for span, file in sorted(((span_of(one), one) for one in files), key=lambda pair: pair[0]):
        unended = [run for run in unended if _gap_s(run[-1][0], span) <= SLACK_S]
        fitting = [run for run in unended if _may_follow(run[-1][0], span)]
        if fitting:
            max(fitting, key=lambda run: _fit(run[-1][0], span)).append((span, file))
        else:
            runs.append([(span, file)])
            unended.append(runs[-1])
    return [[file for _, file in run] for run in runs]


def _gap_s(before: Span, after: Span) -> float:
    return after.start_s - before.start_s - before.length_s


def _may_follow(before: Span, after: Span) -> bool:
    return _gap_s(before, after) > -min(SLACK_S, 0.9 * before.length_s)


def _fit(before: Span, after: Span) -> tuple[int, float]:
    alike = os.path.commonprefix([before.name, after.name])  # noqa: RUF071
    return len(alike), -abs(_gap_s(before, after))


def is_next(before: str, after: str) -> bool:
    """Whether two names differ only in a last number that goes up by one, as `part9.ts` does."""
    one, other = _NUMBERED.fullmatch(before), _NUMBERED.fullmatch(after)
    if not (one and other):
        return False
    return one.group(1, 3) == other.group(1, 3) and int(other[2]) == int(one[2]) + 1


def in_number_order(name: str) -> list[str]:
    """A sort key that puts `part9` before `part10`."""
    return [part.zfill(20) if part.isdecimal() else part for part in re.split(r"(\d+)", name)]
