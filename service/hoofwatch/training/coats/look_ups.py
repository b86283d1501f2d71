"""Look-ups of simulated cows whose answers are known, for fitting the odds of a match."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from hoofwatch.arrays import Floats
from hoofwatch.coat.descriptor import Coat, describe
from hoofwatch.coat.elastic import compare
from hoofwatch.coat.layout import from_jpeg, to_jpeg
from hoofwatch.coat.pooling import pool_flanks
from hoofwatch.coat.shortlist import LENGTH, Shortlist
from hoofwatch.coat.traits import TRAITS
from hoofwatch.simulation.flanks import FRAMES, RACE, Fence, Light, draw_flanks, draw_light
from hoofwatch.simulation.hides import BLACK, BREED_WEIGHT, FAWN, RED, SOLID, Hide, draw_hide

PICTURES = 5  # of a cow, at most
OPEN_LANE = Fence(rails=(), shadows=(), posts_every=1000)


@dataclass(frozen=True)
class Breed:
    white_share: tuple[float, float]
    colours: tuple[tuple[int, ...], ...]
    sameness: float  # how much of a cow's markings is her breed's: see `draw_hide`
    cows: int = 100


_PIED, _NEARLY_SOLID, _MIXED = (0.0, 0.9), (SOLID, 0.2), (BLACK, RED, FAWN)
BREEDS = (
    Breed(_PIED, (BLACK,), BREED_WEIGHT, cows=500),
    Breed(_PIED, (BLACK,), 1.0),
    Breed(_PIED, (BLACK,), 0.0),
    Breed(_PIED, _MIXED, 1.0),
    Breed(_PIED, _MIXED, 0.0),
    Breed(_NEARLY_SOLID, _MIXED, 0.0),
    Breed(_NEARLY_SOLID, _MIXED, 1.0),
    Breed(_NEARLY_SOLID, (BLACK,), BREED_WEIGHT),
    Breed((0.0, SOLID), (BLACK,), BREED_WEIGHT),
)


@dataclass(frozen=True)
class LookUp:
    """One coat against the nearest cows of a herd. The first of them is the right one."""

    correlations: Floats  # (cows, pictures); NaN where there is no picture
    mismatches: Floats  # (cows, pictures, traits)
    markings: float
    herd: int


def look_up(coat: Coat, galleries: Sequence[Sequence[Coat]], herd: int) -> LookUp:
    """`galleries` begins with her own."""
    present = np.zeros((LENGTH + 1, PICTURES), bool)
    for cow, gallery in enumerate(galleries):
        present[cow, : len(gallery)] = True
    correlations = np.full(present.shape, np.nan)
    mismatches = np.zeros((*present.shape, len(TRAITS)))
    pictures = [each for gallery in galleries for each in gallery]
    correlations[present], mismatches[present] = compare(coat, pictures)
    return LookUp(correlations, mismatches, coat.markings, herd)


def simulated_look_ups(
    rng: np.random.Generator, breeds: Sequence[Breed] = BREEDS
) -> Iterator[LookUp]:
    """Passes and single photos, each looked up in her whole herd and in smaller parts of it."""
    for breed in breeds:
        galleries, probes = {}, {}
        for cow in map(str, range(breed.cows)):
            colour = breed.colours[rng.integers(len(breed.colours))]
            hide = draw_hide(rng, rng.uniform(*breed.white_share), breed.sameness, colour)
            coats = [_seen(hide, draw_light(rng), rng) for _ in range(rng.integers(PICTURES) + 3)]
            probes[cow], galleries[cow] = coats[:2], coats[2:]
        for size in sorted({breed.cows, 100, 20, 10, 5, 2}):
            if size > breed.cows:
                continue
            cows = rng.permutation(list(galleries))
            for herd in np.split(cows, len(cows) // size):
                yield from look_ups_in({cow: galleries[cow] for cow in herd}, probes)


def look_ups_in(
    herd: Mapping[str, Sequence[Coat]], probes: Mapping[str, Sequence[Coat]]
) -> Iterator[LookUp]:
    shortlist = Shortlist()
    for cow, gallery in herd.items():
        shortlist.put(cow, gallery)
    for cow, gallery in herd.items():
        for coat in probes.get(cow, ()):
            others = [herd[other] for other in shortlist.nearest(coat) if other != cow]
            yield look_up(coat, [gallery, *others], len(herd))


def _seen(hide: Hide, light: Light, rng: np.random.Generator) -> Coat:
    frames, fence = rng.choice([1, 3, FRAMES]), RACE if rng.random() < 0.7 else OPEN_LANE
    picture, _ = pool_flanks(draw_flanks(hide, light, rng, frames, fence))
    return describe(from_jpeg(to_jpeg(picture)))
