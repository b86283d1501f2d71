"""Reads keypoint tracks: one header row of `NAME_x`, `NAME_y`, or the three of DeepLabCut."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from hoofwatch.arrays import Floats
from hoofwatch.errors import InputError
from hoofwatch.gait.curves import resampled
from hoofwatch.gait.upright import LEGS, legs_seen
from hoofwatch.gait.walk import Walk
from hoofwatch.shape.skeleton import CARRIAGE, KEYPOINTS, WITHERS
from hoofwatch.spreadsheet import MAX_BYTES, Row, Table, parse_number, read_table

MAX_FRAMES = 18_000
WRITTEN_FPS = 30
MAX_VALUE = 1e9
MIN_LIKELIHOOD = 0.1  # below this a pose network has not found the point at all
LONGEST_FILLED_GAP_S = 0.2

_BLANKS = {"", "na", "n/a", "#n/a", "nan", "null", "none"}
_LIKELIHOOD = ("likelihood", "score", "confidence", "conf")
_OTHER_COLUMNS = {
    "frame": [
        *("frame", "bodyparts_coords", "frame number", "frame index", "frame idx", "frame id"),
        *("frame no", "frame num", "fnum"),
    ],
    "time": ["time", "time s", "time ms", "timestamp", "seconds"],
    "track": ["track", "track id", "track name", "individual", "instance", "cow", "cow id", "walk"],
}
_STACKED_HEADER = re.compile(
    rb'(bodyparts"? *([,;\t|])[^\r\n]*)([\r\n][\s,;|"]*?)"?(coords[^\r\n]*)', re.IGNORECASE
)


def read_walk(
    path: Path, fps: float = 30.0, names: Sequence[str] = KEYPOINTS, track: str | None = None
) -> Walk:
    """Read the named points. Short gaps are filled in, and a leg is NaN in longer ones.

    A file that follows several cows needs the `track` of one.
    """
    required = [f"{name}_{axis}" for name in names for axis in "xy"]
    columns = {field: [field] for field in required} | _OTHER_COLUMNS
    for name in names:
        columns[f"{name}_likelihood"] = [f"{name} {word}" for word in _LIKELIHOOD]
    data = _STACKED_HEADER.sub(_one_header, read_bytes(path), count=1)
    table = _one_track(path, read_table(data, str(path), columns, required), track)
    if not table.rows:
        raise InputError(f"{path}: no frames below the header")
    if len(table.rows) > MAX_FRAMES:
        raise InputError(f"{path}: more than {MAX_FRAMES:,} frames; give one walk a file")
    points = np.stack([_point(path, table, name) for name in names], axis=1)
    # Some networks write a missed point as 0, 0. Other files measure from a point of her back.
    at_zero = (points == 0).all(axis=2)
    at_zero[:, WITHERS:] &= np.nan_to_num(points[:, WITHERS:]).any(axis=(0, 2))
    points[at_zero] = np.nan
    frames = _frames(path, table)
    order = np.argsort(frames)
    return _without_gaps((frames[order] - frames.min()) / fps, points[order])


def write_walk(path: Path, walk: Walk) -> None:
    """At 30 frames a second. Frames in a gap are left out, and unseen points are blank."""
    times_s = walk.times_s - walk.times_s[0]
    at_s = np.arange(int(times_s[-1] * WRITTEN_FPS) + 1) / WRITTEN_FPS
    before = np.searchsorted(times_s, at_s, side="right") - 1
    points = resampled(times_s, walk.keypoints, at_s) if len(times_s) > 1 else walk.keypoints.copy()
    points[~legs_seen(walk)[before], LEGS] = np.nan
    frames = np.flatnonzero(np.append(np.diff(times_s), 0)[before] <= LONGEST_FILLED_GAP_S)
    header = ",".join(["frame", *(f"{name}_{axis}" for name in KEYPOINTS for axis in "xy")])
    rows = np.column_stack([frames, points[frames].reshape(len(frames), -1)])
    np.savetxt(path, rows, "%.6g", ",", header=header, comments="")


def read_bytes(path: Path) -> bytes:
    """A table's bytes, or enough of them for `read_table` to see that it is too large."""
    try:
        with path.open("rb") as file:
            return file.read(MAX_BYTES + 1000)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


