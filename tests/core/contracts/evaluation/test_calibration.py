"""The search of a knob, and the scores that it compares."""

import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.stats import norm

from datasets_core.contracts.base.kind import Task
from datasets_core.contracts.evaluation import learners
from datasets_core.contracts.evaluation.calibration import CrossValidator, Knob, calibrate
from datasets_core.contracts.evaluation.cross_validation import Fold
from datasets_core.contracts.evaluation.scoring import Tasks, score_tasks


@pytest.mark.parametrize("real", [0.55, 0.95])
@pytest.mark.parametrize("sign", [1, -1])
def test_the_search_finds_scipys_root_whichever_way_the_knob_turns(real, sign):
    def score(setting):
        return norm.cdf(sign * setting)

    found = calibrate(Knob(start=sign, hardest=0, easiest=3 * sign), score, real, steps=12)
    assert found == pytest.approx(brentq(lambda each: score(each) - real, -3, 3), abs=1e-3)


@pytest.mark.parametrize(("real", "expected"), [(0.45, 0.5), (0.2, 0.3), (0.8, 0.7), (5, 1)])
def test_the_knob_moves_only_as_far_as_the_tolerance_needs_and_its_range_allows(real, expected):
    found = calibrate(Knob(0.5, 0, 1), lambda setting: setting, real, steps=10, tolerance=0.1)
    assert found == pytest.approx(expected, abs=1e-3)


def two_gaussians(distance, rows, seed):
    """The best possible AUC is `norm.cdf(distance / 2**0.5)`."""
    rng = np.random.default_rng(seed)
    answers = rng.integers(0, 2, rows)
    return rng.normal(size=(rows, 1)) + distance * answers[:, None], answers


def test_calibration_recovers_the_distance_between_two_classes():
    validator = CrossValidator("auc", 2, 3000, [learners.linear])
    real = validator.real_scores(*two_gaussians(0.7, 3000, 0))[0]
    found = calibrate(
        Knob(2, 0, 4), lambda each: validator.twin_scores(*two_gaussians(each, 6000, 1))[0], real, steps=7
    )
    assert found == pytest.approx(0.7, abs=0.1)


def test_a_twin_whose_classes_are_swapped_scores_well_on_itself_and_badly_on_real_rows():
    def split(rows):
        return [Fold(np.flatnonzero(rows < 500), np.flatnonzero(rows >= 500))]

    real, twin = (Task("x", "auc", *two_gaussians(each, 1500, 0), np.arange(1500)) for each in (1.0, -2.0))
    scores = score_tasks(Tasks(real, [twin]), split)
    best = norm.cdf(np.array([1, 2, -1]) / 2**0.5)
    assert [scores.real, scores.twin, scores.transfer] == pytest.approx(best, abs=0.04)
    assert scores.too_far and 0.01 < scores.error < 0.03
