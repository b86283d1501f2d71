from hoofwatch.evaluation.identity.herd import Scenario, run_herd


def test_tags_identify_a_herd_through_a_wrong_clock_that_jumps():
    outcome = run_herd(Scenario(cows=60, days=4, black_share=0.5, tags=True), seed=0)
    assert outcome.black_identified > 0.7
    assert outcome.patterned_identified > 0.9
    assert outcome.wrong < 0.05
