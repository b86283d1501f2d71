"""The one scorer, for keypoint files and for video."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

from hoofwatch.gait.geometry import Geometry
from hoofwatch.gait.geometry_fit import measure_through
from hoofwatch.gait.measuring import Measured
from hoofwatch.gait.mobility import LAME_FROM, verdict
from hoofwatch.gait.ordinal import OrdinalModel, as_row, signs
from hoofwatch.gait.partial import PartialModel
from hoofwatch.gait.streams import GaitModels
from hoofwatch.gait.vocabulary import FROM_TRACKER
from hoofwatch.gait.walk import GaitScore, Walk


@dataclass(frozen=True)
class Scorer:
    models: GaitModels
    ordinal: OrdinalModel
    partial: PartialModel

    @classmethod
    def load(cls, folder: Path | None = None) -> Self:
        return cls(GaitModels.load(folder), OrdinalModel.load(folder), PartialModel.load(folder))

    def save(self, folder: Path) -> None:
        for model in (self.models, self.ordinal, self.partial):
            model.save(folder)

    def score(self, walk: Walk, geometry: Geometry | None = None) -> GaitScore:
        """Without her camera's geometry, the walk is straightened as far as it can show it."""
        return self.judge(measure_through(walk, geometry))

    def rescore(self, former: GaitScore, walk: Walk, geometry: Geometry | None) -> GaitScore:
        """Keeps what only the tracker knew: its own trait, and why it saw too little of her."""
        score = self.score(walk, geometry)
        if not score.scored:
            return former if former.reason else score
        own = {name: value for name, value in former.traits.items() if name == FROM_TRACKER}
        return replace(score, traits=score.traits | own)

    def judge(self, measured: Measured | str) -> GaitScore:
        if isinstance(measured, str):
            return GaitScore(reason=measured)
        traits, ordinal = dict(measured.traits), self.ordinal
        if measured.strides:
            traits["gait_model_evidence"] = self.models.evidence(measured.strides)
        seen_signs = signs(as_row(traits), ordinal.centre, ordinal.scale)
        likely, doubt = self.partial.whole(seen_signs, measured.seen)
        probabilities = tuple(ordinal.probabilities(likely, doubt).tolist())
        mobility, _ = verdict(probabilities)
        # A trait is named only as far as it was both measured and believed.
        drivers = ordinal.drivers(
            np.minimum(likely, np.nan_to_num(seen_signs)), mobility >= LAME_FROM
        )
        unexplained = ordinal.lameness_variance(doubt)
        weight = 1 - unexplained / ordinal.lameness_variance(self.partial.covariance)
        return GaitScore(
            probabilities=probabilities,
            traits=traits,
            drivers=drivers if mobility else (),
            basis=measured.seen.basis,
            evidence_weight=round(weight, 3),
        )
