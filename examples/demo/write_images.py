"""Stands for your own data: writes the 1,500 real Fashion-MNIST rows that ship with the package as an image folder."""

from pathlib import Path

from PIL import Image

import datasets_core as dc

for split in ("train", "test"):
    rows = dc.load("fashion-mnist-mini", split)
    for number, (image, label) in enumerate(rows):
        folder = Path("data/clothes", split, rows.spec["label"].classes[label].replace("/", " or "))
        folder.mkdir(parents=True, exist_ok=True)
        Image.fromarray(image[..., 0]).save(folder / f"{number}.png")
