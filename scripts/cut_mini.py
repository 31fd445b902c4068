"""Cut the embedded `fashion-mnist-mini` from the full Fashion-MNIST files.

Usage: python scripts/cut_mini.py FASHION_MNIST_FOLDER [OUTPUT_FOLDER]

It keeps the first 100 training rows and the first 50 test rows of each class, in their original order.
"""

import sys
from pathlib import Path

import numpy as np

import datasets_core as dc
from datasets_core.catalogue.builtin import FASHION_MNIST_MINI as MINI
from datasets_core.catalogue.locate import DATA


def cut(root, output=DATA / MINI.name):
    for split, (image_name, label_name) in MINI.files.items():
        full = dc.load("fashion-mnist", split, root=root, download=False)
        images, labels = next(iter(full.batch(len(full))))
        per_class = MINI.rows[split] // len(MINI.classes)
        kept = np.sort([np.flatnonzero(labels == label)[:per_class] for label in range(len(MINI.classes))], None)
        dc.write_idx(Path(output, image_name), images[kept, :, :, 0])
        dc.write_idx(Path(output, label_name), labels[kept].astype(np.uint8))


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    cut(*sys.argv[1:])
