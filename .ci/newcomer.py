"""A user's first tests. `.ci/installs` runs them outside the checkout, where only the package is installed."""

import importlib.util
import subprocess
import sys
from importlib.metadata import metadata
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import datasets_core as dc
import stubs


def test_this_is_a_bare_install():
    assert not any(map(importlib.util.find_spec, ["faker", "jax", "matplotlib", "mindspore", "pandas", "torch"]))
    assert Path(dc.__file__).is_relative_to(sys.prefix)
    assert all(Path(package.__file__).with_name("py.typed").exists() for package in (dc, stubs))


def python(statement):
    return [sys.executable, "-c", f"import datasets_core as dc, stubs; {statement}"]


#: For each extra, a command that needs it. `.ci/installs` has written the contract, with the extras at hand.
USES = {
    "faker": python("stubs.Fake('name')"),
    "huggingface": python("stubs.lookalike('huggingface.json')"),
    "jax": python("stubs.twin('mnist').to('jax')"),
    "mindspore": python("stubs.twin('mnist').create_tuple_iterator()"),
    "pandas": python("dc.frames"),
    "report": ["datasets-core", "report", "huggingface.json", "--html", "report.html"],
    "torch": python("stubs.twin('mnist').to_torch()"),
}


@pytest.mark.parametrize("extra", sorted({*metadata("datasets-core").get_all("Provides-Extra")} - {"dev", "pytest"}))
def test_a_missing_extra_says_how_to_install_it(extra):
    done = subprocess.run(USES[extra], capture_output=True, text=True)
    assert done.returncode == 1 and f'pip install ".[{extra}]"' in done.stderr.splitlines()[-1]


def test_tables_are_read_without_pandas(tmp_path):
    (tmp_path / "rows.csv").write_text("n,day\n" + "".join(f"{n},2024-01-{n % 28 + 1:02}\n" for n in range(100)))
    for file in ("rows.parquet", tmp_path / "rows.csv"):
        (numbers,) = next(iter(dc.from_path(file).project("n").batch(100)))
        assert numbers.tolist() == list(range(100))


def readings():
    faulty = np.arange(400) % 2
    return {"reading": np.random.default_rng(0).normal(4 * faulty), "label": faulty}


def test_a_dict_of_arrays_is_recorded_and_served(dataset_lookalike):
    rows = dataset_lookalike("readings", readings, size=200)
    assert ((rows["reading"] > 2) == rows["label"]).mean() > 0.9


def test_an_image_folder_is_recorded_and_served(dataset_path):
    root = dataset_path("clothes", "data/clothes", size=200)
    brightness = {
        name: np.mean([np.asarray(Image.open(file)) for file in (root / "train" / name).iterdir()])
        for name in ("Coat", "Sandal")
    }
    assert len(list(root.glob("test/*/*.png"))) == 200
    assert brightness["Coat"] > 2 * brightness["Sandal"]


def test_the_commands_work(tmp_path):
    subprocess.run([sys.executable, "-m", "stubs", "fashion-mnist", tmp_path], check=True)
    assert b"Ankle boot" in subprocess.check_output(["datasets-core", "info", "fashion-mnist-mini"])
    assert subprocess.check_output(["datasets-core", "verify", tmp_path]).count(b"ok: ") == 2
    subprocess.run(["datasets-core", "show", tmp_path, "--png", tmp_path / "sheet.png"], check=True)


def test_nearest_means_classify_the_twin_and_the_embedded_data(dataset_factory):
    ((x, y),), ((x_test, y_test),) = (
        dataset_factory("fashion-mnist-mini", split, 500).format_images("unit", "flat").batch(500)
        for split in ("train", "test")
    )
    distances = [((x_test - x[y == label].mean(axis=0)) ** 2).sum(axis=1) for label in range(10)]
    guesses = [row.index(min(row)) for row in map(list, zip(*distances, strict=True))]
    assert 0.6 < (y_test == guesses).mean() < 0.75
