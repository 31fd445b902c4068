"""Whether tests that read files give the same verdict on a folder's twin as on a real subset of the same size."""

import tempfile
import warnings
from pathlib import Path

import folder_tests as tests
import numpy as np
from object_data import archive, blood_smears
from PIL import Image
from verdict_table import verdict_row, verdict_table

import datasets_core as dc
import stubs
from datasets_core.formats.opening import DataFiles
from datasets_core.formats.writing import write_subset

SEEDS = range(3)
#: A test passes above this share of what its first sound variant scores on real files.
PASSING_SHARE = 0.75
#: Twice what the networks see, so that a loader has to resize.
STORED_SIZE = (128, 96)
VOC_COLOURS = [0, 0, 0, 128, 0, 0, 0, 128, 0, 128, 128, 0] + [224, 224, 192] * 252


def made(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def smears(root):
    """Writes BCCD's images, a third of them as the split "val". Yields each one's split, number and row."""
    for number, row in enumerate(blood_smears(STORED_SIZE)):
        split = "train" if number % 3 else "val"
        Image.fromarray(row["image"]).save(made(root / f"images/{split}/{number}.jpg"), quality=90)
        yield split, number, row


def write_yolo(root):
    """One image in twenty has no label file."""
    for split, number, row in smears(root):
        first, second = np.hsplit(row["boxes"] / np.tile(STORED_SIZE, 2), 2)
        lines = np.column_stack([row["labels"] - 1, (first + second) / 2, second - first])
        if number % 20 != 7:
            np.savetxt(made(root / f"labels/{split}/{number}.txt"), lines, "%d %.6f %.6f %.6f %.6f")


def write_masks(root):
    """Masks have a palette, and a margin that is to be ignored."""
    for split, number, row in smears(root):
        mask = Image.fromarray(np.pad(row["mask"][2:-2, 2:-2], 2, constant_values=tests.IGNORED))
        mask.putpalette(VOC_COLOURS)
        mask.save(made(root / f"masks/{split}/{number}_mask.png"))


def write_digits(root):
    with archive("spoken-digits.zip") as files:
        files.extractall(root)


#: For each test: how its folder is written, the samples of each split, its score, its sound variants and its bugs.
TESTS = {
    "Detector on YOLO files, mAP": (write_yolo, 80, tests.detector, tests.SOUND, tests.BUGGY_DETECTORS),
    "Segmenter on PNG masks, mean IoU": (write_masks, 80, tests.segmenter, tests.SOUND, tests.BUGGY_SEGMENTERS),
    "Digits in WAV files, accuracy": (
        write_digits,
        450,
        tests.digit_classifier,
        tests.SOUND_DIGITS,
        tests.BUGGY_DIGITS,
    ),
}


def stand_ins(write, size, folder):
    """A real subset for each seed, and a twin for each."""
    write(real := folder / "real")
    contract = dc.Contract.record(real)
    return (
        [write_subset(DataFiles(real), folder / f"subset{seed}", size, seed, contract.label) for seed in SEEDS],
        [stubs.write_files(contract, folder / f"twin{seed}", size=size, seed=seed) for seed in SEEDS],
    )


def outcome(score, root, seed, options):
    """NaN where the code raises."""
    try:
        return score(root, seed, **options)
    except (FileNotFoundError, IndexError, ValueError):
        return np.nan


def verdicts(title, write, size, score, sound, bugs):
    with tempfile.TemporaryDirectory() as folder:
        sources = dict(zip(("real", "twin"), stand_ins(write, size, Path(folder)), strict=True))
        scores = {
            variant: {
                source: [outcome(score, roots[seed], seed, options) for seed in SEEDS]
                for source, roots in sources.items()
            }
            for variant, options in (sound | bugs).items()
        }
    least = round(PASSING_SHARE * np.mean(scores[next(iter(sound))]["real"]), 2)
    return verdict_row(f"{title} above {least:.2f}, `size={size}`", scores, sound, lambda found: found > least)


def section():
    warnings.simplefilter("ignore", dc.TwinWarning)
    return verdict_table([verdicts(title, *test) for title, test in TESTS.items()])
