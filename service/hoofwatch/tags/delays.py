"""Pairs tag reads with passes by time, never by order.

A read comes a steady time before or after the middle of its pass: the walk between camera and
reader, plus the error of the reader's clock. That offset is found afresh from the rhythm of the
cows around each read, so a clock may drift or jump. Since a read belongs to one pass at most, the
pairings are then weighed all together, by belief propagation.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hoofwatch.arrays import Floats

LARGEST_OFFSET_S = 7500.0  # a clock left on winter time, and then some
SPREADS_S = (0.5, 1.0, 2.0, 4.0)
READ_SHARE = 0.85  # of passes; the rest are missed
STRAY_READ_EVERY_S = 200.0  # in a busy lane, a read whose pass the camera missed
OUT_OF_TURN, OUT_OF_TURN_S = 0.15, 3.0  # the weight and spread of reads of cows that overtake
SURE_PAIR, STILL_A_PAIR = 0.95, 0.8  # the probability that makes a pairing, and that keeps one
OVERTAKING, NOSE_TO_TAIL_S = 0.05, 4.5  # the share of cows this close behind another that pass her
# Once her coat is known, a read this likely to be another pass's is not used. Lower leaves more
# solid-coloured cows unsure, and higher gives more of them a neighbour's tag.
MAY_BE_ANOTHERS = 0.01
AGREEMENTS, AGREEING_SHARE, VOTES_COUNTED = 3, 0.75, 8

_DRIFT = 60 / 86400  # a reader's clock may gain or lose a minute a day
_FIRST_RANGE_S = 10.0  # how far from 0 a new reader's offset probably is
_USUAL_DELAY_S = 3.0  # the same, if its clock is right: it stands a few metres from the camera
_STATED_RANGE_S = 0.7  # how far out a stated delay probably is
_JUMP_CHANCE = 0.1  # that the clock has been reset since the offset was last found
_BIN_S = 0.5
_PEAKS = 8  # how many candidate offsets are tried
_LOG_ODDS_OVER_CHANCE, _LOG_ODDS_OVER_RIVAL = np.log(5), np.log(100)
_LONGEST_GAP_S = 120.0


@dataclass(frozen=True)
class Timing:
    offset_s: float  # a read's time less that of the middle of its pass
    spread_s: float
    found_at_s: float  # on the reader's clock


def find_timing(
    passes_s: Floats, reads_s: Floats, last: Timing | None, stated_s: float | None = None
) -> Timing | None:
    """The offset at which the reads fall on the passes, or None unless one stands out.

    Both arrays are sorted, and `reads_s` holds every read of its period. The offset is expected
    near the `last` one found, or else near the one that the user has stated, or else near 0.
    """
    now_s, centre_s = float(np.median(reads_s)), stated_s or 0.0
    expected_s, range_s = centre_s, _FIRST_RANGE_S if stated_s is None else _STATED_RANGE_S
    if last:
        expected_s, range_s = last.offset_s, 0.5 + _DRIFT * abs(now_s - last.found_at_s)
    busiest_s = [centre_s + s for s in _busiest_offsets(passes_s + centre_s, reads_s)]
    scored = []
    for guess_s in [expected_s, *busiest_s]:
        offset_s, spread_s, log_odds = _fit(passes_s, reads_s, guess_s)
        prior = np.minimum(1, 2 * spread_s * _prior(offset_s - expected_s, range_s))
        scored.append((log_odds + np.log(prior), Timing(offset_s, spread_s, now_s)))
    best = max(odds for odds, _ in scored)
    if best < _LOG_ODDS_OVER_CHANCE:
        return None
    rivals = [(odds, timing) for odds, timing in scored if odds > best - _LOG_ODDS_OVER_RIVAL]
    if clear := _clear_best(rivals, _LOG_ODDS_OVER_RIVAL):
        return clear
    # Evenly spaced cows fit as well a whole cow earlier or later. Such a shift leaves the first or
    # last read with no pass, and lies further from the offset that was expected.
    range_s = min(range_s, _USUAL_DELAY_S) if last is None else range_s
    rescored = [
        (
            _log_odds_of_reads(passes_s, reads_s, one)
            + np.log(_prior(one.offset_s - expected_s, range_s)),
            one,
        )
        for _, one in rivals
    ]
    return _clear_best(rescored, _LOG_ODDS_OVER_RIVAL)


def time_odds(expected_s: Floats, spreads_s: Floats, reads_s: Floats) -> Floats:
    """For each pass and read, the odds that they belong together rather than both to nothing."""
    errors_s, spreads_s = reads_s - expected_s[:, None], spreads_s[:, None]
    density = (1 - OUT_OF_TURN) * _density(errors_s, spreads_s)
    density += OUT_OF_TURN * _density(errors_s, np.maximum(spreads_s, OUT_OF_TURN_S))
    return density * STRAY_READ_EVERY_S * READ_SHARE / (1 - READ_SHARE)


def exchange_odds(expected_s: Floats, odds: Floats) -> Floats:
    """What to add to `time_odds` for a cow that reached the reader in her neighbour's turn.

    When two cows exchange places both reads look on time, so only their coats can show it.
    """
    gaps_s = np.abs(expected_s[:, None] - expected_s)
    neighbours = (gaps_s > 0) & (gaps_s < NOSE_TO_TAIL_S)
    # If her own turn has a read too, an exchange moves both reads, and each bears half the cost.
    has_read = odds.max(axis=1, keepdims=True, initial=0) > STRAY_READ_EVERY_S / 2
    exchanged: Floats = np.where(has_read, OVERTAKING**0.5, OVERTAKING) * (neighbours @ odds)
    return exchanged


def pair_chances(odds: Floats, rounds: int = 200) -> Floats:
    """The probability of each pairing, given that each row and each column has one at most."""
    from_reads = np.ones_like(odds)
    for _ in range(rounds):
        wanted = odds * from_reads
        from_passes = odds / (1 + wanted.sum(axis=1, keepdims=True) - wanted)
        from_reads = 1 / (1 + from_passes.sum(axis=0) - from_passes)
    wanted = odds * from_reads
    return _with_exchanges(wanted / (1 + wanted.sum(axis=1, keepdims=True)), odds)


def _with_exchanges(chances: Floats, odds: Floats) -> Floats:
    """Belief propagation is far too sure of two likely pairings that could be exchanged."""
    among = np.ix_(*np.nonzero(chances > 0.5))  # with the likely pairings on its diagonal
    against = odds[among] / np.diag(odds[among])[:, None]
    exchanges = against * against.T
    exchanges /= exchanges.sum(axis=1, keepdims=True)
    likely = np.eye(len(exchanges), dtype=bool)
    limited = np.minimum(chances[among], exchanges), np.maximum(chances[among], exchanges)
    chances[among] = np.where(likely, *limited)
    return chances


def agreed_tag(latest: Sequence[str]) -> str | None:
    """The tag that has come with a coat often and steadily enough to be hers."""
    for tag, votes in Counter(latest).most_common(1):
        if votes >= max(AGREEMENTS, AGREEING_SHARE * len(latest)):
            return tag
    return None


def is_shared(latest: Sequence[str]) -> bool:
    """Whether a coat has come with two tags, each more often than a slip would explain."""
    return sum(votes > 1 for votes in Counter(latest).values()) > 1


def _prior(change_s: float, range_s: float) -> float:
    """The density of an offset this far from the expected one. The clock may have jumped."""
    steady = float(_density(np.array(change_s), range_s))
    return (1 - _JUMP_CHANCE) * steady + _JUMP_CHANCE / (2 * LARGEST_OFFSET_S)


def _clear_best(scored: Sequence[tuple[float, Timing]], margin: float) -> Timing | None:
    """The timing with the highest log odds, unless a different one comes within `margin`."""
    best, timing = max(scored, key=lambda one: one[0])
    for odds, other in scored:
        if abs(other.offset_s - timing.offset_s) > 1 + timing.spread_s and odds > best - margin:
            return None
    return timing


def _log_odds_of_reads(passes_s: Floats, reads_s: Floats, timing: Timing) -> float:
    """That each read belongs to its nearest pass, rather than that it is a stray."""
    odds = time_odds(passes_s + timing.offset_s, np.full(len(passes_s), timing.spread_s), reads_s)
    return float(np.log1p(odds.max(axis=0)).sum())


def _density(error_s: Floats, spread_s: Floats | float) -> Floats:
    """Student's t with four degrees of freedom: now and then a cow dawdles."""
    density: Floats = 0.375 / spread_s * (1 + (error_s / spread_s) ** 2 / 4) ** -2.5
    return density


