"""A user's tests, which test_huggingface_folders.py runs on real folders and on twins."""

from pathlib import Path

import datasets
import numpy as np
import pytest


def check_pictures(rows, size):
    assert len(rows) == size and rows.features["label"].names == ["dark", "light"]
    assert isinstance(rows.features["image"], datasets.Image) and len(rows.features["labels"].feature.names) == 2
    shades = np.array([np.mean(image) for image in rows["image"]])
    light = np.array(list(rows["label"])) == 1
    assert shades[light].mean() > shades[~light].mean() + 30


def loaded(path, *config):
    # All modes share one cache, as a user's do.
    return datasets.load_dataset(str(path), *config, cache_dir=str(Path(__file__).with_name("cache")))


def test_a_saved_dict(dataset_path):
    splits = datasets.load_from_disk(dataset_path("saved", "data/saved", size=30))
    assert list(splits) == ["test", "train"] and splits["test"].format["type"] == "numpy"
    check_pictures(splits["train"], 30)


def test_one_saved_dataset_with_fewer_rows_than_shards(dataset_path):
    assert len(datasets.load_from_disk(dataset_path("one", "data/one", size=2))) == 2


def test_a_repository_of_parquet(dataset_path):
    splits = loaded(dataset_path("hub", "data/hub", size=30))
    check_pictures(splits["train"], 30)
    assert len(splits["holdout"]) == 30


@pytest.mark.parametrize("config", ["en", "fr"])
def test_a_config_of_text_files(dataset_path, config):
    path = dataset_path(config, "data/texts", size=25, config=config, keep=["vocab.txt"])
    rows = loaded(path, config)["train"]
    assert len(rows) == 25 and rows.features["label"].names == ["bad", "good"] and set(rows["label"]) == {0, 1}
    assert rows.features["author"].num_classes >= 2 and (path / "vocab.txt").read_text() == "bad\ngood\n"
    if config == "fr":
        in_the_file = [float(line.split(",")[0][9:]) for line in (path / "fr/a.jsonl").read_text().splitlines()]
        assert list(rows["score"]) == pytest.approx(in_the_file)
