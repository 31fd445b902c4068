"""How often a twin, a covering sample and a random sample give the verdict that all the real rows give."""

import shutil
import tempfile
import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from report import met, table
from stand_in_data import DEVELOPMENT, HELD_OUT

import datasets_core as dc
import stubs

SIZE, SEEDS, TARGET = 200, range(10), 0.95
TWIN, COVERING, RANDOM = STAND_INS = "Twin", "Covering sample", "Random sample"
SOUND = "Sound code"


@dataclass
class Trial:
    """One test, `low < score < high`, on sound code and on each bug. A score is NaN where the code raises."""

    title: str
    variants: list
    low: float
    high: float
    #: On all the rows, shape (variants,).
    full: np.ndarray
    #: On each stand-in, shape (seeds, variants).
    scores: dict

    def passes(self, scores):
        return (self.low < scores) & (scores < self.high)

    def agrees(self, stand_in):
        return self.passes(self.scores[stand_in]) == self.passes(self.full)


def random_sample(root, folder, size, seed):
    """`size` rows of each CSV file, or `size` images of class folders."""
    random = np.random.default_rng(seed)
    folder.mkdir()
    for file in sorted(root.glob("*.csv")):
        rows = pd.read_csv(file, dtype=str, keep_default_na=False)
        rows.sample(size, random_state=random).sort_index().to_csv(folder / file.name, index=False)
    for file in random.permutation(sorted(root.glob("*/*.jpg")))[:size]:
        (folder / file.parent.name).mkdir(exist_ok=True)
        shutil.copy(file, folder / file.parent.name)
    return folder


def scores_on(root, code):
    def score(bug):
        try:
            return code.score(root, bug)
        except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError):
            return np.nan

    return np.array([score(bug) for bug in (None, *code.BUGS)])


def scores_by_stand_in(root, code, writers):
    """`writers` holds, for each stand-in, a function of a folder and a seed."""
    return {
        stand_in: np.array([scores_on(write(root.with_name(f"{stand_in} {seed}"), seed), code) for seed in SEEDS])
        for stand_in, write in writers.items()
    }


def trial(name, write):
    with tempfile.TemporaryDirectory() as folder:
        code = write(root := Path(folder, "real"))
        full = scores_on(root, code)
        low, high = round((code.chance + full[0]) / 2, 2), round((full[0] + 1) / 2, 2)
        contract = dc.Contract.record(root, **{"target" if code.metric == "R²" else "label": code.predicted})
        writers = {
            TWIN: lambda to, seed: stubs.write_files(contract, to, size=SIZE, seed=seed),
            COVERING: lambda to, seed: dc.write_sample(root, to, size=SIZE, seed=seed, label=contract.label or False),
            RANDOM: lambda to, seed: random_sample(root, to, SIZE, seed),
        }
        scores = scores_by_stand_in(root, code, writers)
    return Trial(f"{name}: {low:.2f} < {code.metric} < {high:.2f}", [SOUND, *code.BUGS], low, high, full, scores)


def agreement(trials, stand_in):
    return np.concatenate([each.agrees(stand_in).ravel() for each in trials])


def share(same):
    return f"{same.sum()} of {same.size} ({same.mean():.1%})"


def summary_row(title, trials):
    shown = sum(int((~each.passes(each.full[1:])).sum()) for each in trials)
    bugs = sum(len(each.variants) - 1 for each in trials)
    return [title, f"{shown} of {bugs}", *(share(agreement(trials, stand_in)) for stand_in in STAND_INS)]


def summary(rows):
    return table(["Test", "Bugs that fail on all rows", *STAND_INS], rows)


def targets(title, trials):
    found = {stand_in: agreement(trials, stand_in).mean() for stand_in in STAND_INS}
    return [
        [f"{each}, {title}", met(found[each] >= TARGET), met(found[each] > found[RANDOM])] for each in (TWIN, COVERING)
    ]


def bug_rows(trials):
    """For each variant of code that all the trials share."""
    for number, variant in enumerate(trials[0].variants):
        failing = sum(not each.passes(each.full[number]) for each in trials)
        counts = [sum(each.agrees(stand_in)[:, number].sum() for each in trials) for stand_in in STAND_INS]
        yield [variant, f"{failing} of {len(trials)}", *(f"{n} of {len(trials) * len(SEEDS)}" for n in counts)]


def section():
    warnings.simplefilter("ignore")
    groups = {
        title: [trial(*each) for each in sets.items()]
        for title, sets in {"development sets": DEVELOPMENT, "held-out sets": HELD_OUT}.items()
    }
    rows = []
    for title, trials in groups.items():
        rows += [*(summary_row(each.title, [each]) for each in trials), summary_row(f"**All {title}**", trials)]
    everything = [each for trials in groups.values() for each in trials]
    sorts = {
        "Code for tables": [each for each in everything if "accuracy" not in each.title],
        "Code for text": [each for each in everything if "accuracy" in each.title],
    }
    return "\n\n".join(
        [
            f"Verdicts as on all rows, with {SIZE} rows of each split and {len(SEEDS)} seeds. A test's bounds come "
            "from the score of sound code on all rows: the lower is halfway to chance, and the upper, which catches "
            "leaks, halfway to 1. Code that raises fails.",
            summary(rows),
            table(
                ["Stand-in", f"Target of {TARGET:.0%}", "Target of beating the random sample"],
                [row for title, trials in groups.items() for row in targets(title, trials)],
            ),
            *(table([sort, "Sets on which it fails", *STAND_INS], bug_rows(trials)) for sort, trials in sorts.items()),
        ]
    )
