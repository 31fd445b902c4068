"""The three row models: which one data gets, its folds, and its place in the file."""

import msgspec
import numpy as np
import pandas as pd
import pytest

import datasets_core as dc
from datasets_core.contracts.api.contract import profile_of
from datasets_core.contracts.base.locations import BadValueError
from datasets_core.contracts.base.row_model import parse_row_model
from datasets_core.contracts.relational.row_model import RowsOfParents
from datasets_core.contracts.series.row_model import RowsInTime
from datasets_core.contracts.tabular.row_model import IndependentRows

pytestmark = pytest.mark.filterwarnings("ignore::datasets_core.TwinWarning")


@pytest.mark.parametrize(
    ("options", "expected"),
    [({}, IndependentRows), ({"ordered": True}, RowsInTime), ({"group": "shop"}, RowsOfParents)],
)
def test_the_options_decide_the_row_model_which_survives_its_plain_data(options, expected):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"shop": rng.integers(0, 20, 200), "sales": rng.normal(size=200).cumsum()})
    row_model = profile_of(dc.Contract.record(table, label=None, **options)).row_model
    assert type(row_model) is expected
    plain = msgspec.to_builtins(row_model, str_keys=True)
    parsed = parse_row_model(plain)
    assert [type(step) for step in parsed.steps.values()] == [type(step) for step in row_model.steps.values()]
    assert type(parsed) is expected and msgspec.to_builtins(parsed, str_keys=True) == plain


@pytest.mark.parametrize("row_model", [IndependentRows(), RowsInTime(), RowsOfParents()])
@pytest.mark.parametrize("count", [4, 5])
def test_folds_are_equally_large(row_model, count):
    assert np.bincount(row_model.folds(640, count)).tolist() == [640 // count] * count


def test_a_series_holds_out_stretches_and_neither_of_its_ends():
    held_out = RowsInTime().folds(640) == 0
    assert np.count_nonzero(np.diff(held_out)) == 8
    assert not held_out[0] and not held_out[-1]


def test_only_independent_rows_are_scored_on_more_rows_than_were_sampled():
    models = IndependentRows(), RowsInTime(), RowsOfParents()
    assert [each.rows_to_score(100, 500, has_arrays=False) for each in models] == [500, 100, 100]


def test_an_unknown_step_is_refused_with_its_place():
    with pytest.raises(BadValueError, match=r"steps\['x'\].*'os.system'.*'conditional'"):
        parse_row_model({"rows": "independent", "steps": {"x": {"step": "os.system"}}})
