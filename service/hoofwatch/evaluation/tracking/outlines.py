"""Outlines on real pictures, against model-labelled masks."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from hoofwatch.arrays import Bools, Image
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
    for scene, every_cow in (("darmstadt", False), ("rails", False), ("rails", True)):
        matches = still_matches(Models.load(held_out(folders, scene)), datasets, scene, every_cow)
        name = f"{scene} stills" + (", every mask, scraps included" if every_cow else "")
        rows.append([name, *summary(matches)])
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


def clip_matches(
    models: Models, path: Path, bare_map: bool = False, passes: Sequence[FinishedPass] | None = None
) -> list[Match]:
    passes = passes_in(models, path) if passes is None else passes
    tracked = [frame for finished in passes for frame in finished.frames]
    files = {int(file.stem): file for file in path.with_suffix(".masks").glob("*.png")}
    return [
        match_of(
            models if bare_map else None,
            frame.picture,
            [each for each in tracked if each.index == frame.index],
            read_mask(files[frame.index]) > 0,
        )
        for frame in read_frames(path)
        if frame.index in files
    ]


def still_matches(
    models: Models, datasets: Path, scene: str, every_cow: bool = False, bare_map: bool = False
) -> list[Match]:
    """For the largest cow in each picture, or for every mask."""
    matches = []
    for bgr, labels in _stills(datasets / "stills" / scene):
        frames = [finished.frames[0] for finished in Pipeline(models).still(bgr)]
        for number in range(1, 1 + (int(labels.max()) if every_cow else 1)):
            mapper, picture = models if bare_map else None, Picture.from_bgr(bgr)
            matches.append(match_of(mapper, picture, frames, labels == number, scene == "rails"))
    return matches


def match_of(
    bare_map: Models | None,
    picture: Picture,
    frames: Iterable[TrackedFrame],
    mask: Bools,
    behind_rails: bool = False,
) -> Match:
    """Of the tracker's outline or, given models, of their thresholded map in the tracker's crop."""
    if bare_map is None:
        return best_match(frames, mask, behind_rails)
    matches = (compare(_map_mask(bare_map, picture, frame), mask, behind_rails) for frame in frames)
    return max(matches, key=lambda match: match.iou, default=Match())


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
