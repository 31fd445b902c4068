"""Real images with boxes and masks. Each row is a dict of "image", "boxes", "labels" and "mask".

Images are uint8 by height, width and channels. Boxes are corners in pixels. Labels count from 1, as a mask's classes
do. The archives lie in the folder that MNIST_FILES_DIR names.
"""

import csv
import io
import os
import zipfile
from collections import defaultdict
from pathlib import Path

import numpy as np
from measure import FASHION
from PIL import Image, ImageDraw, ImageFilter

import datasets_core as dc

SIZE = (64, 48)
BLOOD_CELLS = ("RBC", "WBC", "Platelets")


def archive(name):
    return zipfile.ZipFile(Path(os.environ.get("MNIST_FILES_DIR", Path(__file__).parents[2] / "shared/data")) / name)


def picture(files, name, size):
    with Image.open(io.BytesIO(files.read(name))) as image:
        image.draft("RGB", size)
        return image.convert("RGB").resize(size, Image.Resampling.BILINEAR)


def row_of(image, boxes, labels, mask):
    boxes, labels = np.array(boxes, np.float32).reshape(-1, 4), np.array(labels, np.int64)
    return {"image": np.array(image), "boxes": boxes, "labels": labels, "mask": np.array(mask, np.uint8)}


def blood_smears(size=SIZE):
    """BCCD, with the boxes that its authors drew. The mask is an ellipse in each, the smallest on top."""
    with archive("bccd.zip") as files:
        cells, rows = defaultdict(list), []
        for name, *corners, label in list(csv.reader(files.read("boxes.csv").decode().splitlines()))[1:]:
            cells[name].append([*(np.array(corners, float) * size[0] / 640), BLOOD_CELLS.index(label) + 1])
        for name, found in cells.items():
            found, mask = np.array(found), Image.new("L", size)
            for *corners, label in sorted(found, key=lambda box: -(box[2] - box[0]) * (box[3] - box[1])):
                ImageDraw.Draw(mask).ellipse(corners, int(label))
            rows.append(row_of(picture(files, f"images/{name}", size), found[:, :4], found[:, 4], mask))
    return rows


def box_around(cells):
    return Image.fromarray(cells).getbbox()


def flowers(size=SIZE):
    """Photographs of daisies, roses and sunflowers. The mask is what is bright and not green or blue, smoothed."""
    rows = []
    with archive("flowers.zip") as files:
        for label, species in enumerate(("daisy", "roses", "sunflowers"), 1):
            for name in sorted(name for name in files.namelist() if f"{species}/" in name and name.endswith(".jpg")):
                image = picture(files, name, size)
                red, green, _ = np.moveaxis(np.array(image.filter(ImageFilter.GaussianBlur(size[0] / 40)), int), 2, 0)
                petals = (red > 140) & (red >= green)
                found = [box_around(petals)] if petals.any() else []
                rows.append(row_of(image, found, [label] * len(found), petals * label))
    return rows


def clothes(size=SIZE, count=400):
    """Up to three of Fashion-MNIST's trousers, sneakers and bags, pasted on CIFAR-10's images.

    They are all grey, so it is their shapes that tell the classes apart.
    """
    items = dc.load("fashion-mnist", "test", root=FASHION)
    pictures, classes = next(iter(items.batch(len(items))))
    wardrobe, rng, rows = [pictures[classes == each, :, :, 0] for each in (1, 7, 8)], np.random.default_rng(0), []
    with archive("cifar10-jpeg.zip") as files:
        for name in rng.choice(sorted(name for name in files.namelist() if name.endswith(".jpg")), count, False):
            image, mask, boxes = picture(files, name, size), Image.new("L", size), []
            labels = rng.integers(1, 4, rng.integers(0, 4)).tolist()
            for label in labels:
                side = round(size[1] * rng.uniform(0.35, 0.55))
                item = Image.fromarray(wardrobe[label - 1][rng.integers(1000)]).resize((side, side))
                place, shape = tuple(rng.integers(0, np.subtract(size, side)).tolist()), np.array(item) > 30
                image.paste(item, place, Image.fromarray(shape))
                mask.paste(label, place, Image.fromarray(shape))
                boxes.append(np.add(box_around(shape), place * 2))
            rows.append(row_of(image, boxes, labels, mask))
    return rows
