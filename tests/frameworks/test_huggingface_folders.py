"""Hugging Face's own loaders open the twins and the subsets of its folders."""

import json
import shutil
from pathlib import Path

import datasets
import numpy as np
import yaml
from PIL import Image

PEOPLE = ["Zelda Quenneville", "Ann Okoro"]
SECRETS = ["Quenneville", "Okoro", "private prose", "/home/ann", "c0ffee"]


def pictures(count, seed):
    random, labels = np.random.default_rng(seed), np.arange(count) % 2
    features = {
        "image": datasets.Image(),
        "label": datasets.ClassLabel(names=["dark", "light"]),
        "labels": datasets.List(datasets.ClassLabel(names=PEOPLE)),
    }
    columns = {
        "image": [Image.fromarray(random.normal(80 + 90 * each, 9, (8, 8, 3)).astype("uint8")) for each in labels],
        "label": labels,
        "labels": random.integers(0, 2, (count, 2)).tolist(),
    }
    info = datasets.DatasetInfo(
        "private prose", "private prose", features=datasets.Features(features), download_checksums={"/home/ann": {}}
    )
    rows = datasets.Dataset.from_dict(columns, info=info)
    rows._fingerprint = "c0ffee"
    return rows


def write_card(folder, configs, infos):
    front = yaml.safe_dump({"pretty_name": "private prose", "configs": configs, "dataset_info": infos})
    (folder / "README.md").write_text(f"---\n{front}---\nprivate prose\n")


def write_hub(folder, **splits):
    (folder / "data").mkdir(parents=True)
    for name, rows in splits.items():
        rows.to_parquet(folder / f"data/{name}-00000-of-00001.parquet")
    files = [{"split": name, "path": f"data/{name}-*"} for name in splits]
    sizes = [{"name": name, "num_bytes": 1, "num_examples": len(rows)} for name, rows in splits.items()]
    features = splits["train"].features._to_yaml_list()
    write_card(folder, [{"config_name": "default", "data_files": files}], {"features": features, "splits": sizes})


def write_texts(folder):
    scores = np.random.default_rng(0).normal(size=100).round(3).tolist()
    rows = [{"score": each, "label": int(each > 0), "author": PEOPLE[n % 2]} for n, each in enumerate(scores)]
    lines = {
        "en/a.csv": ["score;label;author", *(";".join(map(str, row.values())) for row in rows)],
        "fr/a.jsonl": map(json.dumps, rows),
        "vocab.txt": ["bad", "good"],
    }
    for name, each in lines.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("\n".join(each) + "\n")
    features = [
        {"name": "score", "dtype": "float64"},
        {"name": "label", "dtype": {"class_label": {"names": {"0": "bad", "1": "good"}}}},
        {"name": "author", "dtype": {"class_label": {"names": PEOPLE}}},
    ]
    info = {"features": features, "splits": [{"name": "train", "num_examples": len(rows)}]}
    configs = [{"config_name": "en", "data_files": "en/*", "sep": ";"}, {"config_name": "fr", "data_files": "fr/*"}]
    write_card(folder, configs, [{"config_name": name, **info} for name in ("en", "fr")])


def test_they_open_in_both_modes_and_once_the_real_data_is_gone(pytester, few_plugins, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("HF_HOME", str(pytester.path / "home"))
    data, train, test = pytester.path / "data", pictures(80, 0), pictures(40, 1)
    datasets.DatasetDict(test=test.with_format("numpy"), train=train).save_to_disk(data / "saved")
    train.remove_columns("image").save_to_disk(data / "one", num_shards=3)
    write_hub(data / "hub", train=train, holdout=test)
    write_texts(data / "texts")
    pytester.makeini("[pytest]")
    pytester.makepyfile(test_user=Path(__file__).with_name("huggingface_loaders.py").read_text())

    pytester.runpytest_subprocess("--dataset-record", "--dataset-mode=both", *few_plugins).assert_outcomes(passed=10)
    stored = "".join(file.read_text() for file in (pytester.path / "contracts").iterdir())
    assert [each for each in (*SECRETS, "keep=[") if each in stored] == []

    shutil.rmtree(data)
    pytester.runpytest_subprocess("--cache-clear", *few_plugins).assert_outcomes(passed=5)
