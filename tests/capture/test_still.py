import struct
import zlib

import cv2
import numpy as np
import pytest

from hoofwatch.capture.still import is_still, read_still
from hoofwatch.errors import InputError
from tests.support.boxes import box_picture, write_boxes

PHOTO = box_picture(12)


def encoded(ending, image=PHOTO):
    return cv2.imencode(ending, image)[1].tobytes()


@pytest.mark.parametrize("ending", [".jpg", ".png", ".webp", ".bmp"])
def test_a_photo_is_known_by_its_content(tmp_path, ending):
    path = tmp_path / "cow.mp4"
    path.write_bytes(encoded(ending))
    assert is_still(path)
    assert np.abs(read_still(path).astype(int) - PHOTO).mean() < 2


def test_a_video_is_no_still(tmp_path):
    assert not is_still(write_boxes(tmp_path / "cow.jpg", form="mp4"))


@pytest.mark.parametrize("image", [PHOTO[..., 0], PHOTO.astype(np.uint16) * 257])
def test_grey_and_deep_pictures_become_plain_colour(image):
    assert np.abs(read_still(encoded(".png", image)).astype(int) - PHOTO).max() <= 1


@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_orientation_agrees_with_opencv(orientation):
    tiff = b"MM\0*" + struct.pack(">IHHHIHHI", 8, 1, 0x112, 3, 1, orientation, 0, 0)
    exif = b"\xff\xe1" + struct.pack(">H", len(tiff) + 8) + b"Exif\0\0" + tiff
    jpeg = encoded(".jpg")[:2] + exif + encoded(".jpg")[2:]
    expected = cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR)
    assert expected.shape[0] == (160 if orientation > 4 else 96)
    assert np.abs(read_still(jpeg).astype(int) - expected).mean() < 1


@pytest.mark.parametrize("ending", [".jpg", ".png", ".webp", ".bmp"])
def test_a_truncated_photo_is_refused(ending):
    noise = np.random.default_rng(0).integers(256, size=(96, 160, 3), dtype=np.uint8)
    whole = encoded(ending, noise)
    with pytest.raises(InputError, match=r"^cow: is truncated"):
        read_still(whole[: len(whole) // 2], "cow")


def test_other_faults_name_their_cause(tmp_path):
    header = b"IHDR" + struct.pack(">II", 20_000, 20_000) + encoded(".png")[24:29]
    vast = (
        encoded(".png")[:12] + header + struct.pack(">I", zlib.crc32(header)) + encoded(".png")[33:]
    )
    for source, cause in [
        (b"", "is empty"),
        (b"number,tag\n", "is not a JPEG"),
        (vast, "64,000,000 pixels"),
        (tmp_path / "absent.jpg", "absent.jpg: no such file"),
    ]:
        with pytest.raises(InputError, match=cause):
            read_still(source)
