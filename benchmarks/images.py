"""How a logistic regression and a small convolutional network score on real images, and on their twins."""

import io
import tempfile
import warnings
from pathlib import Path

import image_data
import numpy as np
import torch
from PIL import Image
from report import met, table
from sklearn.linear_model import LogisticRegression
from torch import nn

import datasets_core as dc
import stubs

MOST_GAP, MOST_ROWS, SIDE, TWIN_SEEDS = 0.05, 3000, 32, (0, 1)
MEAN, DEVIATION = np.float32([125, 123, 114]), np.float32([63, 62, 67])


def sets():
    """For each: its name, its images as a user holds them, and their labels."""
    flowers, labels = image_data.files("flowers.zip")
    yield "Flowers, arrays of varying size", list(map(image_data.decoded, flowers)), labels
    yield "Flowers, JPEG bytes", flowers, labels
    cifar, labels = image_data.files("cifar10-jpeg.zip", "train")
    cifar = np.array(list(map(image_data.decoded, cifar)))
    yield "CIFAR-10, uint8", cifar, labels
    yield "CIFAR-10, normalised, channels first", ((cifar - MEAN) / DEVIATION).transpose(0, 3, 1, 2), labels
    yield "Fashion-MNIST", *image_data.fashion()
    yield "Blood cells, PIL images of varying size", *image_data.blood_cells()


def prepared(pictures):
    """As a user would: in colour, at one size, and between -1 and 1."""

    def opened(picture):
        if isinstance(picture, np.ndarray) and picture.dtype.kind == "f":
            picture = (picture.transpose(1, 2, 0) * DEVIATION + MEAN).round().clip(0, 255).astype(np.uint8)
        if isinstance(picture, np.ndarray):
            return Image.fromarray(picture.squeeze())
        return Image.open(io.BytesIO(picture)) if isinstance(picture, bytes) else picture

    small = np.array([opened(each).convert("RGB").resize((SIDE, SIDE), Image.BILINEAR) for each in pictures])
    return torch.tensor(small).permute(0, 3, 1, 2) / 127.5 - 1


def logistic(images, labels, others):
    taught, asked = (nn.functional.avg_pool2d(each, 2).flatten(1).numpy() for each in (images, others))
    return LogisticRegression(C=0.02, max_iter=60).fit(taught, labels).predict(asked)


def convolutional(images, labels, others):
    torch.manual_seed(0)
    layers = [nn.Conv2d(3, 16, 3, 2, 1), nn.ReLU(), nn.Conv2d(16, 32, 3, 2, 1), nn.ReLU(), nn.MaxPool2d(2)]
    network = nn.Sequential(*layers, nn.Flatten(), nn.Linear(512, labels.max() + 1))
    optimizer, answers = torch.optim.Adam(network.parameters(), 3e-3), torch.tensor(labels).long()
    for _ in range(12 if len(images) < 1000 else 8):
        for batch in torch.randperm(len(images)).split(50):
            optimizer.zero_grad()
            nn.functional.cross_entropy(network(images[batch]), answers[batch]).backward()
            optimizer.step()
    return network(others).argmax(1).numpy()


def accuracy(learner, images, labels, folds):
    """Trained on two thirds of the rows, and tested on each of the numbered thirds."""
    thirds, scores = np.arange(len(labels)) * 3 // len(labels), []
    for test in (thirds == fold for fold in folds):
        scores.append(np.mean(learner(images[~test], labels[~test], images[test]) == labels[test]))
    return np.mean(scores)


def row(name, pictures, labels):
    contract = dc.Contract.record([(each, int(label)) for each, label in zip(pictures, labels, strict=True)])
    with tempfile.TemporaryDirectory() as folder:
        contract.save(Path(folder, "contract.json"))
        size = Path(folder, "contract.json").stat().st_size
    rows = min(len(labels), MOST_ROWS)
    real = prepared(pictures[:rows]), labels[:rows]
    twins = [list(zip(*stubs.lookalike(contract, size=rows, seed=seed), strict=True)) for seed in TWIN_SEEDS]
    twins = [(prepared(images), np.array(classes)) for images, classes in twins]
    cells, gaps = [], []
    for learner in (logistic, convolutional):
        on_real = accuracy(learner, *real, range(3))
        on_twin = np.mean([accuracy(learner, *twin, range(1 if rows == MOST_ROWS else 2)) for twin in twins])
        cells.append(f"{on_real:.2f}, {on_twin:.2f}")
        gaps.append(abs(on_real - on_twin))
    warned = "yes" if contract.warnings else "no"
    verdict = met(max(gaps) <= MOST_GAP or warned == "yes")
    return [name, f"{len(labels):,}", *cells, f"{max(gaps):.3f}", warned, verdict, f"{size / 1000:.0f} KB"]


def section():
    torch.set_num_threads(1)
    warnings.simplefilter("ignore")
    scores = ["Logistic: real, twin", "Convolutional: real, twin", "Larger gap"]
    return table(["Images", "Rows", *scores, "Warned", "Target", "Contract"], [row(*each) for each in sets()])
