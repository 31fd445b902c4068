"""Three tests that read a folder with a loader of their own: a detector, a segmenter and a classifier of digits.

A variant changes how the training files are read. The test files are read soundly, unless it says otherwise.
"""

import wave

import numpy as np
import soundfile
from audio import MODELS, log_mel
from object_data import SIZE
from object_models import detection_score, segmentation_score
from PIL import Image
from scipy.io import wavfile
from sklearn.base import clone

IGNORED = 255
#: The dataset's authors hold out the first five takes of each speaker.
TEST_TAKES = 5


def read_image(path, channels=slice(None)):
    with Image.open(path) as image:
        return np.array(image.convert("RGB").resize(SIZE, Image.Resampling.BILINEAR))[..., channels]


BGR = {"channels": slice(None, None, -1)}


def by_stem(images, folder, ending):
    return [folder / f"{image.stem}{ending}" for image in images]


def listed_apart(images, folder, ending):
    return sorted(folder.iterdir())


def corners(boxes):
    return np.hstack([boxes[:, :2] - boxes[:, 2:] / 2, boxes[:, :2] + boxes[:, 2:] / 2])


def yolo_rows(root, split, pair=by_stem, to_corners=corners, scale=SIZE, first_class=1, strict=False, **reading):
    images, rows = sorted((root / "images" / split).glob("*.jpg")), []
    for image, file in zip(images, pair(images, root / "labels" / split, ".txt"), strict=False):
        lines = np.array(file.read_text().split() if strict or file.exists() else [], float).reshape(-1, 5)
        boxes, labels = to_corners(lines[:, 1:]) * np.tile(scale, 2), lines[:, 0].astype(int) + first_class
        rows.append({"image": read_image(image, **reading), "boxes": boxes, "labels": labels})
    return rows


def indices(mask):
    return np.array(mask.resize(SIZE, Image.Resampling.NEAREST))


def mask_rows(root, split, pair=by_stem, decode=indices, ignored=IGNORED, **reading):
    images, rows = sorted((root / "images" / split).glob("*.jpg")), []
    for image, file in zip(images, pair(images, root / "masks" / split, "_mask.png"), strict=True):
        with Image.open(file) as mask:
            classes = decode(mask)
        rows.append({"image": read_image(image, **reading), "mask": np.where(classes == ignored, 0, classes)})
    return rows


def on_files(score, rows):
    def test(root, seed, train=None, test=None, **model):
        return score(rows(root, "train", **train or {}), rows(root, "val", **test or {}), seed, **model)

    return test


detector, segmenter = on_files(detection_score, yolo_rows), on_files(segmentation_score, mask_rows)

SOUND = {
    "Adam": {},
    "Momentum, and a narrower network": {"optimizer": "momentum", "width": 32},
    "BGR throughout": {"train": BGR, "test": BGR},
}
BUGGY_DETECTORS = {
    "Centres and sizes read as corners": {"train": {"to_corners": lambda boxes: boxes}},
    "Centres read as top left corners": {"train": {"to_corners": lambda b: np.hstack([b[:, :2], b[:, :2] + b[:, 2:]])}},
    "Fractions read as pixels": {"train": {"scale": (1, 1)}},
    "Scaled by height and width, not width and height": {"train": {"scale": SIZE[::-1]}},
    "Class 0 taken for the background": {"train": {"first_class": 0}},
    "Images and labels listed apart": {"train": {"pair": listed_apart}},
    "A label file expected for every image": {"train": {"strict": True}},
    "Test images in BGR": {"test": BGR},
}
BUGGY_SEGMENTERS = {
    "Palette converted to grey": {"train": {"decode": lambda mask: indices(mask.convert("L"))}},
    "Palette converted to grey, and clipped": {"train": {"decode": lambda mask: indices(mask.convert("L")).clip(0, 3)}},
    "Masks divided by 255, as images are": {"train": {"decode": lambda mask: indices(mask) // 255}},
    "The ignore value taken for a class": {"train": {"ignored": 0}},
    "Masks cropped, not resized": {"train": {"decode": lambda mask: np.array(mask.crop((0, 0, *SIZE)))}},
    "Bytes reshaped by width and height": {"train": {"decode": lambda mask: indices(mask).reshape(SIZE).T}},
    "Images and masks sorted apart": {"train": {"pair": listed_apart}},
    "Test images in BGR": {"test": BGR},
}


def by_wave(path, dtype="<i2", scale=2**15):
    with wave.open(str(path)) as clip:
        return np.frombuffer(clip.readframes(clip.getnframes()), dtype) / scale


def digit_rows(files, read=by_wave, word=0, label_order=list):
    labels = [int(file.stem.split("_")[word]) for file in label_order(files)]
    return np.array([log_mel(read(file)) for file in files]), labels


def take_of(file):
    return int(file.stem.rpartition("_")[2])


def digit_classifier(root, seed, train=None, test=None, model="Logistic regression"):
    files = sorted((root / "recordings").glob("*.wav"))
    learnt = digit_rows([file for file in files if take_of(file) >= TEST_TAKES], **train or {})
    held_out = digit_rows([file for file in files if take_of(file) < TEST_TAKES], **test or {})
    return clone(MODELS[model]).fit(*learnt).score(*held_out)


SOUND_DIGITS = {
    "Read by `wave`": {},
    "Read by soundfile, and the test by SciPy": {
        "train": {"read": lambda path: soundfile.read(path)[0]},
        "test": {"read": lambda path: wavfile.read(path)[1] / 2**15},
    },
    "Extra trees": {"model": "Extra trees"},
}
BUGGY_DIGITS = {
    "The take read as the label": {"train": {"word": 2}},
    "The speaker read as the label": {"train": {"word": 1}},
    "Clips and labels sorted apart": {"train": {"label_order": lambda files: sorted(files, key=take_of)}},
    "16 bits read as 8": {"train": {"read": lambda path: by_wave(path, "i1", 2**7)}},
    "Bytes in the wrong order": {"train": {"read": lambda path: by_wave(path, ">i2")}},
    "Mono read as stereo": {"train": {"read": lambda path: by_wave(path)[::2]}},
    "Test clips not scaled to 1": {"test": {"read": lambda path: by_wave(path, scale=1)}},
    "Only the first 1,024 frames read": {"train": {"read": lambda path: soundfile.read(path, 1024)[0]}},
}
