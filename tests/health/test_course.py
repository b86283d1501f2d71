from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hoofwatch.health.course import replay
from hoofwatch.herd.rules import Rules, rules_for
from hoofwatch.herd.timeline import NEUTRAL, Dismissal, ScoredPass, Trim, log_odds_of
from tests.support.passes import BY_SCORE

START = datetime(2025, 3, 3, 5, tzinfo=UTC)


def at(milking):
    return START + timedelta(hours=12 * milking)


def timeline(story, **facts):
    """A letter a milking: 0-3 for a pass, T for a trim, D for a dismissal and . for nothing."""
    others = {"T": lambda at: Trim(at, at), "D": Dismissal}
    return [
        others[letter](at(i))
        if letter in others
        else ScoredPass(at(i), f"{i:04}", log_odds_of(BY_SCORE[int(letter)]), **facts)
        for i, letter in enumerate(story)
        if letter != "."
    ]


def scores_at(level, milkings):
    log_odds = (level + 3, level, level - 3)
    return [ScoredPass(at(i), f"{i:04}", log_odds) for i in milkings]


SOUND = "0" * 12


@pytest.mark.parametrize(
    ("story", "state", "outcomes"),
    [
        ("", "unknown", []),
        ("T", "unknown", []),
        (SOUND, "sound", []),
        (SOUND + "2" + "000", "sound", []),  # one pass may be another cow's
        (SOUND + "3" + "00000", "sound", []),
        ("2", "watch", []),
        ("2222", "new_case", ["open"]),  # lame at installation
        (SOUND + "112222", "new_case", ["open"]),
        (SOUND + "2" * 32, "chronic", ["open"]),
        (SOUND + "2" * 8 + "0" + "2" * 8, "new_case", ["open"]),
        (SOUND + "2" * 8 + "0" * 6, "recovering", ["open"]),
        (SOUND + "2" * 8 + "0" * 16, "sound", ["recovered"]),
        (SOUND + "2" * 8 + "0" * 16 + "2222", "new_case", ["recovered", "open"]),
        (SOUND + "2" * 8 + "." * 200, "new_case", ["open"]),  # time alone cures nothing
        ("3", "new_case", ["open"]),
        ("300000", "sound", ["retracted"]),
        (SOUND + "2222T", "recovering", ["open"]),
        (SOUND + "2222T" + "2" * 30, "chronic", ["open"]),  # back for a recheck
        (SOUND + "T" + "1221" + SOUND, "sound", []),  # sore from a routine trim
        (SOUND + "T" + "2" * 18, "new_case", ["open"]),
        (SOUND + "T33", "new_case", ["open"]),
        (SOUND + "2222D" + "2" * 30, "watch", ["dismissed"]),
        (SOUND + "2222D" + "2222" + "333", "new_case", ["dismissed", "open"]),
        (SOUND + "2222D" + SOUND * 2 + "22222", "new_case", ["dismissed", "open"]),
    ],
)
def test_a_story_ends_in_its_state(story, state, outcomes):
    course, cases = replay(timeline(story), Rules())
    assert (course.state, [case.outcome for case in cases]) == (state, outcomes)


def test_a_severe_case_is_found_on_its_second_pass_and_dated_from_its_first():
    _, (case,) = replay(timeline(SOUND + "3333"), Rules())
    assert (case.cause, case.onset_at, case.detected_at) == ("severe", at(12), at(13))
    assert case.worsened_at is None


def test_one_severe_pass_is_enough_when_a_person_says_that_it_is_her():
    _, (case,) = replay(timeline(SOUND + "3", vouched=True), Rules())
    assert case.detected_at == at(12)


def test_a_case_worsens_once():
    _, (case,) = replay(timeline(SOUND + "222222" + "333322333"), Rules())
    assert (case.cause, case.worsened_at) == ("severe", at(19))


def test_a_sharp_decline_ends_the_quiet_after_a_trim():
    course, (case,) = replay(timeline(SOUND + "22222T2233"), Rules())
    assert (course.state, case.cause) == ("new_case", "worse_after_trim")


def test_a_cow_is_compared_with_herself():
    level = Rules().lame_level - 0.05
    _, always = replay(scores_at(level, range(40)), Rules())
    _, lately = replay(scores_at(-6, range(30)) + scores_at(level, range(30, 40)), Rules())
    assert (always, [case.cause for case in lately]) == ([], ["rise"])


def test_a_rise_that_never_becomes_lameness_ends_and_is_not_raised_again():
    course, cases = replay(scores_at(-7, range(30)) + scores_at(-2, range(30, 120)), Rules())
    assert (course.state, [case.outcome for case in cases]) == ("sound", ["recovered"])


def test_a_new_calibration_is_not_a_rise():
    level = Rules().lame_level - 0.05
    after = [
        ScoredPass(scored.at, scored.pass_id, scored.log_odds, calibration_version=1)
        for scored in scores_at(level, range(30, 40))
    ]
    assert replay(scores_at(-6, range(30)) + after, Rules())[1] == []


def test_passes_that_show_little_are_no_sign_of_a_change():
    little = [ScoredPass(at(i), f"{i:04}", NEUTRAL, weight=0.05) for i in range(12, 18)]
    assert replay(timeline(SOUND) + little, Rules())[1] == []
    as_if_whole = [replace(each, weight=1.0) for each in little]
    assert len(replay(timeline(SOUND) + as_if_whole, Rules())[1]) == 1


def test_a_higher_sensitivity_alerts_on_less():
    def lowest_alerted(sensitivity):
        levels = (step / 10 for step in range(-30, 30))
        return next(x for x in levels if replay(scores_at(x, range(9)), rules_for(sensitivity))[1])

    assert lowest_alerted("high") < lowest_alerted("normal") < lowest_alerted("low")


STORIES = st.lists(st.tuples(st.sampled_from("00122233TD."), st.integers(1, 8)), max_size=14).map(
    lambda runs: "".join(letter * (1 if letter in "TD" else n) for letter, n in runs)
)


@given(STORIES, STORIES, st.randoms())
def test_the_order_of_arrival_cannot_matter(story, at_the_same_times, random):
    second = [
        ScoredPass(entry.at, f"b{entry.pass_id}", entry.log_odds)
        for entry in timeline(at_the_same_times)
        if isinstance(entry, ScoredPass)
    ]
    entries = timeline(story) + second
    assert replay(random.sample(entries, len(entries)), Rules()) == replay(entries, Rules())


@given(STORIES)
def test_cases_never_overlap_and_only_the_last_is_open(story):
    course, cases = replay(timeline(story), Rules())
    times = [t for case in cases for t in (case.onset_at, case.detected_at, case.ended_at)]
    ended = times[:-1] if course.case else times
    assert ended == sorted(ended)
    assert (course.state in ("new_case", "chronic", "recovering")) == bool(course.case)
