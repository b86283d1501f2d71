"""Videos of a white box that crosses the picture, and a tracker that takes it for a cow.

They let the tests of capture and supervision run without the cost of the vision pipeline.
"""

import itertools
from fractions import Fraction

import av
import cv2
import numpy as np

from hoofwatch.capture.frame import Frame
from hoofwatch.evidence.picture import Picture
from hoofwatch.gait.walk import GaitScore
from hoofwatch.pipeline.finished import FinishedPass, Viewpoint
from hoofwatch.tracking.track import TrackedFrame

FPS = 25
LOOP_FRAMES = 50  # the box is in view for frames 10 to 34 of each
_TURNS = np.linspace(0, 2 * np.pi, 306)
_RING = np.stack([np.cos(_TURNS), np.sin(_TURNS)], axis=1)


def box_picture(index, size=(160, 96)):
    width, height = size
    bgr = np.empty((height, width, 3), np.uint8)
    bgr[:] = np.linspace(40, 140, height)[:, None, None] + index % 3
    step = index % LOOP_FRAMES - 10
    if 0 <= step < 25:
        left = width * step // 32
        bgr[height // 4 : height // 2, left : left + width // 5] = 255
    return bgr


def write_boxes(path, frames=LOOP_FRAMES, size=(160, 96), codec="libx264", form=None, **options):
    with av.open(path, "w", form, container_options=options) as container:
        stream = container.add_stream(codec, rate=FPS)
        stream.width, stream.height = size
        stream.pix_fmt = "yuvj420p" if codec == "mjpeg" else "yuv420p"
        stream.codec_context.gop_size = 10
        if codec == "libx265":
            stream.options = {"x265-params": "log-level=none:keyint=10:open-gop=0:pools=none"}
        for index in range(frames):
            frame = av.VideoFrame.from_ndarray(box_picture(index, size), "bgr24")
            frame.pts, frame.time_base = index, Fraction(1, FPS)
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return path


def box_feed(fps=FPS):
    for index in itertools.count():
        yield Frame(index, index / fps, Picture.from_bgr(box_picture(index)))


def a_pass(**changes):
    fields = {
        "start_s": 1.0,
        "end_s": 5.0,
        "direction": "right",
        "gait": GaitScore(None, (0.7, 0.2, 0.07, 0.03), {"stride_duration_s": 1.25}),
        "flanks": (),
        "picture_jpeg": cv2.imencode(".jpg", box_picture(20))[1].tobytes(),
        "viewpoint": Viewpoint(0.2, 0.8, 1.0),
        "model_version": "boxes",
    }
    return FinishedPass(**fields | changes)


class BoxTracker:
    def __init__(self, models_dir, lane):
        self._top = min(y for _, y in lane) if lane else 0
        self._frames = []

    @property
    def busy(self):
        return bool(self._frames)

    def feed(self, frame):
        rows, columns = np.nonzero(frame.picture.y > 215)
        if len(rows) < 50 or rows.max() < self._top * frame.picture.size[1]:
            return self.finish()
        points = np.array([columns.mean(), rows.mean()]) + _RING * np.ptp(rows)
        self._frames.append(
            TrackedFrame(frame.index, frame.time_s, points, points[::18], "right", None, 0)
        )
        return []

    def finish(self):
        frames, self._frames = tuple(self._frames), []
        if not frames:
            return []
        return [a_pass(start_s=frames[0].time_s, end_s=frames[-1].time_s, frames=frames)]

    def outlines(self):
        return [frame.outline for frame in self._frames[-1:]]


def items(client, path, **filters):
    reply = client.get(f"/v1/{path}", params={"limit": 1000, **filters})
    assert reply.status_code == 200, reply.text
    return reply.json()["items"]


def do_nothing(*_):
    pass
