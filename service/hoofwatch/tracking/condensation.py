"""The tracker-classifier: re-sampling condensation (Magee 2000, sections 7.2.2 and 7.3).

A particle is a guess at a whole cow: sound or lame, where she is in her stride, a prototype for her
build, front legs, rear legs and carriage, and her place and size. Each step has four stages.

1. Select particles by weight, and predict: each one's own gait model moves it round the stride.
2. Weigh them against the picture.
3. Re-sample: breed the rest of the population from those, taking each part from a different parent,
   so that good front legs and good rear legs need not have been guessed together.
4. Weigh the children.

Children are drawn by weight and then weighed again, so the result is sharper than the posterior.
The gait model that predicts better leaves more descendants, and its share is the live estimate.
"""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from hoofwatch.arrays import Floats, Ints, kernel
from hoofwatch.tracking.probes import Probes

GAIT, STATE, BUILD, FRONT, REAR, CARRIAGE = range(6)  # columns of `genes`
X, Y, SCALE, PACE = range(4)  # columns of `places`; pace is 1 for a cow who strides as usual
LAME = 1

_DRIFT = (0.09, 0.05, 0.04, 0.5)  # of place and scale in back lengths, and of pace, per root second
_MAX_PACE = 2.5
_NEW_BUILD_PER_S = 0.7
_OTHER_GAIT_PER_S = 0.25  # keeps the losing model alive, so that early luck decides nothing
_LOST_STEP_PER_S = 0.5  # a cow may stumble, and a filter may have near and far legs exchanged


class Particles(NamedTuple):
    genes: Ints  # (particles, 6)
    places: Floats  # (particles, 4)
    weights: Floats  # (particles,), summing to 1


class Dynamics(NamedTuple):
    emissions: Floats  # (gaits, states, streams, prototypes)
    cumulative: Floats  # the same, summed along prototypes
    advance_per_s: Floats  # (gaits, states)


def dynamics_of(emissions: Floats, advance_per_s: Floats, surprise: float) -> Dynamics:
    """`surprise` is the share of poses drawn with no regard to the stride: as when she stands."""
    mixed = (1 - surprise) * emissions + surprise / emissions.shape[-1]
    return Dynamics(mixed, np.cumsum(mixed, axis=-1), advance_per_s)


def scatter(count: int, place: Floats, dynamics: Dynamics, rng: Generator) -> Particles:
    """A population that knows only roughly where she is: `place` is x, y and scale."""
    gaits, states, _, prototypes = dynamics.emissions.shape
    genes = rng.integers(0, [gaits, states, *[prototypes] * 4], (count, 6))
    spread = rng.normal(0, (0.07, 0.04, 0.04), (count, 3)) * place[SCALE]
    places = np.column_stack([place + spread, rng.uniform(0.2, 1.4, count)])
    return Particles(genes, places, np.full(count, 1 / count))


def resampled(particles: Particles, count: int, rng: Generator) -> Particles:
    """The same belief, held by another number of particles."""
    chosen = rng.choice(len(particles.weights), count, p=particles.weights)
    return Particles(particles.genes[chosen], particles.places[chosen], np.full(count, 1 / count))


@kernel
def step(
    old: Particles,
    elapsed_s: float,
    dynamics: Dynamics,
    probes: Probes,
    evidence: Floats,
    frame: Floats,
    resampled_share: float,
    rng: Generator,
) -> Particles:
    """`frame` is (left, top, map pixels for each unit of place, tilt) of the evidence."""
    count = len(old.weights)
    parents = count - int(count * resampled_share)
    new = Particles(np.empty_like(old.genes), np.empty_like(old.places), np.zeros(count))
    _copy(old, _select(old.weights, parents, rng), new, 0)
    predict(new.genes[:parents], new.places[:parents], elapsed_s, dynamics, rng)
    fits = fitness(new.genes[:parents], new.places[:parents], probes, evidence, frame)
    log_weights = np.empty(count)
    log_weights[:parents] = fits.sum(axis=1)
    log_weights[parents:] = _breed(new, fits, dynamics, rng)
    fits = fitness(new.genes[parents:], new.places[parents:], probes, evidence, frame)
    log_weights[parents:] += fits.sum(axis=1)
    new.weights[:] = normalised(log_weights)
    return new


@kernel
def fitness(genes: Ints, places: Floats, probes: Probes, evidence: Floats, frame: Floats) -> Floats:
    """Log-likelihoods (particles, 3) of front legs, rear legs and body."""
    right, bottom = np.float32(evidence.shape[1] - 1), np.float32(evidence.shape[0] - 1)
    row_step, values, zero = np.int32(3 * evidence.shape[1]), evidence.ravel(), np.float32(0)
    for_build, for_pose, weights, channels, starts = probes
    cos, sin = frame[2] * np.cos(frame[3]), frame[2] * np.sin(frame[3])
    fits, cells = np.empty((len(genes), 3)), np.empty(len(channels), np.uint32)
    for particle in range(len(genes)):
        x0 = np.float32((places[particle, X] - frame[0]) * frame[2])
        y0 = np.float32((places[particle, Y] - frame[1]) * frame[2])
        a, b = np.float32(places[particle, SCALE] * cos), np.float32(places[particle, SCALE] * sin)
        build = genes[particle, BUILD]
        for group in range(3):
            pose, total = genes[particle, FRONT + group], zero
            # Unsigned indices need no test for wrapping round, so these loops vectorise.
            first, stop = np.uint64(starts[group]), np.uint64(starts[group + 1])
            for probe in range(first, stop):
                x = for_build[build, 0, probe] + for_pose[pose, 0, probe]
                y = for_build[build, 1, probe] + for_pose[pose, 1, probe]
                column = np.int32(min(max(x0 + a * x - b * y, zero), right))
                row = np.int32(min(max(y0 + b * x + a * y, zero), bottom))
                cells[probe] = row * row_step + 3 * column + channels[probe]
            for probe in range(first, stop):
                total += weights[pose, probe] * values[cells[probe]]
            fits[particle, group] = total
    return fits


