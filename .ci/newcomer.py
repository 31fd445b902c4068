"""A user's first tests. `.ci/installs` runs them outside the checkout, where only the package is installed."""

import importlib.util
import subprocess
import sys
from pathlib import Path

import pytest

import datasets_core as dc
import stubs


def test_this_is_a_bare_install():
    assert not any(map(importlib.util.find_spec, ["faker", "jax", "mindspore", "pandas", "torch"]))
    assert Path(dc.__file__).is_relative_to(sys.prefix)
    assert all(Path(package.__file__).with_name("py.typed").exists() for package in (dc, stubs))


def test_a_missing_extra_says_how_to_install_it():
    for extra, use in (
        ("mindspore", lambda: stubs.twin("mnist").create_tuple_iterator()),
        ("torch", lambda: stubs.twin("mnist").to_torch()),
        ("jax", lambda: stubs.twin("mnist").to("jax")),
        ("faker", lambda: stubs.Fake("name")),
        ("pandas", lambda: dc.frames),
    ):
        with pytest.raises(ImportError, match=f"pip install {extra}"):
            use()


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
