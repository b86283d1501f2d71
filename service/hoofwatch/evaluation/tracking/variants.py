"""The tracker with a part taken out or exchanged, to measure what that part is worth."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from hoofwatch.arrays import Floats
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
    edge_finder: refine.EdgeFinder = refine.path_offsets
    sampler: Callable[..., condensation.Particles] = condensation.step
    smoother: Smoother = smoothed_legs
    particles: int = Searcher.particles
    resampled_share: float = Searcher.resampled_share

    def load(self, folder: Path | None = None) -> Models:
        models, gait = Models.load(folder), GaitModels.load(folder)
        if not self.gait_prior:
            gait = replace(gait, emissions=0 * gait.emissions + 1 / gait.emissions.shape[-1])
        parts = {name: part for name, part in vars(self).items() if name != "gait_prior"}
        return replace(models, searcher=Searcher(models.searcher.model, gait, **parts))


def no_smoothing(frames: Sequence[TrackedFrame], gait: GaitModels) -> list[TrackedFrame]:
    return list(frames)


def no_edges(fit: refine.Fit, outline: Floats, *_: object) -> Floats:
    """An edge finder that leaves the outline where the cow map put it."""
    return 0 * outline[:, 0]
