"""One ordinary test, "accuracy is above 0.65", on sound and on buggy MindSpore training code."""

import mindspore as ms
import numpy as np
from fashion_twin import SEEDS, sources
from mindspore import nn
from verdict_table import verdict_row, verdict_table

THRESHOLD, TRAIN_ROWS, TEST_ROWS, EPOCHS = 0.65, 1000, 500, 5


def mlp(outputs=10, before=(), after=(), **dense):
    return nn.SequentialCell(
        nn.Flatten(), *before, nn.Dense(784, 64, **dense), nn.ReLU(), nn.Dense(64, outputs, **dense), *after
    )


def convolutional():
    return nn.SequentialCell(nn.Conv2d(1, 8, 5), nn.ReLU(), nn.MaxPool2d(2, 2), nn.Flatten(), nn.Dense(8 * 14 * 14, 10))


class FixedBatch(nn.Cell):
    def construct(self, x):
        return x.reshape(64, 784)


def adam(rate):
    return lambda network: nn.Adam(network.trainable_params(), rate)


def unit(rows):
    return rows.format_images("unit", "chw")


def raw(rows):
    return rows.format_images(None, "chw").cast("image", "float32")


def changed(column, fn):
    return lambda rows: unit(rows).map_batches(lambda batch: {**batch, column: fn(batch[column])})


def misaligned(rows):
    return unit(rows).project("image").zip(rows.project("label").shuffle(seed=1))


class Variant:
    """One way of writing the training code. It is compiled once, since that takes longer than all its training."""

    def __init__(self, network=mlp, optimizer=None, prepare=unit, prepare_test=None, step=True):
        self.network, self.optimizer = network, optimizer or adam(3e-3)
        self.prepare, self.prepare_test = prepare, prepare_test or prepare
        self.cells = net, optimizer = self.untrained(seed=0)
        self.model = ms.Model(net, nn.CrossEntropyLoss(), optimizer if step else None, {"accuracy"})

    def untrained(self, seed):
        ms.set_seed(seed)
        net = self.network()
        return net, self.optimizer(net)

    def accuracy(self, train, test, seed):
        """From new weights and a new optimiser state. NaN if the code raises."""
        for used, new in zip(self.cells, self.untrained(seed), strict=True):
            for parameter, start in zip(used.get_parameters(), new.get_parameters(), strict=True):
                parameter.set_data(ms.Tensor(start.asnumpy().copy()))
        try:
            self.model.train(EPOCHS, self.prepare(train).shuffle().batch(64))
            return float(self.model.eval(self.prepare_test(test).batch(64))["accuracy"])
        except (RuntimeError, ValueError):
            return np.nan


SOUND = {
    "MLP with Adam": {},
    "MLP with momentum": {"optimizer": lambda net: nn.Momentum(net.trainable_params(), 0.05, 0.9)},
    "Softmax regression": {"network": lambda: nn.SequentialCell(nn.Flatten(), nn.Dense(784, 10))},
    "Convolutional network": {"network": convolutional},
    "Input in [-1, 1]": {"prepare": lambda rows: rows.format_images("symmetric", "chw")},
    "Dropout": {"network": lambda: mlp(before=[nn.Dropout(p=0.2)])},
}
BUGS = {
    "No optimiser step": {"step": False},
    "Labels misaligned with images": {"prepare": misaligned, "prepare_test": unit},
    "Labels off by one in training": {"prepare": changed("label", lambda y: (y + 1) % 10), "prepare_test": unit},
    "Too few outputs": {"network": lambda: mlp(outputs=5)},
    "Unscaled input, with momentum": {"prepare": raw, **SOUND["MLP with momentum"]},
    "Unscaled input, with Adam": {"prepare": raw},
    "Input scaled twice": {"prepare": changed("image", lambda x: x / 255)},
    "Integer division of pixels": {"prepare": changed("image", np.floor)},
    "Test input scaled differently": {"prepare_test": SOUND["Input in [-1, 1]"]["prepare"]},
    "Test images transposed": {"prepare_test": changed("image", lambda x: x.swapaxes(-1, -2))},
    "Learning rate 3": {"optimizer": adam(3.0)},
    "Learning rate 3e-6": {"optimizer": adam(3e-6)},
    "Hard-coded batch size": {"network": lambda: mlp(before=[FixedBatch()])},
    "Weights start at zero": {"network": lambda: mlp(weight_init="zeros", bias_init="zeros")},
    "Only biases are trained": {"optimizer": lambda net: nn.Adam(net.trainable_params()[1::2], 3e-3)},
    "Softmax before the loss": {"network": lambda: mlp(after=[nn.Softmax()])},
    "Dropout rate taken for a keep rate": {"network": lambda: mlp(before=[nn.Dropout(p=0.99)])},
    "Trained on one batch": {"prepare": lambda rows: unit(rows).take(64), "prepare_test": unit},
    "Half the classes filtered out": {
        "prepare": lambda rows: unit(rows).filter(lambda y: y < 5, "label"),
        "prepare_test": unit,
    },
}


def outcomes(options, data):
    """For each sort of data, the accuracy with each seed. A seed chooses the rows and the first weights."""
    variant = Variant(**options)
    return {
        name: np.array([variant.accuracy(*pair, seed) for seed, pair in zip(SEEDS, pairs, strict=True)])
        for name, pairs in data.items()
    }


def section():
    ms.set_context(mode=ms.GRAPH_MODE)
    splits = [(sources("train", TRAIN_ROWS, seed), sources("test", TEST_ROWS, seed)) for seed in SEEDS]
    data = {name: [(train[name], test[name]) for train, test in splits] for name in ("real", "twin", "noise")}
    results = {variant: outcomes(options, data) for variant, options in (SOUND | BUGS).items()}
    title = f"Fashion-MNIST, accuracy above {THRESHOLD}"
    return verdict_table([verdict_row(title, results, SOUND, lambda scores: scores > THRESHOLD)])
