"""A convolutional network on images of any shape, with no dataset at all."""

import mindspore as ms
from mindspore import nn
from models import classifier

import stubs

COLUMNS = {"image": stubs.Uniform((3, 16, 16)), "label": stubs.Labels(["cat", "dog", "bird"])}


def test_a_convolutional_network_learns():
    train, test = (stubs.SyntheticDataset(COLUMNS, 128, split=split, learnable=True) for split in ("train", "test"))
    ms.set_seed(0)
    model = classifier(nn.SequentialCell(nn.Conv2d(3, 8, 3), nn.ReLU(), nn.Flatten(), nn.Dense(8 * 16 * 16, 3)))
    model.train(8, train.shuffle().batch(32))
    assert model.eval(test.batch(32))["accuracy"] > 0.9