@kernel
def predict(
    genes: Ints, places: Floats, elapsed_s: float, dynamics: Dynamics, rng: Generator
) -> None:
    gaits, states, streams, prototypes = dynamics.emissions.shape
    root_s, (_, cumulative, advance_per_s) = np.sqrt(elapsed_s), dynamics
    for particle in range(len(genes)):
        for axis in (X, Y, SCALE):
            drift = _DRIFT[axis] * root_s * places[particle, SCALE]
            places[particle, axis] += drift * rng.standard_normal()
        pace = places[particle, PACE] + _DRIFT[PACE] * root_s * rng.standard_normal()
        places[particle, PACE] = pace = min(abs(pace), _MAX_PACE)
        gait, state = genes[particle, GAIT], genes[particle, STATE]
        if rng.random() < _OTHER_GAIT_PER_S * elapsed_s:
            gait = (gait + 1) % gaits
        if rng.random() < _NEW_BUILD_PER_S * elapsed_s:
            genes[particle, BUILD] = int(rng.random() * prototypes)
        if rng.random() < _LOST_STEP_PER_S * elapsed_s:
            state = int(rng.random() * states)
        # A state lasts an exponential time, so the frame rate does not change the model.
        leaves_s = rng.standard_exponential() / advance_per_s[gait, state]
        while leaves_s < elapsed_s * pace:
            state = (state + 1) % states
            leaves_s += rng.standard_exponential() / advance_per_s[gait, state]
        genes[particle, GAIT], genes[particle, STATE] = gait, state
        for stream in range(streams):
            draw, prototype = rng.random(), 0
            for candidate in range(prototypes - 1):
                prototype += cumulative[gait, state, stream, candidate] < draw
            genes[particle, FRONT + stream] = prototype


@kernel
def _breed(particles: Particles, fits: Floats, dynamics: Dynamics, rng: Generator) -> Floats:
    """Fill the rows after the parents. Returns a log-penalty for each child's borrowed parts.

    Without the penalty a child could keep a gait model that never predicts the parts it wears,
    and the models' shares would mean nothing.
    """
    genes, places, _ = particles
    parents, children = len(fits), len(genes) - len(fits)
    weights = normalised(fits.sum(axis=1))
    mothers, fathers = _select(weights, children, rng), _shuffled(weights, children, rng)
    _copy(particles, mothers, particles, parents)
    genes[parents:, BUILD] = genes[:, BUILD][fathers]
    penalties = np.zeros(children)
    for stream in range(3):
        donors = _shuffled(normalised(fits[:, stream]), children, rng)
        for child in range(children):
            row, gene = parents + child, FRONT + stream
            gait, state = genes[row, GAIT], genes[row, STATE]
            own = dynamics.emissions[gait, state, stream, genes[row, gene]]
            genes[row, gene] = genes[donors[child], gene]
            borrowed = dynamics.emissions[gait, state, stream, genes[row, gene]]
            penalties[child] += min(0.0, np.log(borrowed / own))
    for child in range(children):
        for axis in (X, Y, SCALE):
            first, second = places[mothers[child], axis], places[fathers[child], axis]
            deviation = abs(first - second) / 2 * rng.standard_normal()
            places[parents + child, axis] = (first + second) / 2 + deviation
    return penalties


@kernel
def _copy(source: Particles, chosen: Ints, target: Particles, first: int) -> None:
    for row, original in enumerate(chosen):
        for gene in range(source.genes.shape[1]):
            target.genes[first + row, gene] = source.genes[original, gene]
        for axis in range(source.places.shape[1]):
            target.places[first + row, axis] = source.places[original, axis]


@kernel
def _select(weights: Floats, count: int, rng: Generator) -> Ints:
    """Systematic sampling: each index appears its expected number of times, to within one."""
    chosen = np.empty(count, np.int64)
    offset, index, reached = rng.random(), 0, weights[0]
    for draw in range(count):
        while reached * count < draw + offset and index < len(weights) - 1:
            index += 1
            reached += weights[index]
        chosen[draw] = index
    return chosen


@kernel
def _shuffled(weights: Floats, count: int, rng: Generator) -> Ints:
    chosen = _select(weights, count, rng)
    for last in range(count - 1, 0, -1):
        other = int(rng.random() * (last + 1))
        chosen[last], chosen[other] = chosen[other], chosen[last]
    return chosen


@kernel
def normalised(log_weights: Floats) -> Floats:
    weights = np.exp(log_weights - log_weights.max())
    return weights / weights.sum()  # type: ignore[no-any-return]
