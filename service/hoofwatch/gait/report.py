"""A score as the command line prints it."""

from hoofwatch.gait.mobility import verdict
from hoofwatch.gait.vocabulary import BASES, PHRASES, REASONS
from hoofwatch.gait.walk import GaitScore


def as_fields(score: GaitScore) -> dict[str, object]:
    mobility, lameness = verdict(score.probabilities) if score.probabilities else (None, None)
    return {
        "scored": score.scored,
        "reason": score.reason,
        "score_probabilities": score.probabilities,
        "mobility_score": mobility,
        "lameness_probability": lameness,
        "traits": {name: round(value, 4) for name, value in score.traits.items()},
        "drivers": score.drivers,
        "basis": score.basis if score.scored else None,
        "evidence_weight": score.evidence_weight if score.scored else None,
    }


def as_sentence(score: GaitScore) -> str:
    if score.probabilities is None:
        return f"not scored: {REASONS.get(score.reason or '', score.reason)}"
    mobility, lameness = verdict(score.probabilities)
    drivers = ", ".join(PHRASES[name] for name in score.drivers)
    words = f"mobility {mobility}, {lameness:.0%} likely lame" + (drivers and f" ({drivers})")
    return words if score.basis == "strides" else f"{words}, from {BASES[score.basis]}"
