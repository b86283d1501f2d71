"""Smooths and resamples values whose times are uneven."""

import numpy as np

from hoofwatch.arrays import Floats, kernel


def smoothed(times_s: Floats, values: Floats, width_s: float) -> Floats:
    """Gaussian-weighted local lines through (frames, ...) values, so uneven times add no bias."""
    flat = np.ascontiguousarray(values.reshape(len(values), -1), dtype=np.float64)
    return _local_lines(times_s, flat, width_s).reshape(values.shape)


def resampled(times: Floats, values: Floats, at: Floats) -> Floats:
    """Cubic interpolation of (frames, ...) values; straight lines would blunt a sparse stride."""
    place = np.interp(at, times, np.arange(len(times)))
    before = np.minimum(place.astype(int), len(times) - 2)
    share = (place - before).reshape(-1, *[1] * (values.ndim - 1))
    span = np.diff(times)[before].reshape(share.shape)
    slopes = np.gradient(values, times, axis=0)
    start, end = values[before], values[before + 1]
    return cubic(start, end, slopes[before] * span, slopes[before + 1] * span, share)


def cubic(
    start: Floats, end: Floats, start_slope: Floats, end_slope: Floats, share: Floats | float
) -> Floats:
    """The point a `share` of the way along a Hermite curve. Slopes are per whole interval."""
    rise = end - start
    bend = (1 - share) * (start_slope - rise) - share * (end_slope - rise)
    between: Floats = start + share * rise + share * (1 - share) * bend
    return between


@kernel
def _local_lines(times_s: Floats, values: Floats, width_s: float) -> Floats:
    result = np.zeros_like(values)
    firsts = np.searchsorted(times_s, times_s - 3 * width_s)
    lasts = np.searchsorted(times_s, times_s + 3 * width_s, side="right")
    for frame in range(len(times_s)):
        offsets = (times_s[firsts[frame] : lasts[frame]] - times_s[frame]) / width_s
        weights = np.exp(-0.5 * offsets**2)
        weights *= (weights * offsets**2).sum() + 1e-9 - offsets * (weights * offsets).sum()
        weights /= weights.sum()
        for neighbour in range(len(weights)):
            for column in range(values.shape[1]):
                value = values[firsts[frame] + neighbour, column]
                result[frame, column] += weights[neighbour] * value
    return result
