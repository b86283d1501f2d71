"""The one scorer, for keypoint files and for video."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from hoofwatch.gait.mobility import LAME_FROM, verdict
from hoofwatch.gait.ordinal import OrdinalModel, as_row
from hoofwatch.gait.streams import GaitModels
from hoofwatch.gait.strides import NotScorableError, Strides, find_strides
from hoofwatch.gait.traits import measure_traits
from hoofwatch.gait.walk import GaitScore, Walk


@dataclass(frozen=True)
class Measured:
    """All that can be known of a walk without a trained model."""

    strides: Strides
    traits: dict[str, float]


def measure(walk: Walk) -> Measured | str:
    """The measurements, or the reason that there are none."""
    try:
        strides = find_strides(walk)
        return Measured(strides, measure_traits(strides))
    except NotScorableError as error:
        return str(error)


@dataclass(frozen=True)
class Scorer:
    models: GaitModels
    ordinal: OrdinalModel

    @classmethod
    def load(cls, folder: Path | None = None) -> Self:
        return cls(GaitModels.load(folder), OrdinalModel.load(folder))

    def save(self, folder: Path) -> None:
        self.models.save(folder)
        self.ordinal.save(folder)

    def score(self, walk: Walk) -> GaitScore:
        measured = measure(walk)
        return GaitScore(reason=measured) if isinstance(measured, str) else self.judge(measured)

    def judge(self, measured: Measured) -> GaitScore:
        traits = measured.traits | {"gait_model_evidence": self.models.evidence(measured.strides)}
        probabilities = tuple(self.ordinal.probabilities(as_row(traits)).tolist())
        mobility, _ = verdict(probabilities)
        drivers = self.ordinal.drivers(as_row(traits), mobility >= LAME_FROM) if mobility else ()
        return GaitScore(probabilities=probabilities, traits=traits, drivers=drivers)
