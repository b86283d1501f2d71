"""What a hoof trimmer records, and when a treated cow should be looked at again."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

Foot = Literal["LF", "RF", "LH", "RH"]
Claw = Literal["outer", "inner", "both"]
Severity = Literal["mild", "moderate", "severe"]
Purpose = Literal["routine", "treatment", "recheck"]
# After the ICAR Claw Health Atlas, where foot rot is interdigital phlegmon. The gravest come first.
Finding = Literal[
    "toe_necrosis",
    "toe_ulcer",
    "sole_ulcer",
    "bulb_ulcer",
    "foot_rot",
    "white_line_abscess",
    "white_line",
    "digital_dermatitis",
    "swelling",
    "white_line_fissure",
    "axial_fissure",
    "vertical_fissure",
    "horizontal_fissure",
    "sole_haemorrhage",
    "double_sole",
    "thin_sole",
    "interdigital_hyperplasia",
    "interdigital_dermatitis",
    "heel_horn_erosion",
    "corkscrew_claw",
    "scissor_claws",
    "concave_wall",
    "asymmetric_claws",
    "other",
    "nothing_found",
]

USUAL_RECHECK_DAYS = 14
SOON_DAYS = 3  # a bandage left on does harm, and foot rot that has not eased by then is spreading
NOTHING_FOUND_DAYS = 7  # lame with no lesion: one may be about to show
BLOCK_DAYS = 28  # a block left on for longer overloads the claw that it is on


@dataclass(frozen=True)
class FootFinding:
    finding: Finding
    foot: Foot | None = None
    claw: Claw | None = None
    severity: Severity | None = None
    block: bool = False
    bandage: bool = False
    block_removed: bool = False

    @property
    def needed_care(self) -> bool:
        return self.finding != "nothing_found" or self.block or self.bandage


def recheck_days(feet: Iterable[FootFinding], purpose: Purpose) -> int | None:
    """How long after a visit she should be seen again, if at all."""
    treated = [foot for foot in feet if foot.needed_care]
    if any(foot.bandage or foot.finding == "foot_rot" for foot in treated):
        return SOON_DAYS
    if not treated:
        return NOTHING_FOUND_DAYS if purpose == "treatment" else None
    is_minor = purpose == "routine" and not any(foot.block for foot in treated)
    return None if is_minor else USUAL_RECHECK_DAYS
