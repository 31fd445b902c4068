"""A classifier of JPEG files of varying size, in MindSpore's own engine. Its twin comes from contracts/flowers.json.

The photographs are under CC BY 2.0. LICENSE.txt in flowers.zip names those who took them.
"""

import os
import shutil
from pathlib import Path

import mindspore as ms
import pytest
from mindspore.dataset import ImageFolderDataset, vision
from models import classifier, mlp


@pytest.fixture
def flowers(dataset_lookalike, dataset_mode, tmp_path):
    if dataset_mode == "real" and "MNIST_FILES_DIR" not in os.environ:
        pytest.skip("Set MNIST_FILES_DIR to a folder with flowers.zip.")

    def read_flowers():
        shutil.unpack_archive(Path(os.environ["MNIST_FILES_DIR"], "flowers.zip"), tmp_path)
        return ImageFolderDataset(str(tmp_path), shuffle=False)

    return dataset_lookalike("flowers", read_flowers, size=750)


def prepare(files):
    """The code under test."""
    resize, normalize = vision.Resize((12, 12), vision.Inter.AREA), vision.Normalize([115, 107, 77], [70] * 3)
    return files.map([vision.Decode(), resize, normalize, vision.HWC2CHW()], "image").batch(25)


def test_colours_tell_some_flowers_apart(flowers):
    assert list(flowers.get_class_indexing()) == ["daisy", "dandelion", "roses", "sunflowers", "tulips"]
    ms.set_seed(0)
    train, test = map(prepare, flowers.split([500, 250]))
    model = classifier(mlp(3 * 12 * 12, flowers.num_classes()), learning_rate=1e-3)
    model.train(2, train)
    assert 0.33 < model.eval(test)["accuracy"] < 0.6
