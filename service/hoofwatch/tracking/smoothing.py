"""Settles a cow's legs once she has left, with her whole pass in hand.

1. The forward-backward algorithm finds where she is in her stride in every frame. Each state of
   the gait model expects her hooves somewhere, and is as likely as the candidates near there.
2. The expected stride is bent towards her own, and the search is run again.
3. Each leg takes the candidate that agrees with the frames on either side. One that has none takes
   her usual pose for that part of her stride.
4. A hoof that hardly moves over the ground is planted, and is held still.

Nothing here is drawn at random, and a leg's name depends on all the frames around it.
"""

from collections.abc import Callable, Sequence

import numpy as np

from hoofwatch.arrays import Bools, Floats, kernel
from hoofwatch.gait.streams import SOUND, GaitModels
from hoofwatch.tracking.legs import Candidates, choose, chosen_legs
from hoofwatch.tracking.redrawing import placed, redrawn
from hoofwatch.tracking.track import TrackedFrame

# How far across and down a hoof may be from where it is expected, in back lengths, in each round.
_SPREADS = ((0.16, 0.15), (0.09, 0.06))
_LAST_SPREAD = np.array([(0.06, 0.04)])  # and from where the frames on either side put it
_JUMPY = (0.04, 0.08)  # mean distances from there, of a leg that is well followed and of a lost one
# The last state is standing. It fits any pose a little, and costs these nats a frame.
_STANDING_SPREAD, _STANDING_NATS = (0.18, 0.15), -1.5
_PACES = (0.3, 0.42, 0.55, 0.7, 0.85, 1.0, 1.2, 1.5, 2.0)  # of the model's; 0.3 is slow motion
_PACE_SPREAD = 0.3  # how much of one step's advance is uncertain
# A halt or a stumble lets her rejoin the stride anywhere, so likelier ones would exchange her legs.
_HALTS_PER_S, _STARTS_PER_S, _STUMBLES_PER_S = 0.02, 0.3, 1e-5
_USUAL_FRAMES = 1.5  # clear frames in a state, at which her own pose counts as much as the model's
_CARRIES_S = 0.12  # how long a departure from her usual stride lasts while the leg is hidden
_USUAL_CLARITY = 0.3  # what her usual stride counts for, against the frames around a hidden leg
# A planted hoof stays within this many back lengths of one spot, for at least this long. A wider
# circle would take in the start of its swing.
_STANCE_RADIUS, _STANCE_S = 0.045, 0.22
_SEEN = 0.25  # mean clarity; a leg with less was inferred, and no footfalls are claimed for it
_SLOW = 0.35  # of the four hooves' mean speed over the ground
_FIXED_CAMERA = 0.12  # back lengths a second; slower ground is taken to be still


Smoother = Callable[[Sequence[TrackedFrame], GaitModels], list[TrackedFrame]]


def smoothed_legs(frames: Sequence[TrackedFrame], gait: GaitModels) -> list[TrackedFrame]:
    """The same frames, all facing one way, with their legs settled."""
    searches = [frame.search for frame in frames if frame.search]
    times_s = np.array([frame.time_s for frame in frames])
    found = Candidates(*map(np.array, zip(*(each.found for each in searches), strict=True)))
    legs, clarity, stance = _follow_stride(times_s, found, gait)
    to_picture = np.array([each.to_picture for each in searches])
    # From here on her feet are in the picture, in units of her back's usual length.
    back = np.median(np.linalg.norm(to_picture[:, :, :2], axis=2), axis=0)
    hooves = placed(legs[:, :, 0], to_picture) / back
    held, planted = plant(times_s, hooves, stance * (clarity + 0.01))
    holds = np.linalg.solve(to_picture[:, None, :, :2], ((held - hooves) * back)[..., None])
    legs[:, :, 0] += holds[..., 0]
    return redrawn(frames, legs, clarity, planted & (clarity.mean(axis=0) > _SEEN))


def usual_stride(gait: GaitModels) -> Floats:
    """The legs (states + 1, 4, 3, 2) of a sound cow in each state, and last of one who stands."""
    front, rear = gait.emissions[SOUND, :, 0] @ gait.front, gait.emissions[SOUND, :, 1] @ gait.rear
    stride = np.hstack([front, rear]).reshape(-1, 4, 3, 2)
    return np.concatenate([stride, stride.mean(axis=0, keepdims=True)])


