"""False alarms on random halves of real data, and corruptions caught, beside Evidently and pandera."""

from collections import defaultdict

import image_data
import numpy as np
import object_data
import report
import text_data
from checkers import Evidently, Ours, Pandera
from corruptions import CORRUPTIONS
from measure import OURS
from real_tables import OTHER_TABLES, TABLES
from signal_data import signals

MOST_FALSE_ALARMS, LEAST_CAUGHT = 0.02, 0.95
#: The seeds of the random splits. The check was tuned on 0 and 1. An odd one is recorded with `text_values=True`.
SPLITS = (2, 3)
#: The unrecorded half is checked whole, and by us also in this many parts.
PARTS = 4
WHOLE, IN_PARTS = "False alarms, on the whole half", "False alarms, on a quarter of it"
SIGNALS = ["ItalyPowerDemand", "GunPoint", "OSULeaf", "BasicMotions", "JapaneseVowels"]
FILLER = "Lorem ipsum dolor sit amet, consectetur adipiscing elit, sed do eiusmod tempor incididunt ut labore. "


def halves(rows):
    return rows[: len(rows) // 2], rows[len(rows) // 2 :]


def try_on_fresh_rows(checker, fresh, outcomes):
    """Adds to `outcomes` whether each check raised an alarm, and gives the alarms of the whole."""
    alarms = checker.alarms(fresh)
    outcomes[WHOLE].append(bool(alarms))
    if isinstance(checker, Ours):
        outcomes[IN_PARTS] += [bool(checker.alarms(fresh[part::PARTS])) for part in range(PARTS)]
    return alarms


def corrupted(table, fresh, split):
    for number, (title, corrupt) in enumerate(CORRUPTIONS.items()):
        frame = corrupt(fresh, np.random.default_rng([split, number, *table.name.encode()]), table)
        if frame is not None:
            yield title, frame


def table_outcomes(tables, makers):
    """For each checker and each sort of trial, whether it raised an alarm. Of a corruption, only a new one counts."""
    outcomes = {name: defaultdict(list) for name in makers}
    for table in tables:
        for split in SPLITS:
            recorded, fresh = halves(table.read(seed=split))
            for name, make in makers.items():
                checker = make(recorded, **table.options, text_values=bool(split % 2))
                anyway = try_on_fresh_rows(checker, fresh, outcomes[name])
                for title, frame in corrupted(table, fresh, split):
                    outcomes[name][title].append(bool(checker.alarms(frame) - anyway))
    return outcomes


def other_sets():
    """The name of each, its rows, and its corruptions, each of which changes one row."""
    for name in text_data.CLASSES:
        rows = [{"text": str(text), "label": label} for text, label in zip(*text_data.fortunes(name), strict=True)]
        yield f"Fortunes: {name}", rows, {"filler": (1, lambda row: {"text": (FILLER * 50)[: len(row["text"])]})}
    texts, labels = text_data.fortunes()
    rows = zip(*text_data.tokenized(texts, 64), labels, strict=True)
    yield "Fortunes: BERT's tokens", [dict(zip(("ids", "mask", "label"), row, strict=True)) for row in rows], {}
    for name in SIGNALS:
        yield name, signals(name), {}
    faults = {
        "a tenth blank": (10, lambda row: {"image": np.zeros_like(row["image"])}),
        "red and blue swapped": (1, lambda row: {"image": row["image"][..., ::-1]}),
    }
    for name, source in (("CIFAR-10", ("cifar10-jpeg.zip", "test/")), ("Flowers", ("flowers.zip",))):
        files = zip(*image_data.files(*source), strict=True)
        yield name, [{"image": image_data.decoded(file), "label": label} for file, label in files], faults
    faults = {
        "corners swapped": (1, lambda row: {"boxes": row["boxes"][:, [2, 3, 0, 1]]}),
        "x and y swapped": (1, lambda row: {"boxes": row["boxes"][:, [1, 0, 3, 2]]}),
    }
    yield "BCCD, with boxes and masks", object_data.blood_smears(), faults


def other_row(name, rows, faults):
    outcomes = defaultdict(list)
    for split in SPLITS:
        recorded, fresh = halves([rows[each] for each in np.random.default_rng(split).permutation(len(rows))])
        checker = Ours(recorded, label="label" if "label" in rows[0] else None, text_values=bool(split % 2))
        anyway = try_on_fresh_rows(checker, fresh, outcomes)
        for title, (every, change) in faults.items():
            changed = [row if number % every else row | change(row) for number, row in enumerate(fresh)]
            outcomes[title].append(bool(checker.alarms(changed) - anyway))
    caught = "; ".join(f"{title}: {count(outcomes[title])}" for title in faults)
    return [name, f"{len(recorded):,}", count(outcomes[WHOLE] + outcomes[IN_PARTS]), caught]


def count(alarms):
    return f"{sum(alarms)} of {len(alarms)}" if alarms else ""


def summary(outcomes):
    def row(name, own):
        false, caught = own[WHOLE] + own[IN_PARTS], [alarm for title in CORRUPTIONS for alarm in own[title]]
        cells = [f"{count(each)} ({np.mean(each):.1%})" for each in (false, caught)]
        if name.startswith(OURS):
            verdicts = np.mean(false) <= MOST_FALSE_ALARMS, np.mean(caught) >= LEAST_CAUGHT
            cells = [f"{cell}: {report.met(verdict)}" for cell, verdict in zip(cells, verdicts, strict=True)]
        return [name, *cells]

    header = ["", f"False alarms (target {MOST_FALSE_ALARMS:.0%})", f"Corruptions caught (target {LEAST_CAUGHT:.0%})"]
    return report.table(header, [row(name, own) for name, own in outcomes.items()])


def section():
    peers = {"Evidently": lambda frame, **_: Evidently(frame), "pandera": lambda frame, **_: Pandera(frame)}
    outcomes = table_outcomes(TABLES, {OURS: Ours} | peers)
    outcomes |= table_outcomes(OTHER_TABLES, {f"{OURS}, other tables": Ours})
    trials = [[title, *(count(own[title]) for own in outcomes.values())] for title in [WHOLE, IN_PARTS, *CORRUPTIONS]]
    sets = [other_row(*each) for each in other_sets()]
    return "\n\n".join(
        [
            summary(outcomes),
            report.table(["Trial", *outcomes], trials),
            report.table(["Set", "Rows recorded", "False alarms", "Corruptions caught"], sets),
        ]
    )
