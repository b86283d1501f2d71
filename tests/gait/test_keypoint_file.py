import json

import numpy as np
import pytest
from typer.testing import CliRunner

from hoofwatch.cli.commands.score import app
from hoofwatch.errors import InputError
from hoofwatch.gait.keypoint_file import MAX_FRAMES, read_walk, write_walk
from tests.support.walks import keypoint_rows, stick_walk, write_rows

WALK = stick_walk()
SAVINGS = {
    "plain": lambda rows: (rows, ","),
    "semicolons": lambda rows: ([[c.replace(".", ",") for c in row] for row in rows], ";"),
    "tabs": lambda rows: (rows, "\t"),
    "capitals": lambda rows: ([[c.upper() for c in row] for row in rows], ","),
    "quoted": lambda rows: ([[f'"{c}"' for c in row] for row in rows], ","),
    "padded": lambda rows: ([[f" {c} " for c in row] for row in rows], ","),
    "title and empty rows": lambda rows: (
        [["Cow 12"], *(r for row in rows for r in (row, []))],
        ",",
    ),
    "rows out of order": lambda rows: (rows[:5] + rows[:4:-1], ","),
}


@pytest.mark.parametrize("layout", ["plain", "deeplabcut"])
@pytest.mark.parametrize("saving", SAVINGS)
def test_a_walk_reads_the_same_however_it_was_saved(tmp_path, layout, saving):
    walk = read_walk(write_rows(tmp_path / "w.csv", *SAVINGS[saving](keypoint_rows(WALK, layout))))
    np.testing.assert_allclose(walk.keypoints, WALK.keypoints * 200, atol=0.006)
    np.testing.assert_allclose(walk.times_s, WALK.times_s)


def test_frames_whose_legs_are_hidden_are_kept_and_survive_being_written(tmp_path):
    rows = keypoint_rows(WALK)
    for row in rows[51:91]:
        row[3:37:3] = ["0.01"] * 12
    walk = read_walk(write_rows(tmp_path / "w.csv", rows))
    assert np.flatnonzero(np.isnan(walk.keypoints).any(axis=(1, 2))).tolist() == [*range(50, 90)]
    write_walk(tmp_path / "again.csv", walk.during(np.r_[0:100, 120:150]))
    again = read_walk(tmp_path / "again.csv")
    np.testing.assert_allclose(again.keypoints[:45], walk.keypoints[:45], atol=0.01)
    assert np.isnan(again.keypoints[50:90, :12]).all() and len(again.times_s) == pytest.approx(
        130, abs=2
    )


def test_a_file_measured_from_her_sacrum_keeps_that_point(tmp_path):
    relative = type(WALK)(WALK.times_s, WALK.keypoints - WALK.keypoints[:, 15:16])
    rows = keypoint_rows(relative)
    rows[9][46] = ""
    walk = read_walk(write_rows(tmp_path / "w.csv", rows))
    np.testing.assert_allclose(walk.keypoints, relative.keypoints * 200, atol=0.006)


def test_short_gaps_are_filled_and_long_ones_left_out(tmp_path):
    rows = keypoint_rows(WALK)
    rows[11][43] = ""
    rows[21][43:46] = ["9000", "9000", "0.01"]
    for row in rows[51:71]:
        row[43] = "NaN"
    walk = read_walk(write_rows(tmp_path / "w.csv", rows), fps=30)
    kept = np.r_[0:50, 70:150]
    np.testing.assert_allclose(walk.times_s, WALK.times_s[kept])
    np.testing.assert_allclose(walk.keypoints, WALK.keypoints[kept] * 200, atol=0.02)


@pytest.mark.parametrize(
    ("layout", "line", "column", "cell", "cause"),
    [
        ("plain", 1, 1, "Toe_x", "no column headed 'LFHoof_x'"),
        ("plain", 9, 2, "high", "line 9 has 'high' for LFHoof_y"),
        ("deeplabcut", 9, 2, "inf", "line 9 has 'inf' for LFHoof_y"),
        ("plain", 9, 0, "3", "line 9 repeats frame 3"),
        ("plain", 9, 0, "", "line 9 has no whole frame number"),
    ],
)
def test_a_fault_is_named(tmp_path, layout, line, column, cell, cause):
    rows = keypoint_rows(WALK, layout)
    rows[line - 1][column] = cell
    with pytest.raises(InputError, match=cause):
        read_walk(write_rows(tmp_path / "w.csv", rows))


@pytest.mark.parametrize(
    ("frames", "cause"), [(0, "no frames"), (MAX_FRAMES + 1, "one walk a file")]
)
def test_no_frames_or_too_many_are_refused(tmp_path, frames, cause):
    with pytest.raises(InputError, match=cause):
        read_walk(write_rows(tmp_path / "w.csv", keypoint_rows(WALK)[:1] + [["1"]] * frames))


def test_score_prints_each_good_file_and_names_each_bad_one(tmp_path):
    good = write_rows(tmp_path / "good.csv", keypoint_rows(WALK))
    short = write_rows(tmp_path / "short.csv", keypoint_rows(WALK)[:4])
    files = [str(tmp_path / "absent.csv"), str(good), str(short)]
    result = CliRunner().invoke(app, [*files, "--json", "--fps", "15"])
    scored, unscored = map(json.loads, result.stdout.splitlines())
    assert result.exit_code == 1
    assert result.stderr == f"hoofwatch: {files[0]}: No such file or directory\n"
    assert (scored["source"], scored["scored"], scored["reason"]) == (str(good), True, None)
    assert scored["lameness_probability"] == pytest.approx(sum(scored["score_probabilities"][2:]))
    assert scored["traits"]["stride_duration_s"] == pytest.approx(2.2, rel=0.01)
    assert (unscored["reason"], unscored["mobility_score"]) == ("too_short", None)


def test_sleap_keeps_its_gaps_and_its_tracks_apart(tmp_path):
    header, *rows = keypoint_rows(WALK)
    points = [name.replace("_likelihood", ".score").replace("_", ".") for name in header[1:]]
    kept = np.r_[0:50, 70:150]
    sleap = [["track", "frame_idx", "instance.score", *points]]
    sleap += [["track_0", rows[at][0], "0.9", *rows[at][1:]] for at in kept]
    sleap[9][3:6] = ["9000", "9000", "0.01"]
    alone = read_walk(write_rows(tmp_path / "w.csv", sleap))
    np.testing.assert_allclose(alone.times_s, WALK.times_s[kept])
    assert alone.keypoints.max() < 9000
    sleap += [["track_1", str(at + 500), "0.9", *rows[at][1:]] for at in range(30)]
    path = write_rows(tmp_path / "w.csv", sleap)
    with pytest.raises(InputError, match="tracks 'track_0', 'track_1'"):
        read_walk(path)
    np.testing.assert_array_equal(read_walk(path, track="track_0").keypoints, alone.keypoints)


def test_a_time_column_shows_gaps_where_frames_are_not_numbered(tmp_path):
    header, *rows = keypoint_rows(WALK)
    kept = np.r_[0:50, 70:150]
    timed = [["time_ms", *header[1:]], *([str(at * 1000 // 30), *rows[at][1:]] for at in kept[:70])]
    walk = read_walk(write_rows(tmp_path / "w.csv", timed))
    np.testing.assert_allclose(walk.times_s, WALK.times_s[kept[:70]])
