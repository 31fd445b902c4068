"""Version 2 contracts open whole, pass their data, fail drifted data, and give twins that are as learnable as before.

Release 2 recorded the files in `contracts-2/`: one for each kind, rule, joint model, form and format that it had.
`contracts-2.json` holds the specs of their twins there, and how those were served. Neither may be written again.
"""

import json
import runpy
from pathlib import Path

import numpy as np
import pytest

import datasets_core as dc
import stubs
from datasets_core.contracts.api.contract import profile_of
from datasets_core.contracts.base.rule import rules

measures = runpy.run_path(str(Path(__file__).with_name("measures.py")))
FIGURES = {
    key.removeprefix("contracts-2/"): each
    for key, each in json.loads(measures["FIGURES"].read_text()).items()
    if key.startswith("contracts-2/")
}
FOLDER = Path(__file__).with_name("contracts-2")
NAMES = sorted(file.stem for file in FOLDER.glob("*.json"))
#: tests/frameworks/test_released_contracts.py serves these.
NEED_A_FRAMEWORK = [name for name in NAMES if name.startswith("framework-")]
SORTS = {
    "DataFrame",
    "DataLoader",
    "Dataset",
    "IterableDataset",
    "Pipeline",
    "Series",
    "dict",
    "list",
    "ndarray",
    "tuple",
}


def load(name):
    return dc.Contract.load(FOLDER / f"{name}.json")


def old_rows(name, spec):
    columns = {}
    with np.load(measures["OLD_ROWS"]) as stored:
        for column in spec:
            values, shapes = stored[f"{name} values {column}"], stored[f"{name} shapes {column}"]
            rows = np.split(values, shapes.prod(axis=1).cumsum()[:-1])
            columns[column] = [row.reshape(shape) for row, shape in zip(rows, shapes, strict=True)]
    return columns


def served(name, folder):
    """The sort of thing that `lookalike` gives, or the files that are written."""
    if "format-" in name:
        stubs.write_files(FOLDER / f"{name}.json", folder, size=6)
        return sorted(file.relative_to(folder).as_posix() for file in folder.rglob("*") if file.is_file())
    sort = type(stubs.lookalike(FOLDER / f"{name}.json", size=6))
    return next((each.__name__ for each in sort.__mro__ if each.__name__ in SORTS), "other")


@pytest.fixture(scope="module")
def pins():
    return json.loads(FOLDER.with_suffix(".json").read_text())


def test_no_pinned_file_is_gone(pins):
    assert sorted(pins) == NAMES


@pytest.mark.parametrize("name", NAMES)
def test_the_file_opens_whole_and_is_saved_as_version_3(name, pins, tmp_path):
    contract = load(name)
    contract.save(tmp_path / "new.json")
    old, new = (json.loads(file.read_bytes()) for file in (FOLDER / f"{name}.json", tmp_path / "new.json"))
    assert new == old | {"version": 3, "model": new["model"]} and dc.Contract.load(tmp_path / "new.json") == contract
    assert [repr(stubs.twin(contract, size=40).spec)] == pins[name]["twin"]["spec 0"]
    assert contract.differences(stubs.twin(contract, size=100)) == []


@pytest.mark.parametrize("name", [name for name in NAMES if name.startswith("rule-")])
def test_each_line_turns_its_own_rule_off_however_rules_are_worded_today(name, tmp_path, monkeypatch):
    old = json.loads((FOLDER / f"{name}.json").read_bytes())
    stored = [rule for rule in profile_of(load(name)).rules if rule.id not in profile_of(load(name)).unchecked]
    assert len(stored) == len(old["rules"]) > 0
    for member in rules.by_tag().values():
        monkeypatch.setattr(member, "sentence", "Other words.")
    unchecked = profile_of(load(name)).unchecked
    for line, rule in zip(old["rules"], stored, strict=True):
        (tmp_path / "c.json").write_text(json.dumps(old | {"rules": [each for each in old["rules"] if each != line]}))
        assert profile_of(dc.Contract.load(tmp_path / "c.json")).unchecked == unchecked | {rule.id}


@pytest.mark.parametrize("name", [name for name in NAMES if name not in NEED_A_FRAMEWORK])
def test_the_twin_is_served_as_in_release_2(name, pins, tmp_path):
    assert served(name, tmp_path / "twin") == pins[name]["served"]


@pytest.mark.parametrize("name", FIGURES)
def test_the_rows_of_release_2s_twin_pass(name):
    contract = load(name)
    assert contract.differences(measures["as_dataset"](old_rows(name, contract.spec), contract)) == []


@pytest.mark.parametrize("name", [name for name, each in FIGURES.items() if each["drifts"]])
def test_the_drifts_that_release_2_found_fail(name):
    contract = load(name)
    columns = measures["twin_rows"](contract, 200)
    for drift, column in FIGURES[name]["drifts"].items():
        assert contract.differences(measures["drifted"](contract, columns, column, drift)), drift


@pytest.mark.parametrize("name", [name for name, each in FIGURES.items() if "score" in each])
def test_the_twin_is_as_learnable_as_in_release_2(name):
    # Two twins of one model score about 0.025 apart.
    assert measures["score"](load(name)) == pytest.approx(FIGURES[name]["score"], abs=0.07)
