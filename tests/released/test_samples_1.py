"""Stored samples of version 1 open, and give the rows that were stored, in their own form or layout.

Each folder in `samples-1/` holds 12 rows of `DATA[name]`, as `store_sample` wrote them. None may be written again.
"""

import datetime as dt
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import datasets_core as dc
from datasets_core.contracts.api.samples.opening import open_sample

FOLDER = Path(__file__).with_name("samples-1")
IDS = np.arange(100, 160)


def pixels(n):
    return np.full((2 + n % 2, 3, 3), n, np.uint8)


def frame():
    columns = {
        "text": [None if n % 7 == 0 else f"Kyōto, {n}" for n in IDS],
        "size": pd.Categorical.from_codes(IDS % 3 - 1, ["small", "large"], ordered=True),
        "count": pd.array([None if n % 5 == 0 else n for n in IDS], "Int32"),
        "share": np.float32(IDS / 8),
        "at": pd.to_datetime(IDS, unit="h", utc=True).as_unit("s").tz_convert("Europe/Paris"),
    }
    return pd.DataFrame(columns, pd.Index(IDS, name="id"))


def row(n):
    objects = [{"box": [n / 2, 0.0, 4.0, 4.0], "kind": "cat"}] * (n % 3)
    return {"id": n, "image": Image.fromarray(pixels(n)), "objects": objects, "day": dt.date(2024, 1, 1 + n % 9)}


def tables():
    users = pd.DataFrame({"id": IDS, "age": IDS % 50 + 18})
    return {"users": users, "orders": pd.DataFrame({"user_id": IDS.repeat(3), "total": np.arange(180) / 4})}


def class_folders(folder):
    for name in ("even", "odd", "unused"):
        (folder / name).mkdir()
    for n in IDS:
        Image.fromarray(pixels(n)).save(folder / ("odd" if n % 2 else "even") / f"{n}.png")
    return folder


def absolute_paths(folder):
    (folder / "images").mkdir()
    for n in IDS:
        Image.fromarray(pixels(n)).save(folder / f"images/{n}.png")
    lines = [json.dumps({"image": str(folder / f"images/{n}.png"), "label": int(n % 2)}) for n in IDS]
    (folder / "train.jsonl").write_text("\n".join(lines))
    return folder


DATA = {
    "frame": lambda _: frame(),
    "rows": lambda _: [row(n) for n in IDS.tolist()],
    "arrays": lambda _: (np.float32(IDS[:, None] * [1, 2]), IDS % 2 == 1),
    "pipeline": lambda _: dc.ArrayDataset({"id": IDS, "y": IDS % 2}, classes={"y": ["even", "odd"]}).batch(4),
    "tables": lambda _: tables(),
    "class-folders": class_folders,
    "absolute-paths": absolute_paths,
}


@pytest.mark.parametrize("name", DATA)
def test_it_opens_with_the_size_and_the_seed_that_it_was_stored_with(name):
    sample = open_sample(FOLDER / name)
    assert json.loads((FOLDER / name / "manifest.json").read_text())["version"] == 1
    assert (sample.size, sample.seed, max(sample.rows.values())) == (12, 3, 12)


def test_a_frame_has_its_types_gaps_and_index():
    found = open_sample(FOLDER / "frame").data()
    pd.testing.assert_frame_equal(found, frame().loc[found.index])
    assert len(found) == 12 and found.isna().any().sum() == 3


def test_nested_rows_have_their_images_lists_and_dates():
    found = open_sample(FOLDER / "rows").data()
    assert found == [row(each["id"]) for each in found] and len(found) == 12


def test_arrays_come_in_a_tuple():
    features, labels = open_sample(FOLDER / "arrays").data()
    assert (features.dtype, features.shape, labels.dtype) == (np.float32, (12, 2), bool)
    assert (features[:, 1] == 2 * features[:, 0]).all() and (labels == features[:, 0] % 2).all()


def test_a_pipeline_has_its_batches_and_classes():
    found = open_sample(FOLDER / "pipeline").data()
    assert found.spec["y"].classes == ("even", "odd")
    assert [(ids % 2 == y).tolist() for ids, y in found] == [[True] * 4] * 3


def test_related_tables_have_whole_groups():
    found, orders = open_sample(FOLDER / "tables").data(), tables()["orders"]
    assert sorted(found["orders"].total) == orders.total[orders.user_id.isin(found["users"].id)].tolist() != []


def test_class_folders_have_the_empty_one_that_git_drops():
    sample = open_sample(FOLDER / "class-folders")
    assert sorted(each.name for each in sample.path.iterdir()) == ["even", "odd", "unused"]
    files = list(sample.path.rglob("*.png"))
    assert len(files) == 12 and all(np.array_equal(Image.open(file), pixels(int(file.stem))) for file in files)


def test_absolute_paths_lead_into_the_sample():
    sample = open_sample(FOLDER / "absolute-paths")
    files = [Path(json.loads(line)["image"]) for line in (sample.path / "train.jsonl").read_text().splitlines()]
    assert len(files) == 12 and all(file.is_relative_to(sample.path) and file.is_file() for file in files)
