"""ResNet-18 in MindSpore, without its head, and timm's ImageNet weights for it."""

import mindspore as ms
from huggingface_hub import hf_hub_download
from mindspore import nn, ops
from safetensors.numpy import load_file

#: PyTorch's name for each parameter of a batch normalisation.
TORCH_NAMES = {"gamma": "weight", "beta": "bias", "moving_mean": "running_mean", "moving_variance": "running_var"}


def conv(inputs, outputs, size, stride=1):
    return nn.Conv2d(inputs, outputs, size, stride, "pad", size // 2)


class Block(nn.Cell):
    def __init__(self, inputs, outputs):
        super().__init__()
        self.conv1, self.bn1 = conv(inputs, outputs, 3, outputs // inputs), nn.BatchNorm2d(outputs)
        self.conv2, self.bn2 = conv(outputs, outputs, 3), nn.BatchNorm2d(outputs)
        self.downsample = nn.Identity()
        if outputs != inputs:
            self.downsample = nn.SequentialCell(conv(inputs, outputs, 1, 2), nn.BatchNorm2d(outputs))

    def construct(self, x):
        return ops.relu(self.bn2(self.conv2(ops.relu(self.bn1(self.conv1(x))))) + self.downsample(x))


class ResNet18(nn.Cell):
    """Images of shape (rows, 3, height, width) to features of shape (rows, 512)."""

    def __init__(self):
        super().__init__()
        self.conv1, self.bn1 = conv(3, 64, 7, 2), nn.BatchNorm2d(64)
        self.layer1 = nn.SequentialCell(Block(64, 64), Block(64, 64))
        self.layer2 = nn.SequentialCell(Block(64, 128), Block(128, 128))
        self.layer3 = nn.SequentialCell(Block(128, 256), Block(256, 256))
        self.layer4 = nn.SequentialCell(Block(256, 512), Block(512, 512))
        self.pool = nn.MaxPool2d(3, 2)

    def construct(self, x):
        x = self.pool(ops.pad(ops.relu(self.bn1(self.conv1(x))), (1, 1, 1, 1)))
        return self.layer4(self.layer3(self.layer2(self.layer1(x)))).mean((2, 3))


def load_imagenet_weights(network):
    """Downloads 47 MB from Hugging Face the first time. The weights are by Ross Wightman, under Apache 2.0."""
    stored = load_file(hf_hub_download("timm/resnet18.a1_in1k", "model.safetensors"))
    for name, parameter in network.parameters_and_names():
        cell, _, part = name.rpartition(".")
        parameter.set_data(ms.Tensor(stored[f"{cell}.{TORCH_NAMES.get(part, part)}"]))
