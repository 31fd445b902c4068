"""What --dataset-record tells and leaves alone, and recording options that are not the file's."""

import json
import re
import shutil
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import datasets_core as dc

RELEASED = Path(__file__).parents[1] / "released" / "contracts-1"

TESTS = """
import os
import numpy as np
import pytest

def load(unit=1):
    return {"x": np.random.default_rng(0).gamma(3, unit, 200)}

def test_steady(dataset_lookalike):
    dataset_lookalike("steady", load)

@pytest.mark.parametrize("again", range(2))
def test_moving(dataset_lookalike, again):
    dataset_lookalike("moving", lambda: load(int(os.environ.get("UNIT", 1))))

def test_files_that_cannot_stay(dataset_lookalike):
    dataset_lookalike("narrowed", load)
    dataset_lookalike("damaged", load)
    dataset_lookalike("outlier", lambda: {"x": np.r_[load()["x"], 1e9]})
"""

OPTIONS = """
import pytest

@pytest.mark.parametrize("name, options", [
    ("mine", {"min_class_rows": 5}),
    ("mine", {"min_class_rows": 5, "label": "label", "roles": {}}),
    ("released", {}),
    ("released", {"label": None, "text_values": True, "min_class_rows": 3}),
])
def test_accepted(dataset_contract, name, options):
    dataset_contract(name, dict, **options)

@pytest.mark.parametrize("name, options, words", [
    ("mine", {}, "min_class_rows=5, not 10"),
    ("mine", {"min_class_rows": 5, "label": None}, "label=True, not False"),
    ("mine", {"min_class_rows": 5, "text_values": True}, "text_values=False, not True"),
    ("released", {"target": "x"}, "target=None, not 'x'"),
])
def test_refused(dataset_contract, name, options, words):
    with pytest.raises(pytest.fail.Exception, match=f"with {words}. Run pytest --dataset-record"):
        dataset_contract(name, dict, **options)

@pytest.mark.parametrize("options", [{"text_values": False}, {"ordered": True}])
def test_a_cached_twin_hides_nothing(dataset_path, options):
    dataset_path("files", size=5)
    with pytest.raises(pytest.fail.Exception, match="--dataset-record"):
        dataset_path("files", size=5, **options)
"""

HALF_COPIED = """
import numpy as np

def test_files(dataset_path):
    dataset_path("files", "rows.csv", size=5)

def test_in_memory(dataset_lookalike):
    dataset_lookalike("amounts", lambda: {"x": np.random.default_rng(0).gamma(3, 1, 99)})

def test_a_stream(dataset_contract):
    dataset_contract("amounts", lambda: ({"x": x} for x in np.random.default_rng(0).gamma(3, 1, 99)))
"""


@pytest.fixture(scope="module")
def contracts(tmp_path_factory):
    """Recorded before `pytester` starts, since that forgets the modules which are imported while it lasts."""
    folder = tmp_path_factory.mktemp("contracts")
    amounts = {"x": np.random.default_rng(0).gamma(3, 1, 200)}
    rows = pd.DataFrame({**amounts, "label": [0, 1] * 100})
    rows.to_csv(folder / "rows.csv", index=False)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", dc.TwinWarning)
        dc.Contract.record(amounts).save(folder / "amounts.json")
        dc.Contract.record(rows, min_class_rows=5).save(folder / "mine.json")
        dc.Contract.record(folder / "rows.csv").save(folder / "files.json")
    shutil.copy(RELEASED / "float32.json", folder / "released.json")
    return folder


def test_recording_says_what_changed_and_leaves_the_same_data_alone(contracts, pytester, run, monkeypatch):
    pytester.makepyfile(TESTS)
    folder = pytester.mkdir("contracts")
    for name in ("steady", "moving", "narrowed", "outlier"):
        shutil.copy(contracts / "amounts.json", folder / f"{name}.json")
    for name, limits in (("steady", "[null, 9999]"), ("narrowed", "[0, 1]")):
        file = folder / f"{name}.json"
        file.write_text(re.sub(r'"allowed": \[.*?\]', f'"allowed": {limits}', file.read_text()))
    (folder / "damaged.json").write_text("{")
    edited = (folder / "steady.json").read_bytes()

    monkeypatch.setenv("UNIT", "1000")
    result = run("--dataset-record", "--dataset-mode=real")
    result.assert_outcomes(passed=4)
    result.stdout.fnmatch_lines(
        [
            "damaged.json: 200 rows, nothing was scored",
            "  - The old file could not be compared: *is damaged*",
            "  - The old file is too damaged to tell its edits*",
            "moving.json: 200 rows, nothing was scored",
            "  - Column 'x' is about 1,000 times what it was*",
            "narrowed.json: 200 rows, nothing was scored",
            "  - Column 'x' is above 1, its old limit*",
            "  - Dropped, since the data does not meet it: 1 as the upper end of *",
            "outlier.json: 201 rows, nothing was scored",
            "  - By the old contract: Column 'x' is above its limit *See row 200.",
            "steady.json: 200 rows, nothing was scored; unchanged",
        ],
        consecutive=True,
    )
    assert (folder / "steady.json").read_bytes() == edited


