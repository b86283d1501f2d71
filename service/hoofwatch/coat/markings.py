"""Reads a flank with a small network: where her coat is white, and where it can be seen at all.

No rule of brightness can do this. A steel bar is as pale as a white stripe, the sky behind her is
paler, and white hair in a shadow is darker than fawn hair in the sun.
"""

from functools import cache

import numpy as np

from hoofwatch.arrays import Floats, Image
from hoofwatch.coat.layout import SIZE, with_legs
from hoofwatch.evidence.network import Network
from hoofwatch.resources import SHIPPED_MODELS

# Stored descriptors depend on it, so a farm's own folder of models never replaces it.
NETWORK = SHIPPED_MODELS / "coat" / "markings.onnx"
MAP_SIZE = (SIZE[0] // 2, SIZE[1] // 2)


@cache
def _network() -> Network:
    return Network(NETWORK)


def read_markings(flank: Image) -> Floats:
    """Three maps of `MAP_SIZE`: the chances of white hair, of a bar's shadow, and of seeing her.

    Behind a bar, the first is a guess from both sides of it.
    """
    chances: Floats = 0.5 + 0.5 * np.tanh(0.5 * _network()(with_legs(flank)))
    return chances
