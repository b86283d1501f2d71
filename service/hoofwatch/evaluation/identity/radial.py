"""The baseline: mean brightness along lines from the torso's centre (Magee's thesis, 8.1)."""

import cv2
import numpy as np

from hoofwatch.arrays import Floats, Image
from hoofwatch.shape import topology

TORSO = np.r_[topology.BACK, topology.BELLY, topology.UDDER, topology.RUMP]
_SAMPLES = 240  # on each line, whatever its number of sections


def radial_lines(bgr: Image, landmarks: Floats, sections: int) -> Floats:
    """The mean of each section of each line, from the centre outwards: (lines, sections)."""
    ends = landmarks[TORSO] - 0.5
    centre, samples = ends.mean(axis=0), _SAMPLES // sections * sections
    along = (np.arange(samples)[:, None] + 0.5) / samples
    places = (centre + along * (ends - centre)[:, None]).astype(np.float32)
    grey = cv2.cvtColor(bgr, cv2.COLOR_BGR2GRAY).astype(np.float32)
    values = cv2.remap(grey, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    means: Floats = values.reshape(len(ends), sections, -1).mean(axis=2)
    return means
