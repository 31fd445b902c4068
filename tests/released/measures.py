"""What the tests of old contracts measure. Run with an earlier release's code, this stores that release's figures:

PYTHONPATH=CHECKOUT_OF_RELEASE_2 python tests/released/measures.py
"""

import json
import zlib
from pathlib import Path

import numpy as np
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor

import datasets_core as dc
import stubs
from datasets_core.forms.row_reader import all_rows

HERE = Path(__file__).parent
#: By file: the `score` of its twin, and the `DRIFTS` of single columns that its check found.
FIGURES = HERE / "figures-2.json"
#: Some rows of each version 2 file's twin. They stand in for its data, which was not kept.
OLD_ROWS = HERE / "rows-2.npz"
BUCKETS, MOST_CELLS = 64, 128
DRIFTS = {
    "rescaled": lambda rows: [row * 3 + 7 if row.dtype.kind in "iuf" else row for row in rows],
    "shuffled": lambda rows: [rows[number] for number in np.random.RandomState(0).permutation(len(rows))],
}


def twin_rows(contract, size, split="train"):
    block = all_rows(stubs.twin(contract, split, size=size))
    return {name: list(map(np.asarray, rows)) for name, rows in block.items()}


def as_dataset(columns, contract):
    spec = contract.spec
    arrays = {name: rows if spec[name].variable else np.array(rows) for name, rows in columns.items()}
    for name, rows in arrays.items():
        if not spec[name].variable and spec[name].dtype.kind in "iuf":
            arrays[name] = rows.astype(spec[name].dtype)
    return dc.ArrayDataset(arrays, classes={name: spec[name].classes for name in spec if spec[name].classes})


def drifted(contract, columns, name, drift):
    return as_dataset(columns | {name: DRIFTS[drift](columns[name])}, contract)


def features(row, variable):
    """Counts of hashed words or tokens, or some of the numbers and their spectrum."""
    if row.dtype.kind in "SU" or (variable and row.dtype.kind in "iu" and row.ndim == 1):
        words = [word for value in row.ravel().tolist() for word in str(value).split()]
        counts = np.bincount([zlib.crc32(word.encode()) % BUCKETS for word in words], minlength=BUCKETS)
        size = row.mean() if row.dtype.kind in "iu" and row.size else len("".join(words))
        return np.r_[counts, len(words), size]
    numbers = (row.astype("int64") if row.dtype.kind in "mM" else row.real + row.imag).astype(float).ravel()
    numbers = np.nan_to_num(numbers, nan=-1e9, posinf=1e9, neginf=-2e9)
    if variable:
        return np.r_[len(numbers), np.quantile(np.r_[numbers, 0], [0.1, 0.5, 0.9])]
    stride = len(numbers) // MOST_CELLS + 1
    spectrum = np.abs(np.fft.rfft(numbers))[:MOST_CELLS] if len(numbers) > MOST_CELLS else []
    return np.r_[numbers[::stride], spectrum]


def score(contract):
    """The accuracy, or for a target the R², of a forest that is trained and tested on the twin."""
    predicted = contract.target or contract.label
    splits = []
    for split in ("train", "test"):
        columns = twin_rows(contract, 800, split)
        answers = np.array([row.argmax() if row.ndim else row for row in columns.pop(predicted)])
        blocks = [[features(row, contract.spec[name].variable) for row in rows] for name, rows in columns.items()]
        splits.append((np.hstack([np.zeros((len(answers), 1)), *blocks]), answers))
    forest = (ExtraTreesRegressor if contract.target else ExtraTreesClassifier)(20, min_samples_leaf=3, random_state=0)
    return round(forest.fit(*splits[0]).score(*splits[1]), 3)


def found_drifts(contract):
    """For each sort of drift, the last column in which a check of 120 rows finds it."""
    columns, found = twin_rows(contract, 120), {}
    for drift in DRIFTS:
        for name in list(columns)[::-1][:4]:
            if contract.differences(drifted(contract, columns, name, drift)):
                found[drift] = name
                break
    return found


def main():
    figures, old_rows = {}, {}
    for file in sorted(HERE.glob("contracts-[12]/*.json")):
        contract, key = dc.Contract.load(file), f"{file.parent.name}/{file.stem}"
        figures[key] = {}
        if (contract.target or contract.label) and not key.startswith("contracts-2/f"):
            figures[key]["score"] = score(contract)
        if key.startswith("contracts-2") and not key.startswith("contracts-2/f"):
            columns = twin_rows(contract, 100)
            assert contract.differences(as_dataset(columns, contract)) == [], key
            figures[key]["drifts"] = found_drifts(contract)
            count = int(np.clip(2_000_000 // sum(row.nbytes for rows in columns.values() for row in rows), 12, 100))
            for name, rows in columns.items():
                old_rows[f"{file.stem} values {name}"] = np.concatenate([row.ravel() for row in rows[:count]])
                old_rows[f"{file.stem} shapes {name}"] = np.array([row.shape for row in rows[:count]], int)
    lines = [f" {json.dumps(key)}: {json.dumps(each)}" for key, each in figures.items() if each]
    FIGURES.write_text("{\n" + ",\n".join(lines) + "\n}\n")
    np.savez_compressed(OLD_ROWS, **old_rows)


if __name__ == "__main__":
    main()
