"""Outlines on real pictures, against model-labelled masks."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from hoofwatch.arrays import Bools, Image
from hoofwatch.capture.frame import Frame
from hoofwatch.capture.still import read_still
from hoofwatch.capture.video import read_frames
from hoofwatch.errors import InputError
from hoofwatch.evaluation.table import Table
from hoofwatch.evidence.maps import COW, Crop, crop_around
from hoofwatch.evidence.picture import Picture
from hoofwatch.pipeline.finished import FinishedPass
from hoofwatch.pipeline.models import Manifest, Models
from hoofwatch.pipeline.tracker import Pipeline, find_passes
from hoofwatch.shape.raster import bounds_of
from hoofwatch.tracking.track import TrackedFrame
from hoofwatch.training.measures import SUMMARY_COLUMNS, Match, best_match, compare, summary
from hoofwatch.training.pictures import read_mask


def held_out(folders: Sequence[Path], scene: str) -> Path:
    """The first of these folders whose models never saw the scene."""
    for folder in folders:
        if scene not in Manifest.load(folder).scenes:
            return folder
    raise InputError(f"give --models that never saw {scene}: `hoofwatch train --hold-out {scene}`")


def outline_tables(datasets: Path, folders: Sequence[Path]) -> list[Table]:
    rows, for_clips = [], Models.load(held_out(folders, "clips"))
    clips = {path.stem: clip_matches(for_clips, path) for path in masked_clips(datasets)}
    rows += [[name, *summary(matches)] for name, matches in clips.items()]
    rows.append(["All four clips", *summary([match for own in clips.values() for match in own])])
    for scene in ("darmstadt", "rails"):
        for folder in [each for each in folders if scene not in Manifest.load(each).scenes][:1]:
            matches = still_matches(Models.load(folder), datasets, scene)
            rows.append([f"{scene} stills", *summary(matches)])
    passes = [
        [str(path.relative_to(datasets / "clips")), *_pass_cells(passes_in(for_clips, path))]
        for path in sorted((datasets / "clips").rglob("*.mp4"))
    ]
    return [
        Table(
            "Real pictures, by models that never saw the scene", ["Scene", *SUMMARY_COLUMNS], rows
        ),
        Table("Real clips, by models that never saw them", ["Clip", "Passes", "Scored"], passes),
    ]


def masked_clips(datasets: Path) -> list[Path]:
    return [masks.with_suffix(".mp4") for masks in sorted((datasets / "clips").glob("*.masks"))]


def passes_in(models: Models, path: Path) -> list[FinishedPass]:
    return list(find_passes(models, read_frames(path)))


def clip_matches(models: Models, path: Path) -> list[Match]:
    return matches_of(passes_in(models, path), clip_masks(path, read_frames(path)))


def clip_masks(path: Path, frames: Iterable[Frame]) -> list[tuple[Frame, Bools]]:
    files = {int(file.stem): file for file in path.with_suffix(".masks").glob("*.png")}
    return [(frame, read_mask(files[frame.index]) > 0) for frame in frames if frame.index in files]


def matches_of(
    passes: Sequence[FinishedPass],
    masks: Sequence[tuple[Frame, Bools]],
    bare_map: Models | None = None,
) -> list[Match]:
    """Of the outlines or, given models, of their thresholded map in the tracker's crop."""
    matches = []
    for frame, mask in masks:
        drawn = [each for one in passes for each in one.frames if each.index == frame.index]
        if bare_map:
            mapped = (compare(_map_mask(bare_map, frame.picture, each), mask) for each in drawn)
            matches.append(max(mapped, key=lambda match: match.iou, default=Match()))
        else:
            matches.append(best_match(drawn, mask))
    return matches


def still_matches(models: Models, datasets: Path, scene: str) -> list[Match]:
    """For the largest cow in each picture."""
    return [
        best_match(
            (each.frames[0] for each in Pipeline(models).still(bgr)), labels == 1, scene == "rails"
        )
        for bgr, labels in _stills(datasets / "stills" / scene)
    ]


def _map_mask(models: Models, picture: Picture, frame: TrackedFrame) -> Bools:
    way = 1 if frame.direction == "right" else -1
    crop = Crop(picture, crop_around(bounds_of(frame.points)), way)
    mask: Bools = crop.over_picture(models.mapper(crop))[COW] > 0
    return mask


def _stills(folder: Path) -> Iterator[tuple[Image, Image]]:
    for mask in sorted(folder.glob("*.mask.png")):
        yield read_still(mask.with_name(mask.name.replace(".mask.png", ".jpg"))), read_mask(mask)


def _pass_cells(passes: Sequence[FinishedPass]) -> list[str]:
    return [str(len(passes)), str(sum(finished.gait.scored for finished in passes))]
