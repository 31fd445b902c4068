"""A table too wide to keep all its encodings gives the same numbers as one that keeps them."""

import numpy as np
import pytest

import datasets_core as dc
import stubs
from datasets_core.contracts.base import table
from datasets_core.contracts.tabular.joint import factors


@pytest.mark.filterwarnings("ignore::datasets_core.TwinWarning")
def test_a_contract_and_its_twin_do_not_depend_on_how_much_is_held_at_once(monkeypatch, tmp_path):
    rng = np.random.default_rng(0)
    causes = rng.normal(size=(120, 2))
    numbers = (causes @ rng.normal(size=(2, 104)) + rng.normal(size=(120, 104))).round(2)
    numbers[:30, 0] = np.nan
    data = {"x": numbers, "town": rng.choice(["Ayr", "Rye", "Ely"], 120), "label": causes[:, 0] > 0}

    (roomy := dc.Contract.record(data)).save(tmp_path / "roomy.json")
    expected = stubs.lookalike(roomy, size=50)
    monkeypatch.setattr(table, "_MOST_ENCODINGS_KEPT", 1)
    monkeypatch.setattr(factors, "_VALUES_AT_ONCE", 1000)
    (tight := dc.Contract.record(data)).save(tmp_path / "tight.json")

    assert (tmp_path / "tight.json").read_text() == (tmp_path / "roomy.json").read_text()
    np.testing.assert_equal(stubs.lookalike(tight, size=50), expected)
