"""A segmenter and a detector, each from two families of network, and their scores.

Rows are as `object_data` has them. A network gives, for each cell of a grid over the image, a score for the
background and for each class, and the distances to the four sides of a box.
"""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

CLASSES = 3
#: The pixels along one cell of the detector's grid. The segmenter's cells have two.
STRIDE = 4
#: The side of the patch that a dense network sees around a cell, in steps of two pixels.
PATCH = 8
DENSE_STEPS = 250


def convolutional(images, targets, seed, steps=300):
    """Four convolutions in PyTorch. MindSpore's take ten times as long on a CPU."""
    import torch
    from torch import nn

    torch.set_num_threads(1)
    torch.manual_seed(seed)
    stride = images.shape[2] // targets.shape[2]
    body = [nn.Conv2d(3, 16, 4, 2, 1), nn.Conv2d(16, 16, 2 + stride // 2, stride // 2, 1), nn.Conv2d(16, 16, 3, 1, 1)]
    net = nn.Sequential(*(each for layer in body for each in (layer, nn.ReLU())), nn.Conv2d(16, CLASSES + 5, 1))
    optimizer = torch.optim.Adam(net.to(memory_format=torch.channels_last).parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 0.02, steps)
    for rows in np.random.default_rng(seed).integers(0, len(images), (steps, 8)):
        logits, found = net(torch.from_numpy(images[rows])).split([CLASSES + 1, 4], 1)
        wanted, sides, weights = torch.from_numpy(targets[rows]).split([CLASSES + 1, 4, 1], 1)
        missed = ((found - sides).abs() * weights).sum() / (4 * weights.sum() + 1)
        optimizer.zero_grad()
        (nn.functional.cross_entropy(logits, wanted) + missed).backward()
        optimizer.step()
        schedule.step()
    return lambda others: net(torch.from_numpy(others)).detach().numpy()


def patches(images, stride):
    """A view by row, down and across of what lies around each cell."""
    halved = sum(images[:, :, down::2, across::2] for down in (0, 1) for across in (0, 1)) / 4
    margins = (PATCH // 2 - stride // 4, PATCH // 2 - 1)
    padded = np.pad(halved.transpose(0, 2, 3, 1), ((0, 0), margins, margins, (0, 0)), "edge")
    return sliding_window_view(padded, (PATCH, PATCH, 3), (1, 2, 3))[:, :: stride // 2, :: stride // 2, 0]


@cache
def compiled(width, optimizer):
    """Compiling takes longer than training, so each network is made once, and reset for each run."""
    import mindspore as ms
    from mindspore import nn, ops

    class Loss(nn.Cell):
        def construct(self, outputs, wanted, sides, weights):
            surprise = -(ops.log_softmax(outputs[:, : CLASSES + 1]) * wanted).sum(1).mean()
            return surprise + (ops.abs(outputs[:, CLASSES + 1 :] - sides) * weights).sum()

    class WithLoss(nn.Cell):
        def __init__(self):
            super().__init__()
            hidden = [nn.Dense(3 * PATCH**2, width, activation="relu"), nn.Dense(width, width, activation="relu")]
            self.net, self.loss = nn.SequentialCell(*hidden, nn.Dense(width, CLASSES + 5)), Loss()

        def construct(self, seen, wanted, sides, weights):
            return self.loss(self.net(seen), wanted, sides, weights)

    ms.set_context(mode=ms.GRAPH_MODE)
    model, falling = WithLoss(), np.linspace(1, 0.02, DENSE_STEPS)
    if optimizer == "adam":
        return model.net, nn.TrainOneStepCell(model, nn.Adam(model.trainable_params(), (0.01 * falling).tolist()))
    return model.net, nn.TrainOneStepCell(model, nn.Momentum(model.trainable_params(), (0.1 * falling).tolist(), 0.9))


def dense(images, targets, seed, width=48, optimizer="adam"):
    """Three dense layers in MindSpore, which slide over the image."""
    import mindspore as ms

    (net, step), rng = compiled(width, optimizer), np.random.default_rng(seed)
    for each in step.get_parameters():
        if each.name != "learning_rate":
            start = np.full(each.shape, each.name.endswith("_power"))
            if each.name.endswith("weight") and not each.name.startswith("moment"):
                start = rng.normal(0, each.shape[1] ** -0.5, each.shape)
            each.set_data(ms.Tensor(start, each.dtype))
    stride = images.shape[2] // targets.shape[2]
    seen, targets = patches(images, stride), targets.transpose(0, 2, 3, 1)
    for _ in range(DENSE_STEPS):
        cells = tuple(rng.integers(0, targets.shape[:3], (256, 3)).T)
        wanted, sides, weights = np.split(targets[cells], [CLASSES + 1, -1], axis=1)
        batch = seen[cells].reshape(256, -1), wanted, sides, weights / (4 * weights.sum() + 1)
        step(*(ms.Tensor(np.ascontiguousarray(each, np.float32)) for each in batch))

    def predict(others):
        around = patches(others, stride)
        outputs = [net(ms.Tensor(each.reshape(-1, 3 * PATCH**2))).asnumpy() for each in around]
        return np.reshape(outputs, (*around.shape[:3], -1)).transpose(0, 3, 1, 2)

    return predict


def inputs(rows):
    return (np.stack([row["image"] for row in rows]).transpose(0, 3, 1, 2) / np.float32(64) - 2).copy()


def one_hot(classes):
    return np.moveaxis(np.eye(CLASSES + 1, dtype=np.float32)[classes], -1, 0)


def mask_targets(row):
    wanted = one_hot(row["mask"][::2, ::2])
    return np.concatenate([wanted, np.zeros((5, *wanted.shape[1:]), np.float32)])


def centres(height, width):
    """The x and y of each cell of the detector's grid."""
    return (np.mgrid[: height // STRIDE, : width // STRIDE][::-1] + 0.5) * STRIDE


def box_targets(row):
    """A cell near the middle of a box has its class, and the distances to its sides."""
    points = centres(*row["image"].shape[:2])
    classes, sides = np.zeros(points.shape[1:], int), np.zeros((4, *points.shape[1:]))
    for box, label in sorted(zip(row["boxes"], row["labels"], strict=True), key=lambda each: each[0][0] - each[0][2]):
        first, second = box.reshape(2, 2, 1, 1)
        near = (np.abs(points - (first + second) / 2) <= np.maximum((second - first) / 4, STRIDE / 2)).all(axis=0)
        classes[near], sides[:, near] = label, np.concatenate([points - first, second - points])[:, near] / (2 * STRIDE)
    return np.concatenate([one_hot(classes), sides, classes[None] > 0], dtype=np.float32)


def segmentation_score(train, test, seed, learner=dense, **options):
    """The intersection over union, averaged over the classes that the test rows hold."""
    predict = learner(inputs(train), np.stack([mask_targets(row) for row in train]), seed, **options)
    found = predict(inputs(test))[:, : CLASSES + 1].argmax(axis=1)
    wanted = np.stack([row["mask"][::2, ::2] for row in test])
    pairs = [(found == each, wanted == each) for each in np.unique(wanted)]
    return float(np.mean([(one & other).sum() / (one | other).sum() for one, other in pairs]))


def overlaps(boxes, others):
    """The intersection over union of each pair."""
    shared = np.minimum(boxes[:, None, 2:], others[:, 2:]) - np.maximum(boxes[:, None, :2], others[:, :2])
    shared, areas = shared.clip(0).prod(axis=2), [(each[:, 2:] - each[:, :2]).prod(axis=1) for each in (boxes, others)]
    return shared / (areas[0][:, None] + areas[1] - shared).clip(1e-9)


def detections(outputs, points, label, most=60):
    """The boxes of one class in one image and their confidences, less those that repeat a surer one."""
    odds = np.exp(outputs[: CLASSES + 1].clip(-30, 30))
    confidence, sides = (odds[label] / odds.sum(axis=0)).ravel(), outputs[CLASSES + 1 :] * 2 * STRIDE
    order = np.argsort(-confidence)[: min(most, (confidence > 0.02).sum())]
    boxes = np.concatenate([points - sides[:2], points + sides[2:]]).reshape(4, -1).T[order]
    kept = np.ones(len(order), bool)
    for number, repeats in enumerate(np.triu(overlaps(boxes, boxes) > 0.4, 1)):
        if kept[number]:
            kept &= ~repeats
    return boxes[kept], confidence[order][kept]


def detection_score(train, test, seed, learner=dense, **options):
    """The average precision at an overlap of 0.5, averaged over the classes that the test rows hold."""
    predict = learner(inputs(train), np.stack([box_targets(row) for row in train]), seed, **options)
    outputs, points = predict(inputs(test)), centres(*test[0]["image"].shape[:2])
    precisions = []
    for label, count in zip(
        *np.unique(np.concatenate([row["labels"] for row in test]), return_counts=True), strict=True
    ):
        confidences, hits = [], []
        for output, row in zip(outputs, test, strict=True):
            boxes, confidence = detections(output, points, label)
            matches, hit = overlaps(boxes, row["boxes"][row["labels"] == label]) >= 0.5, np.zeros(len(boxes), bool)
            if matches.any():
                hit[matches.argmax(axis=0)[matches.any(axis=0)]] = True
            confidences.append(confidence)
            hits.append(hit)
        hits = np.concatenate(hits)[np.argsort(-np.concatenate(confidences))]
        precisions.append((hits.cumsum() / np.arange(1, len(hits) + 1))[hits].sum() / count)
    return float(np.mean(precisions))
