"""A shuffled epoch against the best plain NumPy loop, under each major version of NumPy."""

import json
import os
import subprocess
import sys
import tempfile
from statistics import median

import numpy as np
from measure import OURS, Race, Target, drain, race, under_each_numpy, unpack_fashion
from report import races

import datasets_core as dc


def by_hand(images, labels, rng, scale=np.multiply, by=1 / 255):
    """The best plain loop: it gathers with `take`, and scales in place by a float32 factor."""
    order, by = rng.permutation(len(images)), np.array(by, np.float32)
    for start in range(0, len(images), 64):
        rows = order[start : start + 64]
        batch = images.take(rows, 0).astype(np.float32)
        yield scale(batch, by, batch), labels.take(rows)


def timed(folder):
    mapped = [dc.read_idx(f"{folder}/train-{name}-ubyte") for name in ("images-idx3", "labels-idx1")]
    copied, rng = [np.array(each) for each in mapped], np.random.default_rng(0)
    ours = dc.load("fashion-mnist", root=folder).format_images("unit", "chw").shuffle().batch(64)
    epochs = {
        OURS: lambda: drain(ours),
        "NumPy loop": lambda: drain(by_hand(*copied, rng)),
        # What our epoch does too: it loads no file first, and its values equal `pixels / 255` to the last bit.
        "NumPy loop that divides, over the mapped file": lambda: drain(by_hand(*mapped, rng, np.divide, 255)),
    }
    return race(f"NumPy {np.__version__}", epochs, rounds=41, summary=median)


def section():
    with tempfile.TemporaryDirectory() as root:
        command = [sys.executable, __file__, unpack_fashion(root)]
        outputs = [subprocess.check_output(command, env=os.environ | variables) for variables in under_each_numpy()]
    return races([Race(*json.loads(output), [Target(OURS, "NumPy loop", 1.1)]) for output in outputs])


if __name__ == "__main__":
    result = timed(sys.argv[1])
    print(json.dumps([result.work, result.seconds]))
