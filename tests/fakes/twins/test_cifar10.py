"""The twin of `cifar10`. If this fails after a change to recording, run scripts/record_shipped_twins.py."""

import io
import zipfile

import numpy as np
from PIL import Image

import datasets_core as dc
import stubs
from datasets_core.catalogue.cifar import CIFAR_10
from datasets_core.catalogue.locate import DATA


def test_it_is_like_real_images_that_were_not_recorded(mnist_files, whole):
    with zipfile.ZipFile(mnist_files / "cifar10-jpeg.zip") as archive:
        names = [name for name in archive.namelist() if name.startswith("test/")][::4]
        images = np.array([Image.open(io.BytesIO(archive.read(name))) for name in names])
    labels = np.int32([CIFAR_10.classes.index(name.split("/")[1]) for name in names])
    real = dc.ArrayDataset({"image": images, "label": labels}, classes={"label": CIFAR_10.classes})
    twin, contract = stubs.twin("cifar10", size=1000), dc.Contract.load(DATA / "cifar10.json")
    assert twin.spec == CIFAR_10.spec() and contract.fidelity.trusted and contract.differences(real) == []

    # The twin's mean image of each class tells real images apart. Chance is 0.1.
    fake_images, fake_labels = whole(twin)
    means = np.array([fake_images[fake_labels == label].mean(0) for label in range(10)], np.float32)
    nearest = np.argmin([((images - mean) ** 2).sum((1, 2, 3)) for mean in means], axis=0)
    assert (nearest == labels).mean() > 0.2
