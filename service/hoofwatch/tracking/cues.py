"""What the tracker pays attention to."""

from collections.abc import Callable
from dataclasses import dataclass

from hoofwatch.arrays import Floats
from hoofwatch.tracking import condensation


@dataclass(frozen=True)
class Cues:
    """The defaults are the product. The rest exist to measure what each part is worth."""

    cow_map: bool = True  # without it, tracks also start from moving edges alone
    moving_edges: bool = True
    cost_paths: bool = True
    gait_prior: bool = True
    coat_groups: bool = True  # region consistency, in the cost paths
    edge_finder: Callable[..., Floats] | None = None  # in place of `refine.path_offsets`
    sampler: Callable[..., condensation.Particles] = condensation.step
    step_s: float = 0.08  # between fits, which take most of the time
    particles: int = 500  # once she is found; 1,000 fit her no better, and add 7% to the time
    resampled_share: float = 0.4  # 0 is plain condensation
