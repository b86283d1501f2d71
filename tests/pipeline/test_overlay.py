from hoofwatch.gait.walk import GaitScore
from hoofwatch.pipeline.overlay_files import caption_lines


def test_a_caption_calls_the_percentage_a_chance_and_gives_the_reasons():
    score = GaitScore(probabilities=(0.05, 0.15, 0.7, 0.1), drivers=("back_arch",))
    assert caption_lines(score) == ["Mobility 2, chance of lameness 80%", "arched back"]
    assert caption_lines(GaitScore("too_dark")) == ["Not scored", "it was too dark"]
