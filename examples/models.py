"""The code under test in these examples: small MindSpore models, and how they are trained."""

import mindspore as ms
from mindspore import nn

# A step takes a few milliseconds in graph mode, and ten times as long in PyNative mode.
ms.set_context(mode=ms.GRAPH_MODE)


def mlp(inputs, outputs, hidden=64):
    ms.set_seed(0)
    return nn.SequentialCell(nn.Flatten(), nn.Dense(inputs, hidden), nn.ReLU(), nn.Dense(hidden, outputs))


def classifier(network, learning_rate=3e-3):
    optimizer = nn.Adam(network.trainable_params(), learning_rate)
    return ms.Model(network, nn.CrossEntropyLoss(), optimizer, metrics={"accuracy"})


def prepare_images(dataset):
    return dataset.format_images(scale="unit", layout="chw").shuffle(seed=0).batch(50)
