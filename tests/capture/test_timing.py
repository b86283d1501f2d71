import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hoofwatch.capture.frame import Frame
from hoofwatch.capture.queue import QUEUE_BYTES, QUEUE_FRAMES, Arrival, FrameQueue
from hoofwatch.capture.timeline import LONGEST_GAP_S, ClockRate, Metronome, Tick, Timeline, timed
from hoofwatch.evidence.picture import Picture


def placed(stamps, step_s=1.0):
    timeline = Timeline()
    return [timeline.place(stamp, step_s) for stamp in stamps]


@pytest.mark.parametrize(
    ("stamps", "times"),
    [
        ([50, 51, 53, 53.5], [0, 1, 3, 3.5]),
        ([None, None, 7, 9], [0, 1, 2, 4]),
        ([5, 5, 5, 8, 9], [0, 1, 2, 3, 4]),  # they stall, then catch up
        ([100, 101, 0, 2], [0, 1, 2, 4]),  # the camera's clock starts again
        ([0, 1, 9e6, 3, 5], [0, 1, 2, 3, 5]),  # one wild value
        ([0, 2, 1, 3, 4, 5], [0, 2, 3, 4, 5, 6]),
    ],
)
def test_times_follow_the_timestamps_where_they_make_sense(stamps, times):
    assert placed(stamps) == pytest.approx(times)


@given(st.lists(st.none() | st.floats(-1e9, 1e9) | st.floats(0, 2), min_size=2), st.floats(0, 1))
def test_time_always_rises_and_never_leaps(stamps, step_s):
    steps = np.diff(placed(stamps, step_s))
    assert (steps > 0).all() and (steps <= LONGEST_GAP_S + 1e-3).all()


@pytest.mark.parametrize("fps", [8, 15, 30, 60])
def test_the_fallback_clock_finds_the_true_rate_through_jitter(fps):
    arrivals = np.sort(np.arange(300) / fps + np.random.default_rng(0).uniform(0, 0.04, 300))
    metronome = Metronome(fps=25)
    steps = np.array([metronome.step_s(at) for at in arrivals])[50:]
    assert steps.mean() == pytest.approx(1 / fps, rel=0.02)
    assert steps.std() < np.diff(arrivals).std() / 3


@pytest.mark.parametrize(
    ("side", "kept"), [(16, QUEUE_FRAMES), (2048, QUEUE_BYTES // (3 * 2048**2))]
)
def test_a_slow_reader_gets_the_newest_frames_and_the_rest_are_counted(side, kept):
    plane, queue = np.zeros((side, side), np.uint8), FrameQueue()
    for index in range(200):
        queue.put(Arrival(Frame(index, index, Picture(plane, plane, plane)), 0, index))
    left = [arrival.frame.index for arrival in iter(lambda: queue.get(0), None)]
    assert left == list(range(200 - kept, 200))
    assert queue.dropped == 200 - kept


def times_of(stamps, rate=1.0):
    return [time_s for _, time_s in timed(stamps, lambda stamp: Tick(stamp, 0.04, rate))]


@given(st.integers(1, 40), st.integers(1, 5), st.floats(0.6, 1e4), st.sampled_from([1, -1]))
def test_a_few_wild_timestamps_move_no_frame(first, count, wrong_s, sign):
    stamps = 100 + 0.04 * np.arange(60)
    stamps[first : first + count] += sign * wrong_s
    assert times_of(stamps) == pytest.approx(0.04 * np.arange(60))


def test_timestamps_that_leap_and_then_wait_leave_no_gap_but_a_real_pause_does():
    true_s = 0.04 * np.arange(200)
    assert times_of(np.where(true_s < 1, true_s, np.maximum(true_s, 6))) == pytest.approx(true_s)
    paused_s = true_s + 900 * (true_s >= 1)
    assert times_of(paused_s) == pytest.approx(paused_s)


@pytest.mark.parametrize("rate", [0.1, 0.7, 1, 1.4, 10])
def test_a_cameras_clock_is_measured_through_jitter_a_burst_and_a_stall(rate):
    true_s = np.arange(500) / 25
    arrivals = true_s + np.random.default_rng(0).uniform(0, 0.03, 500)
    arrivals = np.maximum(arrivals, np.where(true_s < 8, 1.5, 11))
    clock, rates = ClockRate(), []
    for stamp_s, arrived_at in zip(rate * true_s, arrivals, strict=True):
        clock.see(stamp_s, arrived_at)
        rates.append(clock.rate)
    assert rates[175:] == pytest.approx([rate] * 325, rel=0.02 * (rate != 1))
    assert times_of(rate * true_s, rate) == pytest.approx(true_s)
