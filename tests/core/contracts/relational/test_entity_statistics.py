"""The statistics that find and model entities, against references."""

import numpy as np
import pytest
from scipy.stats import f_oneway
from sklearn.metrics import cohen_kappa_score

from datasets_core.contracts.base.field import Field
from datasets_core.contracts.relational.agreement import AgreementMeter, combined
from datasets_core.contracts.relational.effects import intraclass_correlation


@pytest.mark.parametrize("kept", [0.0, 0.5, 0.95])
def test_agreement_is_cohens_kappa_between_two_rows_of_an_entity(kept):
    rng, entities = np.random.default_rng(0), 3000
    first, fresh = rng.choice(4, (2, entities), p=[0.5, 0.3, 0.15, 0.05])
    second = np.where(rng.random(entities) < kept, first, fresh)
    meter = AgreementMeter({"x": Field.numbers("x", np.concatenate([first, second]))})
    numbers = np.tile(np.arange(entities), 2)
    assert meter.measure(numbers, ["x"])["x"].kappa == pytest.approx(cohen_kappa_score(first, second), abs=0.005)
    assert meter.attributes(numbers, ["x"]) == (["x"] if kept > 0.9 else [])


def test_combined_numbers_are_equal_exactly_where_all_columns_are():
    columns = np.random.default_rng(0).integers(-1, 3, (3, 60))
    numbers = combined(list(columns))
    same_tuple = (columns[:, :, None] == columns[:, None, :]).all(axis=0)
    assert ((numbers[:, None] == numbers) == same_tuple).all()


@pytest.mark.parametrize("deviation", [0.7, 2.0])
def test_intraclass_correlation_is_that_of_an_analysis_of_variance(deviation):
    rng, entities, size = np.random.default_rng(0), 1000, 4
    values = deviation * rng.normal(size=(entities, 1)) + rng.normal(size=(entities, size))
    ratio = f_oneway(*values).statistic
    found = intraclass_correlation(values.ravel(), np.repeat(np.arange(entities), size))
    assert found == pytest.approx((ratio - 1) / (ratio + size - 1), abs=0.03)


def test_independent_values_have_no_intraclass_correlation():
    assert intraclass_correlation(np.random.default_rng(0).normal(size=2000), np.arange(2000) // 4) == 0
