"""Both modes serve sorted data sorted, and repeated entities whole."""

import numpy as np
import pandas as pd
import pytest

import datasets_core as dc
import stubs
from datasets_core.forms.registry import cut, rereadable

pytestmark = pytest.mark.filterwarnings("ignore::datasets_core.TwinWarning")

TESTS = """
import numpy as np, pandas as pd, pytest
import datasets_core as dc

def flowers():
    label = np.repeat([0, 1, 2], 100)
    return pd.DataFrame({"x": np.random.default_rng(0).normal(label), "label": label})

def visits():
    rng, patient = np.random.default_rng(0), np.arange(300) // 6
    rows = pd.DataFrame({"patient": patient, "height": rng.normal(170, 9, 50)[patient], "x": rng.normal(size=300)})
    return rows.sample(frac=1, random_state=0).reset_index(drop=True)

@pytest.fixture(params=["lookalike", "contract", "path"])
def serve(request, dataset_lookalike, dataset_contract, dataset_path, tmp_path):
    def serve(read, **options):
        name = f"{read.__name__}-{request.param}"
        if request.param == "lookalike":
            return dataset_lookalike(name, read, size=60, **options)
        if request.param == "contract":
            rows = dataset_contract(name, lambda: dc.ArrayDataset(read().to_dict("list")), size=60, **options)
            return pd.DataFrame([[each.item() for each in row] for row in rows], columns=list(rows.spec))
        read().to_csv(tmp_path / "rows.csv", index=False)
        return pd.read_csv(dataset_path(name, tmp_path / "rows.csv", size=60, **options))
    return serve

def test_sorted(serve):
    rows = serve(flowers)
    assert rows.label.is_monotonic_increasing and rows.label.nunique() == 3

def test_whole(serve):
    rows = serve(visits, label=None)
    assert rows.groupby("patient").size().tolist() == [6] * 10 and not rows.patient.is_monotonic_increasing
"""


@pytest.mark.slow
def test_each_fixture_keeps_the_order_and_the_groups_in_both_modes(pytester):
    pytester.makepyfile(TESTS)
    result = pytester.runpytest("--dataset-record", "--dataset-mode=both", "-W", "ignore")
    result.assert_outcomes(passed=12)


def table(**columns):
    return pd.DataFrame({"id": np.arange(300), **columns, "x": np.random.default_rng(0).normal(size=300)})


def test_the_twin_is_sorted_by_the_same_keys_and_its_row_numbers_still_count_up():
    rng = np.random.default_rng(0)
    real = table(kind=rng.integers(0, 3, 300), score=rng.normal(size=300))
    real = real.sort_values(["kind", "score"], ascending=[True, False], ignore_index=True).assign(id=range(300))
    contract = dc.Contract.record(real, label=None)
    twin = stubs.lookalike(contract, size=100)
    assert twin.equals(twin.sort_values(["kind", "score"], ascending=[True, False])) and twin.id.is_monotonic_increasing
    shuffled = real.sample(frac=1, random_state=0, ignore_index=True)
    assert contract.differences(shuffled) == []
    assert not stubs.lookalike(dc.Contract.record(shuffled, label=None), size=100).kind.is_monotonic_increasing


def test_classes_that_stand_together_in_no_order_do_so_in_the_twin():
    contract = dc.Contract.record(table(label=np.repeat(["pear", "apple", "plum"], 100)))
    labels = stubs.lookalike(contract, size=100).label
    assert (labels != labels.shift()).sum() == 3


@pytest.mark.parametrize("hold", [list, lambda rows: (row for row in rows)], ids=["list", "stream"])
def test_rows_are_cut_in_whole_groups_and_in_order(hold):
    rows = [{"user": number // 5, "n": number} for number in range(100)]
    kept = list(cut(rereadable(hold(rows)), 18, in_order=True, group=["user"]))
    assert len(kept) == 20 and len({row["user"] for row in kept}) == 4 and kept == sorted(kept, key=rows.index)
