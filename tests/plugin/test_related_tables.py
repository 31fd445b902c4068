"""The fixtures on related tables."""

import pytest

TESTS = """
import numpy as np, pandas as pd, pytest, stubs

pytestmark = pytest.mark.filterwarnings("ignore::datasets_core.TwinWarning")

def tables():
    rng = np.random.default_rng(0)
    users = pd.DataFrame({"id": range(120), "age": rng.integers(18, 80, 120)})
    return {"users": users, "orders": pd.DataFrame({"wer": rng.integers(0, 120, 480), "total": rng.random(480)})}

LINK = {"references": {"orders.wer": "users.id"}}

def assert_joins(users, orders):
    assert orders.wer.isin(users.id).all() and abs(len(orders) - 100) < 10 and len(users) < 50

def test_frames(dataset_lookalike):
    assert_joins(**dataset_lookalike("frames", tables, size=100, **LINK))

def test_pipelines(dataset_contract):
    pipelines = dataset_contract("frames", tables, size=100, **LINK)
    frames = {name: pd.DataFrame(map(tuple, rows), columns=list(rows.spec)) for name, rows in pipelines.items()}
    assert_joins(**{name: frame.astype(float) for name, frame in frames.items()})

def test_files(dataset_path, tmp_path):
    for name, frame in tables().items():
        frame.to_csv(tmp_path / f"{name}.csv", index=False)
    folder = dataset_path("files", tmp_path, size=100, **LINK)
    assert_joins(**{name: pd.read_csv(folder / f"{name}.csv") for name in ("users", "orders")})
"""


@pytest.mark.slow
def test_each_fixture_serves_tables_that_join_in_both_modes(pytester, run):
    pytester.makepyfile(TESTS)
    result = run("--dataset-record", "--dataset-mode=both")
    result.assert_outcomes(passed=6)
    result.stdout.fnmatch_lines(["frames.json: 480 rows*"])
