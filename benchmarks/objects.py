"""Twins of real boxes and masks: how far networks' scores are from the real ones, and the verdicts of two tests."""

import tempfile
from functools import cache, partial
from pathlib import Path

import numpy as np
import object_data
import object_tests as tests
from object_models import convolutional, dense, detection_score, segmentation_score
from PIL import Image, ImageDraw
from report import DOCS, met, table
from signals import SEEDS, recorded, verdicts
from verdict_table import verdict_table

import stubs

MOST_GAP = 0.10
#: A test passes above this share of what its first sound variant scores on real rows.
PASSING_SHARE = 0.75
SETS = {"**Blood smears**": object_data.blood_smears, "Flowers": object_data.flowers, "Clothes": object_data.clothes}
COLUMNS = {"Boxes": ("image", "boxes", "labels"), "Masks": ("image", "mask")}
SCORES = {"Boxes": detection_score, "Masks": segmentation_score}
COLOURS = np.uint8([(0, 0, 0), (213, 94, 0), (0, 114, 178), (0, 158, 115)])


@cache
def real_and_twins(read, kind):
    """Boxes and masks are recorded apart, so that neither gains from the other."""
    real = [{name: row[name] for name in COLUMNS[kind]} for row in read()]
    contract = recorded(real)
    return contract, {
        "real": [real for _ in SEEDS],
        "twin": [stubs.lookalike(contract, size=len(real), seed=seed) for seed in SEEDS],
    }


@cache
def mean_score(read, kind, source, learner):
    by_seed = zip(real_and_twins(read, kind)[1][source], SEEDS, strict=True)
    return np.mean([tests.score_of(SCORES[kind], rows, seed, learner=learner) for rows, seed in by_seed])


def gap_row(name, read, kind):
    contract, data = real_and_twins(read, kind)
    pairs = [[mean_score(read, kind, source, learner) for source in data] for learner in (dense, convolutional)]
    with tempfile.TemporaryDirectory() as folder:
        contract.save(path := Path(folder, "contract.json"))
        size = path.stat().st_size
    gap = np.ptp(pairs, axis=1).max()
    return [
        name,
        kind,
        len(data["real"][0]),
        *(f"{real:.2f}, {twin:.2f}" for real, twin in pairs),
        f"{gap:.2f}",
        "yes" if contract.warnings else "no",
        "met" if gap <= MOST_GAP else "warned" if contract.warnings else met(False),
        f"{size / 1000:.0f} KB",
    ]


def smear_verdicts(title, kind, bugs):
    data = real_and_twins(object_data.blood_smears, kind)[1]
    least = round(PASSING_SHARE * mean_score(object_data.blood_smears, kind, "real", dense), 2)

    def noise(rng):
        return [{**row, "image": rng.integers(0, 256, row["image"].shape, np.uint8)} for row in data["real"][0]]

    data = data | {"noise": [noise(np.random.default_rng(seed)) for seed in SEEDS]}
    score = partial(tests.score_of, SCORES[kind])
    return verdicts(f"{title} above {least:.2f}", score, lambda scores: scores > least, tests.SOUND, bugs, data)


def tile(row, zoom=2):
    image = Image.fromarray(row["image"].repeat(zoom, 0).repeat(zoom, 1))
    if "mask" in row:
        return np.hstack([image, COLOURS[row["mask"]].repeat(zoom, 0).repeat(zoom, 1)])
    for box, label in zip(row["boxes"], row["labels"], strict=True):
        ImageDraw.Draw(image).rectangle((box * zoom).tolist(), outline=tuple(COLOURS[label]))
    return np.array(image)


def draw_sheet():
    """The first real smears, above the first rows of their twins."""
    boxes, masks = (real_and_twins(object_data.blood_smears, kind)[1] for kind in COLUMNS)
    strips = [np.hstack([tile(row) for row in boxes[source][0][:3] + masks[source][0][:2]]) for source in boxes]
    Image.fromarray(np.vstack(strips)).save(DOCS / "objects.png", optimize=True)


def section():
    draw_sheet()
    learners = ["Dense network: real, twin", "Convolutions: real, twin"]
    gaps = table(
        ["Data", "Kind", "Rows", *learners, "Larger gap", "Warning", f"Target of {MOST_GAP:.2f}", "Contract"],
        [gap_row(name, read, kind) for name, read in SETS.items() for kind in COLUMNS],
    )
    rows = [
        smear_verdicts("Detector", "Boxes", tests.BUGGY_DETECTORS),
        smear_verdicts("Segmenter", "Masks", tests.BUGGY_SEGMENTERS),
    ]
    return f"{gaps}\n\n{verdict_table(rows)}"
