"""Writes video as a farm's recorder does."""

from fractions import Fraction

import av
import cv2
import numpy as np

FPS = 25
SIZE = (320, 192)
_LANE = cv2.resize(np.random.default_rng(0).integers(40, 150, (24, 40), np.uint8), SIZE)


def lane_picture(time_s, walks=(), shade=255, light=1.0, noise=2.0):
    """A still lane. Each walk is when a box sets out across it, and how long it takes."""
    grey = _LANE.astype(np.float32)
    for start_s, lasts_s in walks:
        if 0 <= time_s - start_s < lasts_s:
            left = round((SIZE[0] - 60) * (time_s - start_s) / lasts_s)
            grey[80:120, left : left + 60] = shade
    grain = np.random.default_rng(round(time_s * 1000)).standard_normal(grey.shape, np.float32)
    return (light * grey + noise * grain).clip(0, 255).astype(np.uint8)


def film(path, seconds, picture_at, *, fps=FPS, key_s=1.0, codec="libx264", form=None, **options):
    """`options` are the encoder's."""
    keys = round(key_s * fps)
    own = {
        "libx264": {"preset": "veryfast", "sc_threshold": "0"},
        "libx265": {"preset": "ultrafast", "x265-params": "log-level=none:pools=none:scenecut=0"},
    }.get(codec, {})
    with av.open(path, "w", form) as container:
        stream = container.add_stream(codec, rate=fps, options={"g": str(keys), **own, **options})
        stream.width, stream.height = SIZE
        stream.pix_fmt = "yuvj420p" if codec == "mjpeg" else "yuv420p"
        stream.codec_context.thread_count = 1
        for index in range(round(seconds * fps)):
            frame = av.VideoFrame.from_ndarray(picture_at(index / fps), "gray")
            frame.pts, frame.time_base = index, Fraction(1, fps)
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return path


def film_walks(path, seconds, walks, **options):
    return film(path, seconds, lambda time_s: lane_picture(time_s, walks), **options)


def remuxed(source, path, restamp=lambda packet: None, **metadata):
    with av.open(source) as whole, av.open(path, "w") as copy:
        stream = copy.add_stream_from_template(whole.streams.video[0], opaque=True)
        copy.metadata.update(metadata)
        for packet in (packet for packet in whole.demux() if packet.size):
            restamp(packet)
            packet.stream = stream
            copy.mux(packet)
    return path
