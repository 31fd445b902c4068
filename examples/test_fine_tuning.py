"""A new head for a pretrained ResNet-18. No twin means anything to such a model, so fake mode serves real photographs.

They are committed in contracts/flower_photos.sample, under CC BY 2.0. Its LICENSE.txt names those who took them.
"""

import os
import shutil
from pathlib import Path

import mindspore as ms
import numpy as np
import pytest
from mindspore import nn
from mindspore.dataset import ImageFolderDataset, vision
from models import classifier
from resnet import ResNet18, load_imagenet_weights

import datasets_core as dc

LEAST_ACCURACY = 0.48


@pytest.fixture(scope="module")
def photos(dataset_path, dataset_mode, pytestconfig, tmp_path_factory):
    real = tmp_path_factory.mktemp("flower_photos")
    if dataset_mode == "real" or pytestconfig.getoption("dataset_record"):
        if not (archive := Path(os.environ.get("MNIST_FILES_DIR", ""), "flowers.zip")).exists():
            (pytest.fail if os.environ.get("CI") else pytest.skip)("Set MNIST_FILES_DIR to a folder with flowers.zip.")
        shutil.unpack_archive(archive, real)
    return dataset_path("flower_photos", real, size=90, sample=True)


def fine_tuned_accuracy(folder, pretrained=True):
    """The code under test. The body is frozen, so each image passes through it once. Each half is tested in turn."""
    ms.set_seed(0)
    body = ResNet18()
    if pretrained:
        load_imagenet_weights(body)
    prepare = [vision.Decode(), vision.Resize((128, 128)), vision.Normalize([124, 116, 104], [58, 57, 57])]
    files = ImageFolderDataset(str(folder), shuffle=False).map([*prepare, vision.HWC2CHW()], "image")
    images, labels = next(files.batch(len(files)).create_tuple_iterator(num_epochs=1))
    features, labels = body(images).asnumpy(), labels.asnumpy()

    rows = dc.ArrayDataset({"features": features - features.mean(axis=0), "label": labels})
    halves = rows.split([0.5, 0.5], stratify="label")
    accuracies = []
    for train, test in (halves, halves[::-1]):
        model = classifier(nn.Dense(512, 5, weight_init="zeros"), learning_rate=3e-3)
        model.train(10, train.shuffle(seed=0).batch(15))
        accuracies.append(model.eval(test.batch(15))["accuracy"])
    return np.mean(accuracies)


def test_fine_tuning_tells_flowers_apart(photos, record_property):
    record_property("accuracy", accuracy := fine_tuned_accuracy(photos))
    assert accuracy > LEAST_ACCURACY


@pytest.mark.no_mutation
def test_forgetting_the_weights_fails_that_test(photos, record_property):
    record_property("accuracy", accuracy := fine_tuned_accuracy(photos, pretrained=False))
    assert accuracy < LEAST_ACCURACY
