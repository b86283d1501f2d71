"""Trains everything that judges or draws a gait."""

from collections.abc import Sequence
from pathlib import Path

from hoofwatch.gait.strides import find_strides
from hoofwatch.training.gait_models import fit_gait_models
from hoofwatch.training.walks import ScoredWalk


def train_gait(walks: Sequence[ScoredWalk], out: Path, seed: int = 0) -> None:
    """Write the gait model files to a folder."""
    sound = [find_strides(each.walk) for each in walks if not each.mobility]
    lame = [find_strides(each.walk) for each in walks if each.mobility]
    fit_gait_models(sound, lame, seed).save(out)
