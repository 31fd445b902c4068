"""A finding is data, and a check and a comparison of contracts give the same for the same fault."""

import numpy as np
import pandas as pd
import pytest

import datasets_core as dc
from datasets_core.contracts.api.checking import changes_between, findings_of
from datasets_core.contracts.base.findings import Finding

pytestmark = pytest.mark.filterwarnings("ignore::datasets_core.TwinWarning")


def readings(seed):
    rng = np.random.default_rng(seed)
    level = rng.normal(0, 1, 600)
    return pd.DataFrame({"level": level, "echo": rng.normal(level, 0.4), "site": rng.choice(["a", "b", "c"], 600)})


def record(frame):
    return dc.Contract.record(frame, label=None, text_values=True)


@pytest.fixture(scope="module")
def contract():
    return record(readings(0))


FAULTS = {
    "column_missing": lambda frame: frame.drop(columns="site"),
    "type": lambda frame: frame.astype({"level": "float32"}),
    "missing_appear": lambda frame: frame.assign(level=frame.level.mask(frame.index < 90)),
    "stuck_value": lambda frame: frame.assign(level=frame.level.mask(frame.index < 120, 0.25)),
    "shift": lambda frame: frame.assign(level=frame.level.abs()),
    "category_new": lambda frame: frame.assign(site=frame.site.mask(frame.index < 60, "d")),
    "category_gone": lambda frame: frame[frame.site != "b"],
    "category_share": lambda frame: frame.assign(site=frame.site.mask(frame.index < 300, "a")),
    "duplicates": lambda frame: pd.concat([frame, frame[:60]], ignore_index=True),
    "correlation": lambda frame: frame.assign(echo=frame.echo.to_numpy()[::-1]),
}


@pytest.mark.parametrize("code", FAULTS)
def test_a_check_and_a_comparison_find_the_same(contract, code):
    changed = FAULTS[code](readings(1))
    (of_rows,), (of_contracts,) = findings_of(contract, changed), changes_between(contract, record(changed))
    assert of_rows.code == of_contracts.code == code
    assert of_rows.column == of_contracts.column


def test_a_finding_holds_its_figures(contract):
    (found,) = findings_of(contract, FAULTS["category_new"](readings(1)))
    assert (found.column, found.values["values"], found.rows, found.count) == ("site", ["d"], (0, 1, 2), 60)


def test_names_that_look_like_a_template_stay_as_they_are():
    found = Finding("column_new", "{contract}", split="{0}")
    assert found.sentence == "The {0} split: Column '{contract}' is not in the contract."
