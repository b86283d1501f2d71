"""What a hoof trimmer records."""

from typing import Literal

Foot = Literal["LF", "RF", "LH", "RH"]
Finding = Literal[
    "sole_ulcer",
    "white_line",
    "toe_ulcer",
    "digital_dermatitis",
    "foot_rot",
    "other",
    "nothing_found",
]