def _follow_stride(
    times_s: Floats, found: Candidates, gait: GaitModels
) -> tuple[Floats, Floats, Floats]:
    """Her legs in each frame, how clear each is, and the chance that it bears weight."""
    model = stride = usual_stride(gait)
    steps_s, rate = np.diff(times_s), float(gait.advance_per_s[SOUND].mean())
    paces, frames = np.array(_PACES), np.arange(len(times_s))
    anchor, allowed = 0, np.ones(len(model))
    for spread in _SPREADS if len(times_s) > 1 else _SPREADS[:1]:
        spreads = np.array([*[spread] * (len(model) - 1), _STANDING_SPREAD])
        choices, nats = choose(found, stride[None, :, :, 0], spreads)
        nats[:, -1] += _STANDING_NATS
        likelihoods = np.exp(nats - nats.max(axis=1, keepdims=True))
        likelihoods[anchor] *= allowed
        tried = [forward_backward(likelihoods, steps_s, rate * pace) for pace in paces]
        best = int(np.argmax([fit for _, fit in tried]))
        states, paces = tried[best][0], paces[best : best + 1]
        likeliest = states.argmax(axis=1)
        legs, clarity = chosen_legs(found, choices[frames, likeliest])
        _keep_names(legs, clarity, likeliest == len(model) - 1)
        # Half a stride on, with left and right exchanged, fits almost as well. Rule that out.
        anchor, state = divmod(int(states[:, :-1].argmax()), len(model) - 1)
        allowed[:-1] = (
            np.cos(2 * np.pi * (np.arange(len(model) - 1) - state) / (len(model) - 1)) > 0
        )
        stride = _her_own(model, states, legs, clarity)
    usual = np.tensordot(states, stride, axes=1)
    if len(times_s) > 1:
        legs, clarity = _in_keeping(times_s, found, usual, legs, clarity)
    legs = np.where(
        clarity[..., None, None] > 0, legs, _from_neighbours(times_s, usual, legs, clarity)
    )
    backwards = np.roll(model[:-1, :, 0, 0], -1, axis=0) < np.roll(model[:-1, :, 0, 0], 1, axis=0)
    stance = states @ np.vstack([backwards, np.ones(4)])
    return legs, clarity, stance


def _from_neighbours(times_s: Floats, usual: Floats, legs: Floats, clarity: Floats) -> Floats:
    """Where the other frames put each leg: as it is just before and after, or else as usual."""
    nearby = np.exp(-0.5 * ((times_s[:, None] - times_s) / _CARRIES_S) ** 2) - np.eye(len(times_s))
    weights = clarity[..., None, None]
    departures = np.tensordot(nearby, weights * (legs - usual), axes=1)
    expected: Floats = usual + departures / (np.tensordot(nearby, weights, axes=1) + _USUAL_CLARITY)
    return expected


def _in_keeping(
    times_s: Floats, found: Candidates, usual: Floats, legs: Floats, clarity: Floats
) -> tuple[Floats, Floats]:
    """Choose again by the frames on either side. A leg that still jumps about is not clear."""
    for _ in range(2):
        hooves = _from_neighbours(times_s, usual, legs, clarity)[:, :, 0]
        legs, clarity = chosen_legs(found, choose(found, hooves[:, None], _LAST_SPREAD)[0][:, 0])
    misses = np.minimum(np.linalg.norm(legs[:, :, 0] - hooves, axis=-1), _JUMPY[1] * 2)
    usual_misses = (misses * (clarity > 0)).sum(axis=0) / ((clarity > 0).sum(axis=0) + 1)
    return legs, clarity * np.interp(usual_misses, _JUMPY, (1, 0.1))


def _keep_names(legs: Floats, clarity: Floats, standing: Bools) -> None:
    """While she stands, no stride tells her legs apart, so each keeps the name that it last had."""
    for frame in np.flatnonzero(standing[1:]) + 1:
        for pair in ([0, 1], [2, 3]):
            now, before = legs[frame, pair, 0], legs[frame - 1, pair, 0]
            if (
                clarity[frame - 1 : frame + 1, pair].all()
                and (now[0] - now[1]) @ (before[0] - before[1]) < 0
            ):
                legs[frame, pair], clarity[frame, pair] = (
                    legs[frame, pair[::-1]],
                    clarity[frame, pair[::-1]],
                )


def _her_own(model: Floats, states: Floats, legs: Floats, clarity: Floats) -> Floats:
    """The model's stride, moved towards her legs: as a whole, and then state by state."""
    weights = clarity[..., None, None]
    misses = weights * (legs - np.tensordot(states, model, axes=1))
    shift = misses.sum(axis=0) / (weights.sum(axis=0) + _USUAL_FRAMES)
    walking = states[:, :-1]
    near = walking + 0.6 * (np.roll(walking, 1, axis=1) + np.roll(walking, -1, axis=1))
    shares = np.column_stack([near, states[:, -1]]).T
    bends = np.tensordot(shares, misses - weights * shift, axes=1)
    stride: Floats = model + shift + bends / (np.tensordot(shares, weights, axes=1) + _USUAL_FRAMES)
    return stride


