"""The traits, and the reasons that a walk goes unscored, in the words that a farm would use."""

from typing import NamedTuple


class Trait(NamedTuple):
    label: str
    unit: str  # "height" is the distance from her back down to her hooves
    direction: int  # the way that lameness moves it
    phrase: str  # what to say when it raised her score
    in_score: bool = True


FROM_TRACKER = "particle_lame_share"
TRAITS = {
    "back_arch": Trait("Back arch", "height", +1, "arched back"),
    "back_rock": Trait("Back rock", "height", -1, "stiff back"),
    "head_height": Trait("Head height", "height", -1, "low head"),
    "nose_height": Trait("Nose height", "height", -1, "low nose"),
    "head_nod": Trait("Head nod", "height", +1, "head nods at each step"),
    "head_bob": Trait("Head bob", "height", +1, "head bobs once a stride"),
    "stride_length": Trait("Stride length", "height", -1, "short strides"),
    "tracking_up": Trait("Tracking up", "height", -1, "hind feet land short"),
    "stance_share": Trait("Stance share", "stride", +1, "feet stay long on the ground"),
    "hoof_lift": Trait("Hoof lift", "height", -1, "front feet barely lifted"),
    "front_asymmetry": Trait("Front asymmetry", "stride", +1, "uneven front steps"),
    "hind_asymmetry": Trait("Hind asymmetry", "stride", +1, "uneven hind steps"),
    "gait_model_evidence": Trait("Likeness to lame walks", "", +1, "moves like a lame cow"),
    "leg_regularity": Trait("Leg regularity", "", -1, "irregular steps", in_score=False),
    # These two are only reported, so that a wrong frame rate cannot move a score.
    "stride_duration_s": Trait("Stride duration", "s", +1, "slow strides", in_score=False),
    "speed": Trait("Speed", "height/s", -1, "slow walk", in_score=False),
    # Video only: the tracker's live estimate, which is not a calibrated probability.
    FROM_TRACKER: Trait("Live estimate", "", +1, "tracked as lame", in_score=False),
}
PHRASES = {name: trait.phrase for name, trait in TRAITS.items()}

BASES = {
    "strides": "whole strides",
    "steps": "a few steps, or legs partly seen",
    "posture": "her posture alone",
}

REASONS = {
    "too_short": "she was seen for only a moment",
    "too_few_frames": "too few frames a stride",  # no longer given, but stored passes have it
    "too_noisy": "she could not be followed",
    "not_walking": "she was standing, shuffling or backing",
    "running": "she was running",
    "not_side_on": "she was not seen from the side",
    "occluded": "she was hidden",
    "too_dark": "it was too dark",
    "out_of_frame": "part of her was outside the picture",
    "still_image": "a photo shows no gait",
}
