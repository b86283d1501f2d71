"""Finds what may be legs in one frame's maps, and picks the four that best fit an expected pose.

A leg is found from its end: a peak of the hoof map, or a place where a thin part of the cow map
stops. The gait model's poses are then bent to reach that end, and the one that lies best along the
cow map is the *candidate*. A leg's joints are hoof, ankle and knee, in the body frame.
"""

from typing import NamedTuple

import numpy as np

from hoofwatch.arrays import Floats, Ints, kernel
from hoofwatch.evidence.maps import COW, HOOF, NEAR
from hoofwatch.gait.streams import GaitModels

CANDIDATES = 5  # for the front pair, and for the hind pair
HIDDEN = CANDIDATES  # the choice for a leg that is none of them
_ENDS = 8  # tried in each frame
_FAINTEST_END = 0.03  # on the hoof map
_BARE_END = 0.07  # what the end of a leg is worth with no sign of a hoof, on the same scale
_LEG_ZONE = (-1.35, 0.6, 1.15, 1.7)  # left, top, right and bottom; beyond it is no hoof
_LEG_TOPS = np.array([(0.43, 0.62), (-0.55, 0.5)])  # where a front and a hind leg leave the body
_FOLLOWS_HOOF = (1.0, 0.8, 0.5)  # how far each joint moves when a pose is bent
_BEND = 0.14  # back lengths; the usual distance from a real hoof to the nearest pose's
_NUDGE = 0.012  # back lengths; the step in which knee and ankle seek the middle of the leg
# A candidate's evidence is in nats, against her leg being hidden. These are the most that the hoof
# map and the cow map can each give, and the toll that keeps a smudge from counting.
_HOOF_NATS, _BONE_NATS, _TOLL = 5.0, 3.0, 0.8
_SMUDGE, _CLEAR = 1.5, 5.5  # the evidence of a mere smudge, and of a leg in plain view
_NEAR_NATS = 0.3  # the near-leg map is often wrong for a second; more would exchange her legs
_BEHIND_NATS = 1.0  # a leg that cannot be seen is most likely behind its partner
_TAIL = 3.0  # half the degrees of freedom of a hoof's distance from where it was expected


class Candidates(NamedTuple):
    """Each array begins (..., 2 pairs, candidates). Spare rows have very low evidence."""

    joints: Floats  # (..., 3, 2)
    evidence: Floats
    nearness: Floats  # from -1 for a far leg to 1 for a near one


def leg_poses(gait: GaitModels) -> Floats:
    """Each single leg of the gait model's prototypes: (2 pairs, poses, 3, 2)."""
    return np.stack([gait.front, gait.rear]).reshape(2, -1, 3, 2).astype(np.float64)


def find_candidates(chances: Floats, blurred: Floats, to_map: Floats, poses: Floats) -> Candidates:
    """`to_map` (2, 3) takes a point in the body frame to the maps."""
    return Candidates(*_candidates(_leg_ends(chances, blurred, to_map), blurred, to_map, poses))


def choose(found: Candidates, expected: Floats, spread: Floats) -> tuple[Ints, Floats]:
    """The best candidates (frames, guesses, 4) for each guess at her hooves, and their nats.

    `found` has a row for each frame. `expected` is (frames or 1, guesses, 4, 2), and `spread`
    (guesses, 2) says how far across and down a hoof may be from there.
    """
    return _choose(*found, np.ascontiguousarray(expected), spread)


def chosen_legs(found: Candidates, choices: Ints) -> tuple[Floats, Floats]:
    """For choices (frames, 4): the joints (frames, 4, 3, 2), and how clear each leg is, 0 to 1."""
    return _chosen(found.joints, found.evidence, np.ascontiguousarray(choices))


