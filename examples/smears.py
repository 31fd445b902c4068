"""The real blood smears of these examples, and a MindSpore network that tells what each patch of one shows."""

import csv
import os
import zipfile
from collections import defaultdict
from functools import cache
from pathlib import Path

import mindspore as ms
import numpy as np
import pytest
from models import classifier, mlp
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image, ImageDraw

import datasets_core as dc

CLASSES = {"RBC": 1, "WBC": 2, "Platelets": 3}
WIDTH, HEIGHT, STRIDE, PATCH = 64, 48, 4, 7
#: The middles of the patches, as an index into an image.
MIDDLES = np.s_[PATCH // 2 : -(PATCH // 2) : STRIDE, PATCH // 2 : -(PATCH // 2) : STRIDE]


def read_smears():
    """The 364 images of BCCD at a tenth of their size, and its authors' boxes. The mask has an ellipse in each."""
    path = Path(os.environ.get("MNIST_FILES_DIR", ""), "bccd.zip")
    if not path.exists():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Set MNIST_FILES_DIR to a folder with bccd.zip.")
    with zipfile.ZipFile(path) as files:
        cells = defaultdict(list)
        for name, *corners, label in list(csv.reader(files.read("boxes.csv").decode().splitlines()))[1:]:
            cells[name].append([*map(float, corners), CLASSES[label]])
        return [_smear(files.open(f"images/{name}"), np.float32(found)) for name, found in cells.items()]


def _smear(file, cells):
    with file, Image.open(file) as image:
        image.draft("RGB", (WIDTH, HEIGHT))
        pixels = np.array(image.resize((WIDTH, HEIGHT), Image.Resampling.BILINEAR))
    boxes, labels = cells[:, :4] / 10, cells[:, 4].astype(np.int64)
    return {
        "image": pixels,
        "boxes": boxes,
        "labels": labels,
        "mask": drawn(boxes, labels, ImageDraw.ImageDraw.ellipse),
    }


def drawn(boxes, labels, shape=ImageDraw.ImageDraw.rectangle):
    """A class for each pixel. Platelets lie on top."""
    classes = Image.new("L", (WIDTH, HEIGHT))
    for number in np.argsort(labels):
        shape(ImageDraw.Draw(classes), boxes[number].tolist(), int(labels[number]))
    return np.array(classes)


def patches(rows):
    images = np.stack([row["image"] for row in rows]) / np.float32(32) - 5.5
    return sliding_window_view(images, (PATCH, PATCH), (1, 2))[:, ::STRIDE, ::STRIDE].reshape(-1, 3 * PATCH**2)


@cache
def _compiled():
    """Compiling takes far longer than training, so there is one model, with the values to start it from again."""
    network = mlp(3 * PATCH**2, 1 + len(CLASSES), hidden=32)
    model = classifier(network, learning_rate=0.01)
    return network, model, [(each, each.asnumpy().copy()) for each in model.train_network.get_parameters()]


def predicted_classes(train, classes, test):
    """For each test image a grid of classes, learnt from the class of each pixel of the training images."""
    answers = np.int32([each[MIDDLES] for each in classes])
    network, model, start = _compiled()
    for parameter, values in start:
        parameter.set_data(ms.Tensor(values.copy()))
    examples = dc.ArrayDataset({"patch": patches(train), "label": answers.ravel()})
    model.train(2, examples.shuffle(seed=0).batch(256, drop_remainder=True))
    return network(ms.Tensor(patches(test))).asnumpy().argmax(axis=1).reshape(len(test), *answers.shape[1:])


def segmenter_iou(train, test):
    """The intersection over union, averaged over red and white cells."""
    found = predicted_classes(train, [row["mask"] for row in train], test)
    wanted = np.array([row["mask"][MIDDLES] for row in test])
    pairs = [(found == CLASSES[name], wanted == CLASSES[name]) for name in ("RBC", "WBC")]
    return np.mean([(one & other).sum() / (one | other).sum() for one, other in pairs])


def detector_iou(train, test):
    """How well a square over the patches that are taken for a white cell overlaps the box of one, on average."""
    found = predicted_classes(train, [drawn(row["boxes"], row["labels"]) for row in train], test)
    overlaps = []
    for classes, row in zip(found, test, strict=True):
        boxes, places = row["boxes"][row["labels"] == CLASSES["WBC"]], np.argwhere(classes == CLASSES["WBC"])
        if len(boxes) and len(places):
            middle, side = np.median(places, axis=0)[::-1] * STRIDE + PATCH / 2, np.sqrt(len(places)) * STRIDE
            shared = np.minimum(boxes[:, 2:], middle + side / 2) - np.maximum(boxes[:, :2], middle - side / 2)
            shared, areas = shared.clip(0).prod(axis=1), (boxes[:, 2:] - boxes[:, :2]).prod(axis=1)
            overlaps.append((shared / (areas + side**2 - shared)).max())
        elif len(boxes):
            overlaps.append(0)
    return np.mean(overlaps)
