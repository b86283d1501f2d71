"""Three other ways to tell Sprecher 1 from 2 and above, run on the scorer's own folds."""

from collections.abc import Callable, Sequence
from itertools import compress

import numpy as np
from scipy.special import expit
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from hoofwatch.arrays import Bools, Floats, Ints
from hoofwatch.gait.curves import resampled
from hoofwatch.gait.measuring import Measured
from hoofwatch.gait.streams import lameness_evidence, quantise
from hoofwatch.gait.strides import SAMPLES_PER_STRIDE, Stretch, Strides
from hoofwatch.training.gait_models import fit_codebooks, fit_hmm

CAMERA_FPS = 30
LSTM_STEPS, LSTM_UNITS, LSTM_WINDOW, LSTM_BATCH = 300, 64, 45, 32

# Takes the training walks, their answers and cows, and the test walks; gives a chance for each.
Baseline = Callable[[Sequence[Measured], Bools, Ints, Sequence[Measured], int], Floats]


def legs_only(
    train: Sequence[Measured], truth: Bools, cows: Ints, test: Sequence[Measured], seed: int
) -> Floats:
    """The thesis's classifier: the likelier of two cyclic HMMs over front and rear legs."""
    codebooks = fit_codebooks(
        np.concatenate([walk.strides.poses for walk in train if walk.strides]), seed
    )

    def legs(stretches: Sequence[Stretch]) -> list[Ints]:
        return [quantise(stretch.poses, codebooks)[:, :2].copy() for stretch in stretches]

    hmms = []
    for answer in (False, True):
        walks = compress(train, truth == answer)
        stretches = [stretch for walk in walks for stretch in in_real_time(walk.strides)]
        hmms.append(fit_hmm(stretches, legs(stretches)))
    sound, lame = hmms
    ratios = [lameness_evidence(sound, lame, legs(in_real_time(walk.strides))) for walk in test]
    return np.asarray(expit(ratios))


def traits_with_svm(
    train: Sequence[Measured], truth: Bools, cows: Ints, test: Sequence[Measured], seed: int
) -> Floats:
    """Every measured trait, speed included, with a radial kernel tuned on held-out cows."""
    grid = {"svc__C": [0.3, 1, 3, 10], "svc__gamma": [0.003, 0.015, 0.07]}
    search = GridSearchCV(make_pipeline(StandardScaler(), SVC()), grid, cv=GroupKFold(4))
    search.fit([list(walk.traits.values()) for walk in train], truth, groups=cows)
    return np.asarray(expit(search.decision_function([list(w.traits.values()) for w in test])))


def bidirectional_lstm(
    train: Sequence[Measured], truth: Bools, cows: Ints, test: Sequence[Measured], seed: int
) -> Floats:
    """The keypoints themselves, at 15 frames a second, in three-second windows."""
    import torch

    torch.manual_seed(seed)
    torch.set_num_threads(1)
    rng = np.random.default_rng(seed)
    tracks = [_track(walk.strides) for walk in (*train, *test)]
    seen = np.concatenate(tracks[: len(train)])
    tracks = [torch.tensor((t - seen.mean(0)) / seen.std(0), dtype=torch.float32) for t in tracks]
    lstm = torch.nn.LSTM(seen.shape[1], LSTM_UNITS, batch_first=True, bidirectional=True)
    head = torch.nn.Linear(2 * LSTM_UNITS, 1)
    optimiser = torch.optim.AdamW([*lstm.parameters(), *head.parameters()], weight_decay=0.1)
    for _ in range(LSTM_STEPS):
        picks = rng.integers(len(train), size=LSTM_BATCH)
        starts = rng.integers([len(tracks[pick]) - LSTM_WINDOW + 1 for pick in picks])
        batch = torch.stack(
            [tracks[p][s : s + LSTM_WINDOW] for p, s in zip(picks, starts, strict=True)]
        )
        batch += 0.3 * torch.randn(LSTM_BATCH, 1, batch.shape[2])
        log_odds = head(torch.nn.functional.dropout(lstm(batch)[0].mean(1), 0.3))[:, 0]
        optimiser.zero_grad()
        answers = torch.tensor(truth[picks], dtype=torch.float32)
        torch.nn.functional.binary_cross_entropy_with_logits(log_odds, answers).backward()
        optimiser.step()
    return np.array([head(lstm(t)[0].mean(0)).sigmoid().item() for t in tracks[len(train) :]])


BASELINES: dict[str, Baseline] = {
    "Legs-only HMMs": legs_only,
    "Traits with an SVM": traits_with_svm,
    "Bidirectional LSTM": bidirectional_lstm,
}


def in_real_time(strides: Strides | None) -> list[Stretch]:
    """At the camera's rate, so that her pace is evidence too."""
    assert strides, "the baselines need a stride"
    step = SAMPLES_PER_STRIDE / (CAMERA_FPS * strides.duration_s)
    stretches = []
    for stretch in strides.stretches:
        samples = np.arange(len(stretch.phases), dtype=float)
        at = np.arange(0, samples[-1], step)
        poses, phases = (resampled(samples, each, at) for each in (stretch.poses, stretch.phases))
        stretches.append(Stretch(poses, phases))
    return stretches


def _track(strides: Strides | None) -> Floats:
    """A walk shorter than the window is repeated to fill it."""
    poses = np.concatenate([stretch.poses[::2] for stretch in in_real_time(strides)])
    return np.resize(poses, (max(len(poses), LSTM_WINDOW), poses[0].size))
