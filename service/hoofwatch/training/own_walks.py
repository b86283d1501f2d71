"""Sets the scorer for one farm, from walks that its own people have scored."""

import shutil
from pathlib import Path

from hoofwatch.errors import InputError
from hoofwatch.gait.streams import GaitModels
from hoofwatch.pipeline.models import Manifest
from hoofwatch.training.bundle import seal
from hoofwatch.training.gait import fit_scorers, prepare_lessons
from hoofwatch.training.walks import load_both_farms, load_scored_walks


def relearn_scorer(
    folder: Path, datasets: Path, start: Path, out: Path, seed: int
) -> tuple[str, int]:
    """Copies the models in `start` with a new scorer. Returns their version and the walks used.

    The public walks help if they are there. The gait models stay, since the tracker's shape model
    is built on them.
    """
    public = load_both_farms(datasets) if (datasets / "gait").is_dir() else []
    walks, old = [*public, *load_scored_walks(folder)], Manifest.load(start)
    lessons = [lesson for lesson in prepare_lessons(walks, seed) if lesson]
    if not any(lesson.farm == str(folder) for lesson in lessons):
        raise InputError(f"{folder}: no walk with a whole stride to learn from")
    scorers = fit_scorers(lessons, seed, GaitModels.load(start), taught=bool(public))
    shutil.copytree(start, out, copy_function=shutil.copyfile, dirs_exist_ok=True)
    scorers[str(folder)].save(out)
    return seal(out, old.scenes, old.pose_cows).version, len(lessons)
