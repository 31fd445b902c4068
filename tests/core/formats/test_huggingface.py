"""Cards and saved datasets that are unusual or unsound. tests/frameworks has Hugging Face itself read the twins."""

import json

import pytest

import datasets_core as dc
import stubs

ALIASES = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))


def repository(folder, front, *names):
    (folder / "README.md").write_text(f"---\n{front}\n---\nProse\n")
    for number, name in enumerate(names or ["a.csv"], 2):
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text("amount,label\n" + "1.5,0\n" * number)
    return folder


@pytest.mark.parametrize(
    ("front", "names", "sizes"),
    [
        (
            "configs:\n- data_files:\n  - {split: hard, path: [a.csv, c*]}\n  - {split: train, path: ./test.csv}",
            ["a.csv", "test.csv", "c.csv"],
            {"hard": 6, "train": 3},
        ),
        ("configs:\n- {data_dir: en}", ["en/train.csv", "en/dev.csv", "fr/train.csv"], {"train": 2, "validation": 3}),
        ("dataset_info: {}", ["data/easy-00000-of-00001-9f.csv", "extra.csv"], {"easy": 2}),
    ],
)
def test_the_card_tells_the_splits(tmp_path, front, names, sizes):
    repository(tmp_path, front, *names)
    assert {split: len(dc.from_path(tmp_path, split)) for split in sizes} == sizes


@pytest.mark.parametrize(
    ("front", "error"),
    [
        ("configs: [", "README.md is unsound"),
        ("configs: !!python/name:os.getcwd", "README.md is unsound"),
        ("configs: [{data_files: 3}]", "README.md is unsound"),
        (f"{ALIASES}configs: []", "more than 1,000,000 values"),
        ("configs: [{data_files: ../a.csv}]", "could leave the folder"),
        ("configs: [{data_files: b.csv}]", "no Parquet, CSV or JSON Lines files for the split 'train'"),
        ("configs: [{data_files: a.csv, usecols: [label]}]", "has usecols"),
        ("configs: [{config_name: en}, {config_name: fr}]", "configs en, fr. Choose one, as in config='en'"),
    ],
    ids=lambda each: each[-20:],
)
def test_a_card_that_is_not_understood_is_refused(tmp_path, front, error):
    with pytest.raises(dc.DatasetError, match=error):
        dc.from_path(repository(tmp_path, front))


@pytest.mark.filterwarnings("ignore::datasets_core.TwinWarning")
def test_a_check_sees_a_changed_feature(tmp_path):
    front = "dataset_info: {features: [{name: amount, dtype: float64}, {name: label, dtype: %s}]}"
    contract = dc.Contract.record(repository(tmp_path, front % "{class_label: {names: [bad, good]}}"))
    assert contract.differences(tmp_path) == []
    for changed in ("int8", "{class_label: {names: [good, bad]}}"):
        assert "other features" in " ".join(contract.differences(repository(tmp_path, front % changed)))


@pytest.mark.parametrize("state", ["{", json.dumps({"_data_files": [{"filename": "../test/x.arrow"}]})])
def test_an_unsound_state_is_named_and_hides_no_other_split(tmp_path, state):
    saved = stubs.write_files("fashion-mnist-mini", tmp_path / "saved", size=3, layout="arrow")
    (saved / "train/state.json").write_text(state)
    with pytest.raises(dc.DamagedFileError, match=r"state\.json is not as save_to_disk"):
        dc.from_path(saved)
    assert len(dc.from_path(saved, "test")) == 3
