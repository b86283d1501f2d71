"""The real Wageningen walks as shapes for the studies of shape models."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from hoofwatch.arrays import Bools, Floats, Ints
from hoofwatch.evaluation.studies.schemes import Shapes
from hoofwatch.gait.cleaning import clean
from hoofwatch.shape import skeleton
from hoofwatch.shape.skeleton import MID_BACK, POLL, SACRUM, WITHERS
from hoofwatch.training.walks import load_scored_walks

_PARENTS = np.array(
    [
        *[1, 2, WITHERS, 4, 5, WITHERS, 7, 8, SACRUM, 10, 11, SACRUM],
        *[POLL, WITHERS, MID_BACK, MID_BACK, MID_BACK],
    ]
)
_CHAINS: Sequence[slice] = [*(slice(3 * leg, 3 * leg + 3) for leg in range(4)), skeleton.CARRIAGE]
_EVERY = 5  # frames


@dataclass(frozen=True)
class CowPoses:
    poses: Floats  # (poses, 17, 2), in the body frame
    cows: Ints
    walks: Ints


def load_poses(datasets: Path) -> CowPoses:
    scored = load_scored_walks(datasets / "gait" / "wageningen")
    poses = [skeleton.in_body_frame(clean(each.walk).keypoints)[::_EVERY] for each in scored]
    walks = np.repeat(np.arange(len(scored)), list(map(len, poses)))
    cows = np.unique([each.cow for each in scored], return_inverse=True)[1]
    return CowPoses(np.concatenate(poses), cows[walks], walks)


def skeletons(poses: Floats, for_training: Bools) -> Shapes:
    return Shapes(poses, _PARENTS, _CHAINS, for_training)
