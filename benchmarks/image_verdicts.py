"""Two MindSpore tests, "accuracy is above 0.35", on sound and on buggy ways to prepare photographs of flowers."""

import io
import warnings
from functools import cache

import image_data
import mindspore as ms
import numpy as np
from mindspore import nn
from mindspore.dataset import vision
from PIL import Image
from verdict_table import verdict_row, verdict_table

import datasets_core as dc
import stubs

THRESHOLD, TRAIN_ROWS, TEST_ROWS, SEEDS = 0.35, 500, 250, (0, 1, 2)
SIDE, CLASSES, EPOCHS, BATCH = 12, 5, 8, 50

decode, resize = vision.Decode(), vision.Resize((SIDE, SIDE), vision.Inter.AREA)
normalize, to_chw = vision.Normalize([115.0, 107.0, 77.0], [70.0] * 3), vision.HWC2CHW()


def swap(image):
    return np.ascontiguousarray(image[..., ::-1])


def by_pillow(mode):
    return lambda content: np.asarray(Image.open(io.BytesIO(content)).convert(mode).convert("RGB"))


def as_pixels(values):
    """NumPy's `resize` cuts the flattened values short, and resamples nothing."""
    return np.resize(values, (SIDE, SIDE, 3))


USUAL = (resize, normalize, to_chw)
CROPPED = (vision.Resize(SIDE, vision.Inter.AREA), vision.CenterCrop(SIDE), normalize, to_chw)
#: For each test and variant: whether it is sound, and its steps for the training rows and for the test rows.
TESTS = {
    "Arrays of varying size": {
        "Resized": (True, USUAL, USUAL),
        "Shorter side resized, then cropped": (True, CROPPED, CROPPED),
        "Blue first throughout": (True, *[(resize, normalize, swap, to_chw)] * 2),
        "Red and blue swapped in the test": (False, USUAL, (resize, swap, normalize, to_chw)),
        "Reshaped, not transposed, in the test": (
            False,
            USUAL,
            (resize, normalize, lambda x: x.reshape(3, SIDE, SIDE)),
        ),
        "Not normalised in the test": (False, USUAL, (resize, to_chw)),
        "Scaled to 1 before the normalising": (False, *[(resize, vision.Rescale(1 / 255, 0), normalize, to_chw)] * 2),
        "`np.resize` taken for resampling": (False, *[(as_pixels, normalize, to_chw)] * 2),
        "Not brought to one size": (False, *[(to_chw,)] * 2),
    },
    "JPEG files": {
        "Decoded by MindSpore": (True, *[(decode, *USUAL)] * 2),
        "Decoded by Pillow in the test": (True, (decode, *USUAL), (by_pillow("RGB"), *USUAL)),
        "Decoded, resized and cropped": (True, *[(decode, *CROPPED)] * 2),
        "Decoded blue first in the test": (False, (decode, *USUAL), (decode, resize, swap, normalize, to_chw)),
        "Decoded as grey in the test": (False, (decode, *USUAL), (by_pillow("L"), *USUAL)),
        "Decoded as YCbCr in the test": (
            False,
            (decode, *USUAL),
            (lambda content: np.asarray(Image.open(io.BytesIO(content)).convert("YCbCr")), *USUAL),
        ),
        "The file's bytes taken for pixels": (False, *[(as_pixels, normalize, to_chw)] * 2),
        "Decoded twice": (False, *[(decode, decode, *USUAL)] * 2),
    },
}


class Rows:
    def __init__(self, pictures, labels):
        self.pictures, self.labels = pictures, np.array(labels, np.int32)

    @cache  # noqa: B019 (Variants share their steps, and these objects last as long as the run.)
    def prepared(self, steps):
        pictures = self.pictures
        for step in steps:
            pictures = [step(each) for each in pictures]
        return np.stack(pictures).astype(np.float32)


@cache
def compiled():
    """One network and its training step, which every variant starts afresh. Compiling takes longer than training."""
    network = nn.SequentialCell(nn.Flatten(), nn.Dense(3 * SIDE * SIDE, 32), nn.ReLU(), nn.Dense(32, CLASSES))
    optimizer = nn.SGD(network.trainable_params(), 0.03)
    return network, nn.TrainOneStepCell(nn.WithLossCell(network, nn.CrossEntropyLoss()), optimizer)


def accuracy(train, test, train_steps, test_steps, seed):
    """NaN where the code raises."""
    try:
        images, others = train.prepared(train_steps), test.prepared(test_steps)
    except (RuntimeError, TypeError, ValueError):
        return np.nan
    (network, step), rng = compiled(), np.random.default_rng(seed)
    for weights in network.trainable_params():
        spread = weights.shape[-1] ** -0.5 if weights.ndim == 2 else 0
        weights.set_data(ms.Tensor(rng.uniform(-spread, spread, weights.shape), ms.float32))
    for _ in range(EPOCHS):
        for batch in rng.permutation(len(images)).reshape(-1, BATCH):
            step(ms.Tensor(images[batch]), ms.Tensor(train.labels[batch]))
    return np.mean(network(ms.Tensor(others)).asnumpy().argmax(axis=1) == test.labels)


def noise_like(picture, rng):
    if picture.ndim == 3:
        return rng.integers(0, 256, picture.shape, np.uint8)
    width, height = Image.open(io.BytesIO(picture)).size
    Image.fromarray(rng.integers(0, 256, (height, width, 3), np.uint8)).save(buffer := io.BytesIO(), "JPEG")
    return np.frombuffer(buffer.getvalue(), np.uint8)


def sources(pictures, labels):
    """For each seed: a training and a test split of real rows, of the twin, and of noise."""
    contract = dc.Contract.record(list(zip(pictures, labels, strict=True)))
    rng = np.random.default_rng(0)
    noise, sizes = [noise_like(each, rng) for each in pictures], {"train": TRAIN_ROWS, "test": TEST_ROWS}
    for seed in SEEDS:
        splits = np.split(np.random.default_rng(seed).permutation(len(labels)), [TRAIN_ROWS])
        twins = (stubs.lookalike(contract, split, size=size, seed=seed) for split, size in sizes.items())
        yield {
            "real": [Rows([pictures[row] for row in rows], labels[rows]) for rows in splits],
            "twin": [Rows(*zip(*rows, strict=True)) for rows in twins],
            "noise": [Rows([noise[row] for row in rows], labels[rows]) for rows in splits],
        }


def section():
    ms.set_context(mode=ms.GRAPH_MODE)
    warnings.simplefilter("ignore", dc.TwinWarning)
    files, labels = image_data.files("flowers.zip")
    held = list(map(image_data.decoded, files)), [np.frombuffer(each, np.uint8) for each in files]
    rows = []
    for (name, variants), pictures in zip(TESTS.items(), held, strict=True):
        scores = {variant: {} for variant in variants}
        for seed, data in zip(SEEDS, sources(pictures, labels), strict=True):
            for variant, (_, *steps) in variants.items():
                for source, splits in data.items():
                    scores[variant].setdefault(source, []).append(accuracy(*splits, *steps, seed))
        sound = [variant for variant, (is_sound, *_) in variants.items() if is_sound]
        rows.append(verdict_row(name, scores, sound, lambda found: found > THRESHOLD))
    return verdict_table(rows)
