"""What a softmax regression learns from the twin, from real rows and from noise."""

import numpy as np
from measure import FASHION

import datasets_core as dc
import stubs

ROWS, EPOCHS = 20_000, 3


def sources(split, size):
    real = dc.load("fashion-mnist", split, root=FASHION, size=size)
    return {
        "real": real,
        "twin": stubs.twin("fashion-mnist", split, size=size),
        "noise": stubs.SyntheticDataset(real.spec, size, split=split),
    }


def train(dataset):
    weights, bias = np.zeros((784, 10), np.float32), np.zeros(10, np.float32)
    for x, y in dataset.format_images("unit", "flat").shuffle().batch(64).repeat(EPOCHS):
        error = np.exp((logits := x @ weights + bias) - logits.max(axis=1, keepdims=True))
        error /= error.sum(axis=1, keepdims=True)
        error[np.arange(len(y)), y] -= 1
        weights -= 0.1 * x.T @ error / len(y)
        bias -= 0.1 * error.mean(axis=0)
    return weights, bias


def accuracy(model, dataset):
    ((x, y),) = dataset.format_images("unit", "flat").batch(len(dataset))
    return float(((x @ model[0] + model[1]).argmax(axis=1) == y).mean())


def run():
    """For each kind of training data: the accuracy on the real test set, and on its own."""
    tests = sources("test", 10_000)
    models = {name: train(dataset) for name, dataset in sources("train", ROWS).items()}
    return {name: (accuracy(model, tests["real"]), accuracy(model, tests[name])) for name, model in models.items()}