def _busiest_offsets(passes_s: Floats, reads_s: Floats) -> list[float]:
    """The peaks in a histogram of the time from every pass to every read."""
    gaps_s = (reads_s[:, None] - passes_s).ravel()
    bins = (gaps_s[np.abs(gaps_s) < LARGEST_OFFSET_S] + LARGEST_OFFSET_S) / _BIN_S
    counts = np.bincount(bins.astype(int), minlength=int(2 * LARGEST_OFFSET_S / _BIN_S))
    narrow, broad = (np.hanning(width) / np.hanning(width).sum() for width in (9, 81))
    height = np.convolve(counts, narrow, "same") - np.convolve(counts, broad, "same")
    peaks = np.flatnonzero(
        (height > 0) & (height >= np.roll(height, 1)) & (height > np.roll(height, -1))
    )
    highest = peaks[np.argsort(-height[peaks])[:_PEAKS]]
    return [float((peak + 0.5) * _BIN_S - LARGEST_OFFSET_S) for peak in highest]


def _fit(passes_s: Floats, reads_s: Floats, offset_s: float) -> tuple[float, float, float]:
    """The refined offset, its spread, and their log odds against reads that fall by chance."""
    margin_s = SPREADS_S[-1]
    covered = (passes_s > reads_s[0] - offset_s - margin_s) & (
        passes_s < reads_s[-1] - offset_s + margin_s
    )
    if not covered.any():
        return offset_s, SPREADS_S[0], 0.0
    errors_s = reads_s - (passes_s[covered, None] + offset_s)
    order = np.argsort(np.abs(errors_s), axis=1)[:, :4]
    nearest_s = np.take_along_axis(errors_s, order, axis=1)
    close_s = nearest_s[np.abs(nearest_s[:, 0]) < margin_s, 0]
    nudge_s = float(np.median(close_s)) if len(close_s) else 0.0
    # Where reads are dense, one is near by chance.
    gap_s = np.abs(nearest_s[:, 3]) * 2 / 3 if len(reads_s) > 3 else np.inf
    chance_s = np.minimum(gap_s, _LONGEST_GAP_S)

    def log_odds(spread_s: float) -> float:
        density = _density(nearest_s - nudge_s, spread_s).sum(axis=1)
        return float(np.log(1 - READ_SHARE + READ_SHARE * density * chance_s).sum())

    spread_s = max(SPREADS_S, key=log_odds)
    return offset_s + nudge_s, spread_s, log_odds(spread_s)