def _one_header(stacked: re.Match[bytes]) -> bytes:
    """Join DeepLabCut's rows of body parts and of axes, and keep the lines' numbers."""
    parts, separator, line_break, axes = stacked.groups()
    pairs = zip(parts.split(separator), axes.split(separator), strict=False)
    headings = separator.join(part + b"_" + axis for part, axis in pairs).replace(b'"', b"")
    opened = stacked.string[: stacked.start()].endswith(b'"')
    return (headings.replace(separator, b'"' + separator, 1) if opened else headings) + line_break


def _one_track(path: Path, table: Table, wanted: str | None) -> Table:
    """Each sheet of a workbook is a track too."""
    tracks: dict[str, list[Row]] = {}
    several_sheets = len({row.sheet for row in table.rows}) > 1
    for row in table.rows:
        tracks.setdefault(f"{row.sheet * several_sheets} {row['track']}".strip(), []).append(row)
    if wanted in tracks:
        return Table(tracks[wanted], table.headers)
    if wanted is not None or len(tracks) > 1:
        names = ", ".join(repr(name[:30]) for name in list(tracks)[:10])
        raise InputError(f"{path}: holds the tracks {names}; choose one cow's with --track")
    return table


def _point(path: Path, table: Table, name: str) -> Floats:
    point = np.stack([_column(path, table, f"{name}_{axis}") for axis in "xy"], axis=1)
    point[_column(path, table, f"{name}_likelihood") < MIN_LIKELIHOOD] = np.nan
    return point


def _frames(path: Path, table: Table) -> Floats:
    if "frame" not in table.headings:
        return _frames_by_time(table)
    frames = _column(path, table, "frame")
    seen: set[float] = set()
    for row, frame in zip(table.rows, frames.tolist(), strict=True):
        if not frame.is_integer():
            raise InputError(f"{path}: line {row.line} has no whole frame number")
        if frame in seen:
            raise InputError(
                f"{path}: line {row.line} repeats frame {frame:g}; give one walk a file"
            )
        seen.add(frame)
    return frames


def _frames_by_time(table: Table) -> Floats:
    """Rows are a frame apart, unless a time column, in any unit, shows that some are missing."""
    frames = np.arange(len(table.rows), dtype=float)
    with suppress(ValueError):
        steps = np.diff([parse_number(row["time"]) for row in table.rows])
        if len(steps) and steps.min() > 0:
            frames[1:] = np.cumsum(np.maximum(1, np.round(steps / np.median(steps))))
    return frames


def _column(path: Path, table: Table, field: str) -> Floats:
    return np.array([_number(path, row, field) for row in table.rows])


def _number(path: Path, row: Row, field: str) -> float:
    cell = row[field]
    try:
        number = parse_number(cell)
    except ValueError:
        if cell.casefold() in _BLANKS:
            return math.nan
        number = math.inf
    if abs(number) > MAX_VALUE:
        raise InputError(f"{path}: line {row.line} has {cell!r} for {field}, not a usable number")
    return number


def _without_gaps(times_s: Floats, points: Floats) -> Walk:
    for track in points.reshape(len(times_s), -1).T:
        known = ~np.isnan(track)
        bounds_s = np.concatenate([[-np.inf], times_s[known], [np.inf]])
        gaps_s = np.diff(bounds_s)[np.searchsorted(times_s[known], times_s)]
        filled = ~known & (gaps_s <= LONGEST_FILLED_GAP_S)
        if filled.any():
            track[filled] = np.interp(times_s[filled], times_s[known], track[known])
    return Walk(times_s, points).during(np.isfinite(points[:, CARRIAGE]).all(axis=(1, 2)))
