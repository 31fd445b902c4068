"""Reading real data."""

import gzip
import os
import tempfile

import grain
import mindspore.dataset as msd
import mlx.data as dx
import numpy as np
import torch
import torchvision
from epoch import by_hand
from isal import igzip
from measure import FASHION, OURS, Target, drain, race, unpack_fashion
from report import chart, races
from torch.utils.data import BatchSampler, DataLoader, RandomSampler, TensorDataset

import datasets_core as dc


def totals(batches):
    """What any shuffled epoch of the same rows agrees on: each class's row count and sum of pixels."""
    result = np.zeros((2, 10))
    for images, labels in batches:
        images, labels = (np.asarray(each.asnumpy() if hasattr(each, "asnumpy") else each) for each in (images, labels))
        assert images.dtype == np.float32 and len(images) <= 64
        pixels = np.rint(images.reshape(len(images), -1) * 255).sum(axis=1)
        result += np.bincount(labels.astype(int), minlength=10), np.bincount(labels.astype(int), pixels, 10)
    return result.tolist()


def epoch(root, raw):
    x, y = (np.array(dc.read_idx(raw / f"train-{name}-ubyte")) for name in ("images-idx3", "labels-idx1"))
    rng = np.random.default_rng(0)

    def scaled(images):
        batch = images.astype(np.float32)
        batch *= np.float32(1 / 255)
        return batch

    def mlx(prefetch):
        stream = buffer.shuffle().to_stream().batch(64)
        return ((scaled(each["x"]), each["y"]) for each in (stream.prefetch(8, 2) if prefetch else stream))

    ours = dc.load("fashion-mnist", root=raw).format_images("unit", "chw").shuffle().batch(64)
    as_tensors = ours.to("mindspore")
    buffer = dx.buffer_from_vector([{"x": image, "y": label} for image, label in zip(x, y, strict=True)])
    tensors = TensorDataset(torch.from_numpy(x), torch.from_numpy(y))
    # With a batch sampler as its sampler, the dataset is indexed once for each batch.
    gathered = DataLoader(tensors, sampler=BatchSampler(RandomSampler(tensors), 64, False), batch_size=None)
    grains = grain.MapDataset.source(list(zip(x, y, strict=True))).shuffle(seed=0).batch(64)
    native = msd.FashionMnistDataset(str(raw), "train", shuffle=True, num_parallel_workers=2).batch(64)
    native = native.map(msd.vision.Rescale(1 / 255, 0), "image", num_parallel_workers=2)
    vision = torchvision.datasets.FashionMNIST(root, transform=torchvision.transforms.ToTensor())
    epochs = {
        OURS: lambda: ours,
        f"{OURS}, MindSpore tensors": lambda: as_tensors,
        "NumPy loop": lambda: by_hand(x, y, rng),
        "mlx-data": lambda: mlx(prefetch=False),
        "mlx-data, prefetch": lambda: mlx(prefetch=True),
        "torch TensorDataset": lambda: ((images.float().div_(255), labels) for images, labels in gathered),
        "Grain": lambda: ((scaled(a), b) for a, b in grains.to_iter_dataset(grain.ReadOptions(0, 0))),
        "MindSpore": lambda: native.create_tuple_iterator(num_epochs=1, output_numpy=True),
        "torchvision": lambda: DataLoader(vision, 64, shuffle=True, num_workers=2),
    }
    wanted = totals(by_hand(x, y, rng))
    assert all(totals(batches()) == wanted for batches in epochs.values())
    return race(
        "Fashion-MNIST, one shuffled epoch as float32, batch 64",
        {name: lambda batches=batches: drain(batches()) for name, batches in epochs.items()},
        [Target(OURS, "mlx-data, prefetch", 1), Target(f"{OURS}, MindSpore tensors", "NumPy loop", 1.5)],
        rounds=15,
    )


def opening(root, raw):
    def ours(folder):
        return next(iter(dc.load("fashion-mnist", root=folder).batch(64)))[0]

    def cold():
        os.environ["DATASETS_CORE_CACHE"] = tempfile.mkdtemp(dir=root)
        return ours(FASHION)

    def inflate(module):
        files = (FASHION / f"train-{name}-ubyte.gz" for name in ("images-idx3", "labels-idx1"))
        images, _ = (module.decompress(path.read_bytes()) for path in files)
        return np.frombuffer(images, np.uint8, 64 * 784, 16)

    def native():
        batches = msd.FashionMnistDataset(str(raw), "train", shuffle=False).batch(64)
        return next(batches.create_tuple_iterator(num_epochs=1, output_numpy=True))[0]

    plain = {
        OURS: lambda: ours(raw),
        "torchvision": lambda: torchvision.datasets.FashionMNIST(root).data[:64].numpy(),
        "MindSpore": native,
    }
    packed = {
        f"{OURS}, cold": cold,
        "gzip": lambda: inflate(gzip),
        "isal": lambda: inflate(igzip),
        f"{OURS}, warm": lambda: ours(FASHION),
        f"{OURS}, plain files": lambda: ours(raw),
    }
    assert len({first().tobytes() for first in (*plain.values(), *packed.values())}) == 1
    return [
        race("Open plain files and take the first batch", plain, [Target(OURS, "torchvision", 1 / 20)]),
        race(
            "Open the gzipped files and take the first batch",
            packed,
            [Target(f"{OURS}, cold", "gzip", 1), Target(f"{OURS}, warm", f"{OURS}, plain files", 2)],
        ),
    ]


def section():
    with tempfile.TemporaryDirectory() as root:
        os.environ["DATASETS_CORE_CACHE"] = f"{root}/cache"
        raw = unpack_fashion(root)
        results = [epoch(root, raw), *opening(root, raw)]
    chart(results)
    return races(results)
