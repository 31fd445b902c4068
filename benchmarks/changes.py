"""Whether `Contract.compare` is silent on random parts of real data, and speaks when one part is changed."""

import logging
import warnings

import image_data
import numpy as np
import report
import signal_data
import text_data
from corruptions import CORRUPTIONS
from real_tables import OTHER_TABLES, TABLES

import datasets_core as dc

#: A table is cut into two large parts and a small one. One that has fewer rows is cut in these proportions.
PARTS = np.array([1200, 1200, 300])
#: A table gets every third fault, so that this takes minutes.
FAULTS_APART = 3


def of_table(table, number):
    """Yields a title, whether the data was changed, and the sentences."""

    def record(rows, text_values=True):
        return dc.Contract.record(rows, **table.options, text_values=text_values)

    frame = table.read(PARTS.sum(), seed=1)
    ends = PARTS.cumsum()[:-1] * len(frame) // PARTS.sum()
    parts = [frame.iloc[rows].reset_index(drop=True) for rows in np.split(np.arange(len(frame)), ends)]
    old, new, small = map(record, parts)
    for first, second in ((old, new), (old, small), (small, new), [record(each, False) for each in parts[:2]]):
        yield "Nothing", False, first.compare(second)
    for place, (fault, corrupt) in enumerate(CORRUPTIONS.items()):
        changed = corrupt(parts[1], np.random.default_rng(place), table)
        if changed is not None and (place + number) % FAULTS_APART == 0:
            yield fault, True, old.compare(record(changed))


def blanked(rows):
    return [row * (number % 10 > 0) for number, row in enumerate(rows)]


def arrays():
    """For each set: its rows, their labels, and the faults that suit it."""
    files, labels = image_data.files("cifar10-jpeg.zip")
    faults = {
        "Images: a tenth blank": blanked,
        "Images: red and blue swapped": lambda rows: [row[..., ::-1] for row in rows],
        "Images: half as bright": lambda rows: [row // 2 for row in rows],
    }
    yield [image_data.decoded(each) for each in files[:1600]], labels[:1600], faults
    for name in ("ItalyPowerDemand", "OSULeaf", "JapaneseVowels"):
        rows = signal_data.signals(name)
        faults = {"Signals: 1,000 times larger": lambda rows: [row * 1000 for row in rows]}
        yield [row["signal"] for row in rows], np.array([row["label"] for row in rows]), faults
    for name in ("English", "Russian"):
        texts, labels = text_data.fortunes(name, 400)
        faults = {
            "Text: replaced by filler": lambda rows: [" ".join(["lorem"] * len(row.split())) for row in rows],
            "Text: in small letters": lambda rows: [row.lower() for row in rows],
        }
        yield texts.tolist(), labels, faults


def of_arrays(rows, labels, faults):
    def record(rows, labels):
        return dc.Contract.record([{"x": row, "label": label} for row, label in zip(rows, labels, strict=True)])

    for seed in range(2):
        halves = np.array_split(np.random.default_rng(seed).permutation(len(rows)), 2)
        first, second = (([rows[n] for n in each], labels[each]) for each in halves)
        old = record(*first)
        yield "Nothing", False, old.compare(record(*second))
    for fault, corrupt in faults.items():
        yield fault, True, old.compare(record(corrupt(second[0]), second[1]))
    shuffled = np.random.default_rng(0).permutation(second[1])
    yield "Images, signals, text: labels shuffled", True, old.compare(record(second[0], shuffled))


def trials():
    for title, tables in (("the nine tables", TABLES), ("eight other tables", OTHER_TABLES)):
        for number, table in enumerate(tables):
            for fault, is_changed, found in of_table(table, number):
                yield fault if is_changed else f"Nothing, in {title}", is_changed, found
    for each in arrays():
        for fault, is_changed, found in of_arrays(*each):
            yield fault if is_changed else "Nothing, in images, signals and text", is_changed, found


def section():
    warnings.simplefilter("ignore", dc.TwinWarning)
    logging.getLogger("datasets_core").setLevel(logging.ERROR)
    results = {}
    for title, is_changed, found in trials():
        results.setdefault((is_changed, title), []).append(len(found))
    rows = [
        [title, f"{np.count_nonzero(counts)} of {len(counts)}", max(counts)]
        for (_, title), counts in sorted(results.items(), key=lambda each: each[0][0])
    ]
    return report.table(["What was changed", "Comparisons that report a change", "Most findings"], rows)
