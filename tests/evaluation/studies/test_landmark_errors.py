import numpy as np
import pytest

from hoofwatch.errors import InputError
from hoofwatch.evaluation.studies.findings import Findings, beside, panels
from hoofwatch.evaluation.studies.seeds import Silhouettes, landmark_errors, real_cows
from hoofwatch.evaluation.table import Table
from hoofwatch.training.shapes.seed_fit import SeedFit
from hoofwatch.training.shapes.seeds import REJECTED, Grouping

SQUARE = np.array([(0.0, 0), (10, 0), (10, 10), (0, 10)])


def test_a_landmark_is_judged_by_the_feature_that_it_marks_on_the_others():
    slipped = np.roll(SQUARE, 1, axis=0)
    fits = [SeedFit(marks, 0.0) for marks in (SQUARE, SQUARE, np.add(SQUARE, (3, 0)), slipped)]
    grouping = Grouping([SQUARE] * 2, [*fits, *fits[:2]], np.array([0, 0, 0, 0, 1, REJECTED]))
    known = Silhouettes("", [], [SQUARE] * 6, np.ones(6), np.zeros(6, int), np.arange(6), 1)
    assert list(landmark_errors(grouping, known)) == [0, 0, 3, 10, np.inf]


def test_missing_data_is_named(tmp_path):
    with pytest.raises(InputError, match="stills/holstein"):
        real_cows(tmp_path)


def test_findings_print_as_markdown_and_write_their_plot(tmp_path):
    table = Table("Title", ["a", "b"], [[beside(1.26, 2.5), beside(3, None, 0)]])
    findings = Findings([table], panels(["one"])[0])
    assert "| a | b |\n| --- | --- |\n| 1.3 (2.5) | 3 |" in findings.report(tmp_path / "plot.png")
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")
    with pytest.raises(InputError, match="cannot write the plot"):
        findings.report(tmp_path / "missing" / "plot.png")
