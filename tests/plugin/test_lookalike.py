"""`dataset_lookalike`, and what a run says of the contracts that it records and serves."""

import shutil
from pathlib import Path

TESTS = """
import pathlib, numpy as np, pandas as pd, pytest

def orders():
    pathlib.Path("loader-was-called").touch()
    rng = np.random.default_rng(0)
    items = rng.integers(1, 9, 400)
    town = pd.Series(rng.choice(["Ash", "Elm"], 400)).mask(items == 8)
    return pd.DataFrame({"town": town, "items": items, "total": (items * 5 + rng.normal(0, 3, 400)).round(2)})

def test_a_frame(dataset_lookalike, dataset_mode):
    frame = dataset_lookalike("orders", orders, size=150, target="total")
    assert list(frame) == ["town", "items", "total"] and len(frame) == 150
    assert frame.town.isna().equals(frame["items"] == 8) and frame["items"].corr(frame.total) > 0.9
    assert ("Ash" in set(frame.town)) == (dataset_mode == "real")
"""
WEAK = """
import numpy as np, pytest

pytestmark = pytest.mark.filterwarnings("ignore::datasets_core.TwinWarning")

@pytest.mark.parametrize("rows", [30, 31])
def test_few(dataset_lookalike, rows):
    assert len(dataset_lookalike("few", lambda: {"x": np.arange(30.0) / 7}, label=None)["x"]) == rows
"""


def test_a_frame_is_recorded_in_one_line_and_served_in_both_modes(pytester, run):
    pytester.makepyfile(TESTS)
    result = run("--dataset-record", "--dataset-mode=both")
    result.assert_outcomes(passed=2)
    result.stdout.fnmatch_lines(["orders.json: 400 rows, target 'total', R* 0.9? real, 0.9? twin (trusted)*"])
    (pytester.path / "loader-was-called").unlink()
    result = run()
    result.assert_outcomes(passed=1)
    assert "orders.json" not in result.stdout.str() and not (pytester.path / "loader-was-called").exists()


def test_only_a_failing_fake_test_repeats_the_twins_warning(pytester, run):
    pytester.makepyfile(WEAK)
    run("--dataset-record", "--dataset-mode=real")
    result = run("--dataset-mode=both")
    result.assert_outcomes(passed=2, failed=2)
    assert result.stdout.str().count("The twin of 'few' was recorded with a warning: The data has 30 rows") == 1


def test_a_version_1_contract_says_to_record_again(pytester, run):
    pytester.makepyfile(TESTS.replace(', target="total"', ""))
    released = Path(__file__).parents[1] / "core" / "contracts" / "version_1" / "table.json"
    shutil.copy(released, pytester.mkdir("contracts") / "orders.json")
    run().stdout.fnmatch_lines(["*orders.json is a version 1 contract*--dataset-record*"])
