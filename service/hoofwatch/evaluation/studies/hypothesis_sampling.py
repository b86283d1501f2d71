"""Discrete Hypothesis Sampling (Magee 2000, section 7.2.1), in the place of `condensation.step`.

It keeps one table of chances for each of position, scale, build, front legs, rear legs and
carriage. A few times a frame it draws samples from the tables, and moves each table towards the
values that fitted well. Only the best sample's position and scale outlive the frame.
"""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from hoofwatch.arrays import Floats, Ints
from hoofwatch.tracking import condensation
from hoofwatch.tracking.condensation import BUILD, FRONT, GAIT, SCALE, STATE, Dynamics, Particles
from hoofwatch.tracking.probes import Probes

# Fig. 7.12, for a frame at 25 a second, taking the thesis's pixel as 1% of a back's length.
_SHIFTS = np.mgrid[-6:7, -3:4].reshape(2, -1).T / 100
_GROWTHS = np.arange(-3, 4) * 0.006
_FRAME_S = 1 / 25
_ROLLING_FACTOR = 0.5
_UNSEEN = 0.1  # added to each prototype's count, so that none is impossible


@dataclass(frozen=True)
class HypothesisSampling:
    iterations: int = 5

    def __call__(
        self,
        old: Particles,
        elapsed_s: float,
        dynamics: Dynamics,
        probes: Probes,
        evidence: Floats,
        frame: Floats,
        resampled_share: float,
        rng: Generator,
    ) -> Particles:
        """The population returned only carries the tables on. Its heaviest is the best sample."""
        count, prototypes = len(old.weights), dynamics.emissions.shape[-1]
        chosen = _draw(old.weights, count, rng)
        genes, places = old.genes[chosen], old.places[chosen]
        condensation.predict(genes, places, elapsed_s, dynamics, rng)
        tables: list[Floats] = [np.ones(len(_SHIFTS)), np.ones(len(_GROWTHS))]
        tables += [np.bincount(each, minlength=prototypes) + _UNSEEN for each in genes.T[BUILD:]]
        last = old.places[old.weights.argmax()]
        reach = last[SCALE] * np.sqrt(elapsed_s / _FRAME_S)
        tables, winners = [table / table.sum() for table in tables], []
        for _ in range(self.iterations):
            drawn = [_draw(table, count // self.iterations, rng) for table in tables]
            tried = np.column_stack([genes[: len(drawn[0]), :BUILD], *drawn[2:]])
            at = np.tile(last, (len(tried), 1))
            at[:, : SCALE + 1] += reach * np.column_stack([_SHIFTS[drawn[0]], _GROWTHS[drawn[1]]])
            fits = condensation.fitness(tried, at, probes, evidence, frame).sum(axis=1)
            fitness = np.exp(fits - fits.max())
            tables = [updated(*pair, fitness) for pair in zip(tables, drawn, strict=True)]
            winners.append((fits.max(), tried[fits.argmax()], at[fits.argmax()]))
        _, best, place = max(winners, key=lambda winner: winner[0])
        genes[:, BUILD], places[:, : SCALE + 1] = _draw(tables[2], count, rng), place[: SCALE + 1]
        # Each state of the stride is as likely as it makes the legs' and carriage's tables.
        poses = np.array(tables[2 + FRONT - BUILD :])
        weights = (dynamics.emissions * poses).sum(axis=-1).prod(axis=-1)
        weights = weights[genes[:, GAIT], genes[:, STATE]]
        genes[weights.argmax(), BUILD:] = best[BUILD:]
        return Particles(genes, places, weights / weights.sum())


def updated(table: Floats, drawn: Ints, fitness: Floats) -> Floats:
    """Equations 7.11 to 7.20: the values drawn share their chance anew; the rest keep theirs."""
    selected = np.bincount(drawn, minlength=len(table)) > 0
    estimate = table[selected].sum() * np.bincount(drawn, fitness, len(table)) / fitness.sum()
    return np.where(selected, table + _ROLLING_FACTOR * (estimate - table), table)


def _draw(chances: Floats, count: int, rng: Generator) -> Ints:
    return rng.choice(len(chances), count, p=chances)