@kernel
def _chosen(joints: Floats, evidence: Floats, choices: Ints) -> tuple[Floats, Floats]:
    legs, clarity = np.zeros((len(choices), 4, 3, 2)), np.zeros(choices.shape)
    for frame, leg in np.ndindex(choices.shape):
        choice = choices[frame, leg]
        if choice != HIDDEN:
            legs[frame, leg] = joints[frame, leg // 2, choice]
            clear = (evidence[frame, leg // 2, choice] - _SMUDGE) / (_CLEAR - _SMUDGE)
            behind = leg % 2 == 0 and choice == choices[frame, leg + 1]
            clarity[frame, leg] = min(max(clear, 0.05), 1.0) * (0.5 if behind else 1.0)
    return legs, clarity


@kernel
def _choose(
    joints: Floats, evidence: Floats, nearness: Floats, expected: Floats, spread: Floats
) -> tuple[Ints, Floats]:
    choices = np.empty((len(joints), len(spread), 4), np.int64)
    totals, nats = np.zeros(choices.shape[:2]), np.zeros((2, CANDIDATES + 1))
    for frame, guess, pair in np.ndindex(len(joints), len(spread), 2):
        hooves = expected[frame % len(expected), guess]
        for side, each in np.ndindex(2, CANDIDATES):
            across = joints[frame, pair, each, 0, 0] - hooves[2 * pair + side, 0]
            down = joints[frame, pair, each, 0, 1] - hooves[2 * pair + side, 1]
            miss = (across / spread[guess, 0]) ** 2 + (down / spread[guess, 1]) ** 2
            nats[side, each] = evidence[frame, pair, each] - _TAIL * np.log(1 + miss / (2 * _TAIL))
            nats[side, each] += (side - 0.5) * _NEAR_NATS * nearness[frame, pair, each]
        best = -1e9
        for far, near in np.ndindex(CANDIDATES + 1, CANDIDATES + 1):
            total = nats[0, far] + nats[1, near]
            if far == near != HIDDEN:  # one leg's pixels are not evidence for two
                total += min(_BEHIND_NATS - evidence[frame, pair, far], 0.0)
            if total > best:
                best = total
                choices[frame, guess, 2 * pair], choices[frame, guess, 2 * pair + 1] = far, near
        totals[frame, guess] += best
    return choices, totals


@kernel
def _leg_ends(chances: Floats, blurred: Floats, to_map: Floats) -> Floats:
    """The clearest few: x and y in the body frame, and the hoof map's value there."""
    cow, (height, width) = chances[COW], chances.shape[1:]
    cos, sin = to_map[:, 0] / (to_map[0, 0] ** 2 + to_map[1, 0] ** 2)
    heat = np.zeros((height, width), np.float32)
    for row in range(height // 3, height - 3):
        for column in range(3, width - 3):
            beyond = max(cow[row + 2, column - 2], cow[row + 3, column], cow[row + 2, column + 2])
            beyond = max(beyond, min(cow[row, column - 3], cow[row, column + 3]))
            bare = min(blurred[row, column, COW] + 1, 1) * max(cow[row - 1, column] - beyond, 0)
            heat[row, column] = blurred[row, column, HOOF] + _BARE_END * bare**2
    ends = np.zeros((_ENDS, 3))
    for row in range(height // 3, height - 3):
        for column in range(3, width - 3):
            if heat[row, column] < _FAINTEST_END:
                continue
            if heat[row, column] < heat[row - 1 : row + 2, column - 1 : column + 2].max():
                continue
            mass = x = y = 0.0
            for down, across in np.ndindex(5, 5):
                at = row + down - 2, column + across - 2
                weight = (chances[HOOF][at] + 0.5 * heat[at]) ** 2
                mass, x, y = mass + weight, x + weight * at[1], y + weight * at[0]
            x, y = x / mass + 0.5 - to_map[0, 2], y / mass + 0.5 - to_map[1, 2]
            x, y, faintest = cos * x + sin * y, cos * y - sin * x, np.argmin(ends[:, 2])
            inside = _LEG_ZONE[0] < x < _LEG_ZONE[2] and _LEG_ZONE[1] < y < _LEG_ZONE[3]
            if inside and heat[row, column] > ends[faintest, 2]:
                ends[faintest] = x, y, np.float64(heat[row, column])
    return ends


@kernel
def _candidates(
    ends: Floats, blurred: Floats, to_map: Floats, poses: Floats
) -> tuple[Floats, Floats, Floats]:
    joints = np.zeros((2, len(ends), 3, 2))
    evidence, nearness = np.full((2, len(ends)), -99.0), np.zeros((2, len(ends)))
    for pair, end in np.ndindex(evidence.shape):
        if ends[end, 2] > 0:
            leg, top = joints[pair, end], _LEG_TOPS[pair]
            evidence[pair, end] = _bent_to(ends[end], poses[pair], top, blurred, to_map, leg)
            evidence[pair, end] += _HOOF_NATS * np.sqrt(min(1.5 * ends[end, 2], 1)) - _TOLL
            nearness[pair, end] = _along(leg, top, blurred, NEAR, to_map)
    # An end that makes a better hind leg is less likely to be a front one too, and the reverse.
    evidence -= 0.5 * np.maximum(evidence[::-1] - np.maximum(evidence, 0), 0)
    for pair in range(2):
        order = np.argsort(-evidence[pair])
        joints[pair], nearness[pair] = joints[pair][order], nearness[pair][order]
        evidence[pair] = evidence[pair][order]
    best = slice(CANDIDATES)
    return joints[:, best].copy(), evidence[:, best].copy(), nearness[:, best].copy()


@kernel
def _bent_to(
    end: Floats, poses: Floats, top: Floats, blurred: Floats, to_map: Floats, leg: Floats
) -> float:
    """Write the best leg that stands on `end` into `leg`, and return its nats."""
    best, tried = -90.0, np.empty((3, 2))
    for pose in poses:
        across, down = end[0] - pose[0, 0], end[1] - pose[0, 1]
        nats = -_TAIL * np.log(1 + (across**2 + down**2) / (2 * _TAIL * _BEND**2))
        if nats + _BONE_NATS > best:
            for joint in range(3):
                tried[joint, 0] = pose[joint, 0] + _FOLLOWS_HOOF[joint] * across
                tried[joint, 1] = pose[joint, 1] + _FOLLOWS_HOOF[joint] * down
            nats += _BONE_NATS * _along(tried, top, blurred, COW, to_map)
            if nats > best:
                best, leg[:] = nats, tried
    along = _along(leg, top, blurred, COW, to_map)
    for joint, way in np.ndindex(4, 2):
        leg[2 - joint % 2, 0] += (2 * way - 1) * _NUDGE
        nudged = _along(leg, top, blurred, COW, to_map)
        if nudged > along + 0.005:
            best, along = best + _BONE_NATS * (nudged - along), nudged
        else:
            leg[2 - joint % 2, 0] -= (2 * way - 1) * _NUDGE
    return best


@kernel
def _along(leg: Floats, top: Floats, blurred: Floats, channel: int, to_map: Floats) -> float:
    """The mean of a map at eight places up a leg's bones."""
    total = 0.0
    for place in (0.3, 0.7, 1.0, 1.33, 1.67, 2.0, 2.3, 2.6):
        bone = int(place)
        x, y = (top[0], top[1]) if bone == 2 else (leg[bone + 1, 0], leg[bone + 1, 1])
        x = leg[bone, 0] + (place - bone) * (x - leg[bone, 0])
        y = leg[bone, 1] + (place - bone) * (y - leg[bone, 1])
        x, y = (
            min(
                max(to_map[0, 0] * x + to_map[0, 1] * y + to_map[0, 2] - 0.5, 0),
                blurred.shape[1] - 2,
            ),
            min(max(to_map[1, 0] * x + to_map[1, 1] * y + to_map[1, 2], 0), blurred.shape[0] - 1),
        )
        left, right = blurred[int(y), int(x), channel], blurred[int(y), int(x) + 1, channel]
        total += left + (x - int(x)) * (right - left)
    return total / 8
