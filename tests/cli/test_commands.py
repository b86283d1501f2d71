import json
import shutil
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest

from hoofwatch.capture.video import probe, read_frames
from hoofwatch.errors import InputError
from hoofwatch.evaluation.endurance.footage import cut
from hoofwatch.evaluation.tracking.outlines import held_out
from hoofwatch.pipeline.models import Manifest, Models
from hoofwatch.resources import SHIPPED_MODELS
from hoofwatch.shape.skeleton import KEYPOINTS
from hoofwatch.simulation.gaits import draw_walk
from hoofwatch.training.bundle import seal


def hoofwatch(*arguments):
    command = [Path(sys.executable).with_name("hoofwatch"), *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=300, check=False)


def objects(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


@pytest.fixture(scope="module")
def lane(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lane")
    (folder / "walks").mkdir()
    header = ",".join(f"{name}_{axis}" for name in KEYPOINTS for axis in "xy")
    for name, mobility in (("b", 3), ("a", 0)):
        walk = draw_walk(SHIPPED_MODELS, mobility, 4.5, np.random.default_rng(mobility))
        rows = (235 * walk.keypoints + 800).reshape(len(walk.times_s), -1)
        np.savetxt(
            folder / "walks" / f"{name}.csv", rows, delimiter=",", header=header, comments=""
        )
    options = ["--truth", folder / "truth.json", "--walks", folder / "walks", "--height", 360]
    assert hoofwatch("simulate", "--out", folder / "lane.mp4", *options).returncode == 0
    return folder


def test_analyse_agrees_with_what_simulate_says_it_drew(lane, tmp_path):
    overlay = tmp_path / "overlay.mp4"
    result = hoofwatch("analyse", lane / "lane.mp4", "--json", "--outlines", "--overlay", overlay)
    truth, passes = json.loads((lane / "truth.json").read_text()), objects(result)
    assert [cow["walk"] for cow in truth] == ["a", "b"]
    assert [each["mobility_score"] >= 2 for each in passes] == [False, True]
    for cow, found in zip(truth, passes, strict=True):
        frame = found["frames"][len(found["frames"]) // 2]
        (true,) = (each for each in cow["frames"] if each["index"] == frame["index"])
        assert found["start_s"] == pytest.approx(cow["start_s"], abs=1.5)
        assert sum(found["score_probabilities"]) == pytest.approx(1)
        assert list(frame["keypoints"]) == list(KEYPOINTS)
        assert frame["keypoints"]["Nose"] == pytest.approx(true["keypoints"]["Nose"], abs=8)
    assert len(list(read_frames(overlay))) == len(list(read_frames(lane / "lane.mp4")))


def test_a_folder_of_consecutive_files_gives_the_passes_of_the_whole_video(lane, tmp_path):
    (tmp_path / "parts").mkdir()
    for start_s in range(0, int(probe(lane / "lane.mp4").duration_s), 4):
        cut(lane / "lane.mp4", tmp_path / "parts" / f"{start_s // 4}.mp4", start_s, start_s + 4)
    # In one command, the parts could be taken to follow the whole, which was written just before.
    sources = lane / "lane.mp4", tmp_path / "parts"
    passes = [each for one in sources for each in objects(hoofwatch("analyse", one, "--json"))]
    assert len(passes) == 4
    for whole, joined in zip(passes[:2], passes[2:], strict=True):
        offset_s = 4 * int(Path(joined["source"]).stem)
        assert offset_s + joined["start_s"] == pytest.approx(whole["start_s"], abs=0.01)
        assert joined["score_probabilities"] == pytest.approx(
            whole["score_probabilities"], abs=0.02
        )


def test_a_cow_in_a_photo_is_an_unscored_pass_of_one_frame(lane, tmp_path):
    frames = json.loads((lane / "truth.json").read_text())[0]["frames"]
    middle = frames[len(frames) // 2]["index"]
    bgr = next(
        each for each in read_frames(lane / "lane.mp4") if each.index == middle
    ).picture.bgr()
    cv2.imwrite(str(tmp_path / "cow.png"), bgr[:, ::-1])
    drawn = tmp_path / "drawn.jpg"
    result = hoofwatch("analyse", tmp_path / "cow.png", "--json", "--outlines", "--overlay", drawn)
    (found,) = objects(result)
    assert (found["scored"], found["direction"], len(found["frames"])) == (False, "left", 1)
    assert cv2.imread(str(drawn)).shape == bgr.shape


def test_each_bad_file_gets_one_line_and_the_rest_go_on(lane, tmp_path):
    whole = (lane / "lane.mp4").read_bytes()
    bad = {"empty.mp4": b"", "notes.mp4": b"not a video", "cut.mp4": whole[: int(0.7 * len(whole))]}
    for name, content in bad.items():
        (tmp_path / name).write_bytes(content)
    paths = [tmp_path / name for name in ("missing.mp4", *bad)]
    result = hoofwatch("analyse", *paths, lane / "lane.mp4", "--json")
    sources = [Path(each["source"]).name for each in objects(result)]
    assert result.returncode == 1
    assert all(p.name in line for p, line in zip(paths, result.stderr.splitlines(), strict=True))
    assert (sources[0], sources[-2:]) == ("cut.mp4", ["lane.mp4"] * 2)


def test_an_overlay_never_replaces_its_source(lane):
    before = (lane / "lane.mp4").read_bytes()
    result = hoofwatch("analyse", lane / "lane.mp4", "--overlay", lane / "lane.mp4")
    assert "overwrite" in result.stderr
    assert (lane / "lane.mp4").read_bytes() == before


def test_the_shipped_manifest_describes_the_shipped_files(tmp_path):
    shutil.copytree(SHIPPED_MODELS, tmp_path, dirs_exist_ok=True)
    shipped = Manifest.load(SHIPPED_MODELS)
    assert seal(tmp_path, shipped.scenes, shipped.pose_cows) == shipped
    assert sum(path.stat().st_size for path in tmp_path.rglob("*")) < 20e6


def test_models_are_never_measured_on_their_own_scenes():
    with pytest.raises(InputError, match="--hold-out clips"):
        held_out([SHIPPED_MODELS], "clips")


def test_models_of_a_later_format_are_refused_by_name(tmp_path):
    (tmp_path / "manifest.json").write_text('{"format": 2}')
    with pytest.raises(InputError, match="model format 2"):
        Models.load(tmp_path)
