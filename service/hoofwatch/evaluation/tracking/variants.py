"""The tracker with a part taken out or exchanged, to measure what that part is worth."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from hoofwatch.gait.streams import GaitModels
from hoofwatch.pipeline.models import Models
from hoofwatch.tracking import condensation, refine
from hoofwatch.tracking.fitter import Searcher
from hoofwatch.tracking.smoothing import Smoother, smoothed_legs
from hoofwatch.tracking.track import TrackedFrame


@dataclass(frozen=True)
class Variant:
    """The defaults are the product."""

    gait_prior: bool = True
    edge_finder: refine.EdgeFinder | None = refine.path_offsets
    sampler: Callable[..., condensation.Particles] = condensation.step
    smoother: Smoother = smoothed_legs
    particles: int = Searcher.particles
    particles_lead: bool = Searcher.particles_lead
    resampled_share: float = Searcher.resampled_share

    def load(self, folder: Path | None = None) -> Models:
        models = Models.load(folder)
        parts = {name: part for name, part in vars(self).items() if name != "gait_prior"}
        searcher = replace(models.searcher, **parts)
        if not self.gait_prior:  # every pose is a surprise to the particles
            gait = searcher.gait
            searcher.dynamics = condensation.dynamics_of(gait.emissions, gait.advance_per_s, 1.0)
        return replace(models, searcher=searcher)


def no_smoothing(frames: Sequence[TrackedFrame], gait: GaitModels) -> list[TrackedFrame]:
    return list(frames)
