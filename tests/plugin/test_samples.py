"""`sample=True`: real rows that are stored by a recording, and served in place of the twin."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest

TESTS = """
import pandas as pd
import pytest
import datasets_core as dc

def load():
    return pd.read_csv("data/rows.csv")

def assert_covers(rows, size):
    assert len(rows["x"]) == size
    assert set(rows["town"]) == {"Ayr", "Oban", "Wick"} and max(rows["x"]) == 99.5

@pytest.mark.parametrize("size", [20, 40, 30])
def test_path(dataset_path, size):
    file = dataset_path("files", "data/rows.csv", size=size, sample=True)
    assert_covers(pd.read_csv(file), size)
    file.write_text("A loader may write here.")

@pytest.mark.parametrize("size", [20, 40])
def test_lookalike(dataset_lookalike, size):
    frame = dataset_lookalike("frame", load, size=size, sample=True)
    assert isinstance(frame, pd.DataFrame)
    assert_covers(frame, size)
    frame["x"] = 0

def test_contract(dataset_contract):
    rows = dataset_contract("pipeline", load, size=20, sample=True)
    assert isinstance(rows, dc.Pipeline)
    assert_covers(dict(zip(rows.spec, next(iter(rows.batch(20))))), 20)

def test_twin(dataset_lookalike):
    assert len(dataset_lookalike("private", load, size=20, label=None)) == 20
"""


@pytest.fixture
def rows(pytester):
    random = np.random.default_rng(0)
    rows = pd.DataFrame({"x": random.normal(size=500).round(4), "town": random.choice(["Ayr", "Oban"], 500)})
    rows.loc[123, "town"], rows.loc[321, "x"] = "Wick", 99.5
    rows.to_csv(pytester.mkdir("data") / "rows.csv", index=False)
    pytester.makepyfile(test_it=TESTS)
    return rows


def stored(pytester):
    return {file: file.read_bytes() for file in (pytester.path / "contracts").rglob("*") if file.is_file()}


@pytest.mark.slow
def test_a_sample_is_stored_on_request_and_served_without_the_data_and_renewed(pytester, rows, run):
    result = run("--dataset-record", "-n", "2")
    result.assert_outcomes(passed=14)
    result.stdout.fnmatch_lines(
        ["files.sample: 40 REAL rows (1 kB) were written*Commit them only if they may be shared."]
    )
    result.stdout.fnmatch_lines(["files.json: 3 of 3 tests agreed on the sample and on real rows"])
    samples = sorted(each.name for each in (pytester.path / "contracts").glob("*.sample"))
    assert samples == ["files.sample", "frame.sample", "pipeline.sample"]
    lines = (pytester.path / "contracts/files.sample/files/rows.csv").read_text().splitlines()
    assert len(lines) == 41 and set(lines) <= set((pytester.path / "data/rows.csv").read_text().splitlines())

    before = stored(pytester)
    again = run("--dataset-record", "--dataset-mode=real", "--dataset-seed=7", "-k", "20")
    again.stdout.fnmatch_lines(["files.sample: 40 REAL rows (1 kB); unchanged"])
    shutil.move(pytester.path / "data", pytester.path / "away")
    run().assert_outcomes(passed=7)
    assert stored(pytester) == before

    grown = pd.concat([rows, rows[:10].assign(x=lambda some: some["x"] + 0.001)])
    grown.to_csv(pytester.mkdir("data") / "rows.csv", index=False)
    run("--dataset-record", "--dataset-mode=fake", "-k", "path").assert_outcomes(passed=3)
    renewed = (pytester.path / "contracts/files.sample/files/rows.csv").read_text().splitlines()
    assert len(set(renewed) - set(lines)) <= 4

    rows.assign(x=rows["x"] + 5).to_csv(pytester.path / "data/rows.csv", index=False)
    drifted = run("--dataset-mode=real", "-k", "path or lookalike")
    drifted.assert_outcomes(failed=5)
    drifted.stdout.fnmatch_lines(["E *'files' has drifted*", "E *'frame' has drifted*"])


def test_a_sample_that_is_absent_stale_or_too_small_is_never_replaced_by_a_twin(pytester, rows, run):
    run("--dataset-record", "--dataset-mode=fake", "-k", "20 or contract").assert_outcomes(passed=3)
    shutil.rmtree(pytester.path / "contracts/pipeline.sample")
    manifest = pytester.path / "contracts/frame.sample/manifest.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"contract_digest": "0"}))
    pytester.makepyfile(
        test_more="""
        import stubs

        def test_columns(dataset_lookalike):
            dataset_lookalike("frame", dict, sample=True, columns={"x": stubs.Uniform(())})
        """
    )
    result = run("-k", "not twin")
    result.assert_outcomes(passed=1, failed=6)
    result.stdout.fnmatch_lines(
        [
            "*files.sample was drawn with size=20, but this test asks for 40. Run pytest --dataset-record*",
            "*frame.sample was drawn from other data than its contract*",
            "There is no sample at *pipeline.sample. Run pytest --dataset-record*",
            "E *columns= overrides columns of a twin, and sample=True serves none*",
        ]
    )