def test_options_that_are_not_the_files_are_an_error(contracts, pytester, run):
    shutil.copytree(contracts, pytester.path / "contracts")
    pytester.makepyfile(OPTIONS)
    run().assert_outcomes(passed=10)


def test_half_copied_data_fails_real_mode_and_is_recorded_only_by_force(contracts, pytester, run):
    folder = shutil.copytree(contracts, pytester.path / "contracts")
    edited = json.loads((folder / "amounts.json").read_bytes())
    edited["columns"][0]["tolerance"] = 0.1
    (folder / "amounts.json").write_text(json.dumps(edited))
    before = {file: file.read_bytes() for file in folder.iterdir()}
    pd.read_csv(contracts / "rows.csv")[:99].to_csv("rows.csv", index=False)
    pytester.makepyfile(HALF_COPIED)

    real = run("--dataset-mode=real")
    real.assert_outcomes(failed=3)
    real.stdout.fnmatch_lines(["*The train split has 99 rows, but had 200*", *["*The data has 99 rows*-force*"] * 2])
    refused = run("--dataset-record", "-Wignore::datasets_core.TwinWarning")
    refused.assert_outcomes(failed=6)
    refused.stdout.fnmatch_lines(["amounts.json: not replaced", "  - *99 rows, but had 200*add --dataset-force."])
    assert before == {file: file.read_bytes() for file in folder.iterdir()}

    forced = run("--dataset-record", "--dataset-force", "--dataset-mode=real", "-Wignore::datasets_core.TwinWarning")
    forced.assert_outcomes(passed=3)
    forced.stdout.fnmatch_lines(["""  - Carried over: "tolerance": 0.1 in column 'x'."""])
    assert json.loads((folder / "amounts.json").read_bytes())["columns"][0]["tolerance"] == 0.1


def test_recording_replaces_an_older_version_of_the_same_rows_but_never_a_data_file(contracts, pytester, run):
    folder = pytester.mkdir("contracts")
    (folder / "old.json").write_text((contracts / "amounts.json").read_text().replace('"version": 3', '"version": 2'))
    (folder / "rows.json").write_text(rows := '{"x": 1}\n{"x": 2}\n')
    pytester.makepyfile(
        """
        import numpy as np
        def load(): return {"x": np.random.default_rng(0).gamma(3, 1, 200)}
        def test_old(dataset_lookalike): dataset_lookalike("old", load)
        def test_rows(dataset_lookalike): dataset_lookalike("rows", load)
        """
    )
    result = run("--dataset-record", "--dataset-force")
    result.assert_outcomes(passed=2, failed=2)
    result.stdout.fnmatch_lines(["  - The old file was of version 2.", "  - *rows.json exists and is not a contract*"])
    assert json.loads((folder / "old.json").read_bytes())["version"] == 3 and (folder / "rows.json").read_text() == rows


def test_the_same_rows_are_recorded_again_when_their_warnings_differ(contracts, pytester, run):
    pytester.makepyfile("def test_it(dataset_path): dataset_path('files', 'data', size=5)")
    data, file = pytester.mkdir("data"), pytester.path / "contracts" / "files.json"
    shutil.copy(contracts / "rows.csv", data)

    def recorded():
        result = run("--dataset-record", "--dataset-mode=fake", "-Wignore::datasets_core.TwinWarning")
        result.assert_outcomes(passed=1)
        return result.stdout.str()

    (data / "scaler.bin").write_bytes(b"1")
    recorded()
    (data / "scaler.bin").rename(data / "weights.bin")
    assert "its warnings or notes are not" in recorded()
    assert "weights.bin" in file.read_text() and "scaler.bin" not in file.read_text()

    without_warnings = json.loads(file.read_text()) | {"warnings": []}
    file.write_text(json.dumps(without_warnings))
    assert "; unchanged" in recorded()