@kernel
def forward_backward(likelihoods: Floats, steps_s: Floats, rate: float) -> tuple[Floats, float]:
    """Each frame's chances of each state, and the log-likelihood of the pass.

    The states but the last form a ring, which she goes round at about `rate` states a second.
    """
    beliefs, fit = likelihoods / likelihoods.shape[1], 0.0
    for frame in range(len(beliefs)):
        if frame:
            moved = _moved_on(beliefs[frame - 1], steps_s[frame - 1], rate, 1)
            beliefs[frame] = moved * likelihoods[frame]
        fit += np.log(beliefs[frame].sum())
        beliefs[frame] /= beliefs[frame].sum()
    future: Floats = np.ones(likelihoods.shape[1])
    for frame in range(len(beliefs) - 2, -1, -1):
        future = _moved_on(future * likelihoods[frame + 1], steps_s[frame], rate, -1)
        future /= future.sum()
        beliefs[frame] *= future / (beliefs[frame] * future).sum()
    return beliefs, fit


@kernel
def _moved_on(chances: Floats, step_s: float, rate: float, way: int) -> Floats:
    """Chances times the matrix of transitions, or with `way` -1 times its transpose."""
    ring, advance = len(chances) - 1, rate * step_s
    halts, starts = 1 - np.exp(-_HALTS_PER_S * step_s), 1 - np.exp(-_STARTS_PER_S * step_s)
    misses = (np.arange(ring) - advance + ring / 2) % ring - ring / 2
    spread = 0.4 + _PACE_SPREAD * advance
    jumps = np.exp(-0.5 * (misses / spread) ** 2) + _STUMBLES_PER_S * step_s
    jumps *= (1 - halts) / jumps.sum()
    moved = np.full(ring + 1, chances[ring] * (starts / ring if way == 1 else halts))
    moved[ring] = chances[ring] * (1 - starts)
    moved[ring] += chances[:ring].sum() * (halts if way == 1 else starts / ring)
    for state in range(ring):
        for jump in range(ring):
            target = state + way * jump
            moved[target - ring * (target >= ring) + ring * (target < 0)] += (
                chances[state] * jumps[jump]
            )
    return moved


def plant(times_s: Floats, hooves: Floats, bearing: Floats) -> tuple[Floats, Bools]:
    """Hold each hoof (frames, 4, 2) still over the ground while it is planted, and say when.

    If the camera pans, the ground moves as the hooves do that are `bearing` (frames, 4) her weight.
    """
    ground = np.zeros((len(hooves), 1, 2))
    if len(hooves) > 1:
        steps = np.diff(hooves, axis=0)
        weights = np.broadcast_to((bearing[1:] * bearing[:-1] + 1e-9)[..., None], steps.shape)
        moves = np.quantile(steps, 0.5, axis=1, weights=weights, method="inverted_cdf")
        if np.linalg.norm(np.median(moves / np.diff(times_s)[:, None], axis=0)) > _FIXED_CAMERA:
            ground[1:, 0] = np.cumsum(moves, axis=0)
    held, planted = hooves - ground, np.zeros(hooves.shape[:2], np.bool_)
    strays = np.abs(np.diff(held[..., 0], axis=0))
    for leg in range(4):
        _hold_stances(times_s, held[:, leg], planted[:, leg])
    # Under a shaking camera a planted hoof strays too far to be held, but it is still slow.
    slow = strays < _SLOW * strays.mean(axis=1, keepdims=True)
    planted[:-1] |= slow
    planted[1:] |= slow
    return held + ground, planted


@kernel
def _hold_stances(times_s: Floats, hoof: Floats, planted: Bools) -> None:
    """Longest first, so that a slow lift-off cannot split the stance before it."""
    stops = np.empty(len(hoof), np.int64)
    for start in range(len(hoof)):
        stop, x, y = start + 1, hoof[start, 0], hoof[start, 1]
        while stop < len(hoof) and np.hypot(hoof[stop, 0] - x, hoof[stop, 1] - y) < _STANCE_RADIUS:
            x += (hoof[stop, 0] - x) / (stop + 1 - start)
            y += (hoof[stop, 1] - y) / (stop + 1 - start)
            stop += 1
        stops[start] = stop
    for start in np.argsort(np.arange(len(hoof)) - stops, kind="mergesort"):
        stop = stops[start]
        if times_s[stop - 1] - times_s[start] >= _STANCE_S and not planted[start]:
            stop = start + np.append(planted[start:stop], True).argmax()
            spot = np.array([np.median(hoof[start:stop, 0]), np.median(hoof[start:stop, 1])])
            # Rolling onto her toe is no step: a stance just beside a longer one is part of it.
            for beside in range(max(start - 3, 0), min(stop + 3, len(hoof))):
                if planted[beside] and np.abs(hoof[beside] - spot).max() < 2 * _STANCE_RADIUS:
                    spot = hoof[beside].copy()
                    start, stop = min(start, beside), max(stop, beside)
            planted[start:stop], hoof[start:stop] = True, spot
