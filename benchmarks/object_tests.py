"""Two MindSpore tests, of a detector and of a segmenter, each on sound and on buggy code.

A variant prepares the training rows, or the test rows, in its own way. Rows are as `object_data` has them.
"""

import numpy as np
from PIL import Image

TEST_ROWS = 100


def split(rows, seed):
    rows = [rows[each] for each in np.random.default_rng(seed).permutation(len(rows))]
    return rows[TEST_ROWS:], rows[:TEST_ROWS]


def score_of(score, rows, seed, prepare=list, prepare_test=list, **options):
    """The seed picks the test rows, the first weights and the batches."""
    train, test = split(rows, seed)
    return score(prepare(train), prepare_test(test), seed, **options)


def changed(every=1, **changes):
    """Applies a function to each named column, in every row or in some."""

    def change(row):
        return row | {name: function(row[name]) for name, function in changes.items()}

    return lambda rows: [row if number % every else change(row) for number, row in enumerate(rows)]


def out_of_step(*names):
    return lambda rows: [row | {name: rows[number - 1][name] for name in names} for number, row in enumerate(rows)]


def bgr(image):
    return image[..., ::-1]


def zoomed(image):
    """The top left three quarters of each side, at the full size."""
    height, width = image.shape[:2]
    return np.array(Image.fromarray(image[: height * 3 // 4, : width * 3 // 4]).resize((width, height)))


def flipped_together(rows):
    def flipped(row):
        found = {name: np.fliplr(row[name]) for name in ("image", "mask") if name in row}
        if "boxes" in row:
            found["boxes"] = row["boxes"][:, [2, 1, 0, 3]].copy()
            found["boxes"][:, ::2] = row["image"].shape[1] - found["boxes"][:, ::2]
        return row | found

    return rows + [flipped(row) for row in rows]


def with_sizes(boxes):
    return np.hstack([boxes[:, :2], boxes[:, 2:] - boxes[:, :2]])


SOUND = {
    "Adam": {},
    "Momentum, and a narrower network": {"optimizer": "momentum", "width": 32},
    "Mirrored copies added": {"prepare": flipped_together},
    "BGR throughout": {"prepare": changed(image=bgr), "prepare_test": changed(image=bgr)},
}
BUGGY_DETECTORS = {
    "x and y exchanged": {"prepare": changed(boxes=lambda boxes: boxes[:, [1, 0, 3, 2]])},
    "Sizes read as corners": {"prepare": changed(boxes=with_sizes)},
    "Images flipped, boxes not": {"prepare": changed(image=np.fliplr)},
    "Images cropped, boxes not": {"prepare": changed(image=zoomed)},
    "Labels from 0, which is the background": {"prepare": changed(labels=lambda labels: labels - 1)},
    "Test images in BGR": {"prepare_test": changed(image=bgr)},
}
BUGGY_SEGMENTERS = {
    "Half the images flipped, their masks not": {"prepare": changed(every=2, image=np.fliplr)},
    "Masks reshaped, not transposed": {"prepare": changed(mask=lambda mask: mask.T.reshape(mask.shape))},
    "Images cropped, masks not": {"prepare": changed(image=zoomed)},
    "Masks one row out of step": {"prepare": out_of_step("mask")},
    "Masks clipped to 0 and 1": {"prepare": changed(mask=lambda mask: mask.clip(0, 1))},
    "Test images in BGR": {"prepare_test": changed(image=bgr)},
}
