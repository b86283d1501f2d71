"""Finds feet and lesions in what trimmers and herd programs write, such as "SU LH" or "DDRR"."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import TypeVar, get_args

from hoofwatch.herd.animals import folded
from hoofwatch.herd.treatments import Claw, Finding, Foot, Severity

# Each finding also goes by its own name.
_OTHER_NAMES: dict[Finding, str] = {
    "toe_necrosis": "tn,necrotic toe",
    "toe_ulcer": "tu,toe,toe abscess",
    "sole_ulcer": "su,ulc,ulcer,rusterholz",
    "bulb_ulcer": "bu,heel ulcer",
    "foot_rot": "ip,rot,foul,foul in the foot,phlegmon,interdigital phlegmon",
    "white_line_abscess": "wla",
    "white_line": "wl,wld,white line disease,white line lesion",
    "white_line_fissure": "wlf,white line separation",
    "digital_dermatitis": "dd,digi,wart,hairy wart,heel wart,hairy heel wart,mortellaro",
    "swelling": "sw,swollen",
    "axial_fissure": "hfa,axial horn fissure,axial wall crack",
    "vertical_fissure": "hfv,vertical horn fissure,sand crack",
    "horizontal_fissure": "hfh,horizontal horn fissure",
    "sole_haemorrhage": "sh,shd,shc,hem,sole hemorrhage,hemorrhage,haemorrhage,bruise,bruising,"
    "sole bruising",
    "double_sole": "ds",
    "thin_sole": "ts",
    "interdigital_hyperplasia": "ih,corn,tyloma,fibroma",
    "interdigital_dermatitis": "id",
    "heel_horn_erosion": "hhe,heel erosion,slurry heel",
    "corkscrew_claw": "cc,corkscrew",
    "scissor_claws": "sc,scissor claw",
    "concave_wall": "cd,concave dorsal wall",
    "asymmetric_claws": "ac",
    "nothing_found": "ok,nad,none,nothing,normal,healthy,clean,no lesion,routine,routine trim,"
    "trim only,maintenance,preventive",
}
LESIONS: dict[str, Finding] = {
    name.replace("_", "").replace(" ", ""): finding
    for finding in get_args(Finding)
    for name in (finding, *_OTHER_NAMES.get(finding, finding).split(","))
}

_SIDES = {"L": ("l", "left"), "R": ("r", "right")}
_ENDS = {"F": ("f", "front", "fore"), "H": ("h", "r", "b", "hind", "rear", "back")}
_FEET_BY_NAME = {
    name: side + end
    for side, side_names in _SIDES.items()
    for end, end_names in _ENDS.items()
    for one in side_names
    for other in end_names
    if (len(one) == 1) == (len(other) == 1)
    for name in (one + other, other + one)
}
FEET: dict[str, Foot] = {
    name: foot for name, code in _FEET_BY_NAME.items() for foot in get_args(Foot) if foot == code
}
CLAWS: dict[str, Claw] = {
    **dict.fromkeys(("outer", "outside", "lateral", "lat"), "outer"),
    **dict.fromkeys(("inner", "inside", "medial", "med"), "inner"),
    "both": "both",
}
SEVERITIES: dict[str, Severity] = {
    name: severity
    for grade, severity in enumerate(get_args(Severity), start=1)
    for name in (severity, str(grade))
}
CARE = {
    **dict.fromkeys(("block", "blocked", "blk"), "block"),
    **dict.fromkeys(("blockoff", "blockremoved", "removedblock"), "block_removed"),
    **dict.fromkeys(("bandage", "bandaged", "wrap", "wrapped"), "bandage"),
    **dict.fromkeys(("nsaid", "painrelief", "meloxicam", "ketoprofen", "flunixin"), "pain_relief"),
}
Meaning = TypeVar("Meaning")
_MOST_WORDS = 4  # in a name
_LONGEST_TEXT = 400


def named_in(text: str, names: Mapping[str, Meaning]) -> list[Meaning]:
    """In the order written. The longest name wins, and one that follows "no" is passed over."""
    words, found, start = _words(text[:_LONGEST_TEXT]), [], 0
    while start < len(words):
        for end in range(min(start + _MOST_WORDS, len(words)), start, -1):
            name = "".join(words[start:end])
            name = name if name in names or len(name) <= 4 else name.removesuffix("s")
            # Single letters make a name only on their own, as in "L H".
            if name in names and (end - start == 1 or len(name) > 3 or len(words) == end - start):
                if words[start - 1 : start] != ("no",):
                    found.append(names[name])
                start = end - 1
                break
        start += 1
    return found


@lru_cache(maxsize=4096)
def _words(text: str) -> tuple[str, ...]:
    return tuple(part for word in re.findall("[a-z]+", folded(text)) for part in _parted(word))


def _parted(word: str) -> tuple[str, ...]:
    """DairyComp's remarks have eight letters, so a foot is often run into a lesion."""
    if word not in LESIONS:
        for foot, rest in ((word[-2:], word[:-2]), (word[:2], word[2:])):
            if foot in FEET and (rest in LESIONS or rest in CARE):
                return rest, foot
    return (word,)
